package io.headrace.internal.diagnose;

import io.headrace.internal.env.Environment;
import io.headrace.spec.WhenFull;

/** Warns once, when the store first comes near to making puts wait. One that evicts is meant to be full. */
public final class FullnessWarning {
    private static final int PERCENT = 95;

    private final Environment environment;
    private boolean given;

    public FullnessWarning(Environment environment, WhenFull whenFull) {
        this.environment = environment;
        given = whenFull == WhenFull.EVICT;
    }

    public void checkMemory(int usedPages, int limitPages) {
        check(usedPages, limitPages, "memory");
    }

    public void checkSlots(long samples, int capacity) {
        check(samples, capacity, "capacity");
    }

    private void check(long used, long limit, String setting) {
        if (!given && used * 100 >= limit * PERCENT) {
            given = true;
            environment.warn("the store has passed " + PERCENT + "% of the " + setting + " that puts may use, and they"
                    + " will wait for the consumers; raise `" + setting + "` if they should run further ahead");
        }
    }
}
