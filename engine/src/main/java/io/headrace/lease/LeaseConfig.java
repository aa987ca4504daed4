package io.headrace.lease;

import io.headrace.error.BadInputException;

/**
 * How long a lease lasts, and what a shard costs. All but the duration are unsigned, and may be 0.
 *
 * <p>A shard's cost in work units is the greatest of 1, {@code minimumWorkUnits}, and each of its estimates divided by
 * that estimate's rate and rounded up. A rate of 0 counts as 1.
 */
public record LeaseConfig(
        long leaseDurationSeconds,
        long maxMicroshardsPerLease,
        long tokensPerWorkUnit,
        long examplesPerWorkUnit,
        long bytesPerWorkUnit,
        long minimumWorkUnits) {

    /** Leases of 300 s and 128 shards. A work unit is 1,024 tokens, 16 examples or 262,144 bytes. */
    public static final LeaseConfig DEFAULT = new LeaseConfig(300, 128, 1024, 16, 262_144, 1);

    public LeaseConfig {
        if (leaseDurationSeconds <= 0) {
            throw new BadInputException("lease_duration_seconds must be positive, not " + leaseDurationSeconds);
        }
    }

    /** A shard's cost in work units: that of its dearest estimate, and at least 1. Unsigned. */
    long cost(Microshard shard) {
        long cost = Unsigned.max(1, minimumWorkUnits);
        cost = Unsigned.max(cost, workUnits(shard.estimatedTokens(), tokensPerWorkUnit));
        cost = Unsigned.max(cost, workUnits(shard.estimatedExamples(), examplesPerWorkUnit));
        return Unsigned.max(cost, workUnits(shard.estimatedBytes(), bytesPerWorkUnit));
    }

    private static long workUnits(long estimate, long perWorkUnit) {
        return estimate == 0 ? 0 : Long.divideUnsigned(estimate - 1, Unsigned.max(1, perWorkUnit)) + 1;
    }
}
