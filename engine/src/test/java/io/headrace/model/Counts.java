package io.headrace.model;

import io.headrace.ConsumerStats;
import io.headrace.PartitionStats;
import io.headrace.Stats;
import io.headrace.internal.layout.DropCause;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A store's stats, as far as the model knows them. */
public record Counts(
        long size,
        long put,
        boolean sealed,
        long version,
        Map<String, PartitionStats> partitions,
        Map<String, OfConsumer> consumers) {
    public record OfConsumer(
            long lacking,
            long ready,
            long lent,
            long delayed,
            long acked,
            long redelivered,
            long dropped,
            Map<DropCause, Long> droppedBy,
            long incompleteGroups) {
        public OfConsumer {
            droppedBy = new TreeMap<>(droppedBy);
            droppedBy.values().removeIf(count -> count == 0);
        }
    }

    static Counts of(Stats stats) {
        Map<String, OfConsumer> consumers = new TreeMap<>();
        stats.consumers().forEach((name, each) -> consumers.put(name, of(each)));
        return new Counts(stats.size(), stats.put(), stats.sealed(), stats.version(), stats.partitions(), consumers);
    }

    private static OfConsumer of(ConsumerStats stats) {
        Map<DropCause, Long> droppedBy = Arrays.stream(DropCause.values())
                .collect(Collectors.toMap(
                        cause -> cause, cause -> stats.droppedBy().get(cause.toString())));
        return new OfConsumer(
                stats.lacking(),
                stats.ready(),
                stats.lent(),
                stats.delayed(),
                stats.acked(),
                stats.redelivered(),
                stats.dropped(),
                droppedBy,
                stats.incompleteGroups());
    }
}
