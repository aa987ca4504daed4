package io.headrace.internal.table;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.slab.Bitset;
import java.util.function.IntUnaryOperator;

/**
 * Each step's neighbours in its episode: see {@link Fact#STEP_LINKS}. A link counts only while the slot that it names is
 * live and names this one back. A slot's next tenant never does, so freeing a step need not write to its neighbours.
 */
public final class StepLinks {
    /** The episode begins or ends here. */
    public static final int EDGE = -1;
    /** The neighbour has left the store. */
    public static final int GONE = -2;
    /** The next step has yet to be put. */
    public static final int OPEN = -3;

    private final SlotColumn column;
    private final Bitset live;
    private final int slots;

    public StepLinks(SlotColumn column, Bitset live, int slots) {
        this.column = column;
        this.live = live;
        this.slots = slots;
    }

    public SlotColumn column() {
        return column;
    }

    /** A live slot, {@link #EDGE} or {@link #GONE}. */
    public int previous(int slot) {
        int link = previousIn(column.get(slot));
        return link == EDGE || (isLive(link) && nextIn(column.get(link)) == slot) ? link : GONE;
    }

    /** The same, or {@link #OPEN}. */
    public int next(int slot) {
        int link = nextIn(column.get(slot));
        return link == EDGE || link == OPEN || (isLive(link) && previousIn(column.get(link)) == slot) ? link : GONE;
    }

    /** For a free slot. */
    public void stage(int slot, int previous, int next) {
        column.stage(slot, slot + 1, wordOf(previous, next));
    }

    public void setNext(int slot, int next) {
        column.set(slot, wordOf(previousIn(column.get(slot)), next));
    }

    /** The slot's word for a snapshot, in which samples have other slots, and every episode has ended. */
    public long saved(int slot, IntUnaryOperator newSlots) {
        int previous = previous(slot);
        int next = next(slot);
        return wordOf(
                previous < 0 ? previous : newSlots.applyAsInt(previous),
                next == OPEN ? EDGE : next < 0 ? next : newSlots.applyAsInt(next));
    }

    private boolean isLive(int link) {
        return link >= 0 && link < slots && live.get(link);
    }

    private static long wordOf(int previous, int next) {
        return (long) (next + 1) << Integer.SIZE | Integer.toUnsignedLong(previous + 1);
    }

    private static int previousIn(long word) {
        return (int) word - 1;
    }

    private static int nextIn(long word) {
        return (int) (word >> Integer.SIZE) - 1;
    }
}
