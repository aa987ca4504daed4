package io.headrace.internal.select;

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
    /** 1 if none of its readers takes groups. */
    public final int groupSize;

    private final long readers;
    /** Higher for one that was made later, and less than twice the rows of the table. */
    int place;

    int size;
    int shares;
    int incompleteGroups;
    int droppedGroups;

    Partition(int row, String name, StoreSpec spec) {
        this.row = row;
        this.name = name;
        utf8Name = name.getBytes(StandardCharsets.UTF_8);
        long readerBits = 0;
        int agreedSize = 1;
        for (int index = 0; index < spec.consumers().size(); index++) {
            ConsumerSpec consumer = spec.consumers().get(index);
            if (reads(consumer.partitions(), name)) {
                readerBits |= 1L << index;
                agreedSize = agreedGroupSize(agreedSize, consumer.groupSize());
            }
        }
        readers = readerBits;
        groupSize = agreedSize;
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

    public boolean hasReaders() {
        return readers != 0;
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
