package io.headrace.internal.pace;

import io.headrace.internal.layout.PlanNotes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.table.Quota;
import io.headrace.pacing.Note;
import io.headrace.pacing.Plan;
import io.headrace.pacing.RefusalException;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plans for one consumer that is paced by the host. It plans again only when something that the plan rests on has moved,
 * so a steady job keeps its plan, and nothing is allocated.
 *
 * <p>It leaves out the planner's rate cap. That is the learner's measured speed, and a learner that is held to it could
 * never show a higher one, while every slow window would lower it.
 */
final class Pacer {
    private static final double SPEED_TOLERANCE = 1.05;
    /** The planner's margin on the latency covers a rise of this much. */
    private static final double SIZE_RISE = 1.25;

    private static final double SIZE_FALL = 2;

    private final ConsumerState consumer;
    private final Quota quota;
    private final Speedometer producers;
    private final Speedometer learner;
    private final long room;
    private @Nullable Basis basis;
    /** The number itself dips whenever an episode ends, which is no cause for a new plan. */
    private long mostAwaitingPuts;

    /** What the plan in force was made from. */
    private record Basis(
            long leastReuse,
            long mostReuse,
            double supply,
            double demand,
            double latencySeconds,
            long round,
            long reserve) {}

    Pacer(ConsumerState consumer, Speedometer producers, Speedometer learner, int capacity) {
        this.consumer = consumer;
        this.producers = producers;
        this.learner = learner;
        quota = consumer.table.quota();
        room = Math.min(capacity, consumer.spec.maxPending().orElse(capacity));
    }

    /** Call at every tick. Returns whether both speeds are known. */
    boolean measure(long nowNs, long stepsAwaitingPuts) {
        mostAwaitingPuts = Math.max(mostAwaitingPuts, stepsAwaitingPuts);
        producers.read(nowNs, isWellStocked());
        learner.read(nowNs, true);
        return producers.perSecond() > 0 && learner.perSecond() > 0;
    }

    /** If it is not, producers that wait are held up by a stage or by another consumer, and could supply no more. */
    private boolean isWellStocked() {
        return consumer.lacking() - mostAwaitingPuts
                        <= Math.max(0, consumer.ready() - consumer.spec.minSize()) + consumer.lent()
                && (consumer.hasBatch() || consumer.lent() > 0);
    }

    /**
     * Null if the plan in force will do.
     *
     * @param forBatches the samples that the job needs in order to move at all, on top of which the plan's buffer comes
     */
    Quota.@Nullable Terms plan(long forBatches) {
        long reserve = forBatches + mostAwaitingPuts;
        double demand = Math.min(learner.perSecond(), consumer.spec.maxRate().orElse(Double.MAX_VALUE));
        if (basis != null && holds(basis, demand, reserve)) {
            return null;
        }
        basis = new Basis(
                quota.leastReuse(),
                quota.mostReuse(),
                producers.perSecond(),
                demand,
                producers.latencySeconds(),
                producers.perRound(),
                reserve);
        try {
            return termsOf(basis);
        } catch (RefusalException _) {
            // Only speeds that overflow are refused, and the next window will bring others.
            return null;
        }
    }

    private boolean holds(Basis planned, double demand, long reserve) {
        return planned.leastReuse == quota.leastReuse()
                && planned.mostReuse == quota.mostReuse()
                && isNear(producers.perSecond(), planned.supply, SPEED_TOLERANCE, SPEED_TOLERANCE)
                && isNear(demand, planned.demand, SPEED_TOLERANCE, SPEED_TOLERANCE)
                && isNear(producers.latencySeconds(), planned.latencySeconds, SIZE_RISE, SIZE_FALL)
                && isNear((double) producers.perRound(), (double) planned.round, SIZE_RISE, SIZE_FALL)
                && reserve == planned.reserve;
    }

    private static boolean isNear(double value, double planned, double rise, double fall) {
        return value <= planned * rise && value * fall >= planned;
    }

    private Quota.Terms termsOf(Basis from) {
        Plan plan = Plan.builder()
                .rates(from.supply, from.demand)
                .chunksPerEpisode(from.leastReuse, from.mostReuse, from.mostReuse)
                .profile("pace", "store", true)
                .measurementScope("joint")
                .batchSize(consumer.spec.batch())
                .producerEnvs(from.round)
                .firstPublicationP95Seconds(from.latencySeconds)
                .build();
        long budget = plan.episodeSampleBudget();
        long leadDraws = Math.min(plan.refillRemainingChunks(), Quota.MOST_LEAD_DRAWS);
        Set<Note> notes = EnumSet.copyOf(plan.notes());
        // It asks for what is done here anyway.
        notes.remove(Note.REFILL_IS_HEURISTIC);
        // The planner's buffer counts the samples being written. Those need room too, or their puts would wait.
        long mostHeld = from.reserve + Math.min(plan.bufferSize(), room + 1);
        // Finished steps stay for their neighbours' windows, and take slots too.
        if (mostHeld * (consumer.spec.windows().isEmpty() ? 1 : 2) > room) {
            notes.add(Note.MEMORY_LIMITED);
        }
        return new Quota.Terms(
                budget,
                Quota.MOST_DRAWS,
                consumer.spec.maxRate().orElse(0),
                Math.min(mostHeld, room),
                leadDraws + Math.min(from.reserve, room) * budget,
                leadDraws,
                PlanNotes.bitsOf(notes),
                from.supply,
                from.demand);
    }
}
