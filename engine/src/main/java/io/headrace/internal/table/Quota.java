package io.headrace.internal.table;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.spec.ConsumerSpec;

/** How often and how fast a consumer may draw: by the plan in force, or else by its spec. */
public final class Quota {
    /** The draws of each sample, for a consumer that reuses them until they are evicted. */
    public static final long NO_LIMIT = Long.MAX_VALUE;

    private final Words words;
    private final long specDraws;
    private final double specRate;

    Quota(Words words, ConsumerSpec spec) {
        this.words = words;
        specDraws = spec.reuse().isPresent() ? spec.reuse().getAsInt() : NO_LIMIT;
        specRate = spec.maxRate().orElse(0);
    }

    public static boolean isPlan(long draws, double rate, long mostHeld, long refill) {
        return draws >= 1
                && draws <= Integer.MAX_VALUE
                && rate > 0
                && Double.isFinite(rate)
                && mostHeld >= 1
                && refill >= 0;
    }

    public void setPlan(long draws, double rate, long mostHeld, long refill) {
        words.set(ConsumerLayout.PLAN_QUOTA, draws);
        words.setReal(ConsumerLayout.PLAN_RATE, rate);
        words.set(ConsumerLayout.PLAN_MOST_HELD, mostHeld);
        words.set(ConsumerLayout.PLAN_REFILL, refill);
    }

    public boolean isPlanned() {
        return words.get(ConsumerLayout.PLAN_QUOTA) != 0;
    }

    /** The most times that a sample is delivered. */
    public long draws() {
        return isPlanned() ? words.get(ConsumerLayout.PLAN_QUOTA) : specDraws;
    }

    /** 0 for no cap. */
    public double drawsPerSecond() {
        return isPlanned() ? words.getReal(ConsumerLayout.PLAN_RATE) : specRate;
    }

    /** Of a plan: the unfinished samples past which puts wait. */
    public long mostHeld() {
        return words.get(ConsumerLayout.PLAN_MOST_HELD);
    }

    /** Of a plan: the draws left at which producers are told to go on. */
    public long refillThreshold() {
        return words.get(ConsumerLayout.PLAN_REFILL);
    }
}
