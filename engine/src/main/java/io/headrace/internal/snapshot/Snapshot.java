package io.headrace.internal.snapshot;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.Publications;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a snapshot holds, whichever version of the format it was read from. Samples go by their number, oldest first,
 * and their arrays stay in the file.
 *
 * @param words by their offsets in {@link CatalogLayout}
 * @param sealedByPartition in the order of the partitions' numbers, which begin at 1
 */
public record Snapshot(
        Region file,
        int samples,
        MemorySegment meta,
        Map<Integer, Long> words,
        long birthsAt,
        List<Snapshot.Consumer> consumers,
        Map<String, Snapshot.Values> fields,
        Map<String, Boolean> sealedByPartition,
        List<Snapshot.DroppedGroup> droppedGroups,
        Map<ColumnName, IntToLongFunction> columns,
        List<String> groupTexts,
        Snapshot.Additions additions) {
    /**
     * What the snapshots of earlier releases lack.
     *
     * @param spec with the consumers that the store had at the time
     * @param made with those that it was made with
     * @param putByPartition in the order of their numbers, from the default one on
     */
    public record Additions(
            @Nullable StoreSpec spec,
            @Nullable StoreSpec made,
            List<Integer> finishedProducers,
            List<Long> putByPartition,
            List<Published> published) {
        public static final Additions NONE = new Additions(null, null, List.of(), List.of(), List.of());
    }

    /** The stretches lie in the file. */
    public record Published(String name, long version, List<Publications.Stretch> stretches) {}

    /**
     * One consumer, and how far it had got.
     *
     * @param words by their offsets in {@link ConsumerLayout}
     * @param states for each sample, one of those in {@link SnapshotLayout}
     */
    public record Consumer(
            String name, int groupSize, List<String> patterns, Map<Integer, Long> words, IntUnaryOperator states) {
        long word(int offset) {
            return words.getOrDefault(offset, 0L);
        }
    }

    /** One field's arrays. {@code writers} has a bit for each consumer whose acks have written it. */
    public record Values(Field field, long writers, long marksAt, long sizesAt, long valuesAt, long valueBytes) {}

    public record DroppedGroup(int partition, int membersPut, long group) {}

    long word(int offset) {
        return words.getOrDefault(offset, 0L);
    }

    long birth(int sample) {
        return file.getLong(birthsAt + (long) sample * Long.BYTES);
    }

    /** Each sample's value, whether or not the column was saved. */
    IntToLongFunction column(Fact fact, int consumer) {
        return columns.getOrDefault(ColumnName.of(fact, consumer), _ -> fact.absent());
    }

    IntToLongFunction column(Fact fact) {
        return column(fact, Fact.SHARED);
    }
}
