package io.headrace.internal.machine;

import io.headrace.internal.flow.PutGate;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Sweeps;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Turns;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.PartitionTable;
import io.headrace.internal.table.Tables;
import java.util.List;
import java.util.function.Predicate;

/** Tries parked calls again, when a change or the passing of time may have given them an answer. */
final class Waker {
    private final Catalog catalog;
    private final Pages pages;
    private final PartitionTable partitions;
    private final Dispatcher dispatcher;
    private final Sessions sessions;
    private final Turns turns;
    private final Consumers consumers;
    private final Changes changes;
    private final Ledger ledger;
    private final Sweeps sweeps;
    private final PutGate gate;
    private final StallWatch stall;
    private final Predicate<Session> canBeAnswered;
    private long lastRoomVersion;

    Waker(Tables tables, Parts parts, Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
        catalog = tables.catalog();
        pages = tables.pages();
        partitions = tables.partitions();
        sessions = parts.sessions;
        turns = parts.turns;
        consumers = parts.consumers;
        changes = parts.changes;
        ledger = parts.ledger;
        sweeps = parts.sweeps;
        gate = parts.gate;
        stall = parts.stall;
        canBeAnswered = parts.takers::canAnswer;
    }

    /** Follows a change through: what it makes possible may make more possible in turn. */
    void settle() {
        long before;
        do {
            before = dispatcher.answers() + changes.count();
            sweeps.run();
            if (sessions.anyParked()) {
                wake(catalog.isSealed() || catalog.hasFailed());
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
        for (ConsumerState consumer : consumers.all()) {
            List<Session> queue = sessions.takers(consumer.index);
            if (all) {
                retry(queue);
            } else if (!queue.isEmpty() && (consumer.hasBatch() || partitions.made() > 0)) {
                retry(queue, canBeAnswered);
            }
        }
        long version = roomVersion();
        if (all || lastRoomVersion != version) {
            lastRoomVersion = version;
            retry(sessions.queue(Outcome.AWAIT_ROOM));
            retry(sessions.queue(Outcome.AWAIT_EMPTY));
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
