package io.headrace.allgather;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** How long a link has taken no bytes. Time in which this process was itself stopped is not held against the link. */
final class Stall {
    /** A running rank tries its link far more often. */
    private static final long LONGEST_STEP_NS = 1_000_000_000;

    private static final long NONE = -1;

    private final long limitNs;
    private long stalledNs = NONE;
    private long triedAtNs;

    Stall(Duration limit) {
        limitNs = TimeUnit.NANOSECONDS.convert(limit);
    }

    long limitMs() {
        return TimeUnit.NANOSECONDS.toMillis(limitNs);
    }

    void end() {
        stalledNs = NONE;
    }

    /** Call after each try that moved nothing. It is true once in a stall. */
    boolean passesLimit() {
        long nowNs = System.nanoTime();
        long before = stalledNs;
        stalledNs = before == NONE ? 0 : before + Math.min(nowNs - triedAtNs, LONGEST_STEP_NS);
        triedAtNs = nowNs;
        return before < limitNs && stalledNs >= limitNs;
    }
}
