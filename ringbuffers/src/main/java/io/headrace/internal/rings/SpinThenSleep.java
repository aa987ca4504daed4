package io.headrace.internal.rings;

import org.agrona.concurrent.IdleStrategy;
import org.jspecify.annotations.Nullable;

/** Spins, then yields, then sleeps on a doorbell, as {@link Contention} allows. The caller looks for work between any two calls. */
public final class SpinThenSleep implements IdleStrategy {
    private static final long YIELDING_NS = 200_000;

    private final Doorbell doorbell;
    private final long longestSleepNs;
    private final @Nullable SharedCore core;
    private final Contention contention = new Contention(System.nanoTime());
    private int spins;
    private boolean yielding;
    private boolean armed;
    private long yieldUntilNs;

    public SpinThenSleep(Doorbell doorbell, long longestSleepNs) {
        this(doorbell, longestSleepNs, null);
    }

    SpinThenSleep(Doorbell doorbell, long longestSleepNs, @Nullable SharedCore core) {
        this.core = core;
        this.doorbell = doorbell;
        this.longestSleepNs = longestSleepNs;
    }

    @Override
    public void idle(int workCount) {
        if (workCount > 0) {
            reset();
        } else {
            idle();
        }
    }

    @Override
    public void idle() {
        if (!spin()) {
            rest(longestSleepNs);
        }
    }

    /** Pauses for an instant, or returns false if the time for spinning is over. */
    public boolean spin() {
        if (!isSpinning()) {
            return false;
        }
        spins++;
        Thread.onSpinWait();
        return true;
    }

    /** Takes the next step after spinning: a yield, arming the bell, or a sleep of at most {@code limitNs}. */
    public void rest(long limitNs) {
        spins = Integer.MAX_VALUE;
        if (armed) {
            doorbell.sleep(Math.min(limitNs, longestSleepNs));
            doorbell.disarm();
            armed = false;
            lookAtCore();
        } else if (!tryYield()) {
            doorbell.arm();
            armed = true;
        }
    }

    public boolean isSpinning() {
        return spins < (sharesCore() ? 1 : contention.spinLimit());
    }

    @Override
    public void reset() {
        spins = 0;
        yielding = false;
        if (armed) {
            doorbell.disarm();
            armed = false;
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // The yield only saves time; nothing depends on it.
    private boolean tryYield() {
        long startNs = System.nanoTime();
        if (!yielding) {
            yielding = true;
            yieldUntilNs = startNs + YIELDING_NS;
            lookAtCore();
        }
        if (startNs - yieldUntilNs >= 0 || !contention.mayYield(startNs)) {
            return false;
        }
        Thread.yield();
        if (!contention.onYield(startNs, System.nanoTime()) && sharesCore()) {
            // Linux yields only within a scheduling group, such as a session. A peer outside it runs once this sleeps.
            yieldUntilNs = startNs;
        }
        return true;
    }

    private void lookAtCore() {
        if (core != null) {
            core.look();
        }
    }

    private boolean sharesCore() {
        return core != null && core.isShared();
    }
}
