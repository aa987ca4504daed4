package io.headrace.internal.select;

import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;

/**
 * A priority queue of id runs, by the birth and then the id of each run's first sample. Runs that arrive in order, as
 * nearly all do, pass through a ring at a constant cost; the others go through a binary heap.
 */
public final class RunQueue {
    private static final int BIRTH = 0;
    private static final int FIRST_ID = 8;
    private static final int COUNT = 16;
    private static final int ENTRY_BYTES = 24;

    /** Says which runs to keep. */
    public interface RunFilter {
        boolean keeps(long firstId, int count);
    }

    private final GrowingMemory ringMemory = new GrowingMemory();
    private final GrowingMemory heapMemory = new GrowingMemory();
    private Region ring = ringMemory.atLeast(0);
    private Region heap = heapMemory.atLeast(0);
    private long ringMask = -1;
    private long ringStart;
    private long ringSize;
    private long heapSize;
    private boolean headIsInRing;

    static boolean precedes(long birth, long id, long otherBirth, long otherId) {
        return birth < otherBirth || (birth == otherBirth && id < otherId);
    }

    public long size() {
        return ringSize + heapSize;
    }

    public long headBirth() {
        return head(BIRTH);
    }

    public long headId() {
        return head(FIRST_ID);
    }

    public int headCount() {
        return (int) head(COUNT);
    }

    public void push(long birth, long firstId, int count) {
        if (ringSize == 0 || !precedes(birth, firstId, ring, ringAt(ringSize - 1))) {
            makeRoomInRing();
            write(ring, ringAt(ringSize++), birth, firstId, count);
        } else if (precedes(birth, firstId, ring, ringAt(0))) {
            makeRoomInRing();
            ringStart = (ringStart - 1) & ringMask;
            ringSize++;
            write(ring, ringAt(0), birth, firstId, count);
        } else {
            siftUp(birth, firstId, count);
        }
        findHead();
    }

    public void removeHead() {
        if (headIsInRing) {
            ringStart = --ringSize == 0 ? 0 : (ringStart + 1) & ringMask;
        } else {
            siftLastDown();
        }
        findHead();
    }

    void clear() {
        ringStart = 0;
        ringSize = 0;
        heapSize = 0;
    }

    public void retain(RunFilter filter) {
        long oldRingSize = ringSize;
        ringSize = 0;
        for (long i = 0; i < oldRingSize; i++) {
            long entry = ringAt(i);
            if (filter.keeps(ring.getLong(entry + FIRST_ID), (int) ring.getLong(entry + COUNT))) {
                move(ring, entry, ringAt(ringSize++));
            }
        }
        long oldHeapBytes = heapSize * ENTRY_BYTES;
        heapSize = 0;
        for (long entry = 0; entry < oldHeapBytes; entry += ENTRY_BYTES) {
            long firstId = heap.getLong(entry + FIRST_ID);
            int count = (int) heap.getLong(entry + COUNT);
            if (filter.keeps(firstId, count)) {
                siftUp(heap.getLong(entry + BIRTH), firstId, count);
            }
        }
        findHead();
    }

    private long head(int word) {
        return headIsInRing ? ring.getLong(ringAt(0) + word) : heap.getLong(word);
    }

    private void findHead() {
        headIsInRing = heapSize == 0
                || (ringSize > 0 && !precedes(heap.getLong(BIRTH), heap.getLong(FIRST_ID), ring, ringAt(0)));
    }

    private long ringAt(long index) {
        return ((ringStart + index) & ringMask) * ENTRY_BYTES;
    }

    private void makeRoomInRing() {
        if (ringSize > ringMask) {
            ringMask = Math.max(15, ringMask * 2 + 1);
            ring = ringMemory.atLeast((ringMask + 1) * ENTRY_BYTES);
            ring.copyFrom(ringSize * ENTRY_BYTES, ring, 0, ringStart * ENTRY_BYTES);
        }
    }

    private void siftUp(long birth, long firstId, int count) {
        long hole = heapSize++;
        heap = heapMemory.atLeast(heapSize * ENTRY_BYTES);
        while (hole > 0 && precedes(birth, firstId, heap, (hole - 1) / 2 * ENTRY_BYTES)) {
            move(heap, (hole - 1) / 2 * ENTRY_BYTES, hole * ENTRY_BYTES);
            hole = (hole - 1) / 2;
        }
        write(heap, hole * ENTRY_BYTES, birth, firstId, count);
    }

    private void siftLastDown() {
        long last = --heapSize * ENTRY_BYTES;
        long hole = 0;
        for (long child = ENTRY_BYTES; child < last; child = 2 * hole + ENTRY_BYTES) {
            if (child + ENTRY_BYTES < last && heapPrecedes(child + ENTRY_BYTES, child)) {
                child += ENTRY_BYTES;
            }
            if (heapPrecedes(last, child)) {
                break;
            }
            move(heap, child, hole);
            hole = child;
        }
        move(heap, last, hole);
    }

    private boolean heapPrecedes(long entry, long other) {
        return precedes(heap.getLong(entry + BIRTH), heap.getLong(entry + FIRST_ID), heap, other);
    }

    private static boolean precedes(long birth, long id, Region entries, long entry) {
        return precedes(birth, id, entries.getLong(entry + BIRTH), entries.getLong(entry + FIRST_ID));
    }

    private static void move(Region entries, long from, long to) {
        write(
                entries,
                to,
                entries.getLong(from + BIRTH),
                entries.getLong(from + FIRST_ID),
                entries.getLong(from + COUNT));
    }

    private static void write(Region entries, long entry, long birth, long firstId, long count) {
        entries.putLong(entry + BIRTH, birth);
        entries.putLong(entry + FIRST_ID, firstId);
        entries.putLong(entry + COUNT, count);
    }
}
