package io.headrace.internal.table;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.Peak;

/** Each sample's priority, and the highest among the live ones. */
public final class Priorities {
    private final SlotColumn column;
    /** Doubles that are not negative are in the same order as their bits. */
    private final Peak highest;

    Priorities(SlotColumn column, Slots slots, Storage storage) {
        this.column = column;
        Bitset live = slots.live();
        highest = new Peak(slots.capacity(), slot -> live.get(slot) ? column.get(slot) : Peak.NONE, storage::zeroes);
    }

    /** False in a store that has never drawn by priority. Nothing can be set there. */
    public boolean areKept() {
        return column.isInUse();
    }

    public double of(int slot) {
        return Double.longBitsToDouble(column.get(slot));
    }

    /** What a sample gets if its put gives it none. It is never 0, since such a sample might never be drawn. */
    public double usual() {
        long bits = highest.greatest();
        return Double.longBitsToDouble(bits == Peak.NONE ? Fact.PRIORITY.absent() : bits);
    }

    /** Call for samples that have come to life, and for all when priorities begin to be kept. */
    public void enter(int from, int to) {
        for (int slot = from; areKept() && slot < to; slot++) {
            highest.raise(slot, column.get(slot));
        }
    }

    /** For free slots. */
    public void stage(int from, int to, double priority) {
        column.stage(from, to, Double.doubleToLongBits(priority));
    }

    /** Where a slot is repeated, the last wins. */
    public void set(int[] slots, double[] priorities, int count) {
        column.prefetch(slots, count);
        for (int i = 0; i < count; i++) {
            column.set(slots[i], Double.doubleToLongBits(priorities[i]));
            highest.raise(slots[i], Double.doubleToLongBits(priorities[i]));
        }
    }
}
