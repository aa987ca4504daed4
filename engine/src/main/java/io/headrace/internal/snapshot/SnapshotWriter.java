package io.headrace.internal.snapshot;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.FieldTypes;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.table.DroppedGroups;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.GroupTexts;
import io.headrace.internal.table.PartitionTable;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.StepLinks;
import io.headrace.internal.table.TableImage;
import io.headrace.internal.table.Words;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Writes the live samples of a frozen store, as {@link SnapshotLayout} lays them out. */
public final class SnapshotWriter {
    private static final int SORTED_AT_ONCE = 4096;

    private final TableImage image;
    private final Slots slots;
    private final ChecksummedOutput out;
    private final Region order;
    private final Region sizes;
    private final Resources memory;
    private int samples;

    private SnapshotWriter(TableImage image, ChecksummedOutput out, Resources memory) {
        this.image = image;
        this.out = out;
        this.memory = memory;
        slots = image.slots();
        order = memory.memory((long) image.slotCount() * Integer.BYTES);
        sizes = memory.memory(Limits.DIMENSIONS * Integer.BYTES);
        sortByBirth(new ReadyQueue(slots, slots.live()));
    }

    /** Whatever is at {@code path} stays whole until the new file is on the disk. {@code partial} lies beside it. */
    public static void write(TableImage image, byte[] meta, Path path, Path partial, BooleanSupplier isWanted)
            throws IOException {
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
        Files.deleteIfExists(partial);
        try (Resources memory = new Resources();
                FileChannel file = FileChannel.open(partial, Set.of(CREATE_NEW, WRITE), ownerOnly)) {
            new SnapshotWriter(image, new ChecksummedOutput(file), memory).write(meta);
            file.force(true);
            if (isWanted.getAsBoolean()) {
                Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
            }
        } finally {
            Files.deleteIfExists(partial);
        }
        try (FileChannel directory = FileChannel.open(path.resolveSibling("."))) {
            directory.force(true);
        }
    }

    private void sortByBirth(ReadyQueue queue) {
        int end = image.slotCount();
        int queued = 0;
        for (int from = slots.live().nextSet(0, end); from < end; ) {
            int to = slots.runEnd(from, end);
            queue.add(from, to, queued);
            queued += to - from;
            from = slots.live().nextSet(to, end);
        }
        IdRuns oldest = new IdRuns();
        while (samples < queued) {
            oldest.clear();
            queue.take(Math.min(queued - samples, SORTED_AT_ONCE), oldest);
            for (int run = 0; run < oldest.runs(); run++) {
                for (int i = 0; i < oldest.count(run); i++) {
                    order.putInt((long) samples++ * Integer.BYTES, slots.slotOf(oldest.firstId(run)) + i);
                }
            }
        }
    }

    private void write(byte[] meta) throws IOException {
        out.putInt(samples);
        out.putBytes(meta);
        out.putText(SpecText.write(image.spec()));
        writeWords(SnapshotLayout.STORE_WORDS, image.catalog().words());
        writeLongs(slots::birth);
        for (TableImage.Progress consumer : image.consumers()) {
            writeWords(SnapshotLayout.CONSUMER_WORDS, consumer.words());
            writeStates(consumer);
        }
        out.putInt(image.fields().size());
        for (Map.Entry<String, FieldTable> field : image.fields().entrySet()) {
            writeType(field.getKey(), field.getValue());
            out.putLong(stagesThatWrote(field.getValue().id()));
            writeValues(field.getValue());
        }
        if (image.published().isEmpty()) {
            image.slab().close();
        }
        int[] numberOfRow = writePartitions();
        writeDroppedGroups(numberOfRow);
        writeColumns(numberOfRow);
        writeGroupTexts(image.groupTexts());
        writeAdditions(numberOfRow);
        out.finish();
    }

    private void writeAdditions(int[] numberOfRow) throws IOException {
        out.putText(SpecText.write(image.made()));
        int[] finished = IntStream.range(0, Limits.PRODUCERS)
                .filter(image.catalog()::hasFinished)
                .toArray();
        out.putInt(finished.length);
        for (int producer : finished) {
            out.putInt(producer);
        }
        out.putLong(image.partitions().putCount(0));
        for (int row : image.partitions().usedRows()) {
            if (numberOfRow[row] != 0) {
                out.putLong(image.partitions().putCount(row));
            }
        }
        out.putInt(image.published().size());
        for (Publications.Value value : image.published()) {
            out.putText(value.name());
            out.putLong(value.version());
            out.putInt(value.stretches().size());
            for (Publications.Stretch stretch : value.stretches()) {
                out.putLong(stretch.bytes());
                out.copy(image.slab()::read, stretch.offset(), stretch.bytes());
            }
        }
        image.slab().close();
    }

    private void writeWords(List<SnapshotLayout.Word> saved, Words words) throws IOException {
        out.putInt(saved.size());
        for (SnapshotLayout.Word word : saved) {
            out.putText(word.name());
            out.putLong(words.get(word.offset()));
        }
    }

    private void writeLongs(IntToLongFunction bySlot) throws IOException {
        for (int i = 0; i < samples; i++) {
            out.putLong(bySlot.applyAsLong(slot(i)));
        }
    }

    private void writeStates(TableImage.Progress consumer) throws IOException {
        for (int i = 0; i < samples; i++) {
            int unfinished = consumer.cameBack().get(slot(i)) ? SnapshotLayout.CAME_BACK : SnapshotLayout.WANTED;
            out.putByte(consumer.done().get(slot(i)) ? SnapshotLayout.DONE : unfinished);
        }
    }

    /** Returns the number that each row has in the snapshot. */
    private int[] writePartitions() throws IOException {
        PartitionTable partitions = image.partitions();
        int[] rows = Arrays.stream(partitions.usedRows())
                .filter(row -> partitions.state(row) != PartitionLayout.CLEARING)
                .toArray();
        int[] numberOfRow = new int[partitions.rows()];
        out.putInt(rows.length);
        for (int i = 0; i < rows.length; i++) {
            numberOfRow[rows[i]] = i + 1;
            out.putText(partitions.name(rows[i]));
            out.putInt(partitions.state(rows[i]) == PartitionLayout.OPEN ? 0 : 1);
        }
        return numberOfRow;
    }

    private void writeDroppedGroups(int[] numberOfRow) throws IOException {
        DroppedGroups dropped = image.droppedGroups();
        int[] rows = dropped.usedRows();
        out.putInt(rows.length);
        for (int row : rows) {
            out.putInt(numberOfRow[dropped.partitionRow(row)]);
            out.putInt(dropped.membersPut(row));
            out.putLong(dropped.group(row));
        }
    }

    private void writeColumns(int[] numberOfRow) throws IOException {
        List<Integer> fieldIds =
                image.fields().values().stream().map(FieldTable::id).toList();
        out.putInt(image.columns().size());
        for (SlotColumn column : image.columns()) {
            out.putText(column.name().fact().toString());
            int owner = column.name().owner();
            out.putInt(
                    switch (column.name().fact().scope()) {
                        case SAMPLE -> owner;
                        case CONSUMER -> image.placeOf(owner);
                        case FIELD -> fieldIds.indexOf(owner);
                    });
            writeLongs(
                    switch (column.name().fact()) {
                        case PARTITION -> slot -> numberOfRow[(int) column.get(slot)];
                        // A restored store gives the places to other clients, so only a producer's loss is kept.
                        case PRODUCER -> slot -> Math.min(column.get(slot), Fact.PRODUCER.absent());
                        // Every replica will be given the share again.
                        case VERDICT -> _ -> Fact.VERDICT.absent();
                        case STEP_LINKS -> linksByNumber(column);
                        default -> column::get;
                    });
        }
    }

    private IntToLongFunction linksByNumber(SlotColumn column) {
        Region numbers = memory.memory((long) image.slotCount() * Integer.BYTES);
        for (int number = 0; number < samples; number++) {
            numbers.putInt((long) slot(number) * Integer.BYTES, number);
        }
        StepLinks links = new StepLinks(column, slots.live(), image.slotCount());
        IntUnaryOperator numberOf = slot -> numbers.getInt((long) slot * Integer.BYTES);
        return slot -> links.saved(slot, numberOf);
    }

    private void writeGroupTexts(GroupTexts texts) throws IOException {
        out.putInt(texts.rows());
        for (int row = 0; row < texts.rows(); row++) {
            out.putBytes(texts.memory().getBytes(texts.textAt(row), texts.length(row)));
        }
    }

    private void writeType(String name, FieldTable table) throws IOException {
        out.putText(name);
        out.putInt(FieldTypes.codeOf(table.type()));
        out.putInt(table.field().shape().length);
        for (int size : table.field().shape()) {
            out.putInt(size);
        }
    }

    private long stagesThatWrote(int field) {
        long stages = 0;
        for (int index = 0;
                field != CatalogLayout.KEY_FIELD && index < image.consumers().size();
                index++) {
            stages |= image.consumers().get(index).outputs().contains(field) ? 1L << index : 0;
        }
        return stages;
    }

    private void writeValues(FieldTable table) throws IOException {
        for (int i = 0; i < samples; i++) {
            out.putByte(table.mark(slot(i)));
        }
        MemorySegment sizesOfRow = sizes.asSegment();
        for (int i = 0; table.sizeRowBytes() != 0 && i < samples; i++) {
            if (Mark.hasBytes(table.mark(slot(i)))) {
                table.copySizes(slot(i), 1, sizes, 0);
                out.copy(sizesOfRow, 0, table.sizeRowBytes());
            }
        }
        ChecksummedOutput.Source slab = image.slab()::read;
        for (int i = 0; i < samples; i++) {
            if (Mark.hasBytes(table.mark(slot(i)))) {
                out.copy(slab, table.offset(slot(i)), table.valueBytes(slot(i)));
            }
        }
    }

    private int slot(int index) {
        return order.getInt((long) index * Integer.BYTES);
    }
}
