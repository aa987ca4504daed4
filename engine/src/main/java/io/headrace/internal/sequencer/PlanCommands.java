package io.headrace.internal.sequencer;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.ReplayLayout;
import io.headrace.internal.table.ReplayTable;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import java.util.Optional;
import java.util.concurrent.Callable;

/** The commands that put a plan in force, and that wait for its signal to produce. */
final class PlanCommands {
    private final Ledger ledger;
    private final PutGate gate;
    private final Chores chores;

    PlanCommands(Ledger ledger, PutGate gate, Chores chores) {
        this.ledger = ledger;
        this.gate = gate;
        this.chores = chores;
    }

    /** Samples keep the draws that they have had, so no number of plans can take one past the hard limit. */
    Outcome pace(Session session, Decoder in) {
        ConsumerState consumer = decodeConsumer(in);
        long budget = in.getLong();
        long hardLimit = in.getLong();
        long quota = Math.min(Math.min(budget, hardLimit), Integer.MAX_VALUE);
        double rate = in.getDouble();
        long mostHeld = in.getLong();
        long refill = in.getLong();
        in.expectEnd();
        if (!ReplayTable.isPlan(quota, rate, mostHeld, refill)) {
            throw refusal("a plan needs a budget, a hard limit and a finite rate cap above zero, a buffer_size above"
                    + " its producer_envs, and a refill threshold that is not negative");
        }
        requireRoom(consumer.spec, quota, Math.min(mostHeld, Limits.CAPACITY));
        if (!consumer.replay.countsDraws()) {
            Callable<Runnable> making = () -> ledger.tables.prepareToCountDraws(consumer.index);
            return chores.start(
                    Chores.Kind.FILE,
                    session,
                    making,
                    attach -> Optional.ofNullable(attach).ifPresent(Runnable::run));
        }
        consumer.replay.setPlan(quota, rate, mostHeld, refill);
        consumer.selector.refreshQuota();
        consumer.rateCap.refresh();
        gate.refresh();
        ledger.noteChange();
        return Outcome.DONE;
    }

    private static void requireRoom(ConsumerSpec spec, long quota, long mostHeld) {
        String holds = "the plan lets " + spec.name() + " hold " + mostHeld + " samples, ";
        if (mostHeld < spec.minSize()) {
            throw refusal(holds + "and its min_size is " + spec.minSize()
                    + ". Plan with a min_cache_episodes of at least min_size plus producer_envs");
        }
        if (spec.select().isRandom() && mostHeld * quota < spec.batch()) {
            throw refusal(holds + "of " + quota + " draws each, which cannot fill its batch of " + spec.batch()
                    + ". Plan with that batch_size");
        }
    }

    Outcome refill(Session session, Decoder in, Encoder reply) {
        ConsumerState consumer = decodeConsumer(in);
        in.expectEnd();
        if (!consumer.replay.isPaced()) {
            throw refusal(consumer.spec.name() + " has no plan, and so no threshold to refill at: call `pace` first");
        }
        if (consumer.isSealed()) {
            throw new RefusalException(
                    CommandLayout.SEALED, "what " + consumer.spec.name() + " reads is sealed, and takes no more puts");
        }
        long left = consumer.selector.drawsLeft(consumer.selector.total());
        long threshold = consumer.replay.get(ReplayLayout.PLAN_REFILL);
        if (left - drawsOfAShortBatch(consumer) <= threshold || (consumer.lent() == 0 && gate.isStarved(consumer))) {
            return Outcome.DONE;
        }
        if (session.mayWait()) {
            return Outcome.AWAIT_REFILL;
        }
        reply.putText(consumer.spec.name() + " has " + left + " draws left in its quota, and its plan refills at "
                + threshold);
        return Outcome.TIMED_OUT;
    }

    /** Oldest first, the newest samples can give no draw until others have filled their batch. */
    private static long drawsOfAShortBatch(ConsumerState consumer) {
        boolean needsFullBatches =
                !consumer.spec.select().isRandom() && consumer.spec.maxTokens().isEmpty();
        return needsFullBatches ? consumer.remaining() % consumer.spec.batch() * consumer.selector.quota() : 0;
    }

    private ConsumerState decodeConsumer(Decoder in) {
        return ledger.consumers[in.getCount(ledger.consumers.length - 1)];
    }

    private static RefusalException refusal(String reason) {
        return new RefusalException(CommandLayout.BAD_INPUT, reason);
    }
}
