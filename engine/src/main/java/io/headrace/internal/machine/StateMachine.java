package io.headrace.internal.machine;

import io.headrace.internal.diagnose.Audit;
import io.headrace.internal.env.Clock;
import io.headrace.internal.env.Environment;
import io.headrace.internal.env.Probe;
import io.headrace.internal.flow.Drain;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.CallHandler;
import io.headrace.internal.rings.Mailbox;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Tables;
import org.jspecify.annotations.Nullable;

/** The one writer of a store's tables. It is told of calls, of clients and of the time, and knows no threads. */
public final class StateMachine implements CallHandler {
    private final Tables tables;
    private final Parts parts;
    private final Sessions sessions;
    private final Roster roster;
    private final Dispatcher dispatcher;
    private final Waker waker;
    private long nextTickNs;

    /** Rebuilds, from the tables, everything that a host keeps only in its own memory. */
    public StateMachine(Tables tables, Environment environment, long nowNs) {
        this.tables = tables;
        parts = new Parts(tables, environment, nowNs);
        sessions = parts.sessions;
        roster = new Roster(tables, parts, environment);
        dispatcher = new Dispatcher(tables, parts, roster);
        waker = new Waker(tables, parts, dispatcher);
        parts.rebuild();
        tables.journal().commit();
        // A host's own holds are of no use to the next.
        parts.loans.releaseAll(CatalogLayout.HOST_PLACE);
        waker.settle();
    }

    /** Tells the time, and does whatever is due. Returns how much it did that calls for another turn soon. */
    public int advance(long nowNs) {
        parts.clock.advanceTo(nowNs);
        if (nextTickNs == 0 && parts.keys.areInUse() && !parts.keys.isReady()) {
            parts.keys.load(null);
        }
        int work = parts.keys.fillSome();
        if (parts.chores.takeNews()) {
            waker.onChoreEnded();
            work++;
        }
        if (parts.clock.takeAlarm()) {
            waker.settle();
            work++;
        }
        if (nowNs >= nextTickNs) {
            nextTickNs = nowNs + Clock.TICK_NS;
            tick();
        }
        return work;
    }

    private void tick() {
        boolean hasAckTimeouts = parts.consumers.any(consumer -> consumer.ackTimeoutNs != 0);
        for (int i = 0; hasAckTimeouts && i < sessions.count(); i++) {
            parts.loans.expire(sessions.get(i).place, true);
        }
        parts.sweeps.run();
        parts.orphans.dropOverdue();
        parts.sweeps.dropAged();
        parts.restore.tidy();
        parts.plans.review();
        parts.sweeps.run();
        parts.upstream.review();
        parts.crews.show();
        waker.onTick();
    }

    /** Call when no call waits. It changes nothing, and makes a later one quicker. */
    public void prefetch() {
        parts.prefetcher.prefetch();
    }

    /** How long after the time it was last told a take may be due, under a rate cap. */
    public long untilAlarmNs() {
        return parts.clock.untilAlarmNs();
    }

    /** How long after the time it was last told the next tick is due. */
    public long untilTickNs() {
        return nextTickNs - parts.clock.nowNs();
    }

    /** Whether a late tick, or a death that is noticed late, could hold nobody up: nothing is lent, and no write waits. */
    public boolean isAtRest() {
        return !parts.consumers.anyHasLent()
                && sessions.queue(Outcome.AWAIT_ROOM).isEmpty();
    }

    public void reportTo(Probe probe) {
        dispatcher.reportTo(probe);
        parts.loans.reportTo(probe);
    }

    public boolean hasWorkLeft() {
        return parts.consumers.anyEssential(ConsumerState::hasWorkLeft);
    }

    public Drain drainFor(long creatorPid) {
        return new Drain(tables, parts.consumers, sessions, parts.clock, creatorPid);
    }

    public void onCreatorLost(long pid) {
        parts.upstream.onCreatorLost(pid);
        tables.journal().commit();
    }

    /** Fails the job, until another creator resumes the store. */
    public void onCreatorFailed(String reason) {
        tables.catalog().failWithCreator(reason);
        tables.journal().commit();
        waker.settle();
    }

    /** The samples that are live. */
    public int size() {
        return parts.occupancy.size();
    }

    /** Checks all derived state against the tables, and throws {@link IllegalStateException} at a difference. Slow. */
    public void audit() {
        new Audit(tables, parts.partitions, parts.consumers, parts.occupancy, parts.keys).run();
    }

    @Override
    public void onConnect(int place, long pid, Mailbox mailbox) {
        roster.connect(place, pid, mailbox);
    }

    @Override
    public void onCall(int place, long number, Region command, int lengthBytes) {
        Session session = sessions.at(place);
        if (session == null) {
            return;
        }
        long lastCall = session.row.lastCall();
        if (session.waiting() != null || (number != lastCall && number != lastCall + 1)) {
            onGarbage(place, "call " + number + " out of turn");
        } else if (number == lastCall) {
            session.mailbox.publish(number);
        } else {
            dispatcher.begin(session, number, command, lengthBytes);
            if (sessions.anyParked()) {
                waker.settle();
            }
        }
    }

    @Override
    public void onCancel(int place, long number, boolean interrupt) {
        Session session = sessions.at(place);
        if (session != null && session.waiting() != null && session.number() == number) {
            dispatcher.cancel(session, interrupt);
            waker.settle();
        }
    }

    @Override
    public void onGarbage(int place, String fault) {
        Session session = sessions.at(place);
        if (session != null) {
            roster.dismiss(session, fault);
            waker.settle();
        }
    }

    @Override
    public void onDisconnect(int place, @Nullable String fault) {
        roster.disconnect(place, fault);
        waker.settle();
    }
}
