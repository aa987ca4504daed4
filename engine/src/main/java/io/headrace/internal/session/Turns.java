package io.headrace.internal.session;

import io.headrace.internal.env.Clock;
import io.headrace.spec.Limits;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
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

    /** A write behind others for room may be smaller, and fit. One this far back must wait for a tick to be tried. */
    private static final int MOST_TRIES_IN_VAIN = 16;

    private static final long RESEND_WITHIN_NS = 1_000_000_000;

    /** One client's place in a line. */
    public static final class Turn {
        private Session session;
        /** Lower for a write that began to wait earlier. */
        private long ticket;

        private @Nullable Turn previous;
        private @Nullable Turn next;
        private boolean hasGroups;
        private boolean isInLine;
        private int limit;
        private long awaySinceNs;
        private long progress;
        private long idleSinceNs;
        private boolean isStuck;

        private Turn(Session session) {
            this.session = session;
        }

        /** Whether later puts have waited for it in vain, and now go ahead. */
        public boolean isStuck() {
            return isStuck;
        }
    }

    /** The writes that wait for one limit, by ticket. */
    private static final class Line {
        @Nullable
        Turn first;

        @Nullable
        Turn last;

        int withGroups;

        // Of the walk that is under way.
        @Nullable
        Turn nextToTry;

        int triesLeft;
    }

    private final Clock clock;
    private final @Nullable Turn[] byPlace = new Turn[Limits.CLIENTS];
    private final Line[] lines =
            Stream.generate(Line::new).limit(Limits.CONSUMERS - LATER_PAGES).toArray(Line[]::new);
    private final Line[] walked = new Line[lines.length];
    private final BitSet linesInUse = new BitSet(lines.length);
    private int size;
    private long tickets;
    private long moves;

    public Turns(Clock clock) {
        this.clock = clock;
    }

    public int size() {
        return size;
    }

    /** Goes up when a write stops waiting for a limit, since others may have been waiting behind it. */
    public long moves() {
        return moves;
    }

    /** The first write that waits for this limit, if it goes before the session's. */
    public @Nullable Turn ahead(Session session, int limit) {
        Turn own = byPlace[session.place];
        Turn first = lineOf(limit).first;
        if (first != null && own != null && own.isInLine && own.ticket <= first.ticket) {
            first = null;
        }
        Turn begun = limit == PAGES ? lineOf(MORE_PAGES).first : null;
        if (begun != null && begun.equals(own)) {
            begun = begun.next;
        }
        return begun != null && (first == null || begun.ticket < first.ticket) ? begun : first;
    }

    /**
     * Tries the writes at the front of each line, oldest first, until they go on waiting. Only a put that adds to groups
     * can pass the first that waits for a consumer.
     *
     * @param groupsHaveBegun whether there are new groups to add to
     */
    public void tryFronts(boolean groupsHaveBegun, Consumer<Session> attempt) {
        int count = 0;
        for (int i = linesInUse.nextSetBit(0); i >= 0; i = linesInUse.nextSetBit(i + 1)) {
            Line line = lines[i];
            line.nextToTry = line.first;
            line.triesLeft =
                    groupsHaveBegun && line.withGroups > 0 ? size : i + LATER_PAGES < 0 ? MOST_TRIES_IN_VAIN : 1;
            walked[count++] = line;
        }
        for (Turn turn = oldestToTry(count); turn != null; turn = oldestToTry(count)) {
            int limit = turn.limit;
            Line line = lineOf(limit);
            line.nextToTry = turn.next;
            if (turn.session.waiting() == Outcome.AWAIT_ROOM) {
                attempt.accept(turn.session);
            }
            if (turn.isInLine && turn.limit == limit && --line.triesLeft == 0) {
                line.nextToTry = null;
            }
        }
    }

    private @Nullable Turn oldestToTry(int lineCount) {
        Turn oldest = null;
        for (int i = 0; i < lineCount; i++) {
            Turn turn = walked[i].nextToTry;
            oldest = turn != null && (oldest == null || turn.ticket < oldest.ticket) ? turn : oldest;
        }
        return oldest;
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
            turn = new Turn(session);
            byPlace[session.place] = turn;
        }
        if (!turn.isInLine) {
            turn.isInLine = true;
            turn.isStuck = false;
            turn.idleSinceNs = clock.nowNs();
            turn.session = session;
            turn.ticket = tickets++;
            size++;
            link(turn, limit);
        } else if (turn.limit != limit) {
            moves++;
            unlink(turn);
            link(turn, limit);
        }
        turn.awaySinceNs = Clock.NEVER;
    }

    /** Call when a session's call is answered, or the session ends. */
    public void end(Session session, boolean comesAgain) {
        Turn turn = size == 0 ? null : byPlace[session.place];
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
        for (int i = linesInUse.nextSetBit(0); i >= 0; i = linesInUse.nextSetBit(i + 1)) {
            for (Turn turn = lines[i].first, next; turn != null; turn = next) {
                next = turn.next;
                if (clock.hasPassed(RESEND_WITHIN_NS, turn.awaySinceNs)) {
                    leave(turn);
                }
            }
        }
    }

    private void leave(Turn turn) {
        turn.isInLine = false;
        unlink(turn);
        size--;
        moves++;
    }

    private void link(Turn turn, int limit) {
        Line line = lineOf(limit);
        Turn previous = line.first != null && line.first.ticket < turn.ticket ? line.last : null;
        while (previous != null && previous.ticket > turn.ticket) {
            previous = previous.previous;
        }
        Turn next = previous == null ? line.first : previous.next;
        join(line, previous, turn);
        join(line, turn, next);
        turn.limit = limit;
        turn.hasGroups = turn.session.putsGroups();
        line.withGroups += turn.hasGroups ? 1 : 0;
        linesInUse.set(limit - LATER_PAGES);
    }

    private void unlink(Turn turn) {
        Line line = lineOf(turn.limit);
        join(line, turn.previous, turn.next);
        line.withGroups -= turn.hasGroups ? 1 : 0;
        linesInUse.set(turn.limit - LATER_PAGES, line.first != null);
    }

    /** Null is an end of the line. */
    private static void join(Line line, @Nullable Turn previous, @Nullable Turn next) {
        if (previous == null) {
            line.first = next;
        } else {
            previous.next = next;
        }
        if (next == null) {
            line.last = previous;
        } else {
            next.previous = previous;
        }
    }

    private Line lineOf(int limit) {
        return lines[limit - LATER_PAGES];
    }
}
