package io.headrace.internal.migrate;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.os.FileStamp;
import io.headrace.internal.snapshot.Snapshot;
import io.headrace.internal.snapshot.SnapshotReader;
import io.headrace.spec.Limits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Reads the body of a snapshot of version 1 or 2. Its fields, partitions and dropped groups are as they are today.
 *
 * <pre>
 * samples n i32, samples ever put i64, next id i64, flags i32 (sealed 1, has later stages 2), meta, births
 * list of consumer:  name, group size i32, list of pattern, the five TOTALS,
 *                    i32 × n: -1 for done, or the times that the sample has come back
 * fields, the store's version i64, the labels in use i32, partitions, dropped groups
 * those in use of:   partition i32 × n, group i64 × n, version i64 × n
 * version 1 ends here
 * for each consumer: the ten REPLAY_WORDS, a list of none or one of: acked draws i64 × n
 * a list of none or one of:  the highest priority seen f64, priority f64 × n
 * </pre>
 */
public final class OldSnapshot {
    public static final Map<FileStamp, Function<Decoder, Snapshot>> READERS = Map.of(
            SnapshotLayout.STAMP.withVersion(1), in -> new OldSnapshot(in).read(false),
            SnapshotLayout.STAMP.withVersion(2), in -> new OldSnapshot(in).read(true));

    private static final int[] TOTALS = {
        ConsumerLayout.ACKED,
        ConsumerLayout.REDELIVERED,
        ConsumerLayout.DROPPED,
        ConsumerLayout.UNREAD,
        ConsumerLayout.STEPS
    };

    private final Decoder in;
    private final SnapshotReader parts;
    private final Map<Integer, Long> words = new HashMap<>();
    private final List<Snapshot.Consumer> consumers = new ArrayList<>();
    private final Map<ColumnName, IntToLongFunction> columns = new LinkedHashMap<>();

    private OldSnapshot(Decoder in) {
        this.in = in;
        parts = new SnapshotReader(in);
    }

    private Snapshot read(boolean hasReplay) {
        readWords(words, CatalogLayout.PUT, CatalogLayout.NEXT_ID);
        long flags = in.getCount(3);
        words.put(CatalogLayout.SEALED, flags & 1);
        words.put(CatalogLayout.HAS_LATER_STAGES, flags >> 1);
        MemorySegment meta = parts.meta();
        long birthsAt = parts.array(Long.BYTES);
        for (int count = in.getCount(Limits.CONSUMERS); count > 0; count--) {
            readConsumer();
        }
        Map<String, Snapshot.Values> fields = parts.fields();
        readWords(words, CatalogLayout.VERSION);
        int labels = in.getCount(OldStore.GROUPS | OldStore.VERSIONS | OldStore.PARTITIONS);
        Map<String, Boolean> partitions = parts.partitions();
        List<Snapshot.DroppedGroup> dropped = parts.droppedGroups();
        if ((labels & OldStore.PARTITIONS) != 0) {
            columns.put(ColumnName.of(Fact.PARTITION), ints());
        }
        if ((labels & OldStore.GROUPS) != 0) {
            Fact.OF_MEMBERS.forEach(fact -> columns.put(ColumnName.of(fact), _ -> fact.absent()));
            columns.put(ColumnName.of(Fact.GROUP), parts.longs());
        }
        if ((labels & OldStore.VERSIONS) != 0) {
            IntToLongFunction versions = parts.longs();
            OldStore.VERSION_FACTS.forEach(fact -> columns.put(ColumnName.of(fact), versions));
        }
        if (hasReplay) {
            readReplay();
        }
        return new Snapshot(
                in.memory(),
                parts.samples(),
                meta,
                words,
                birthsAt,
                consumers,
                fields,
                partitions,
                dropped,
                columns,
                List.of(),
                Snapshot.Additions.NONE);
    }

    private void readConsumer() {
        String name = in.getText(Limits.NAME_BYTES);
        int groupSize = in.getCount(Limits.BATCH);
        List<String> patterns = in.getTexts(Limits.PATTERN_BYTES);
        Map<Integer, Long> row = new HashMap<>();
        readWords(row, TOTALS);
        IntToLongFunction times = ints();
        if (IntStream.range(0, parts.samples()).mapToLong(times).anyMatch(each -> each > 1 || each < -1)) {
            columns.put(
                    ColumnName.of(Fact.RETURNS, consumers.size()),
                    sample -> times.applyAsLong(sample) == -1 ? 0 : times.applyAsLong(sample));
        }
        IntUnaryOperator states = sample -> switch (Long.signum(times.applyAsLong(sample))) {
            case 0 -> SnapshotLayout.WANTED;
            case 1 -> SnapshotLayout.CAME_BACK;
            default -> SnapshotLayout.DONE;
        };
        consumers.add(new Snapshot.Consumer(name, groupSize, patterns, row, states));
    }

    private void readReplay() {
        for (int index = 0; index < consumers.size(); index++) {
            readWords(consumers.get(index).words(), OldCatalog.REPLAY_WORDS);
            if (in.getCount(1) == 1) {
                columns.put(ColumnName.of(Fact.DRAWS, index), parts.longs());
            }
        }
        if (in.getCount(1) == 1) {
            in.skip(Long.BYTES); // The highest priority ever seen.
            columns.put(ColumnName.of(Fact.PRIORITY), parts.longs());
        }
    }

    private void readWords(Map<Integer, Long> row, int... offsets) {
        for (int offset : offsets) {
            row.put(offset, in.getLong());
        }
    }

    private IntToLongFunction ints() {
        long at = parts.array(Integer.BYTES);
        return sample -> in.memory().getInt(at + (long) sample * Integer.BYTES);
    }
}
