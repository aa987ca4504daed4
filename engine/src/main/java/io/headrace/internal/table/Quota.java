package io.headrace.internal.table;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.spec.ConsumerSpec;
import java.util.function.IntToLongFunction;

/** How often and how fast a consumer may draw: by the plan in force, or else by its spec. */
public final class Quota {
    /** The draws of each sample, for a consumer that reuses them until they are evicted. */
    public static final long NO_LIMIT = Long.MAX_VALUE;

    /** The highest quota of a plan. */
    public static final long MOST_DRAWS = Integer.MAX_VALUE;

    /** More than any learner needs, and few enough that no sum overflows. */
    public static final long MOST_LEAD_DRAWS = 1L << 60;

    /**
     * A plan, as the store enforces it.
     *
     * @param hardLimit the quota falls to this at once, and to the budget as the buffer allows
     * @param rate 0 for no cap
     * @param leadDraws those that the learner needs while producers start
     * @param supply like {@code demand}, a speed that the host measured, or 0
     */
    public record Terms(
            long budget,
            long hardLimit,
            double rate,
            long mostHeld,
            long refill,
            long leadDraws,
            long notes,
            double supply,
            double demand) {}

    private final Words words;
    private final long specDraws;
    private final double specRate;

    Quota(Words words, ConsumerSpec spec) {
        this.words = words;
        specDraws = spec.reuse().isPresent() ? spec.reuse().getAsInt() : NO_LIMIT;
        specRate = spec.maxRate().orElse(0);
    }

    public static boolean isPlan(long draws, double rate, long mostHeld, long refill) {
        return draws >= 1 && draws <= MOST_DRAWS && rate > 0 && Double.isFinite(rate) && mostHeld >= 1 && refill >= 0;
    }

    public static boolean isRange(long leastReuse, long mostReuse) {
        return 1 <= leastReuse && leastReuse <= mostReuse && mostReuse <= MOST_DRAWS;
    }

    /** Whether a consumer's saved words, by their offsets, have no plan, or one that a store could have had. */
    public static boolean isSound(IntToLongFunction word) {
        long draws = word.applyAsLong(ConsumerLayout.PLAN_QUOTA);
        long lower = word.applyAsLong(ConsumerLayout.PLAN_LOWER_QUOTA);
        long least = word.applyAsLong(ConsumerLayout.LEAST_REUSE);
        long most = word.applyAsLong(ConsumerLayout.MOST_REUSE);
        double rate = Double.longBitsToDouble(word.applyAsLong(ConsumerLayout.PLAN_RATE));
        if (draws == 0) {
            return lower == 0 && most == 0;
        }
        return lower < draws
                && (most == 0 || isRange(least, most))
                && isPlan(
                        draws,
                        most != 0 && rate == 0 ? Double.MAX_VALUE : rate,
                        word.applyAsLong(ConsumerLayout.PLAN_MOST_HELD),
                        word.applyAsLong(ConsumerLayout.PLAN_REFILL));
    }

    public void setPlan(Terms plan) {
        if (!isDescending()) {
            words.set(ConsumerLayout.PLAN_STEPPED_AT, words.get(ConsumerLayout.ACKED));
        }
        setDraws(Math.clamp(draws(), plan.budget, plan.hardLimit), plan.budget);
        words.setReal(ConsumerLayout.PLAN_RATE, plan.rate);
        words.set(ConsumerLayout.PLAN_MOST_HELD, plan.mostHeld);
        words.set(ConsumerLayout.PLAN_REFILL, plan.refill);
        words.set(ConsumerLayout.PLAN_LEAD_DRAWS, plan.leadDraws);
        words.set(ConsumerLayout.PLAN_NOTES, plan.notes);
        words.setReal(ConsumerLayout.PLAN_SUPPLY, plan.supply);
        words.setReal(ConsumerLayout.PLAN_DEMAND, plan.demand);
    }

    /** The host's plan that is in force, with another budget. */
    public Terms termsWith(long budget) {
        return new Terms(
                budget,
                MOST_DRAWS,
                drawsPerSecond(),
                mostHeld(),
                refillThreshold(),
                leadDraws(),
                words.get(ConsumerLayout.PLAN_NOTES),
                words.getReal(ConsumerLayout.PLAN_SUPPLY),
                words.getReal(ConsumerLayout.PLAN_DEMAND));
    }

    /** With zeroes, the host makes no plans. */
    public void setRange(long leastReuse, long mostReuse) {
        words.set(ConsumerLayout.LEAST_REUSE, leastReuse);
        words.set(ConsumerLayout.MOST_REUSE, mostReuse);
    }

    /** No lower than the budget. */
    public void stepDownTo(long draws) {
        words.set(ConsumerLayout.PLAN_STEPPED_AT, words.get(ConsumerLayout.ACKED));
        setDraws(draws, budget());
    }

    private void setDraws(long draws, long budget) {
        words.set(ConsumerLayout.PLAN_QUOTA, draws);
        words.set(ConsumerLayout.PLAN_LOWER_QUOTA, draws > budget ? budget : 0);
    }

    public boolean isPlanned() {
        return words.get(ConsumerLayout.PLAN_QUOTA) != 0;
    }

    /** Whether the host makes the plans. */
    public boolean isAutomatic() {
        return mostReuse() != 0;
    }

    public long leastReuse() {
        return words.get(ConsumerLayout.LEAST_REUSE);
    }

    public long mostReuse() {
        return words.get(ConsumerLayout.MOST_REUSE);
    }

    /** Whether the quota is still above the plan's budget. */
    public boolean isDescending() {
        return words.get(ConsumerLayout.PLAN_LOWER_QUOTA) != 0;
    }

    /** What {@link #draws} is to become. */
    public long budget() {
        return isDescending() ? words.get(ConsumerLayout.PLAN_LOWER_QUOTA) : draws();
    }

    public long leadDraws() {
        return words.get(ConsumerLayout.PLAN_LEAD_DRAWS);
    }

    /** Or since the descent began. */
    public long ackedSinceLastStep() {
        return words.get(ConsumerLayout.ACKED) - words.get(ConsumerLayout.PLAN_STEPPED_AT);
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
