package io.headrace.internal.snapshot;

import static io.headrace.internal.layout.MalformedException.require;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Publications;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/** Finds the parts of a snapshot's body. Throws {@link MalformedException} at anything out of bounds. */
public final class SnapshotReader {
    private final Decoder in;
    private final Region file;
    private final int samples;

    /** Begins by reading the number of samples. */
    public SnapshotReader(Decoder in) {
        this.in = in;
        file = in.memory();
        samples = in.getCount(Limits.CAPACITY);
    }

    /** A body of today's version. */
    public static Snapshot read(Decoder in) {
        return new SnapshotReader(in).read();
    }

    private Snapshot read() {
        MemorySegment meta = meta();
        StoreSpec spec = spec();
        Map<Integer, Long> words = words(SnapshotLayout.STORE_WORDS);
        long birthsAt = array(Long.BYTES);
        List<Snapshot.Consumer> consumers = new ArrayList<>();
        for (ConsumerSpec consumer : spec.consumers()) {
            Map<Integer, Long> row = words(SnapshotLayout.CONSUMER_WORDS);
            long statesAt = array(Byte.BYTES);
            consumers.add(new Snapshot.Consumer(
                    consumer.name(),
                    consumer.groupSize(),
                    consumer.partitions(),
                    row,
                    sample -> file.getByte(statesAt + sample)));
        }
        Map<String, Snapshot.Values> fields = fields();
        Map<String, Boolean> partitions = partitions();
        return new Snapshot(
                file,
                samples,
                meta,
                words,
                birthsAt,
                consumers,
                fields,
                partitions,
                droppedGroups(),
                columns(),
                groupTexts(),
                additions(spec, partitions.size()));
    }

    private Snapshot.Additions additions(StoreSpec spec, int partitions) {
        if (in.isAtEnd()) {
            return Snapshot.Additions.NONE;
        }
        StoreSpec made = spec();
        List<Integer> finished = Stream.generate(() -> in.getCount(Limits.PRODUCERS - 1))
                .limit(in.getCount(Limits.PRODUCERS))
                .toList();
        List<Long> put = Stream.generate(in::getLong).limit(partitions + 1L).toList();
        require(
                put.stream().allMatch(total -> total >= 0 && total < SnapshotLayout.MAX_TOTAL),
                "a wrong count of puts");
        List<Snapshot.Published> published = Stream.generate(this::published)
                .limit(in.getCount(Limits.PUBLICATIONS))
                .toList();
        require(
                published.stream().map(Snapshot.Published::name).distinct().count() == published.size(),
                "a published value twice");
        return new Snapshot.Additions(spec, made, finished, put, published);
    }

    private Snapshot.Published published() {
        String name = in.getText(Limits.NAME_BYTES);
        long version = in.getLong();
        List<Publications.Stretch> stretches = new ArrayList<>();
        for (int count = in.getCount(Limits.BATCH); count > 0; count--) {
            long bytes = in.getLong();
            require(
                    bytes > 0
                            && bytes % PublicationLayout.BLOCK_BYTES == 0
                            && bytes / PublicationLayout.BLOCK_BYTES <= Integer.MAX_VALUE,
                    "a wrong size");
            stretches.add(new Publications.Stretch(in.skip(bytes), bytes));
        }
        require(version >= 0 && !stretches.isEmpty(), "a wrong published value");
        return new Snapshot.Published(name, version, stretches);
    }

    public int samples() {
        return samples;
    }

    public MemorySegment meta() {
        int bytes = in.getCount(Limits.META_BYTES);
        return file.slice(in.skip(bytes), bytes).asSegment();
    }

    private StoreSpec spec() {
        try {
            return SpecText.read(in.getText(Limits.META_BYTES));
        } catch (BadInputException e) {
            throw new MalformedException("a spec that this release cannot read: " + e.getMessage());
        }
    }

    private Map<Integer, Long> words(List<SnapshotLayout.Word> known) {
        Map<Integer, Long> words = new HashMap<>();
        for (int count = in.getCount(Integer.MAX_VALUE); count > 0; count--) {
            String name = in.getText(Limits.NAME_BYTES);
            if (name.equals(SnapshotLayout.UNUSED_WORD)) {
                in.skip(Long.BYTES);
                continue;
            }
            SnapshotLayout.Word word = known.stream()
                    .filter(each -> each.name().equals(name))
                    .findFirst()
                    .orElseThrow(() -> MalformedException.ofLaterRelease("the word", name));
            require(words.put(word.offset(), in.getLong()) == null, "a word twice");
        }
        return words;
    }

    /** Passes over an array with a row for each sample, and returns where it starts. */
    public long array(int rowBytes) {
        return in.skip((long) samples * rowBytes);
    }

    public IntToLongFunction longs() {
        long at = array(Long.BYTES);
        return sample -> file.getLong(at + (long) sample * Long.BYTES);
    }

    public Map<String, Snapshot.Values> fields() {
        Map<String, Snapshot.Values> fields = new LinkedHashMap<>();
        for (int count = in.getCount(Limits.FIELDS + 1); count > 0; count--) {
            String name = in.getText(Limits.NAME_BYTES);
            require(fields.put(name, values(name.equals(CommandLayout.KEYS))) == null, "a field twice");
        }
        return fields;
    }

    private Snapshot.Values values(boolean areKeys) {
        Field field = in.getType();
        require(!areKeys || field.equals(Field.TEXT), "keys that are not text");
        long writers = in.getLong();
        require(!areKeys || writers == 0, "keys that a stage wrote");
        long marksAt = array(Byte.BYTES);
        long sizesAt = in.skip(0);
        long valueBytes = 0;
        for (int sample = 0; sample < samples; sample++) {
            byte mark = file.getByte(marksAt + sample);
            require(
                    mark == Mark.ABSENT || mark == Mark.VALUE || (!areKeys && canHave(field.type(), mark)),
                    "a wrong mark");
            if (Mark.hasBytes(mark)) {
                long bytes = FieldTable.valueBytes(field, file, in.skip((long) field.sizesPerValue() * Integer.BYTES));
                require(
                        areKeys ? bytes > 0 && bytes <= Limits.NAME_BYTES : bytes <= Limits.VALUE_BYTES,
                        "a wrong size");
                valueBytes += bytes;
            }
        }
        return new Snapshot.Values(field, writers, marksAt, sizesAt, in.skip(valueBytes), valueBytes);
    }

    private static boolean canHave(DataType type, byte mark) {
        return switch (mark) {
            case Mark.NULL -> true;
            case Mark.EMPTY_LIST -> type == DataType.JSON || type == DataType.OBJECT;
            case Mark.EARLIER -> type == DataType.FLOAT64 || type == DataType.OBJECT;
            default -> false;
        };
    }

    private List<String> groupTexts() {
        List<String> texts = new ArrayList<>();
        for (int count = in.isAtEnd() ? 0 : in.getCount(GroupTextLayout.MOST_ROWS); count > 0; count--) {
            texts.add(in.getText(Limits.NAME_BYTES));
        }
        return texts;
    }

    public Map<String, Boolean> partitions() {
        Map<String, Boolean> sealedByName = new LinkedHashMap<>();
        for (int count = in.getCount(Limits.PARTITIONS); count > 0; count--) {
            String name = in.getText(Limits.NAME_BYTES);
            require(sealedByName.put(name, in.getCount(1) == 1) == null && !name.isEmpty(), "a partition twice");
        }
        return sealedByName;
    }

    public List<Snapshot.DroppedGroup> droppedGroups() {
        List<Snapshot.DroppedGroup> groups = new ArrayList<>();
        for (int count = in.getCount(Limits.DROPPED_GROUPS); count > 0; count--) {
            groups.add(new Snapshot.DroppedGroup(in.getInt(), in.getInt(), in.getLong()));
        }
        return groups;
    }

    private Map<ColumnName, IntToLongFunction> columns() {
        Map<ColumnName, IntToLongFunction> columns = new LinkedHashMap<>();
        for (int count = in.getCount(CatalogLayout.MOST_COLUMNS); count > 0; count--) {
            ColumnName name = new ColumnName(Fact.named(in.getText(Limits.NAME_BYTES)), in.getInt());
            require(columns.put(name, longs()) == null, "a column twice");
        }
        return columns;
    }
}
