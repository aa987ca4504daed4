package io.headrace.internal.command;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Catalog;
import io.headrace.pacing.Activity;
import io.headrace.pacing.Throughput;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Gives a consumer's rates of puts and of draws since it was last measured, or this host started, or the consumers changed. */
public final class MeasureCommand implements Command {
    private record Reading(long atNs, long puts, long draws, double producersWaitedNs, double workersWaitedNs) {}

    private final Catalog catalog;
    private final Consumers consumers;
    private final Crews crews;
    private final Sessions sessions;
    private final Clock clock;
    private final Map<Integer, Reading> lastByRow = new HashMap<>();

    public MeasureCommand(Catalog catalog, Consumers consumers, Sessions sessions, Crews crews, Clock clock) {
        this.catalog = catalog;
        this.consumers = consumers;
        this.crews = crews;
        this.sessions = sessions;
        this.clock = clock;
        consumers.onChange(this::restart);
    }

    /** Every consumer's window begins again, since a restore sets the totals back. */
    private void restart() {
        lastByRow.clear();
        for (ConsumerState consumer : consumers.all()) {
            lastByRow.put(consumer.index, read(consumer));
        }
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        int consumer = consumers.decode(in).index;
        in.expectEnd();
        return (_, _) -> measure(consumer, reply);
    }

    private Outcome measure(int consumer, Encoder reply) {
        Reading end = read(consumers.get(consumer));
        Reading start = Objects.requireNonNull(lastByRow.put(consumer, end));
        double windowNs = Math.max(1, end.atNs - start.atNs);
        double producersWaitedNs = (end.producersWaitedNs - start.producersWaitedNs)
                * dilution(crews::isProducer, each -> crews.lastPutNs(each) > start.atNs || each.waiting() != null);
        double workersWaitedNs = (end.workersWaitedNs - start.workersWaitedNs)
                * dilution(
                        each -> each.row.worksFor(consumer),
                        each -> crews.lastTakeNs(each) > start.atNs || each.waiting() != null);
        Throughput rates = Throughput.of(
                activity(end.puts - start.puts, windowNs, producersWaitedNs),
                activity(end.draws - start.draws, windowNs, workersWaitedNs));
        reply.putDouble(rates.acceptedEpisodesPerActiveSecond())
                .putDouble(rates.acceptedEpisodesPerWallSecond())
                .putDouble(rates.trainingChunksPerActiveSecond())
                .putDouble(rates.trainingChunksPerWallSecond())
                .putDouble(rates.windowSeconds());
        return Outcome.DONE;
    }

    /** A member that has done nothing in the window, such as a driver that once seeded the store, must not count as busy. */
    private double dilution(Predicate<Session> isMember, Predicate<Session> hasTakenPart) {
        List<Session> members = IntStream.range(0, sessions.count())
                .mapToObj(sessions::get)
                .filter(isMember)
                .toList();
        long tookPart = members.stream().filter(hasTakenPart).count();
        return tookPart == 0 ? 1 : (double) members.size() / tookPart;
    }

    private Reading read(ConsumerState consumer) {
        return new Reading(
                clock.freshNowNs(),
                catalog.putCount() - consumer.table.words().get(ConsumerLayout.UNREAD),
                consumer.table.words().get(ConsumerLayout.ACKED),
                crews.producers().meanWaitedNs(),
                crews.workersOf(consumer.index).meanWaitedNs());
    }

    private static Activity activity(long count, double windowNs, double waitedNs) {
        return new Activity(count, 0, windowNs / 1e9, Math.clamp(windowNs - waitedNs, 1, windowNs) / 1e9);
    }
}
