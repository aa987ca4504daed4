package io.headrace.internal.sequencer;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.LabelLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.CallHandler;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.internal.rings.Mailbox;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.ReplayTable;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The one writer of a store's tables. A call runs as: change the tables under the journal, leave the reply and the
 * call's number, commit, publish. So a call that a dead host had committed is answered from the mailbox, and any other
 * is run afresh.
 */
public final class StateMachine implements CallHandler {
    /** How often timeouts and stalls are looked for. */
    public static final long TICK_NS = 50_000_000;

    private static final int MAX_REFUSAL_CHARS = 2000;

    private final Tables tables;
    private final Journal journal;
    private final Catalog catalog;
    private final Environment environment;
    private final Clock clock;
    private final Sessions sessions;
    private final Chores chores;
    private final Keys keys;
    private final Ledger ledger;
    private final Loans loans;
    private final Predicate<Session> canBeAnswered;
    private final Sweeps sweeps;
    private final UpstreamWatch upstream;
    private final StallWatch stall;
    private final Foresight foresight;
    private final Commands commands;
    private final Encoder reply;
    private final Decoder in;
    private final boolean hasAckTimeouts;
    private @Nullable Probe probe;
    private long nextTickNs;
    private long roomVersion;
    private long answers;

    /** Rebuilds, from the tables, everything that a host keeps only in its own memory. */
    public StateMachine(Tables tables, Environment environment, long nowNs) {
        this.tables = tables;
        this.environment = environment;
        journal = tables.journal();
        catalog = tables.catalog();
        clock = new Clock(environment);
        clock.advanceTo(nowNs);
        sessions = new Sessions(tables.spec().consumers().size(), new Crews(tables, clock));
        chores = new Chores(environment);
        keys = new Keys(tables, chores, environment);
        ledger = new Ledger(tables, keys);
        loans = new Loans(ledger, clock, environment);
        Takers takers = new Takers(ledger, sessions, loans);
        canBeAnswered = takers::canAnswer;
        sweeps = new Sweeps(ledger);
        Explanations explanations = new Explanations(ledger, clock);
        upstream = new UpstreamWatch(ledger, sessions, clock, explanations);
        stall = new StallWatch(ledger, sessions, clock, explanations);
        foresight = new Foresight(ledger);
        commands = new Commands(
                ledger, loans, takers, sweeps, keys, sessions, chores, upstream, stall, foresight, clock, environment);
        reply = new Encoder(tables.storage().scratch(ChannelLayout.MAX_MESSAGE_BYTES));
        in = new Decoder(reply.memory());
        hasAckTimeouts = Arrays.stream(ledger.consumers).anyMatch(consumer -> consumer.ackTimeoutNs != 0);

        loans.rebuild();
        ledger.rebuild();
        releaseAll(CatalogLayout.HOST_PLACE);
        catalog.showClientCount(0);
        settle();
    }

    /** Tells the time, and does whatever is due. Returns how much it did that calls for another turn soon. */
    public int advance(long nowNs) {
        clock.advanceTo(nowNs);
        if (nextTickNs == 0 && keys.areInUse() && !keys.isReady()) {
            keys.load(null);
        }
        int work = keys.fillSome();
        if (chores.takeNews()) {
            retry(sessions.queue(Outcome.AWAIT_CHORE));
            settle();
            work++;
        }
        if (clock.takeAlarm()) {
            settle();
            work++;
        }
        if (nowNs >= nextTickNs) {
            nextTickNs = nowNs + TICK_NS;
            tick();
        }
        return work;
    }

    /** Call when no call waits. It changes nothing, and makes a later one quicker. */
    public void prefetch() {
        foresight.prefetch();
    }

    /** How long after the time it was last told a take may be due, under a rate cap. */
    public long untilAlarmNs() {
        return clock.untilAlarmNs();
    }

    /** Whether a late tick, or a death that is noticed late, could hold nobody up: nothing is lent, and no write waits. */
    public boolean isAtRest() {
        for (ConsumerState consumer : ledger.consumers) {
            if (consumer.lent() > 0) {
                return false;
            }
        }
        return sessions.queue(Outcome.AWAIT_ROOM).isEmpty();
    }

    public void reportTo(Probe probe) {
        this.probe = probe;
        loans.reportTo(probe);
    }

    /** Whether any consumer has samples that it would finish in time. One with no limit on reuse never does. */
    public boolean hasWorkLeft() {
        return Arrays.stream(ledger.consumers)
                .anyMatch(consumer -> consumer.remaining() > 0 && consumer.selector.quota() != ReplayTable.NO_LIMIT);
    }

    /** The samples that are live. */
    public int size() {
        return ledger.size();
    }

    /** Checks all derived state against the tables, and throws {@link IllegalStateException} at a difference. Slow. */
    public void audit() {
        new Audit(ledger, keys).run();
    }

    @Override
    public void onConnect(int place, long pid, Mailbox mailbox) {
        ClientRow row = tables.client(place);
        if (!row.isConnected()) {
            row.connect(pid);
            journal.commit();
        }
        sessions.add(new Session(place, row, mailbox, reply.memory()));
        catalog.showClientCount(sessions.count());
    }

    @Override
    public void onCall(int place, long number, Region command, int lengthBytes) {
        Session session = sessions.at(place);
        if (session == null) {
            return;
        }
        long lastCall = session.row.lastCall();
        if (session.waiting != null || (number != lastCall && number != lastCall + 1)) {
            onGarbage(place, "call " + number + " out of turn");
        } else if (number == lastCall) {
            session.mailbox.publish(number);
        } else {
            session.begin(number, command, lengthBytes);
            session.arrivedNs = probe == null ? 0 : System.nanoTime();
            attempt(session);
            if (sessions.anyParked()) {
                settle();
            }
        }
    }

    @Override
    public void onCancel(int place, long number, boolean interrupt) {
        Session session = sessions.at(place);
        if (session == null || session.waiting == null || session.number != number) {
            return;
        }
        session.cancelled = true;
        session.interrupted = interrupt;
        attempt(session);
        if (interrupt && session.waiting != null) {
            refuse(session, CommandLayout.TIMED_OUT, "the host is making a file, a snapshot or the key index");
        }
        settle();
    }

    @Override
    public void onGarbage(int place, String fault) {
        Session session = sessions.at(place);
        if (session != null) {
            dismiss(session, fault);
            settle();
        }
    }

    @Override
    public void onDisconnect(int place, @Nullable String fault) {
        Session session = sessions.at(place);
        if (session != null) {
            remove(session);
        }
        ClientRow row = tables.client(place);
        if (row.isConnected()) {
            releaseAll(place);
            if (fault != null) {
                upstream.onLost(row, fault);
                environment.warn(
                        "a client in process " + row.pid() + " " + fault + "; what it held has been taken back");
            }
            row.disconnect();
            journal.commit();
        }
        upstream.review();
        settle();
    }

    /** A sweep commits a hold at a time. If the host dies part-way, the next finds the client gone and carries on. */
    private void releaseAll(int place) {
        for (int hold = tables.holds().first(place);
                hold != NO_HOLD;
                hold = tables.holds().first(place)) {
            loans.release(hold, true);
            journal.commit();
        }
    }

    /** Its batches go to other workers, but it keeps its pages until it has gone: it may still be using them. */
    private void dismiss(Session session, String fault) {
        environment.warn("dropped a client in process " + session.row.pid() + ", which sent " + fault);
        remove(session);
        loans.expire(session.place, false);
        upstream.onLost(session.row, "sent a malformed command");
        journal.commit();
        sweeps.run();
        ledger.showGauges();
        session.mailbox.dismiss();
    }

    private void remove(Session session) {
        sessions.remove(session);
        catalog.showClientCount(sessions.count());
    }

    private void attempt(Session session) {
        Outcome outcome;
        try {
            outcome = commands.run(session, in.wrap(session.command, session.commandLength), reply.reset());
        } catch (RefusalException refusal) {
            refuse(session, refusal.status(), refusal.reason());
            return;
        } catch (BadInputException mistake) {
            refuse(session, CommandLayout.BAD_INPUT, String.valueOf(mistake.getMessage()));
            return;
        } catch (MalformedException malformed) {
            dismiss(session, String.valueOf(malformed.getMessage()));
            return;
        }
        if (outcome.isReply) {
            answer(session, outcome.status);
        } else {
            journal.commit();
            sessions.park(session, outcome);
        }
    }

    private void refuse(Session session, int status, String reason) {
        reply.reset().putText(reason.substring(0, Math.min(reason.length(), MAX_REFUSAL_CHARS)));
        answer(session, status);
    }

    private void answer(Session session, int status) {
        session.row.setLastCall(session.number);
        session.mailbox.write(status, reply.memory(), reply.length());
        journal.commit();
        // Before the caller hears, so that the counters it then reads have all that its call led to.
        sweeps.run();
        ledger.showGauges();
        session.mailbox.publish(session.number);
        sessions.unpark(session);
        answers++;
        if (probe != null && session.arrivedNs != 0) {
            probe.onAnswer(session.flags & CommandLayout.OPCODE_MASK, System.nanoTime() - session.arrivedNs);
        }
    }

    /** Follows a change through: what it makes possible may make more possible in turn. */
    private void settle() {
        long before;
        do {
            before = answers + ledger.changes();
            sweeps.run();
            if (sessions.anyParked()) {
                wake(catalog.isSealed() || catalog.hasFailed());
            }
        } while (before != answers + ledger.changes());
        ledger.showGauges();
    }

    /** Tries again the parked calls that may now succeed, or with {@code all} every one that waits on other clients. */
    private void wake(boolean all) {
        for (ConsumerState consumer : ledger.consumers) {
            List<Session> queue = sessions.queue(Outcome.AWAIT_BATCH, consumer.index);
            if (all) {
                retry(queue);
            } else if (!queue.isEmpty()
                    && (consumer.hasBatch() || ledger.tables.labels().uses(LabelLayout.PARTITIONS))) {
                retry(queue, canBeAnswered);
            }
        }
        long version = ledger.roomVersion() + sessions.turnsEnded();
        if (all || roomVersion != version) {
            roomVersion = version;
            retry(sessions.queue(Outcome.AWAIT_ROOM));
            retry(sessions.queue(Outcome.AWAIT_EMPTY));
        }
    }

    private void retry(List<Session> queue) {
        retry(queue, _ -> true);
    }

    private void retry(List<Session> queue, Predicate<Session> isWorthIt) {
        for (int i = 0; i < queue.size(); ) {
            int sizeBefore = queue.size();
            if (isWorthIt.test(queue.get(i))) {
                attempt(queue.get(i));
            }
            i += queue.size() == sizeBefore ? 1 : 0;
        }
    }

    private void tick() {
        for (int i = 0; hasAckTimeouts && i < sessions.count(); i++) {
            loans.expire(sessions.get(i).place, true);
        }
        sweeps.run();
        upstream.review();
        sessions.crews.show();
        wake(true);
        if (stall.hasLostHope()) {
            long changes = ledger.changes();
            retryWrites(StallWatch.Mode.LAST_RESORT);
            if (changes == ledger.changes()) {
                retryWrites(StallWatch.Mode.FAIL);
            }
        }
        settle();
    }

    private void retryWrites(StallWatch.Mode mode) {
        stall.setMode(mode);
        retry(sessions.queue(Outcome.AWAIT_ROOM));
        stall.setMode(StallWatch.Mode.WAIT);
    }
}
