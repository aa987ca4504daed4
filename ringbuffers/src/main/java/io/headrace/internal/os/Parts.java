package io.headrace.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The stretches of memory that one gathering write sends, which must stay mapped until it has. Reusable. */
public final class Parts {
    /** Linux's IOV_MAX. */
    private static final int MOST = 1024;

    // Of struct iovec.
    private static final long PART_BYTES = 16;
    private static final int LENGTH = 8;

    private final Region vector = Region.of(Arena.ofAuto().allocate(MOST * PART_BYTES, Long.BYTES));
    private int first;
    private int end;
    private long endAddress;

    /** One that continues the last joins it. There must be room. */
    public void add(Region memory, long offset, long bytes) {
        long address = memory.addressOf(offset, bytes);
        if (bytes == 0) {
            return;
        }
        if (!isEmpty() && address == endAddress) {
            vector.putLong((end - 1) * PART_BYTES + LENGTH, length(end - 1) + bytes);
        } else {
            vector.putLong(end * PART_BYTES, address);
            vector.putLong(end++ * PART_BYTES + LENGTH, bytes);
        }
        endAddress = address + bytes;
    }

    public boolean isFull() {
        return end == MOST;
    }

    public boolean isEmpty() {
        return first == end;
    }

    public int count() {
        return end - first;
    }

    /** The start of one of those that are left. */
    public MemorySegment part(int index, long mostBytes) {
        return MemorySegment.ofAddress(vector.getLong((first + index) * PART_BYTES))
                .reinterpret(Math.min(length(first + index), mostBytes));
    }

    /** Takes off the bytes that have been sent. */
    public void advance(long bytes) {
        long left = bytes;
        while (first < end && left >= length(first)) {
            left -= length(first++);
        }
        if (isEmpty()) {
            first = 0;
            end = 0;
        } else {
            vector.putLong(first * PART_BYTES, vector.getLong(first * PART_BYTES) + left);
            vector.putLong(first * PART_BYTES + LENGTH, length(first) - left);
        }
    }

    long vectorAddress() {
        return vector.addressOf(first * PART_BYTES, count() * PART_BYTES);
    }

    private long length(int part) {
        return vector.getLong(part * PART_BYTES + LENGTH);
    }
}
