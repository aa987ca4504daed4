package io.headrace.internal.select;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.table.SlotColumn;
import java.util.function.IntToLongFunction;

/**
 * The order step of a shuffled take: no sample is drawn twice in an epoch, or in a batch. A sample's next epoch is the
 * one that it joined plus its draws, acked or lent. So a draw that is given back is due again, and nothing else is saved.
 */
final class Epochs {
    static final long UNKNOWN = -1;

    private final SlotColumn joined;
    private final IntToLongFunction drawn;

    Epochs(SlotColumn joined, IntToLongFunction drawn) {
        this.joined = joined;
        this.drawn = drawn;
    }

    /** A new sample joins the epoch that is under way. */
    void add(Pool pool, int slot) {
        if (joined.get(slot) == Fact.NONE) {
            if (pool.epoch() == UNKNOWN) {
                beginEpoch(pool, pool.size());
            }
            joined.stage(slot, slot + 1, Math.max(0, pool.epoch() - drawn.applyAsLong(slot)));
        }
        pool.add(slot, 0);
        place(pool, slot);
    }

    /** Call for a sample in the pool whose draws have changed. */
    void place(Pool pool, int slot) {
        pool.setDue(slot, nextEpochOf(slot) <= pool.epoch());
    }

    /** Chooses so many different slots, of which the pool must have enough. Follow by placing them. */
    void draw(Pool pool, Randomness random, int[] slots, int count) {
        for (int row = 0; row < count; row++) {
            int candidates = pool.size() - row;
            if (pool.due() == 0) {
                beginEpoch(pool, candidates);
            }
            slots[row] = pool.slotAt(random.below(pool.due()));
            pool.setDue(slots[row], false);
            // Out of the way of a new epoch.
            pool.swap(pool.due(), candidates - 1);
        }
    }

    private void beginEpoch(Pool pool, int candidates) {
        long earliest = candidates == 0 ? 0 : Long.MAX_VALUE;
        for (int place = 0; place < candidates; place++) {
            earliest = Math.min(earliest, nextEpochOf(pool.slotAt(place)));
        }
        pool.setEpoch(earliest);
        for (int place = 0; place < candidates; place++) {
            place(pool, pool.slotAt(place));
        }
    }

    private long nextEpochOf(int slot) {
        return joined.get(slot) + drawn.applyAsLong(slot);
    }
}
