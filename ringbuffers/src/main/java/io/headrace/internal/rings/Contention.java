package io.headrace.internal.rings;

/**
 * What the time that yields take has shown of who else wants this core. If anybody does, spinning only delays them. If they
 * keep it for a whole time slice, yielding is worse than sleeping, since a sleeper is run as soon as it is woken; so yields
 * stop for a while, and for longer each time that it happens again.
 */
final class Contention {
    static final int MIN_SPINS = 8;
    static final int MAX_SPINS = 512;

    private static final long SHARED_CORE_YIELD_NS = 2_000;
    private static final long LOST_SLICE_YIELD_NS = 500_000;
    private static final long SHORTEST_BAN_NS = 20_000_000;
    private static final long LONGEST_BAN_NS = 2_000_000_000;
    private static final int BAN_GROWTH = 4;
    private static final int MOST_BAN_PER_LOSS = 256;
    private static final int YIELDS_TO_FORGET_A_BAN = 256;

    private int spinLimit = MAX_SPINS;
    private int yieldsSinceLoss;
    private long banNs;
    private long bannedUntilNs;

    Contention(long nowNs) {
        bannedUntilNs = nowNs;
    }

    int spinLimit() {
        return spinLimit;
    }

    boolean mayYield(long nowNs) {
        return nowNs - bannedUntilNs >= 0;
    }

    /** Returns whether another thread ran meanwhile. */
    boolean onYield(long startNs, long endNs) {
        long tookNs = endNs - startNs;
        spinLimit = Math.clamp(tookNs > SHARED_CORE_YIELD_NS ? spinLimit / 2 : spinLimit * 2, MIN_SPINS, MAX_SPINS);
        if (tookNs > LOST_SLICE_YIELD_NS) {
            long longestNs = Math.min(LONGEST_BAN_NS, MOST_BAN_PER_LOSS * tookNs);
            banNs = Math.clamp(BAN_GROWTH * Math.max(banNs, tookNs), SHORTEST_BAN_NS, longestNs);
            bannedUntilNs = endNs + banNs;
            yieldsSinceLoss = 0;
        } else if (banNs != 0 && ++yieldsSinceLoss == YIELDS_TO_FORGET_A_BAN) {
            banNs = 0;
        }
        return tookNs > SHARED_CORE_YIELD_NS;
    }
}
