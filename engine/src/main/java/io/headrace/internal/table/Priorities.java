package io.headrace.internal.table;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Fact;

/** Each sample's priority, and the highest that any has had. */
public final class Priorities {
    private final SlotColumn column;
    private final Words store;

    Priorities(SlotColumn column, Words store) {
        this.column = column;
        this.store = store;
    }

    /** False in a store that has never drawn by priority. Nothing can be set there. */
    public boolean areKept() {
        return column.isInUse();
    }

    public double of(int slot) {
        return Double.longBitsToDouble(column.get(slot));
    }

    /** What a sample gets if its put gives it none. */
    public double highest() {
        long inverted = store.get(CatalogLayout.HIGHEST_PRIORITY);
        return Double.longBitsToDouble(inverted == 0 ? Fact.PRIORITY.absent() : ~inverted);
    }

    public void noteSeen(double priority) {
        if (store.get(CatalogLayout.HIGHEST_PRIORITY) == 0 || priority > highest()) {
            store.set(CatalogLayout.HIGHEST_PRIORITY, ~Double.doubleToLongBits(priority));
        }
    }

    /** For free slots. */
    public void stage(int from, int to, double priority) {
        noteSeen(priority);
        column.stage(from, to, Double.doubleToLongBits(priority));
    }

    /** Where a slot is repeated, the last wins, and the others are never seen. */
    public void set(int[] slots, double[] priorities, int count) {
        column.prefetch(slots, count);
        for (int i = 0; i < count; i++) {
            column.set(slots[i], Double.doubleToLongBits(priorities[i]));
        }
        for (int i = 0; i < count; i++) {
            noteSeen(of(slots[i]));
        }
    }
}
