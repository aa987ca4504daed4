package io.headrace.internal.machine;

import io.headrace.internal.flow.PutGate;
import io.headrace.internal.flow.ShortBatches;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Sweeps;
import io.headrace.internal.select.Groups;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Turns;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Tries parked calls again. A change tries only those that it may have given an answer, so that a crowd of them costs other
 * clients nothing; a tick tries them all.
 */
final class Waker {
    private final Catalog catalog;
    private final Pages pages;
    private final Groups groups;
    private final Dispatcher dispatcher;
    private final Sessions sessions;
    private final Turns turns;
    private final Consumers consumers;
    private final Changes changes;
    private final Ledger ledger;
    private final Sweeps sweeps;
    private final PutGate gate;
    private final StallWatch stall;
    private final ShortBatches shortBatches;
    private final Predicate<Session> canBeAnswered;
    private final Consumer<Session> attempt;
    // How things stood when the calls were last tried.
    private final long[] lastChanges = new long[Limits.CONSUMERS];
    private final long[] lastEndings = new long[Limits.CONSUMERS];
    private long lastEnds;
    private long lastNews;
    private boolean haveConsumersChanged;
    private long lastRoomVersion;
    private long lastGroupsBegun;

    Waker(Tables tables, Parts parts, Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
        catalog = tables.catalog();
        pages = tables.pages();
        groups = parts.groups;
        sessions = parts.sessions;
        turns = parts.turns;
        consumers = parts.consumers;
        changes = parts.changes;
        ledger = parts.ledger;
        sweeps = parts.sweeps;
        gate = parts.gate;
        stall = parts.stall;
        shortBatches = parts.shortBatches;
        consumers.onChange(() -> haveConsumersChanged = true);
        canBeAnswered = parts.takers::canAnswer;
        attempt = dispatcher::attempt;
    }

    /** Follows a change through: what it makes possible may make more possible in turn. */
    void settle() {
        long before;
        do {
            before = dispatcher.answers() + changes.count();
            sweeps.run();
            if (sessions.anyParked()) {
                shortBatches.review();
                wake(catalog.hasFailed() || haveConsumersChanged);
            }
        } while (before != dispatcher.answers() + changes.count());
        ledger.showGauges();
    }

    void onChoreEnded() {
        retry(sessions.queue(Outcome.AWAIT_CHORE));
        settle();
    }

    void onTick() {
        turns.dropAbsent();
        wake(true);
        if (stall.hasLostHope()) {
            long before = changes.count();
            retryWrites(StallWatch.Mode.LAST_RESORT);
            if (before == changes.count()) {
                retryWrites(StallWatch.Mode.FAIL);
            }
        }
        settle();
    }

    /** Tries the calls that may now succeed, or with {@code all} every one that waits on other clients. */
    private void wake(boolean all) {
        if (haveConsumersChanged) {
            haveConsumersChanged = false;
            for (int row = 0; row < Limits.CONSUMERS; row++) {
                retry(sessions.takers(row));
                retry(sessions.refillers(row));
            }
        }
        if (all || lastNews != changes.news()) {
            lastNews = changes.news();
            retry(sessions.queue(Outcome.AWAIT_NEWS));
        }
        boolean anyHasEnded = lastEnds != changes.ends();
        lastEnds = changes.ends();
        for (ConsumerState consumer : consumers.all()) {
            if (!sessions.takers(consumer.index).isEmpty()) {
                wakeTakers(consumer, all, anyHasEnded);
            }
        }
        long version = roomVersion();
        if (all || anyHasEnded || lastRoomVersion != version) {
            lastRoomVersion = version;
            wakeWriters(all || anyHasEnded);
            retryAlike(sessions.queue(Outcome.AWAIT_EMPTY));
            for (ConsumerState consumer : consumers.all()) {
                retryAlike(sessions.refillers(consumer.index));
            }
        }
    }

    private void wakeTakers(ConsumerState consumer, boolean all, boolean anyHasEnded) {
        List<Session> queue = sessions.takers(consumer.index);
        boolean mayEnd = anyHasEnded || lastEndings[consumer.index] != consumer.selector.endings();
        // Under a rate cap, time alone makes a batch due.
        boolean hasChanged =
                lastChanges[consumer.index] != consumer.selector.changes() || consumer.rateCap.drawsPerSecond() != 0;
        lastEndings[consumer.index] = consumer.selector.endings();
        lastChanges[consumer.index] = consumer.selector.changes();
        if (all || (mayEnd && catalog.isSealed())) {
            retry(queue);
        } else if (mayEnd || (hasChanged && (consumer.seats > 1 || consumer.hasSizedTakes))) {
            retry(queue, canBeAnswered);
        } else if (hasChanged) {
            handOutBatches(consumer, queue);
        }
    }

    /** Stops once there is none left, or the rate cap holds one back. */
    private void handOutBatches(ConsumerState consumer, List<Session> queue) {
        for (int i = 0; i < queue.size() && consumer.hasBatch(); ) {
            Session taker = queue.get(i);
            if (!canBeAnswered.test(taker)) {
                i++;
                continue;
            }
            dispatcher.attempt(taker);
            if (taker.waiting() == Outcome.AWAIT_BATCH) {
                return;
            }
        }
    }

    private void wakeWriters(boolean all) {
        boolean groupsHaveBegun = lastGroupsBegun != groups.begun();
        lastGroupsBegun = groups.begun();
        if (all) {
            retry(sessions.queue(Outcome.AWAIT_ROOM));
        } else {
            turns.tryFronts(groupsHaveBegun, attempt);
        }
    }

    /** For calls that all wait for the same thing: if the first goes on waiting, so would the rest. */
    private void retryAlike(List<Session> queue) {
        for (int sizeBefore = 0; !queue.isEmpty() && sizeBefore != queue.size(); ) {
            sizeBefore = queue.size();
            dispatcher.attempt(queue.getFirst());
        }
    }

    /** Goes up whenever a write that waits might have a new answer. */
    private long roomVersion() {
        return changes.openings() + pages.releases() + turns.moves() + (gate.watchesConsumers() ? changes.count() : 0);
    }

    private void retryWrites(StallWatch.Mode mode) {
        stall.setMode(mode);
        retry(sessions.queue(Outcome.AWAIT_ROOM));
        stall.setMode(StallWatch.Mode.WAIT);
    }

    private void retry(List<Session> queue) {
        retry(queue, _ -> true);
    }

    private void retry(List<Session> queue, Predicate<Session> isWorthIt) {
        for (int i = 0; i < queue.size(); ) {
            int sizeBefore = queue.size();
            if (isWorthIt.test(queue.get(i))) {
                dispatcher.attempt(queue.get(i));
            }
            i += queue.size() == sizeBefore ? 1 : 0;
        }
    }
}
