package io.headrace.internal.session;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Words;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The clients that are being listened to, and the queues in which their calls are parked, first come first served. */
public final class Sessions {
    private final Words gauges;
    private final Crews crews;
    private final Turns turns;

    private final @Nullable Session[] byPlace = new Session[Limits.CLIENTS];
    private final List<Session> all = new ArrayList<>();
    private final List<List<Session>> takers = queuePerConsumer();
    private final List<List<Session>> refillers = queuePerConsumer();
    private final List<Session> awaitingRoom = new ArrayList<>();
    private final List<Session> awaitingEmpty = new ArrayList<>();
    private final List<Session> awaitingChore = new ArrayList<>();
    private final List<Session> awaitingNews = new ArrayList<>();
    private int parkedCount;

    public Sessions(Catalog catalog, Crews crews, Turns turns) {
        this.turns = turns;
        this.crews = crews;
        gauges = catalog.words();
        gauges.show(CatalogLayout.CLIENT_COUNT, 0);
    }

    private static List<List<Session>> queuePerConsumer() {
        return Stream.<List<Session>>generate(ArrayList::new)
                .limit(Limits.CONSUMERS)
                .toList();
    }

    public @Nullable Session at(int place) {
        return byPlace[place];
    }

    public int count() {
        return all.size();
    }

    public Session get(int index) {
        return all.get(index);
    }

    public void add(Session session) {
        byPlace[session.place] = session;
        all.add(session);
        crews.count(session, 1);
        gauges.show(CatalogLayout.CLIENT_COUNT, count());
    }

    public void remove(Session session) {
        unpark(session);
        turns.end(session, false);
        byPlace[session.place] = null;
        all.remove(session);
        crews.count(session, -1);
        gauges.show(CatalogLayout.CLIENT_COUNT, count());
    }

    public boolean anyParked() {
        return parkedCount > 0;
    }

    /** The takes that wait for a batch of this consumer. Read only. */
    public List<Session> takers(int consumer) {
        return takers.get(consumer);
    }

    /** The producers that wait until this consumer wants more. Read only. */
    public List<Session> refillers(int consumer) {
        return refillers.get(consumer);
    }

    /** The calls that wait for anything else. Read only. */
    public List<Session> queue(Outcome reason) {
        return switch (reason) {
            case AWAIT_ROOM -> awaitingRoom;
            case AWAIT_EMPTY -> awaitingEmpty;
            case AWAIT_NEWS -> awaitingNews;
            case AWAIT_CHORE -> awaitingChore;
            default -> throw new IllegalArgumentException(reason + " is not a wait");
        };
    }

    private List<Session> queueOf(Session session, Outcome reason) {
        return switch (reason) {
            case AWAIT_BATCH -> takers(session.take.consumer());
            case AWAIT_REFILL -> refillers(session.room.refilled());
            default -> queue(reason);
        };
    }

    /** A call that is already parked for this reason keeps its turn. */
    public void park(Session session, Outcome reason) {
        if (session.waiting() != reason) {
            unpark(session);
            session.setWaiting(reason);
            queueOf(session, reason).add(session);
            parkedCount++;
            crews.countWait(session, reason, 1);
        }
    }

    public void unpark(Session session) {
        Outcome reason = session.waiting();
        if (reason != null) {
            queueOf(session, reason).remove(session);
            crews.countWait(session, reason, -1);
            session.setWaiting(null);
            parkedCount--;
        }
    }
}
