package io.headrace.internal.select;

import io.headrace.internal.slab.Peak;
import io.headrace.internal.table.Priorities;
import java.util.function.IntPredicate;

/** The least weight above zero among some samples that can be drawn. Importance weights are scaled by it. */
final class LeastWeight {
    private final Priorities priorities;
    private final Weights weights;
    private final Peak peak;

    LeastWeight(Setting setting, Weights weights, IntPredicate counts) {
        this.weights = weights;
        priorities = setting.tables().priorities();
        peak = new Peak(
                setting.tables().slots().capacity(),
                slot -> counts.test(slot) ? keyOf(slot) : Peak.NONE,
                setting.memory()::zeroes);
    }

    /** Call for a sample that has begun to count, or has another priority. */
    void note(int slot) {
        peak.raise(slot, keyOf(slot));
    }

    /** Infinite if there is none. */
    double get() {
        long key = peak.greatest();
        return key == Peak.NONE
                ? Double.POSITIVE_INFINITY
                : weights.ofPriority(Double.longBitsToDouble(Long.MAX_VALUE - key));
    }

    private long keyOf(int slot) {
        double priority = priorities.of(slot);
        return priority == 0 ? Peak.NONE : Long.MAX_VALUE - Double.doubleToRawLongBits(priority);
    }
}
