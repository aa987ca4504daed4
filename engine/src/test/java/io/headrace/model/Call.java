package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a client asks of a store, in terms that suit both the Java API and the wire. */
public sealed interface Call {
    /** The gravest last. */
    enum Verdict {
        DONE,
        AGAIN,
        RETRY,
        DROP
    }

    /** The values that the call writes, by field. */
    default Map<String, List<Value>> columns() {
        return Map.of();
    }

    /** The columns that land in this sample. */
    default Map<String, List<Value>> columnsFor(Row sample) {
        return columns();
    }

    /** The version that the call gives, or {@link Row#NONE}. */
    default long version() {
        return Row.NONE;
    }

    record Step(long episode, boolean isLast) {}

    /** Each list is empty if the put gives none, and so is the default partition's name. */
    record Put(
            int size,
            Map<String, List<Value>> columns,
            long version,
            List<String> keys,
            List<Long> births,
            List<Long> groups,
            List<Double> priorities,
            String partition,
            boolean isUpsert,
            List<Step> episodes)
            implements Call {
        public Put(
                int size,
                Map<String, List<Value>> columns,
                long version,
                List<String> keys,
                List<Long> births,
                List<Long> groups,
                List<Double> priorities,
                String partition) {
            this(size, columns, version, keys, births, groups, priorities, partition, false, List.of());
        }

        public Put asUpsert() {
            return new Put(size, columns, version, keys, births, groups, priorities, partition, true, episodes);
        }

        public Put asSteps(List<Step> steps) {
            return new Put(size, columns, version, keys, births, groups, priorities, partition, isUpsert, steps);
        }

        Put only(List<Integer> rows) {
            Map<String, List<Value>> fewer = new LinkedHashMap<>();
            columns.forEach((name, values) -> fewer.put(name, pick(values, rows)));
            return new Put(
                    rows.size(),
                    fewer,
                    version,
                    pick(keys, rows),
                    pick(births, rows),
                    pick(groups, rows),
                    pick(priorities, rows),
                    partition,
                    false,
                    pick(episodes, rows));
        }

        private static <T> List<T> pick(List<T> all, List<Integer> rows) {
            return all.isEmpty() ? all : rows.stream().map(all::get).toList();
        }
    }

    record Amend(List<Long> ids, Map<String, List<Value>> columns, long version, boolean onlyMissing) implements Call {
        @Override
        public Map<String, List<Value>> columnsFor(Row sample) {
            Map<String, List<Value>> landing = new LinkedHashMap<>(columns);
            landing.keySet().removeIf(name -> onlyMissing && sample.has(List.of(name)));
            return landing;
        }
    }

    /** The rank, the replica and the batch may be {@link Row#NONE}, and the partition null for any. */
    record Take(String consumer, int rank, String partition, int replica, int batch) implements Call {
        public Take(String consumer, int rank, String partition) {
            this(consumer, rank, partition, Row.NONE, Row.NONE);
        }
    }

    /**
     * With no verdicts, every row is done. The kept columns, named by their places, stay readable.
     *
     * @param then null, or a take of the same consumer, which the store may make in the same commit
     * @param delayNs before a retry, or {@link Row#NONE} for the usual one
     */
    record Ack(
            int hold,
            List<Verdict> verdicts,
            Map<String, List<Value>> columns,
            long version,
            Set<Integer> kept,
            List<Double> priorities,
            Take then,
            boolean sawRetries,
            long delayNs)
            implements Call {
        public Ack(
                int hold, List<Verdict> verdicts, Map<String, List<Value>> columns, long version, Set<Integer> kept) {
            this(hold, verdicts, columns, version, kept, List.of(), null, true, 0);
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

    /** Its reply has a number for each row of each of these fields: 1 if there is a value. */
    record Present(List<Long> ids, List<String> fields) implements Call {}

    record Get(List<Long> ids, List<String> fields) implements Call {}

    /** With null, the store. */
    record Seal(String partition) implements Call {}

    record Clear(String partition) implements Call {}

    record Advance(long version) implements Call {}

    record Rewind(long version) implements Call {}

    record AwaitVersion(long version) implements Call {}

    record AwaitChange(long seen) implements Call {}

    record Publish(String name, long version, List<Value> arrays) implements Call {}

    /** With {@link Row#NONE}, any version will do. */
    record Latest(String name, long newerThan) implements Call {}

    record AddConsumer(ConsumerSpec spec) implements Call {}

    record RemoveConsumer(String name) implements Call {}

    record Finish(int producer) implements Call {}

    /** A whole scan. The partition is null for all. */
    record Scan(List<String> fields, String partition, List<String> lacking) implements Call {}

    /** The first part of a scan, as the wire has it. */
    record Listing(String partition, List<String> lacking) implements Call {}

    /** The second part. */
    record Page(List<Long> ids, List<String> fields, List<String> lacking) implements Call {}

    record Prioritize(List<Long> ids, List<Double> priorities) implements Call {}

    record Pace(String consumer, long budget, long hardLimit, double drawsPerSecond, long mostHeld, long refill)
            implements Call {
        long quota() {
            return Math.min(budget, hardLimit);
        }
    }

    record PaceByItself(String consumer, long least, long most) implements Call {}

    record Refill(String consumer) implements Call {}

    record Describe() implements Call {}

    record Join() implements Call {}

    record Fail() implements Call {}

    record Snapshot() implements Call {}

    /** From the last snapshot, into the store that is running. */
    record Restore() implements Call {}
}
