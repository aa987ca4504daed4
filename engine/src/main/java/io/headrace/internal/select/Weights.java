package io.headrace.internal.select;

import io.headrace.internal.table.Priorities;
import io.headrace.spec.Limits;

/** Turns priorities into the weights that one consumer draws by. */
final class Weights {
    /** So that the sum over a full store is finite. A power of two, which changes no ratio. */
    private static final double SCALE = 0.25 / Limits.CAPACITY;

    private final Priorities priorities;
    private final double alpha;
    private double lastPriority = Double.NaN;
    private double lastWeight;

    Weights(Priorities priorities, double alpha) {
        this.priorities = priorities;
        this.alpha = alpha;
    }

    double of(int slot) {
        return ofPriority(priorities.of(slot));
    }

    /** A priority above zero weighs something, however small its power. */
    double ofPriority(double priority) {
        if (priority != lastPriority) {
            double power = alpha == 1 ? priority : Math.pow(priority, alpha);
            lastPriority = priority;
            lastWeight = priority == 0 && alpha != 0
                    ? 0
                    : Math.max(Double.MIN_VALUE, Math.min(power, Double.MAX_VALUE) * SCALE);
        }
        return lastWeight;
    }
}
