package io.headrace.internal.command;

import io.headrace.internal.flow.PutGate;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.pace.Plans;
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
    private final Plans plans;

    public PlanCommands(Consumers consumers, PutGate gate, TableRoom room, Plans plans) {
        this.consumers = consumers;
        this.gate = gate;
        this.room = room;
        this.plans = plans;
    }

    public Step pace(Session session, Decoder in, Encoder reply) {
        ConsumerState consumer = consumers.decode(in);
        Step step = session.has(CommandLayout.BY_ITSELF) ? automate(consumer, in) : impose(consumer, in);
        if (consumer.spec.lossy()) {
            throw RefusalException.badInput(consumer.spec.name() + " is lossy, and a plan would make puts wait for it");
        }
        return Step.unless(room.inColumn(session, consumer.table.draws()), step);
    }

    private Step automate(ConsumerState consumer, Decoder in) {
        long least = in.getLong();
        long most = in.getLong();
        in.expectEnd();
        if (!Quota.isRange(least, most)) {
            throw RefusalException.badInput("the least and the most reuse must be from 1 to " + Quota.MOST_DRAWS
                    + ", in that order, and are " + least + " and " + most);
        }
        if (consumer.spec.samplesPerInsert().isPresent()) {
            throw RefusalException.badInput(
                    consumer.spec.name()
                            + " has `samples_per_insert`, which fixes the reuse that the host would choose. Use one or the other");
        }
        return (_, _) -> {
            plans.automate(consumer, least, most);
            return Outcome.DONE;
        };
    }

    /** Samples keep the draws that they have had, so no number of plans can take one past the hard limit. */
    private Step impose(ConsumerState consumer, Decoder in) {
        long budget = in.getLong();
        long hardLimit = Math.min(in.getLong(), Quota.MOST_DRAWS);
        long quota = Math.min(budget, hardLimit);
        double rate = in.getDouble();
        long mostHeld = in.getLong();
        long refill = in.getLong();
        long notes = in.getLong();
        in.expectEnd();
        MalformedException.require(notes >= 0, "a plan's notes");
        if (!Quota.isPlan(quota, rate, mostHeld, refill)) {
            throw RefusalException.badInput("a plan needs a budget, a hard limit and a finite rate cap above zero, a"
                    + " buffer_size above its producer_envs, and a refill threshold that is not negative");
        }
        requireRoom(consumer.spec, quota, Math.min(mostHeld, Limits.CAPACITY));
        long leadDraws = Math.min(refill, Quota.MOST_LEAD_DRAWS);
        Quota.Terms terms = new Quota.Terms(quota, hardLimit, rate, mostHeld, refill, leadDraws, notes, 0, 0);
        return (_, _) -> {
            plans.impose(consumer, terms);
            return Outcome.DONE;
        };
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
        if (left - consumer.inAShortBatch() * consumer.selector.quota() <= threshold
                || consumer.table.quota().isDescending()
                || (consumer.lent() == 0 && gate.isStarved(consumer))) {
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
}
