package io.headrace.internal.session;

import io.headrace.internal.env.Clock;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The writes that wait, in the order in which they began to. A write keeps its turn until it is answered for good: while
 * it waits for a chore, and while its client sends it again.
 */
public final class Turns {
    /** What a write waits for, if not a consumer, which is named by its index. */
    public static final int SLOTS = -1;

    public static final int PAGES = -2;
    /** Pages too, for a put that has been granted some already. It keeps them from everyone, and so goes first. */
    public static final int MORE_PAGES = -3;
    /** Pages too, for an amend or an ack. These have bands of their own, and take no turns. */
    public static final int LATER_PAGES = -4;

    private static final long RESEND_WITHIN_NS = 1_000_000_000;

    /** One client's place in the line. */
    public static final class Turn {
        private boolean isInLine;
        private int limit;
        private long awaySinceNs;
        private long progress;
        private long idleSinceNs;
        private boolean isStuck;

        /** Whether later puts have waited for it in vain, and now go ahead. */
        public boolean isStuck() {
            return isStuck;
        }
    }

    private final Clock clock;
    private final @Nullable Turn[] byPlace = new Turn[Limits.CLIENTS];
    private final List<Turn> line = new ArrayList<>();
    private long moves;

    public Turns(Clock clock) {
        this.clock = clock;
    }

    public int size() {
        return line.size();
    }

    /** Goes up when a write stops waiting for a limit, since others may have been waiting behind it. */
    public long moves() {
        return moves;
    }

    /** The first write that waits for this limit, if it goes before the session's. */
    public @Nullable Turn ahead(Session session, int limit) {
        boolean cameEarlier = true;
        for (int i = 0; i < line.size(); i++) {
            Turn turn = line.get(i);
            if (turn.equals(byPlace[session.place])) {
                cameEarlier = false;
            } else if ((cameEarlier && turn.limit == limit) || (limit == PAGES && turn.limit == MORE_PAGES)) {
                return turn;
            }
        }
        return null;
    }

    /** Whether the session's write waits for room, and not for a consumer. */
    public boolean waitsForRoom(Session session) {
        Turn turn = byPlace[session.place];
        return turn != null && turn.isInLine && turn.limit < 0;
    }

    public void markStuck(Turn turn) {
        turn.isStuck = true;
    }

    public boolean waitsFor(Session session, int limit) {
        Turn turn = byPlace[session.place];
        return turn != null && turn.isInLine && turn.limit == limit;
    }

    /** Since when the session's write has waited with this count of progress unchanged; NEVER if it is not waiting. */
    public long idleSinceNs(Session session, long progress) {
        Turn turn = byPlace[session.place];
        if (turn == null || !turn.isInLine) {
            return Clock.NEVER;
        }
        if (turn.progress != progress) {
            turn.progress = progress;
            turn.idleSinceNs = clock.nowNs();
        }
        return turn.idleSinceNs;
    }

    /** Joins the line, or keeps the place that it has. */
    public void await(Session session, int limit) {
        Turn turn = byPlace[session.place];
        if (turn == null) {
            turn = new Turn();
            byPlace[session.place] = turn;
        }
        if (!turn.isInLine) {
            turn.isInLine = true;
            turn.isStuck = false;
            turn.idleSinceNs = clock.nowNs();
            line.add(turn);
        } else if (turn.limit != limit) {
            moves++;
        }
        turn.limit = limit;
        turn.awaySinceNs = Clock.NEVER;
    }

    /** Call when a session's call is answered, or the session ends. */
    public void end(Session session, boolean comesAgain) {
        Turn turn = line.isEmpty() ? null : byPlace[session.place];
        if (turn == null || !turn.isInLine) {
            return;
        }
        if (comesAgain) {
            turn.awaySinceNs = clock.nowNs();
        } else {
            leave(turn);
        }
    }

    /** Call at every tick. */
    public void dropAbsent() {
        for (int i = line.size() - 1; i >= 0; i--) {
            if (clock.hasPassed(RESEND_WITHIN_NS, line.get(i).awaySinceNs)) {
                leave(line.get(i));
            }
        }
    }

    private void leave(Turn turn) {
        turn.isInLine = false;
        line.remove(turn);
        moves++;
    }
}
