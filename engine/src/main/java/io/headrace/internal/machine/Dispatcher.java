package io.headrace.internal.machine;

import io.headrace.error.BadInputException;
import io.headrace.internal.command.Command;
import io.headrace.internal.env.Probe;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Sweeps;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.Turns;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.Tables;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Tries one call: check it, apply its step under the journal, leave the reply and the call's number, commit, publish.
 * So a call that a dead host had committed is answered from the mailbox, and any other is run afresh.
 */
final class Dispatcher {
    /** At three bytes each, they fit in any mailbox. */
    private static final int MAX_TEXT_CHARS = 2000;

    private final Journal journal;
    private final Catalog catalog;
    private final IntFunction<Command> commands;
    private final Sessions sessions;
    private final Turns turns;
    private final Sweeps sweeps;
    private final Ledger ledger;
    private final UpstreamWatch upstream;
    private final Roster roster;
    private final Encoder reply;
    private final Decoder in;
    private @Nullable Probe probe;
    private long answers;

    Dispatcher(Tables tables, Parts parts, Roster roster) {
        this.roster = roster;
        journal = tables.journal();
        catalog = tables.catalog();
        commands = parts::command;
        sessions = parts.sessions;
        turns = parts.turns;
        sweeps = parts.sweeps;
        ledger = parts.ledger;
        upstream = parts.upstream;
        reply = new Encoder(new GrowingMemory()::atLeast, ChannelLayout.MAX_MESSAGE_BYTES);
        in = new Decoder(reply.memory());
    }

    void reportTo(Probe probe) {
        this.probe = probe;
    }

    /** How many calls it has answered. */
    long answers() {
        return answers;
    }

    void begin(Session session, long number, Region command, int lengthBytes) {
        session.begin(number, command, lengthBytes, probe == null ? 0 : System.nanoTime());
        attempt(session);
    }

    /** A call that waits for a chore goes on waiting, unless it is interrupted. */
    void cancel(Session session, boolean interrupt) {
        session.cancel(interrupt);
        attempt(session);
        if (interrupt && session.waiting() != null) {
            refuse(session, CommandLayout.TIMED_OUT, "the host is making a file, a snapshot or the key index");
        }
    }

    void attempt(Session session) {
        for (Step step = check(session); step != null; step = check(session)) {
            Outcome outcome = step.apply(session, reply);
            if (outcome.isReply) {
                answerIfItFits(session, outcome);
                return;
            }
            journal.commit();
            if (outcome != Outcome.AGAIN) {
                sessions.park(session, outcome);
                return;
            }
        }
    }

    /** Null if the call has been refused, or its client dropped. */
    private @Nullable Step check(Session session) {
        try {
            return checkWithoutWriting(session);
        } catch (RefusalException refusal) {
            refuse(session, refusal.status(), refusal.reason());
        } catch (BadInputException mistake) {
            refuse(session, CommandLayout.BAD_INPUT, String.valueOf(mistake.getMessage()));
        } catch (MalformedException malformed) {
            roster.dismiss(session, String.valueOf(malformed.getMessage()));
        }
        return null;
    }

    private Step checkWithoutWriting(Session session) {
        session.rewind(in);
        Command command = commands.apply(session.opcode());
        if (catalog.hasFailed() && !outlastsFailure(session.opcode())) {
            throw new RefusalException(CommandLayout.UPSTREAM_LOST, "the job has failed: " + catalog.failure());
        }
        // Nobody is the worse for a release that comes late, and nobody would send it again.
        if (session.mailbox.isWithdrawn(session.number()) && session.opcode() != CommandLayout.RELEASE) {
            throw new RefusalException(CommandLayout.TIMED_OUT, "the call was given up");
        }
        RefusalException choreFailure = session.choreFailure();
        if (choreFailure != null) {
            throw choreFailure;
        }
        journal.setLocked(true);
        try {
            Step step = command.check(session, in, reply.reset());
            if (step == Outcome.AWAIT_ROOM || step == Outcome.AWAIT_REFILL || step == Outcome.AWAIT_NEWS) {
                upstream.requireWorkers();
            }
            return step;
        } finally {
            journal.setLocked(false);
        }
    }

    private static boolean outlastsFailure(int opcode) {
        return opcode == CommandLayout.RELEASE || opcode == CommandLayout.FAIL || opcode == CommandLayout.DESCRIBE;
    }

    /** Any explanation may be too long. A result that is has not been measured by its check, and costs only its client. */
    private void answerIfItFits(Session session, Outcome outcome) {
        if (reply.length() <= session.mailbox.limit()) {
            answer(session, outcome.status);
        } else if (outcome == Outcome.TIMED_OUT) {
            refuse(
                    session,
                    outcome.status,
                    in.wrap(reply.memory(), reply.length()).getText(reply.length()));
        } else {
            journal.commit();
            roster.dismiss(session, "a call with no room for its reply");
        }
    }

    /** A long reason keeps its start, which has the cause, and its end, which says what to do. */
    private void refuse(Session session, int status, String reason) {
        int half = MAX_TEXT_CHARS / 2;
        reply.reset()
                .putText(
                        reason.length() <= MAX_TEXT_CHARS
                                ? reason
                                : reason.substring(0, half) + " ... " + reason.substring(reason.length() - half));
        answer(session, status);
    }

    private void answer(Session session, int status) {
        session.row.setLastCall(session.number());
        session.mailbox.write(status, reply.memory(), reply.length());
        journal.commit();
        // Before the caller hears, so that the counters it then reads have all that its call led to.
        sweeps.run();
        ledger.showGauges();
        session.mailbox.publish(session.number());
        sessions.unpark(session);
        turns.end(session, session.comesAgainAfter(status));
        answers++;
        if (probe != null && session.arrivedNs() != 0) {
            probe.onAnswer(session.opcode(), System.nanoTime() - session.arrivedNs());
        }
    }
}
