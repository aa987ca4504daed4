package io.headrace.internal.samples;

import io.headrace.internal.table.Quota;

/**
 * Brings a consumer's quota down to a lower plan's budget. Samples that have had more draws than a new quota are finished by
 * it, so in one go that could empty the buffer. Each step therefore leaves the learner the draws that it needs for the lead
 * time, and puts are let in meanwhile to make room for the next.
 */
final class QuotaDescent {
    /** Every step looks at every sample, so it must go at least this part of the way. */
    private static final int SHORTEST_STRIDE_DIVISOR = 4;

    private QuotaDescent() {}

    /** The quota to step down to now, or the one in force. */
    static long next(ConsumerState consumer) {
        Quota quota = consumer.table.quota();
        boolean hasNothingToLose = consumer.lent() + consumer.delayed() == 0 && !consumer.hasBatch();
        if (hasNothingToLose || consumer.isSealed()) {
            return quota.budget();
        }
        long oneStrideDown = quota.draws() - Math.ceilDiv(quota.draws() - quota.budget(), SHORTEST_STRIDE_DIVISOR);
        long safe = Math.max(quota.budget(), leastThatLeaves(quota.leadDraws(), consumer));
        if (safe <= oneStrideDown) {
            return safe;
        }
        // A buffer that cannot grow never makes a step safe. By now the learner has had those draws, and a whole
        // buffer's.
        long patience = Math.max(quota.leadDraws(), consumer.remaining() * quota.draws());
        return quota.ackedSinceLastStep() >= patience ? oneStrideDown : quota.draws();
    }

    /** In whatever order the draws come: the samples that are too few for a batch may be left with all of theirs. */
    private static long leastThatLeaves(long draws, ConsumerState consumer) {
        int drawable = consumer.remaining() - Math.max(consumer.spec.minSize() - 1, consumer.inAShortBatch());
        return drawable <= 0
                ? Quota.NO_LIMIT
                : Math.ceilDiv(consumer.selector.total().used() + consumer.lent() + draws, drawable);
    }
}
