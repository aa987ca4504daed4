package io.headrace.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.layout.Widening;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntToLongFunction;

/**
 * Fills the tables of an empty store from a snapshot. Each sample gets the slot of its number, each partition the row
 * of its number, and each field's values lie end to end.
 */
public final class Restorer {
    private static final int SLOTS_PER_COMMIT = 1 << 16;

    private final Snapshot snapshot;
    /** For each of the snapshot's consumers, its number in the new spec. */
    private final int[] newIndex;

    /** Refuses a spec that cannot take the snapshot, before anything has been made or removed. */
    public Restorer(Snapshot snapshot, StoreSpec spec) {
        this.snapshot = snapshot;
        List<String> wanted = spec.consumers().stream().map(ConsumerSpec::name).toList();
        List<String> saved =
                snapshot.consumers().stream().map(Snapshot.Consumer::name).toList();
        if (!Set.copyOf(wanted).equals(Set.copyOf(saved))) {
            throw new BadInputException("the snapshot has the consumers " + new TreeSet<>(saved) + ", and the spec has "
                    + new TreeSet<>(wanted));
        }
        newIndex = saved.stream().mapToInt(wanted::indexOf).toArray();
        for (int i = 0; i < newIndex.length; i++) {
            requireSameSamples(snapshot.consumers().get(i), spec.consumers().get(newIndex[i]));
        }
        requireSameFields(spec);
        requireRoom(spec);
    }

    /** Any other setting may differ, but these say which samples are a consumer's, and which go together. */
    private static void requireSameSamples(Snapshot.Consumer saved, ConsumerSpec consumer) {
        if (saved.groupSize() != consumer.groupSize() || !saved.patterns().equals(consumer.partitions())) {
            throw new BadInputException(
                    "consumer `" + consumer.name() + "` was saved with group_size " + saved.groupSize()
                            + " and partitions " + saved.patterns() + ", and must be restored with the same");
        }
    }

    private void requireSameFields(StoreSpec spec) {
        snapshot.fields().forEach((name, values) -> {
            Field declared = spec.fields().getOrDefault(name, values.field());
            if (!values.field().equals(Field.NULL) && !declared.equals(Widening.join(declared, values.field(), true))) {
                throw new BadInputException(
                        "field `" + name + "` is " + values.field() + " in the snapshot, and declared as " + declared);
            }
            spec.requireUsable(name, declared);
        });
        Set<String> names = new HashSet<>(spec.fieldNames());
        names.addAll(snapshot.fields().keySet());
        names.remove(CommandLayout.KEYS);
        if (names.size() > Limits.FIELDS) {
            throw new BadInputException(
                    "the snapshot and the spec have over " + Limits.FIELDS + " fields between them");
        }
    }

    private void requireRoom(StoreSpec spec) {
        int partitions = snapshot.sealedByPartition().size();
        if (partitions >= new PartitionLayout(spec.capacity()).partitionRows()) {
            throw tooMuch(partitions + " partitions", "capacity", spec.capacity());
        }
        if (snapshot.samples() > spec.capacity()) {
            throw tooMuch(snapshot.samples() + " samples", "capacity", spec.capacity());
        }
        long bytes = 0;
        for (Snapshot.Values values : snapshot.fields().values()) {
            bytes = aligned(bytes, values.field()) + values.valueBytes();
        }
        if (bytes > spec.memoryBytes()) {
            throw tooMuch(bytes + " bytes of values", "memory", spec.memoryBytes());
        }
    }

    private static StoreFullException tooMuch(String contents, String option, long setting) {
        return new StoreFullException("the snapshot has " + contents + "; raise `" + option + "` from " + setting);
    }

    public byte[] meta() {
        return snapshot.meta().toArray(ValueLayout.JAVA_BYTE);
    }

    public void fill(Tables tables) throws IOException {
        snapshot.words().forEach(tables.catalog().words()::set);
        long offset = 0;
        for (Map.Entry<String, Snapshot.Values> saved : snapshot.fields().entrySet()) {
            offset = aligned(offset, saved.getValue().field());
            fillField(tables, saved.getKey(), saved.getValue(), offset);
            offset += saved.getValue().valueBytes();
        }
        for (int i = 0; i < newIndex.length; i++) {
            fillConsumer(tables, newIndex[i], snapshot.consumers().get(i));
        }
        for (Map.Entry<ColumnName, IntToLongFunction> saved : snapshot.columns().entrySet()) {
            fillColumn(tables, saved.getKey(), saved.getValue());
        }
        if (tables.priorities().areKept() && snapshot.samples() > 0) {
            // Samples that were saved with no priority have the default, which then counts as seen.
            tables.priorities().noteSeen(tables.priorities().highest());
        }
        fillGroupTexts(tables);
        fillPartitions(tables);
        fillSlots(tables);
        tables.catalog().words().show(CatalogLayout.SIZE, snapshot.samples());
        tables.journal().commit();
    }

    private void fillField(Tables tables, String name, Snapshot.Values values, long firstOffset) throws IOException {
        FieldTable table = tables.fields().require(name, values.field());
        Region file = snapshot.file();
        tables.slab().copyFrom(firstOffset, file, values.valuesAt(), values.valueBytes());
        boolean isOfNulls = values.field().type() == DataType.NULL;
        long offset = firstOffset;
        long sizesAt = values.sizesAt();
        for (int slot = 0; slot < snapshot.samples(); slot++) {
            byte mark = file.getByte(values.marksAt() + slot);
            if (mark != Mark.ABSENT) {
                boolean isPlain = mark == Mark.VALUE
                        && values.field().type() == table.field().type()
                        && !isOfNulls;
                tables.fields().admit(table, table.type(), !isPlain);
                table.writeOne(slot, mark, values.field(), offset, file, sizesAt);
                offset += table.valueBytes(slot);
                sizesAt += Mark.hasBytes(mark) ? (long) values.field().sizesPerValue() * Integer.BYTES : 0;
            }
        }
        for (int i = 0; i < newIndex.length; i++) {
            if ((values.writers() & 1L << i) != 0) {
                tables.consumer(newIndex[i]).noteOutput(table.id());
            }
        }
        tables.journal().commit();
    }

    private void fillConsumer(Tables tables, int index, Snapshot.Consumer saved) throws IOException {
        ConsumerTable table = tables.consumer(index);
        saved.words().forEach(table.words()::set);
        if (table.quota().isPlanned()) {
            tables.columns().require(table.draws().name());
        }
        for (int slot = 0; slot < snapshot.samples(); slot++) {
            int state = saved.states().applyAsInt(slot);
            table.stage(slot, slot + 1, state == SnapshotLayout.DONE);
            if (state == SnapshotLayout.CAME_BACK) {
                table.stageCameBack(slot);
            }
        }
    }

    /** Every column comes back, whether or not the new spec needs it: a later restore may. */
    private void fillColumn(Tables tables, ColumnName saved, IntToLongFunction values) throws IOException {
        int owner = switch (saved.fact().scope()) {
            case SAMPLE -> Fact.SHARED;
            case CONSUMER -> newIndex[saved.owner()];
            case FIELD ->
                tables.fields().idOf(List.copyOf(snapshot.fields().keySet()).get(saved.owner()));
        };
        SlotColumn column = tables.columns().require(new ColumnName(saved.fact(), owner));
        for (int slot = 0; slot < snapshot.samples(); slot++) {
            column.stage(slot, slot + 1, values.applyAsLong(slot));
        }
    }

    private void fillGroupTexts(Tables tables) throws IOException {
        List<String> saved = snapshot.groupTexts();
        if (!saved.isEmpty()) {
            tables.keep(tables.grow(tables.groupTexts(), saved.size()));
        }
        for (int row = 0; row < saved.size(); row++) {
            tables.groupTexts().set(row, saved.get(row).getBytes(UTF_8));
        }
    }

    private void fillPartitions(Tables tables) {
        int row = 0;
        for (Map.Entry<String, Boolean> partition : snapshot.sealedByPartition().entrySet()) {
            tables.partitions().open(++row, partition.getKey());
            tables.partitions().setState(row, partition.getValue() ? PartitionLayout.SEALED : PartitionLayout.OPEN);
            tables.journal().commit();
        }
        for (Snapshot.DroppedGroup group : snapshot.droppedGroups()) {
            tables.droppedGroups().add(group.partition(), group.group(), group.membersPut());
            tables.journal().commit();
        }
    }

    /** The ids begin above all of the old store's, so that an id kept from before is gone and not another sample's. */
    private void fillSlots(Tables tables) {
        Slots slots = tables.slots();
        SlotColumn partitions = tables.columns().of(Fact.PARTITION);
        long firstId = Math.ceilDiv(tables.catalog().nextId(), slots.idsPerPut()) * slots.idsPerPut();
        long[] births = new long[Math.min(SLOTS_PER_COMMIT, snapshot.samples())];
        for (int from = 0, to; from < snapshot.samples(); from = to) {
            to = partitions.stretchEnd(from, Math.min(from + SLOTS_PER_COMMIT, snapshot.samples()));
            snapshot.file().getLongs(snapshot.birthsAt() + (long) from * Long.BYTES, births, to - from);
            slots.stageBirths(from, to - from, births, 0);
            slots.occupy(firstId + from, to - from);
            tables.journal().commit();
            // As if by another put, since consecutive ids must share a partition.
            firstId += slots.idsPerPut();
        }
        tables.catalog().setNextId(firstId);
    }

    private static long aligned(long offset, Field field) {
        int alignment = field.type().elementBytes();
        return Math.ceilDiv(offset, alignment) * alignment;
    }
}
