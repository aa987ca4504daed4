package io.headrace.internal.pace;

import io.headrace.internal.env.Clock;
import io.headrace.internal.flow.PutGate;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Puts plans in force: a caller's, and those of the {@link Pacer} of each consumer that has a range of reuse. The range and
 * the plan are in the tables. The speeds are not, so a new host keeps to the plan until it has measured both sides itself.
 */
public final class Plans {
    private final Tables tables;
    private final Consumers consumers;
    private final Sessions sessions;
    private final Crews crews;
    private final PutGate gate;
    private final Changes changes;
    private final Clock clock;
    private final @Nullable Pacer[] pacers = new Pacer[Limits.CONSUMERS];

    public Plans(
            Tables tables,
            Consumers consumers,
            Sessions sessions,
            Crews crews,
            PutGate gate,
            Changes changes,
            Clock clock) {
        this.tables = tables;
        this.consumers = consumers;
        this.sessions = sessions;
        this.crews = crews;
        this.gate = gate;
        this.changes = changes;
        this.clock = clock;
        // Measuring begins again, since a restore sets the totals back.
        consumers.onChange(() -> Arrays.fill(pacers, null));
    }

    /** The host then makes no more plans for the consumer. */
    public void impose(ConsumerState consumer, Quota.Terms terms) {
        pacers[consumer.index] = null;
        consumer.table.quota().setRange(0, 0);
        enforce(consumer, terms);
    }

    /** From now on the host plans for the consumer. Until it first has, only the reuse is limited. */
    public void automate(ConsumerState consumer, long leastReuse, long mostReuse) {
        Quota quota = consumer.table.quota();
        long budget = Math.clamp(quota.budget(), leastReuse, mostReuse);
        // The lead time is not known yet. A buffer in steady use has about half of its draws left.
        long leadDraws = consumer.remaining() * budget / 2;
        Quota.Terms terms = quota.isAutomatic()
                ? quota.termsWith(budget)
                : new Quota.Terms(
                        budget,
                        Quota.MOST_DRAWS,
                        consumer.spec.maxRate().orElse(0),
                        Quota.NO_LIMIT,
                        Quota.NO_LIMIT,
                        leadDraws,
                        0,
                        0,
                        0);
        quota.setRange(leastReuse, mostReuse);
        enforce(consumer, terms);
    }

    /** Call at every tick, and follow with the sweeps. */
    public void review() {
        for (ConsumerState consumer : consumers.essential()) {
            if (consumer.table.quota().isAutomatic() && !consumer.isSealed()) {
                Pacer pacer = pacerOf(consumer);
                Quota.Terms terms =
                        pacer.measure(clock.nowNs(), consumers.stepsAwaitingPuts()) ? pacer.plan(reserve()) : null;
                if (terms != null) {
                    enforce(consumer, terms);
                    tables.journal().commit();
                }
            }
        }
    }

    private void enforce(ConsumerState consumer, Quota.Terms terms) {
        consumer.table.quota().setPlan(terms);
        consumer.selector.refreshQuota();
        consumer.rateCap.refresh();
        gate.refresh();
        changes.note();
    }

    private Pacer pacerOf(ConsumerState consumer) {
        Pacer pacer = pacers[consumer.index];
        if (pacer == null) {
            pacer = new Pacer(
                    consumer,
                    new Speedometer(Side.producersOf(consumer, tables.catalog(), sessions, crews), clock.nowNs()),
                    new Speedometer(Side.workersOf(consumer, sessions, crews), clock.nowNs()),
                    tables.slots().capacity());
            pacers[consumer.index] = pacer;
        }
        return pacer;
    }

    /**
     * What the planner knows nothing of: the samples below {@code min_size}, and for each consumer a batch with each of its
     * workers and the next one.
     */
    private long reserve() {
        long reserve = 0;
        for (ConsumerState consumer : consumers.essential()) {
            ConsumerSpec spec = consumer.spec;
            long draws = (Math.ceilDiv(crews.workersOf(consumer.index).members(), consumer.seats) + 1L) * spec.batch();
            long perSample = spec.select().isRandom() ? leastReuseOf(consumer) : 1;
            reserve += spec.minSize() - 1 + Math.ceilDiv(draws, perSample);
        }
        return reserve;
    }

    private static long leastReuseOf(ConsumerState consumer) {
        Quota quota = consumer.table.quota();
        return quota.isAutomatic() ? quota.leastReuse() : quota.budget();
    }
}
