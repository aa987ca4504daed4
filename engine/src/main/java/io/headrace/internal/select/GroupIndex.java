package io.headrace.internal.select;

import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import java.lang.ref.Reference;
import java.util.stream.LongStream;

/** An open-addressed map, off the heap, from a partition and a group to a few counters. Adding or removing moves them. */
final class GroupIndex {
    static final long ABSENT = -1;

    // The counters, each an i32 that starts at 0.
    static final int MEMBERS_PUT = 12;
    static final int MEMBERS_LIVE = 16;
    /** One more than its row among the dropped groups. */
    static final int DROPPED_ROW = 20;

    static final int FIRST_RUN = 24;
    static final int LAST_RUN = 28;

    private static final int GROUP = 0;
    /** One more than the partition's row, so that 0 is an empty entry. */
    private static final int PARTITION = 8;

    private static final int ENTRY_BYTES = 32;
    private static final int LEAST_ENTRIES = 256;
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

    private GrowingMemory owner = new GrowingMemory();
    private Region entries = owner.atLeast(0);
    private long endBytes;
    private long size;

    long find(int partitionRow, long group) {
        long entry = size == 0 ? ABSENT : probe(partitionRow + 1, group);
        return entry == ABSENT || isEmpty(entry) ? ABSENT : entry;
    }

    long findOrAdd(int partitionRow, long group) {
        if (2 * (size + 1) * ENTRY_BYTES > endBytes) {
            grow();
        }
        long entry = probe(partitionRow + 1, group);
        if (isEmpty(entry)) {
            entries.putProgression(entry, ENTRY_BYTES / Long.BYTES, 0, 0);
            entries.putLong(entry + GROUP, group);
            entries.putInt(entry + PARTITION, partitionRow + 1);
            size++;
        }
        return entry;
    }

    /** Closes the gap with the entries that had to pass over it. */
    void remove(long entry) {
        long gap = entry;
        for (long next = after(gap); !isEmpty(next); next = after(next)) {
            long home = home(get(next, PARTITION), entries.getLong(next + GROUP));
            if (((next - home) & (endBytes - 1)) >= ((next - gap) & (endBytes - 1))) {
                entries.copyFrom(gap, entries, next, ENTRY_BYTES);
                gap = next;
            }
        }
        entries.putInt(gap + PARTITION, 0);
        size--;
    }

    int get(long entry, int counter) {
        return entries.getInt(entry + counter);
    }

    void set(long entry, int counter, int value) {
        entries.putInt(entry + counter, value);
    }

    /** Every entry that is in use. Slow. */
    LongStream all() {
        return LongStream.iterate(0, entry -> entry < endBytes, entry -> entry + ENTRY_BYTES)
                .filter(entry -> !isEmpty(entry));
    }

    int partitionRow(long entry) {
        return get(entry, PARTITION) - 1;
    }

    long group(long entry) {
        return entries.getLong(entry + GROUP);
    }

    private long probe(int partition, long group) {
        long entry = home(partition, group);
        while (!isEmpty(entry) && (entries.getLong(entry + GROUP) != group || get(entry, PARTITION) != partition)) {
            entry = after(entry);
        }
        return entry;
    }

    /** Fibonacci hashing, since most groups are numbered by a counter, and it spreads those evenly. */
    private long home(int partition, long group) {
        return Math.unsignedMultiplyHigh((group + ((long) partition << 40)) * GOLDEN_RATIO, endBytes) & -ENTRY_BYTES;
    }

    private long after(long entry) {
        return (entry + ENTRY_BYTES) & (endBytes - 1);
    }

    private boolean isEmpty(long entry) {
        return get(entry, PARTITION) == 0;
    }

    private void grow() {
        GrowingMemory oldOwner = owner;
        Region old = entries;
        long oldEndBytes = endBytes;
        endBytes = Math.max(LEAST_ENTRIES * ENTRY_BYTES, 2 * endBytes);
        owner = new GrowingMemory();
        entries = owner.atLeast(endBytes);
        entries.zero(0, endBytes);
        try {
            for (long entry = 0; entry < oldEndBytes; entry += ENTRY_BYTES) {
                int partition = old.getInt(entry + PARTITION);
                if (partition != 0) {
                    entries.copyFrom(probe(partition, old.getLong(entry + GROUP)), old, entry, ENTRY_BYTES);
                }
            }
        } finally {
            Reference.reachabilityFence(oldOwner);
        }
    }
}
