package io.headrace.internal.pace;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.session.Crew;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Words;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** The producers of one consumer's samples, or its workers. Good until the consumers change. */
public final class Side {
    private final Sessions sessions;
    private final Supplier<Crew> crew;
    private final LongSupplier count;
    private final Predicate<Session> isMember;
    private final ToLongFunction<Session> lastCallNs;

    private Side(
            Sessions sessions,
            Supplier<Crew> crew,
            LongSupplier count,
            Predicate<Session> isMember,
            ToLongFunction<Session> lastCallNs) {
        this.sessions = sessions;
        this.crew = crew;
        this.count = count;
        this.isMember = isMember;
        this.lastCallNs = lastCallNs;
    }

    public static Side producersOf(ConsumerState consumer, Catalog catalog, Sessions sessions, Crews crews) {
        Words words = consumer.table.words();
        return new Side(
                sessions,
                crews::producers,
                () -> catalog.putCount() - words.get(ConsumerLayout.UNREAD),
                crews::isProducer,
                crews::lastPutNs);
    }

    public static Side workersOf(ConsumerState consumer, Sessions sessions, Crews crews) {
        Words words = consumer.table.words();
        return new Side(
                sessions,
                () -> crews.workersOf(consumer.index),
                () -> words.get(ConsumerLayout.ACKED),
                session -> session.row.worksFor(consumer.index),
                crews::lastTakeNs);
    }

    public Crew crew() {
        return crew.get();
    }

    /** The samples ever put for the consumer, or the draws ever acked. */
    public long count() {
        return count.getAsLong();
    }

    /**
     * Turns a wait of the average member into that of the average one that has taken part. A member that has done nothing,
     * such as a driver that once seeded the store, must not count as busy.
     */
    public double dilution(long sinceNs) {
        int tookPart = tookPart(sinceNs);
        return tookPart == 0 ? 1 : (double) crew().members() / tookPart;
    }

    int tookPart(long sinceNs) {
        int tookPart = 0;
        for (int i = 0; i < sessions.count(); i++) {
            Session session = sessions.get(i);
            if (isMember.test(session) && (lastCallNs.applyAsLong(session) > sinceNs || session.waiting() != null)) {
                tookPart++;
            }
        }
        return tookPart;
    }
}
