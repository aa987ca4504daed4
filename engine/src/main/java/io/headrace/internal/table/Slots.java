package io.headrace.internal.table;

import static io.headrace.internal.layout.SlotLayout.FIRST_ARRAY;

import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Bitset;
import java.util.function.LongFunction;

/** Which slots hold a sample, and each one's id and birth. */
public final class Slots {
    private static final int IDS_MATCHED_AT_ONCE = 512;

    private final Table table;
    private final Region memory;
    private final Bitset live;
    private final int capacity;
    private final long slotMask;
    private final long ids;
    private final Progressions idRuns;
    private final long births;

    Slots(Table table, SlotLayout layout, LongFunction<Region> zeroes) {
        this.table = table;
        memory = table.memory();
        capacity = layout.capacity();
        live = new Bitset(memory, FIRST_ARRAY, capacity);
        slotMask = (1L << layout.slotBits()) - 1;
        ids = layout.secondArray();
        idRuns = new Progressions(ids, capacity, zeroes);
        births = layout.thirdArray();
    }

    public int capacity() {
        return capacity;
    }

    /** How far apart the ids of one slot are in two puts that follow each other. */
    public long idsPerPut() {
        return slotMask + 1;
    }

    /** Read only. */
    public Bitset live() {
        return live;
    }

    public int slotOf(long id) {
        return (int) (id & slotMask);
    }

    public long id(int slot) {
        return memory.getLong(ids + (long) slot * Long.BYTES);
    }

    /** Call before looking at the ids of many scattered slots. */
    public void prefetch(int[] slots, int count) {
        memory.prefetch(ids, Long.SIZE, slots, count);
    }

    public long birth(int slot) {
        return memory.getLong(births + (long) slot * Long.BYTES);
    }

    /** The end of the stretch of slots that have the same birth as the first. */
    public int birthEnd(int from, int to) {
        return from + memory.matchProgression(births + (long) from * Long.BYTES, to - from, birth(from), 0);
    }

    public boolean isLive(long id) {
        int slot = slotOf(id);
        return slot < capacity && id(slot) == id && live.get(slot);
    }

    /** How many of a run's ids are live before the first that is gone. Any numbers may be passed. */
    public int liveLength(long firstId, int count) {
        if (!isLive(firstId)) {
            return 0;
        }
        if (count == 1) {
            return 1;
        }
        int first = slotOf(firstId);
        int end = (int) Math.min(capacity, (long) first + count);
        int slot = first + 1;
        while (slot < end) {
            int chunkEnd = Math.min(end, slot + IDS_MATCHED_AT_ONCE);
            slot += idRuns.match(memory, slot - 1, live.nextClear(slot, chunkEnd) - slot + 1, 1) - 1;
            if (slot < chunkEnd) {
                break;
            }
        }
        return slot - first;
    }

    /** The end of the run of consecutive ids that begins in a live slot, or {@code to}. */
    public int runEnd(int from, int to) {
        return from + liveLength(id(from), to - from);
    }

    /** For free slots. */
    public void stageBirth(int slot, int count, long birth) {
        memory.putProgression(births + (long) slot * Long.BYTES, count, birth, 0);
    }

    /** For free slots. */
    public void stageBirths(int slot, int count, long[] source, int sourceFrom) {
        for (int i = 0; i < count; i++) {
            memory.putLong(births + (long) (slot + i) * Long.BYTES, source[sourceFrom + i]);
        }
    }

    /** Everything staged in these slots comes to life with the one bit that is logged for each. */
    public void occupy(long firstId, int count) {
        int slot = slotOf(firstId);
        idRuns.put(memory, slot, count, firstId, 1);
        table.saveBits(FIRST_ARRAY, slot, slot + count);
        live.set(slot, slot + count);
    }

    public void vacate(int from, int to) {
        table.saveBits(FIRST_ARRAY, from, to);
        live.clear(from, to);
    }

    void copyTo(Region copy, int slotCount) {
        copy.copyFrom(FIRST_ARRAY, memory, FIRST_ARRAY, Bitset.bytesFor(slotCount));
        copy.copyFrom(ids, memory, ids, (long) slotCount * Long.BYTES);
        copy.copyFrom(births, memory, births, (long) slotCount * Long.BYTES);
    }
}
