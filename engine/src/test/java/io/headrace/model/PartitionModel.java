package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A partition's seal and groups. The default one has the empty name. */
final class PartitionModel {
    final String name;
    /** 1 if nobody reads it in groups, and they are only labels. */
    int groupSize;

    final boolean isRetained;
    /** Of each group that has a live member, or was dropped before all had been put. */
    final Map<Long, Integer> membersPut = new TreeMap<>();

    final Set<Long> droppedGroups = new HashSet<>();
    long put;
    boolean sealed;
    /** Whether a put or a seal has made it. */
    boolean exists;

    PartitionModel(String name, List<String> retained, List<ConsumerSpec> consumers) {
        this.name = name;
        isRetained = matches(retained, name);
        groupSize = groupSizeIn(consumers);
    }

    int groupSizeIn(List<ConsumerSpec> consumers) {
        return consumers.stream()
                .filter(consumer -> reads(consumer, name))
                .mapToInt(ConsumerSpec::groupSize)
                .max()
                .orElse(1);
    }

    /** Once nobody reads it in groups, they are only labels. */
    void follow(List<ConsumerSpec> consumers) {
        groupSize = groupSizeIn(consumers);
        if (groupSize == 1) {
            membersPut.clear();
            droppedGroups.clear();
        }
    }

    static boolean reads(ConsumerSpec consumer, String name) {
        return consumer.partitions().isEmpty() || matches(consumer.partitions(), name);
    }

    /** The workload's patterns have nothing else in them that a regular expression minds. */
    private static boolean matches(List<String> patterns, String name) {
        return patterns.stream()
                .anyMatch(pattern -> name.matches(pattern.replace("?", ".").replace("*", ".*")));
    }

    int roomIn(long group) {
        return groupSize - membersPut.getOrDefault(group, 0);
    }

    boolean isIncomplete(long group) {
        return membersPut.containsKey(group) && roomIn(group) > 0 && !droppedGroups.contains(group);
    }

    void copy(PartitionModel saved) {
        membersPut.putAll(saved.membersPut);
        droppedGroups.addAll(saved.droppedGroups);
        put = saved.put;
        sealed = saved.sealed;
        exists = saved.exists;
    }
}
