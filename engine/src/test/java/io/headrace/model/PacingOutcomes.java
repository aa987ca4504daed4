package io.headrace.model;

import static io.headrace.model.Status.BAD_INPUT;
import static io.headrace.model.Status.OK;
import static io.headrace.model.Status.SEALED;
import static io.headrace.model.Status.STORE_FULL;
import static io.headrace.model.Status.TIMED_OUT;

import io.headrace.spec.ConsumerSpec;
import java.util.EnumSet;
import java.util.Set;

/**
 * When a consumer holds producers back. Each of its limits must while it has a batch, and must not once it cannot go
 * on without them: that would be a deadlock. In between, while samples are on their way to it, the store may choose.
 */
record PacingOutcomes(Model store) {
    /** Puts go in turn, so one that is within every limit may still wait for another, or for its slow work. */
    Set<Status> ofPut(Call.Put put, boolean mayBeBehindAnother, boolean mayBeBehindAChore) {
        Set<Status> outcomes = EnumSet.of(OK);
        for (ConsumerModel consumer : store.essential().toList()) {
            if (!consumer.reads(put.partition())) {
                continue;
            }
            if (consumer.remaining() >= consumer.spec.maxPending().orElse(Integer.MAX_VALUE)) {
                if (consumer.isBusy()) {
                    return Set.of(STORE_FULL);
                }
                if (maySoonHaveABatch(consumer) || consumer.spec.groupSize() > 1) {
                    outcomes.add(STORE_FULL);
                }
            }
            if (mayBeBehindAChore
                    && (consumer.spec.maxPending().isPresent()
                            || consumer.replay.plan != null
                            || consumer.spec.samplesPerInsert().isPresent())) {
                outcomes.add(STORE_FULL);
            }
            ReplayModel replay = consumer.replay;
            if (replay.plan == null && replay.spec.samplesPerInsert().isEmpty()) {
                continue;
            }
            boolean overpays = replay.wouldOverpay(put.size());
            boolean overfills = replay.plan != null
                    && !replay.plan.isDescending()
                    && consumer.remaining() + put.size() > replay.plan.mostHeld();
            if ((overpays && consumer.hasBatch()) || (overfills && consumer.isBusy())) {
                return Set.of(STORE_FULL);
            }
            if (((overpays || overfills || mayBeBehindAnother) && maySoonHaveABatch(consumer))
                    || (mayBeBehindAnother && consumer.isBusy())) {
                outcomes.add(STORE_FULL);
            }
        }
        return outcomes;
    }

    Set<Status> ofRefill(ConsumerModel consumer) {
        if (consumer.replay.plan == null) {
            return Set.of(BAD_INPUT);
        }
        if (consumer.isSealed(null)) {
            return Set.of(SEALED);
        }
        long left = consumer.unfinished()
                .mapToLong(sample -> consumer.replay.drawsLeftOf(sample.id()))
                .sum();
        PlanModel plan = consumer.replay.plan;
        if (plan.isDescending() || left - inAShortBatch(consumer) * plan.quota() <= plan.refill()) {
            return Set.of(OK);
        }
        if (consumer.isBusy()) {
            return Set.of(TIMED_OUT);
        }
        return maySoonHaveABatch(consumer) ? Set.of(OK, TIMED_OUT) : Set.of(OK);
    }

    /** A plan under which no take could start is refused. */
    Status ofPace(Call.Pace plan) {
        ConsumerModel consumer = store.consumer(plan.consumer());
        boolean fillsABatch = !consumer.replay.isRandom() || plan.mostHeld() * plan.quota() >= consumer.spec.batch();
        return !consumer.spec.lossy()
                        && plan.quota() > 0
                        && plan.mostHeld() >= consumer.replay.spec.minSize()
                        && fillsABatch
                ? OK
                : BAD_INPUT;
    }

    Status ofPace(Call.PaceByItself range) {
        ConsumerSpec spec = store.consumer(range.consumer()).spec;
        return !spec.lossy() && spec.samplesPerInsert().isEmpty() && 1 <= range.least() && range.least() <= range.most()
                ? OK
                : BAD_INPUT;
    }

    static long inAShortBatch(ConsumerModel consumer) {
        boolean needsFullBatches =
                !consumer.replay.isRandom() && consumer.spec.maxTokens().isEmpty();
        return needsFullBatches ? consumer.remaining() % consumer.spec.batch() : 0;
    }

    static boolean maySoonHaveABatch(ConsumerModel consumer) {
        return consumer.lacking() > consumer.awaitingSteps() || consumer.delayed() > 0 || consumer.mayHaveShortBatch();
    }
}
