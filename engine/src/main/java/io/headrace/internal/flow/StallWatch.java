package io.headrace.internal.flow;

import static io.headrace.internal.env.Clock.NEVER;
import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Retained;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Turns;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells a full store that will drain from one that never can. It is stalled when no consumer can use a batch and every
 * hold that could free room belongs to a client that is itself waiting. Even then an amend can get it going, and the
 * store cannot see an amend coming; so the likelier one is, the longer it waits before it fails the waiting writes.
 *
 * <p>A store can also be stuck with batches ready, whose workers all wait, or with its memory in views that an idle
 * client keeps. It is given {@code grace} to get out of that.
 */
public final class StallWatch {
    private static final long EVERYONE_BLOCKED_NS = 1_000_000_000;
    private static final long SOME_IDLE_NS = 5_000_000_000L;

    /** What a write that has no room does next. */
    public enum Mode {
        WAIT,
        /** A later stage's write may use any band. */
        LAST_RESORT,
        FAIL
    }

    private final Consumers consumers;
    private final Changes changes;
    private final Holds holds;
    private final Retained retained;
    private final boolean samplesAge;
    private final Sessions sessions;
    private final Turns turns;
    private final Activity activity;
    private final Clock clock;
    private final Explanations explanations;
    private final long graceNs;
    private Mode mode = Mode.WAIT;
    private long stalledSinceNs = NEVER;
    private long changesWhenStalled;

    public StallWatch(
            Tables tables,
            Consumers consumers,
            Retained retained,
            Sessions sessions,
            Turns turns,
            Activity activity,
            Changes changes,
            Clock clock,
            Explanations explanations) {
        this.consumers = consumers;
        this.changes = changes;
        this.sessions = sessions;
        this.turns = turns;
        this.activity = activity;
        this.clock = clock;
        this.explanations = explanations;
        holds = tables.holds();
        this.retained = retained;
        samplesAge = tables.spec().maxAge().isPresent();
        graceNs = Math.max(tables.spec().grace().toNanos(), SOME_IDLE_NS);
    }

    public void setMode(Mode mode) {
        this.mode = mode;
    }

    /** Whether a later stage's write, which does not fit in its band, can harm nobody by going past it. */
    public boolean allowsAnyBand(Session writer) {
        return isDesperate() || (isStalled(writer) && !awaitsAmend(writer));
    }

    /** Whether a write may wait for a limit, one of those of {@link Turns}. If so, it is given its turn. */
    public boolean mayWait(Session writer, int limit) {
        boolean mayWait = mode != Mode.FAIL && writer.mayWait();
        if (mayWait) {
            turns.await(writer, limit);
        }
        return mayWait;
    }

    /** Whether the writes that wait are having their last try. */
    boolean isDesperate() {
        return mode != Mode.WAIT;
    }

    /** How long to wait for a client that shows no sign of acting. */
    long graceNs() {
        return graceNs;
    }

    /** The refusal of a write that may not wait. */
    public RefusalException full(String shortage, String setting) {
        return refusal("the store is full: ", shortage, setting);
    }

    /** The same, for a write that finds no pages below this limit. */
    public RefusalException noPages(long bytes, int limitPages) {
        return full(
                "this write needs " + bytes + " bytes, each value's in one piece. " + explanations.memory(limitPages),
                "memory");
    }

    /** The same, for a put that has room and is being paced. */
    public RefusalException heldBack(String cause, String setting) {
        return refusal("this put is held back: ", cause, setting);
    }

    private RefusalException refusal(String usualOpening, String shortage, String setting) {
        String opening = mode == Mode.FAIL ? "the store is full and cannot drain: " : usualOpening;
        return new RefusalException(
                CommandLayout.STORE_FULL,
                opening + shortage + ". " + explanations.backlog()
                        + (retained.samples() == 0
                                ? ""
                                : ". " + retained.samples() + " samples are retained until they are dropped or cleared")
                        + ". Raise `" + setting + "`"
                        + (mode == Mode.FAIL ? " or use smaller batches" : " or let the consumers catch up"));
    }

    /** Call at every tick. */
    public boolean hasLostHope() {
        boolean mayBeLost = turns.size() > 0 && !timeWillHelp();
        boolean isStalled = mayBeLost && isStalled(null);
        if (!isStalled && !(mayBeLost && isStuck())) {
            stalledSinceNs = NEVER;
            return false;
        }
        if (stalledSinceNs == NEVER || changesWhenStalled != changes.count()) {
            stalledSinceNs = clock.nowNs();
            changesWhenStalled = changes.count();
        }
        return clock.hasPassed(isStalled ? patienceNs() : graceNs, stalledSinceNs);
    }

    private boolean timeWillHelp() {
        return consumers.anyEssential(consumer -> consumer.delayed() > 0
                        || (consumer.ready() > 0
                                && consumer.spec.maxWait().isPresent()
                                && consumer.spec.minSize() == 1
                                && !consumer.hasBatch()))
                || (samplesAge && consumers.unfinished() > 0);
    }

    /** A consumer with no worker may yet get one. A put waits for that, and so does any write while a client is idle. */
    private boolean isStuck() {
        boolean laterWriteWaits = false;
        for (int i = 0; i < sessions.count(); i++) {
            laterWriteWaits |= turns.waitsFor(sessions.get(i), Turns.LATER_PAGES);
        }
        boolean anyIsActive = activity.anyIsActive();
        if ((anyIsActive && !laterWriteWaits) || activity.isBatchUnderWay(null)) {
            return false;
        }
        for (ConsumerState consumer : consumers.essential()) {
            boolean mayBeTaken = consumer.hasBatch()
                    && switch (activity.workersOf(consumer, null)) {
                        case NONE -> anyIsActive || !laterWriteWaits;
                        case BLOCKED -> false;
                        case TAKING, ACTIVE -> true;
                    };
            if (mayBeTaken) {
                return false;
            }
        }
        return true;
    }

    private long patienceNs() {
        boolean everyoneBlocked = true;
        boolean laterWriteWaits = false;
        boolean wantsRoom = false;
        for (int i = 0; i < sessions.count(); i++) {
            Session session = sessions.get(i);
            everyoneBlocked &= session.isBlocked();
            laterWriteWaits |= turns.waitsFor(session, Turns.LATER_PAGES);
            wantsRoom |= turns.waitsForRoom(session);
        }
        if (!wantsRoom) {
            // Another producer may yet complete a group, or advance the version.
            return everyoneBlocked ? graceNs : NEVER;
        }
        if (!awaitsAmend(null) || (everyoneBlocked && laterWriteWaits)) {
            // An idle client may be about to drop or clear samples that are retained.
            return everyoneBlocked ? EVERYONE_BLOCKED_NS : retained.samples() > 0 ? graceNs : SOME_IDLE_NS;
        }
        return everyoneBlocked || laterWriteWaits ? graceNs : NEVER;
    }

    private boolean isStalled(@Nullable Session aboutToWait) {
        for (ConsumerState consumer : consumers.essential()) {
            if (consumer.hasBatch() && !isHeldUp(consumer, aboutToWait)) {
                return false;
            }
        }
        for (int i = 0; i < sessions.count(); i++) {
            Session session = sessions.get(i);
            if (!session.equals(aboutToWait) && !session.isBlocked() && holdsMoreThanRuns(session)) {
                return false;
            }
        }
        return true;
    }

    /** Whether its workers are all blocked, some for want of room for results. Its next batch is then of no help. */
    private boolean isHeldUp(ConsumerState stage, @Nullable Session aboutToWait) {
        boolean wantsRoom = false;
        for (int i = 0; i < sessions.count(); i++) {
            Session worker = sessions.get(i);
            if (worker.row.worksFor(stage.index)) {
                boolean awaitsRoom = worker.equals(aboutToWait) || worker.waiting() == Outcome.AWAIT_ROOM;
                if (!awaitsRoom && !worker.isBlocked()) {
                    return false;
                }
                wantsRoom |= awaitsRoom && worker.room.writesLater() && worker.take.consumer() == stage.index;
            }
        }
        return wantsRoom;
    }

    private boolean holdsMoreThanRuns(Session session) {
        for (int hold = holds.first(session.place); hold != NO_HOLD; hold = holds.next(hold)) {
            if (holds.kind(hold) != HoldLayout.RUN) {
                return true;
            }
        }
        return false;
    }

    /** Whether samples lack a field that no consumer is known to output and no waiting write would bring. */
    private boolean awaitsAmend(@Nullable Session aboutToWait) {
        for (ConsumerState consumer : consumers.essential()) {
            for (int input : consumer.inputs) {
                if (!isSpokenFor(input)
                        && !(aboutToWait != null && aboutToWait.room.writes(input))
                        && consumer.anyLacks(input)) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isSpokenFor(int field) {
        if (consumers.output(field)) {
            return true;
        }
        List<Session> writers = sessions.queue(Outcome.AWAIT_ROOM);
        for (int i = 0; i < writers.size(); i++) {
            if (writers.get(i).room.writesLater() && writers.get(i).room.writes(field)) {
                return true;
            }
        }
        return false;
    }
}
