package io.headrace.internal.session;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import io.headrace.internal.table.Words;
import io.headrace.spec.Limits;
import java.util.stream.Stream;

/** Follows who puts and who works for each consumer, and which of them wait, and shows it in the catalog. */
public final class Crews {
    private final Tables tables;
    private final Clock clock;
    private final Crew producers;
    private final Crew[] workers;
    /** By place. */
    private final boolean[] isProducer = new boolean[Limits.CLIENTS];

    private final boolean[] isFetchingAhead = new boolean[Limits.CLIENTS];
    private final long[] lastPutNs = new long[Limits.CLIENTS];
    private final long[] lastTakeNs = new long[Limits.CLIENTS];

    public Crews(Tables tables, Clock clock) {
        this.tables = tables;
        this.clock = clock;
        producers = new Crew(clock, 0);
        workers = Stream.generate(() -> new Crew(clock, 0))
                .limit(Limits.CONSUMERS)
                .toArray(Crew[]::new);
        tables.consumers().forEach(this::begin);
        show();
    }

    /** For a consumer that no connected client has worked for. */
    public void begin(ConsumerTable consumer) {
        workers[consumer.row()] = new Crew(clock, consumer.words().get(ConsumerLayout.WAITED_NS));
    }

    public Crew producers() {
        return producers;
    }

    public Crew workersOf(int consumer) {
        return workers[consumer];
    }

    /** Whether the client has put, or tried to. */
    public boolean isProducer(Session session) {
        return isProducer[session.place];
    }

    /** When it last put, or stopped waiting to. */
    public long lastPutNs(Session session) {
        return lastPutNs[session.place];
    }

    public long lastTakeNs(Session session) {
        return lastTakeNs[session.place];
    }

    /** With 1 for a client that has connected, and -1 for one that has gone. */
    void count(Session session, int change) {
        producers.change(isProducer(session) ? change : 0);
        for (int consumer = 0; consumer < workers.length; consumer++) {
            workers[consumer].change(session.row.worksFor(consumer) ? change : 0);
        }
        isProducer[session.place] = false;
        lastTakeNs[session.place] = 0;
        show();
    }

    /** Takes a client that stays connected out of every crew. */
    public void discharge(Session session) {
        count(session, -1);
        session.row.forgetWork();
    }

    public void onPut(Session session) {
        producers.countCall();
        noteProducer(session);
    }

    private void noteProducer(Session session) {
        lastPutNs[session.place] = clock.nowNs();
        if (!isProducer(session)) {
            isProducer[session.place] = true;
            producers.change(1);
        }
    }

    public void onTake(Session session) {
        lastTakeNs[session.place] = clock.nowNs();
        if (session.waiting() == null) {
            workers[session.take.consumer()].countCall();
        }
    }

    /** For a client's first take from a consumer. */
    public void enrol(Session session, int consumer) {
        session.row.noteWorksFor(consumer);
        workers[consumer].change(1);
        show();
    }

    /** With 1 for a call that has been parked, and -1 for one that is about not to be. */
    void countWait(Session session, Outcome reason, int change) {
        if (reason == Outcome.AWAIT_BATCH) {
            if (change > 0) {
                isFetchingAhead[session.place] = session.has(CommandLayout.BACKGROUND) && holdsABatch(session);
            }
            workers[session.take.consumer()].countWait(change, !isFetchingAhead[session.place]);
            if (tables.hasConsumer(session.take.consumer())) {
                show(session.take.consumer());
            }
        } else if (reason == Outcome.AWAIT_REFILL || (reason == Outcome.AWAIT_ROOM && !session.room.writesLater())) {
            noteProducer(session);
            producers.countWait(change, true);
            tables.catalog().words().show(CatalogLayout.WAITING_PUTS, producers.waiting());
        }
    }

    /** Another thread is then at work on it, and its ack will have this take sent again. */
    private boolean holdsABatch(Session session) {
        Holds holds = tables.holds();
        int hold = holds.first(session.place);
        while (hold != CommandLayout.NO_HOLD && holds.kind(hold) != HoldLayout.BATCH) {
            hold = holds.next(hold);
        }
        return hold != CommandLayout.NO_HOLD;
    }

    /** Call at every tick, since waits grow. */
    public void show() {
        for (int i = 0; i < tables.consumers().size(); i++) {
            show(tables.consumers().get(i).row());
        }
        tables.catalog().words().show(CatalogLayout.WAITING_PUTS, producers.waiting());
    }

    private void show(int consumer) {
        Words gauges = tables.consumer(consumer).words();
        gauges.show(ConsumerLayout.WORKERS, workers[consumer].members());
        gauges.show(ConsumerLayout.WAITING_WORKERS, workers[consumer].waiting());
        gauges.show(ConsumerLayout.WAITED_NS, workers[consumer].waitedNs());
    }
}
