package io.headrace.internal.table;

import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;

/** Each sample's priority, and the highest that any has had. Only a store that draws by priority has them. */
public final class Priorities {
    private static final double FIRST_PRIORITY = 1;

    private final Table table;
    private final Region memory;
    private final Counters header;

    Priorities(Table table) {
        this.table = table;
        memory = table.memory();
        header = new Counters(table, 0, (int) SlotLayout.FIRST_ARRAY);
    }

    public static boolean areNeededBy(StoreSpec spec) {
        return spec.consumers().stream().anyMatch(consumer -> consumer.select() == Select.PRIORITY);
    }

    /** Finite and not negative. */
    public static boolean isValid(double priority) {
        return priority >= 0 && priority <= Double.MAX_VALUE;
    }

    public double of(int slot) {
        return memory.getDouble(at(slot));
    }

    public boolean hasSeenAny() {
        return header.get(SlotLayout.HIGHEST_PRIORITY) != 0;
    }

    /** What a sample gets if its put gives it none. */
    public double highest() {
        return hasSeenAny() ? Double.longBitsToDouble(~header.get(SlotLayout.HIGHEST_PRIORITY)) : FIRST_PRIORITY;
    }

    public void noteSeen(double priority) {
        if (!hasSeenAny() || priority > highest()) {
            header.set(SlotLayout.HIGHEST_PRIORITY, ~Double.doubleToLongBits(priority));
        }
    }

    /** For free slots. */
    public void stage(int from, int to, double priority) {
        memory.putProgression(at(from), to - from, Double.doubleToLongBits(priority), 0);
    }

    /** Where a slot is repeated, the last wins. */
    public void set(int[] slots, double[] priorities, int count) {
        memory.prefetch(at(0), Double.SIZE, slots, count);
        for (int i = 0; i < count; i++) {
            table.set(at(slots[i]), Double.doubleToLongBits(priorities[i]));
        }
    }

    void copyTo(Region copy, int slotCount) {
        copy.copyFrom(0, memory, 0, at(slotCount));
    }

    private static long at(int slot) {
        return SlotLayout.FIRST_ARRAY + (long) slot * Long.BYTES;
    }
}
