package io.headrace.internal.select;

import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** One stream of samples, and who reads it. */
public final class Partition {
    /** The group size of a partition whose readers ask for different ones. Nothing can be put there. */
    public static final int SIZES_DIFFER = -1;

    public final int row;
    /** Empty for the default partition. */
    public final String name;

    public final byte[] utf8Name;
    /** Whether its samples stay once they are finished. */
    public final boolean isRetained;

    /** 1 if none of its readers takes groups. Read only. */
    public int groupSize;

    private long readers;
    private boolean keepsSamples;
    /** Higher for one that was made later, and less than twice the rows of the table. */
    int place;

    int size;
    int shares;
    int incompleteGroups;
    int droppedGroups;

    Partition(int row, String name, Tables tables) {
        this.row = row;
        this.name = name;
        utf8Name = name.getBytes(StandardCharsets.UTF_8);
        isRetained = isRetained(tables.spec(), name);
        findReaders(tables);
    }

    void findReaders(Tables tables) {
        readers = 0;
        for (ConsumerTable consumer : tables.consumers()) {
            readers |= reads(consumer.spec().partitions(), name) ? 1L << consumer.row() : 0;
        }
        groupSize = groupSizeIn(tables.spec(), name);
        keepsSamples = keepsSamples(tables.spec(), name);
    }

    public static int groupSizeIn(StoreSpec spec, String name) {
        return spec.consumers().stream()
                .filter(consumer -> reads(consumer.partitions(), name))
                .mapToInt(ConsumerSpec::groupSize)
                .reduce(1, Partition::agreedGroupSize);
    }

    public static boolean isRetained(StoreSpec spec, String name) {
        return !spec.retain().isEmpty() && reads(spec.retain(), name);
    }

    /** Whether a sample that was put there would outlive its put. */
    public static boolean keepsSamples(StoreSpec spec, String name) {
        return isRetained(spec, name)
                || spec.consumers().stream()
                        .anyMatch(consumer -> !consumer.lossy() && reads(consumer.partitions(), name));
    }

    /** Whether a consumer with these patterns reads the partition. */
    public static boolean reads(List<String> patterns, String name) {
        return patterns.isEmpty() || patterns.stream().anyMatch(pattern -> Glob.matches(pattern, name));
    }

    /** Whether the pattern matches only the partition of that name. */
    public static boolean isName(String pattern) {
        return Glob.isLiteral(pattern);
    }

    /** The group size of a partition once it has one more reader. */
    public static int agreedGroupSize(int soFar, int next) {
        return next == 1 || next == soFar ? soFar : soFar == 1 ? next : SIZES_DIFFER;
    }

    public boolean isReadBy(int consumer) {
        return (readers & 1L << consumer) != 0;
    }

    /** A bit for each consumer. */
    long readers() {
        return readers;
    }

    public boolean keepsSamples() {
        return keepsSamples;
    }

    public boolean hasGroups() {
        return groupSize > 1;
    }

    /** Its live samples. */
    public int size() {
        return size;
    }

    /** Those that wait for more members. */
    public int incompleteGroups() {
        return incompleteGroups;
    }

    @Override
    public String toString() {
        return describe(name);
    }

    public static String describe(String name) {
        return name.isEmpty() ? "the default partition" : "partition `" + name + "`";
    }
}
