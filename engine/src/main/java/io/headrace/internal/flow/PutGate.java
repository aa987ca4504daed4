package io.headrace.internal.flow;

import static io.headrace.internal.env.Clock.NEVER;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Limiter;
import io.headrace.internal.select.Partition;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Turns;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds puts back for a consumer that would read them: by its {@code max_pending}, its {@code samples_per_insert}, or
 * its plan. Each gives way when the consumer cannot go on without the put, so none can stop a job.
 *
 * <p>Puts that wait for the same limit go in turn, or small ones would keep a large one out for good.
 */
public final class PutGate {
    private static final long NO_WORKER_NS = 1_000_000_000;

    private final Consumers consumers;
    private final Turns turns;
    private final Sessions sessions;
    private final ShortBatches shortBatches;
    private final Activity activity;
    private final Drafts drafts;
    private final StallWatch stall;
    private final Changes changes;
    private final Clock clock;
    private ConsumerState[] limited = {};
    private boolean anyAwaitsItsTurn;

    public PutGate(
            Consumers consumers,
            Sessions sessions,
            ShortBatches shortBatches,
            Turns turns,
            Activity activity,
            Drafts drafts,
            StallWatch stall,
            Changes changes,
            Clock clock) {
        this.consumers = consumers;
        this.turns = turns;
        this.activity = activity;
        this.drafts = drafts;
        this.stall = stall;
        this.changes = changes;
        this.clock = clock;
        this.sessions = sessions;
        this.shortBatches = shortBatches;
        consumers.onChange(this::refresh);
    }

    /** Call when a plan has been applied. */
    public void refresh() {
        limited = Arrays.stream(consumers.essential())
                .filter(consumer -> consumer.spec.maxPending().isPresent() || paces(consumer))
                .toArray(ConsumerState[]::new);
    }

    /** Whether a put that waits could be let in by any change, and not only by room that is freed. */
    public boolean watchesConsumers() {
        anyAwaitsItsTurn &= turns.size() > 0;
        return limited.length > 0 || anyAwaitsItsTurn;
    }

    /** Which limit of {@link Turns} a put that wants pages waits for. */
    public int lineForPages(Session session) {
        return drafts.hasBegun(session) ? Turns.MORE_PAGES : Turns.PAGES;
    }

    /** Like {@link #mustLeaveRoom}. A put also waits until it could fit beside those that have begun. */
    public boolean mustLeavePages(Session session, long limitBytes) {
        if (drafts.crowdOut(session, limitBytes) && !stall.isDesperate()) {
            anyAwaitsItsTurn = true;
            return true;
        }
        return turns.size() > 0 && mustLeaveRoom(session, lineForPages(session));
    }

    /**
     * Whether a put must leave the slots or pages that are free to an earlier one, which waits for more. It need not if
     * it may take a later put to free any: one that fills a batch or a group, or whose client is the only worker.
     */
    public boolean mustLeaveRoom(Session session, int limit) {
        Turns.Turn first = turns.ahead(session, limit);
        if (first == null || stall.isDesperate()) {
            return false;
        }
        long patienceNs = patienceNs(session);
        if (patienceNs == 0 || (patienceNs != NEVER && first.isStuck())) {
            return false;
        }
        if (clock.hasPassed(patienceNs, turns.idleSinceNs(session, changes.openings()))) {
            turns.markStuck(first);
            return false;
        }
        anyAwaitsItsTurn = true;
        return true;
    }

    /** How long a put waits behind another while no sample is freed. The likelier that is without it, the longer. */
    private long patienceNs(Session session) {
        if (activity.isBatchUnderWay(session)) {
            return NEVER;
        }
        boolean isWorker = false;
        boolean anyWillTake = false;
        long patienceNs = 0;
        for (ConsumerState consumer : consumers.essential()) {
            isWorker |= session.row.worksFor(consumer.index);
            if (consumer.hasBatch()) {
                Activity.Workers workers = activity.workersOf(consumer, session);
                anyWillTake |= workers == Activity.Workers.ACTIVE;
                boolean hasWorker = workers == Activity.Workers.ACTIVE || workers == Activity.Workers.TAKING;
                patienceNs = Math.max(patienceNs, hasWorker ? stall.graceNs() : NO_WORKER_NS);
            }
        }
        if (patienceNs == 0) {
            for (ConsumerState consumer : consumers.essential()) {
                patienceNs = isStarved(consumer) ? patienceNs : stall.graceNs();
            }
        }
        return anyWillTake && !isWorker ? NEVER : patienceNs;
    }

    /** The consumer that a put must wait for, or null. */
    public @Nullable ConsumerState shutBy(Session session, Partition partition, int rows) {
        for (ConsumerState consumer : limited) {
            if (partition.isReadBy(consumer.index)
                    && (turns.ahead(session, consumer.index) != null
                            || (isAtMaxPending(consumer) && !needsMoreForABatch(consumer))
                            || isEarly(consumer, rows))) {
                return consumer;
            }
        }
        return null;
    }

    /** For a put that may wait no longer. */
    public RefusalException refusal(ConsumerState consumer, int rows) {
        String name = consumer.spec.name();
        if (isAtMaxPending(consumer) || !paces(consumer)) {
            return stall.full(name + " has " + consumer.remaining() + " samples pending", "max_pending");
        }
        if (consumer.selector.limiter() != null && !wouldPassPlan(consumer, rows)) {
            return stall.heldBack(
                    "puts are ahead of the quota of " + name + ", which has yet to make "
                            + Math.round(consumer.selector.limiter().balance())
                            + " of the draws that they paid for under `samples_per_insert`",
                    "slack");
        }
        return stall.heldBack(
                name + " holds " + consumer.remaining() + " samples, and the quota of its plan is "
                        + consumer.table.quota().mostHeld(),
                consumer.table.quota().isAutomatic() ? "min_size" : "buffer_size");
    }

    /** Whether it has no batch, and too few samples on their way to be sure of moving an earlier stage. */
    public boolean isStarved(ConsumerState consumer) {
        if (consumer.hasBatch() || consumer.delayed() > 0) {
            return false;
        }
        long mayBeStuck = 0;
        for (ConsumerState stage : consumers.essential()) {
            mayBeStuck += (long) stage.incompleteGroups() * stage.spec.groupSize();
            if (stage.index != consumer.index) {
                mayBeStuck += Math.max(stage.spec.batch(), stage.spec.minSize()) - 1;
            }
        }
        return consumer.lacking() <= mayBeStuck * consumer.spec.windowSteps() + consumers.stepsAwaitingPuts();
    }

    private boolean isEarly(ConsumerState consumer, int rows) {
        Limiter limiter = consumer.selector.limiter();
        return (limiter != null && !limiter.permitsPut(rows) && !isStarved(consumer))
                || (wouldPassPlan(consumer, rows) && !(consumer.lent() == 0 && isStarved(consumer)));
    }

    /**
     * Whether nothing can move until more is put: its samples are too few for a batch of an earlier stage, are spread
     * over partitions, or await the rest of their windows. Groups that have begun come first, since their members are let in anyway.
     */
    private boolean needsMoreForABatch(ConsumerState consumer) {
        if (isBusy(consumer) || consumer.incompleteGroups() > 0) {
            return false;
        }
        if (consumer.lacking() <= consumers.stepsAwaitingPuts()) {
            return true;
        }
        boolean anyIsShort = false;
        for (ConsumerState stage : consumers.essential()) {
            if (stage.index != consumer.index && maySupply(stage, consumer)) {
                if (isBusy(stage) || wouldGoShort(stage)) {
                    return false;
                }
                anyIsShort |= stage.ready() > 0;
            }
        }
        return anyIsShort;
    }

    /** Outputs that are not declared show only with the first ack. */
    private boolean maySupply(ConsumerState stage, ConsumerState consumer) {
        if (!meet(stage, consumer)) {
            return false;
        }
        for (int field : consumers.neededFields()) {
            if (stage.outputs(field)) {
                return true;
            }
        }
        for (int input : consumer.inputs) {
            if (stage.table.words().get(ConsumerLayout.ACKED) == 0
                    && !consumers.output(input)
                    && consumer.anyLacks(input)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the stage has samples in a partition where the consumer's lack a field. */
    private static boolean meet(ConsumerState stage, ConsumerState consumer) {
        List<Backlog> backlogs = consumer.selector.backlogs();
        for (int i = 0; i < backlogs.size(); i++) {
            Backlog theirs = stage.selector.backlog(backlogs.get(i).partition());
            if (backlogs.get(i).lacking() > 0 && theirs != null && theirs.remaining() > 0) {
                return true;
            }
        }
        return false;
    }

    private boolean wouldGoShort(ConsumerState stage) {
        return !sessions.takers(stage.index).isEmpty() && shortBatches.wouldHurry(stage);
    }

    private static boolean isBusy(ConsumerState consumer) {
        return consumer.lent() + consumer.delayed() > 0 || consumer.hasBatch();
    }

    private static boolean paces(ConsumerState consumer) {
        return consumer.selector.limiter() != null || consumer.table.quota().isPlanned();
    }

    private static boolean isAtMaxPending(ConsumerState consumer) {
        return consumer.remaining() >= consumer.spec.maxPending().orElse(Integer.MAX_VALUE);
    }

    /** A quota that is on its way down waits for fresh samples, so those are let in. */
    private static boolean wouldPassPlan(ConsumerState consumer, int rows) {
        return consumer.table.quota().isPlanned()
                && !consumer.table.quota().isDescending()
                && (long) consumer.remaining() + rows > consumer.table.quota().mostHeld();
    }
}
