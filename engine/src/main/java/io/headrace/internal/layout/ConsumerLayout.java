package io.headrace.internal.layout;

/**
 * One consumer's row of the catalog. Words are i64, or f64 where they say so.
 *
 * <pre>
 *   0  totals: acked, redelivered, dropped, those of the dropped that were evicted, samples in partitions that it
 *      does not read, acks that did not finish their sample, steps
 *  56  its random numbers: the seed, made up with the store if the spec has none, and how many are used
 *  72  the limiter's balance f64: the draws that puts have paid for, less those made
 *  80  for the rate cap: when the last batch was lent, in ns since 1970, and its rows
 *  96  the plan in force, or zeroes: quota, rate cap f64, most samples held, refill threshold
 * 128  the fields that its acks have written: 256 bits
 * 160  the pid of a lost worker that has had no successor, or 0
 * 168  the other totals of {@link DropCause}. Releases that did not keep them have left drops with no cause
 * 312  more of the plan: the lower quota that it is on its way down to, or 0; the draws for the lead time; the acked total
 *      at its last step down; {@link PlanNotes}; if the host makes the plans, the least and the most reuse, and the speeds
 *      that it planned from, of puts f64 and of draws f64
 * 384  gauges: ready, lent, remaining, lacking an input, incomplete groups, workers, workers that wait, ns that its
 *      workers have waited, retried samples that wait out their delay
 * </pre>
 */
public final class ConsumerLayout {
    public static final int BYTES = 512;

    public static final int ACKED = 0;
    public static final int REDELIVERED = 8;
    public static final int DROPPED = 16;
    public static final int EVICTED = 24;
    public static final int UNREAD = 32;
    public static final int REUSED = 40;
    public static final int STEPS = 48;
    public static final int RANDOM_SEED = 56;
    public static final int RANDOM_USED = 64;
    public static final int BALANCE = 72;
    public static final int LAST_LENT_NS = 80;
    public static final int LAST_LENT_ROWS = 88;
    public static final int PLAN_QUOTA = 96;
    public static final int PLAN_RATE = 104;
    public static final int PLAN_MOST_HELD = 112;
    public static final int PLAN_REFILL = 120;
    public static final int SEEN_OUTPUTS = 128;
    public static final int LOST_WORKER = 160;

    public static final int PLAN_LOWER_QUOTA = 312;
    public static final int PLAN_LEAD_DRAWS = 320;
    public static final int PLAN_STEPPED_AT = 328;
    public static final int PLAN_NOTES = 336;
    public static final int LEAST_REUSE = 344;
    public static final int MOST_REUSE = 352;
    public static final int PLAN_SUPPLY = 360;
    public static final int PLAN_DEMAND = 368;

    public static final int READY = 384;
    public static final int LENT = 392;
    public static final int REMAINING = 400;
    public static final int LACKING = 408;
    public static final int INCOMPLETE_GROUPS = 416;
    public static final int WORKERS = 424;
    public static final int WAITING_WORKERS = 432;
    public static final int WAITED_NS = 440;
    public static final int DELAYED = 448;

    private ConsumerLayout() {}
}
