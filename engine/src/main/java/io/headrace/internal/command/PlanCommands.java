package io.headrace.internal.command;

import io.headrace.internal.flow.PutGate;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.Quota;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;

/** The commands that put a plan in force, and that wait for its signal to produce. */
public final class PlanCommands {
    private final Consumers consumers;
    private final PutGate gate;
    private final TableRoom room;
    private final Changes changes;

    public PlanCommands(Consumers consumers, PutGate gate, TableRoom room, Changes changes) {
        this.consumers = consumers;
        this.gate = gate;
        this.room = room;
        this.changes = changes;
    }

    /** Samples keep the draws that they have had, so no number of plans can take one past the hard limit. */
    public Step pace(Session session, Decoder in, Encoder reply) {
        ConsumerState consumer = consumers.decode(in);
        long budget = in.getLong();
        long hardLimit = in.getLong();
        long quota = Math.min(Math.min(budget, hardLimit), Integer.MAX_VALUE);
        double rate = in.getDouble();
        long mostHeld = in.getLong();
        long refill = in.getLong();
        in.expectEnd();
        if (!Quota.isPlan(quota, rate, mostHeld, refill)) {
            throw RefusalException.badInput("a plan needs a budget, a hard limit and a finite rate cap above zero, a"
                    + " buffer_size above its producer_envs, and a refill threshold that is not negative");
        }
        if (consumer.spec.lossy()) {
            throw RefusalException.badInput(consumer.spec.name() + " is lossy, and a plan would make puts wait for it");
        }
        requireRoom(consumer.spec, quota, Math.min(mostHeld, Limits.CAPACITY));
        return Step.unless(room.inColumn(session, consumer.table.draws()), (_, _) -> {
            consumer.table.quota().setPlan(quota, rate, mostHeld, refill);
            consumer.selector.refreshQuota();
            consumer.rateCap.refresh();
            gate.refresh();
            changes.note();
            return Outcome.DONE;
        });
    }

    private static void requireRoom(ConsumerSpec spec, long quota, long mostHeld) {
        String holds = "the plan lets " + spec.name() + " hold " + mostHeld + " samples, ";
        if (mostHeld < spec.minSize()) {
            throw RefusalException.badInput(holds + "and its min_size is " + spec.minSize()
                    + ". Plan with a min_cache_episodes of at least min_size plus producer_envs");
        }
        if (spec.select().isRandom() && mostHeld * quota < spec.batch()) {
            throw RefusalException.badInput(holds + "of " + quota + " draws each, which cannot fill its batch of "
                    + spec.batch() + ". Plan with that batch_size");
        }
    }

    public Step refill(Session session, Decoder in, Encoder reply) {
        ConsumerState consumer = consumers.decode(in);
        in.expectEnd();
        if (!consumer.table.quota().isPlanned()) {
            throw RefusalException.badInput(
                    consumer.spec.name() + " has no plan, and so no threshold to refill at: call `pace` first");
        }
        if (consumer.isSealed()) {
            throw new RefusalException(
                    CommandLayout.SEALED, "what " + consumer.spec.name() + " reads is sealed, and takes no more puts");
        }
        long left = consumer.selector.drawsLeft(consumer.selector.total());
        long threshold = consumer.table.quota().refillThreshold();
        if (left - drawsOfAShortBatch(consumer) <= threshold || (consumer.lent() == 0 && gate.isStarved(consumer))) {
            return Outcome.DONE;
        }
        if (session.mayWait()) {
            session.room.askToRefill(consumer.index);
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
}
