package io.headrace.model;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** What a client asks of a store, in terms that suit both the Java API and the wire. */
public sealed interface Call {
    /** The gravest last. */
    enum Verdict {
        DONE,
        RETRY,
        DROP
    }

    /** The values that the call writes, by field. */
    default Map<String, List<Value>> columns() {
        return Map.of();
    }

    /** The version that the call gives, or {@link Row#NONE}. */
    default long version() {
        return Row.NONE;
    }

    /** Each list is empty if the put gives none, and so is the default partition's name. */
    record Put(
            int size,
            Map<String, List<Value>> columns,
            long version,
            List<String> keys,
            List<Long> births,
            List<Long> groups,
            List<Double> priorities,
            String partition)
            implements Call {}

    record Amend(List<Long> ids, Map<String, List<Value>> columns, long version) implements Call {}

    /** The rank may be {@link Row#NONE}, and the partition null for any. */
    record Take(String consumer, int rank, String partition) implements Call {}

    /**
     * With no verdicts, every row is done. The kept columns, named by their places, stay readable.
     *
     * @param then null, or a take of the same consumer, which the store may make in the same commit
     */
    record Ack(
            int hold,
            List<Verdict> verdicts,
            Map<String, List<Value>> columns,
            long version,
            Set<Integer> kept,
            List<Double> priorities,
            Take then,
            boolean sawRetries)
            implements Call {
        public Ack(
                int hold, List<Verdict> verdicts, Map<String, List<Value>> columns, long version, Set<Integer> kept) {
            this(hold, verdicts, columns, version, kept, List.of(), null, true);
        }

        /** A group that was taken whole shares the gravest verdict of its members. */
        List<Integer> rowsWith(Verdict verdict, Hold batch) {
            int unit = batch.consumer().spec.groupSize();
            return IntStream.range(0, batch.rows().size())
                    .filter(row -> verdict
                            == (verdicts.isEmpty()
                                    ? Verdict.DONE
                                    : Collections.max(verdicts.subList(row / unit * unit, (row / unit + 1) * unit))))
                    .boxed()
                    .toList();
        }
    }

    /** A batch that no worker has seen does not count as delivered. */
    record Release(int hold, boolean seen, Set<Integer> kept) implements Call {
        public Release(int hold) {
            this(hold, true, Set.of());
        }
    }

    record Renew(int hold) implements Call {}

    record Abort() implements Call {}

    record Drop(List<Long> ids) implements Call {}

    record Find(List<String> keys) implements Call {}

    record Get(List<Long> ids, List<String> fields) implements Call {}

    /** With null, the store. */
    record Seal(String partition) implements Call {}

    record Clear(String partition) implements Call {}

    record Advance(long version) implements Call {}

    record Prioritize(List<Long> ids, List<Double> priorities) implements Call {}

    record Pace(String consumer, long budget, long hardLimit, double drawsPerSecond, long mostHeld, long refill)
            implements Call {
        long quota() {
            return Math.min(budget, hardLimit);
        }
    }

    record Refill(String consumer) implements Call {}

    record Describe() implements Call {}

    record Join() implements Call {}

    record Fail() implements Call {}

    record Snapshot() implements Call {}
}
