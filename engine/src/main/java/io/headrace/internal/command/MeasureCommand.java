package io.headrace.internal.command;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.pace.Side;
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
import java.util.Map;
import java.util.Objects;

/** Gives a consumer's rates of puts and of draws since it was last measured, or this host started, or the consumers changed. */
public final class MeasureCommand implements Command {
    /** One side, as it stood when the window began. */
    private record Reading(Side side, long atNs, long count, double idleNs) {
        Reading(Side side, long nowNs) {
            this(side, nowNs, side.count(), side.crew().meanIdleNs());
        }

        Activity until(long nowNs) {
            double windowNs = Math.max(1, nowNs - atNs);
            double waitedNs = (side.crew().meanIdleNs() - idleNs) * side.dilution(atNs);
            return new Activity(
                    side.count() - count, 0, windowNs / 1e9, Math.clamp(windowNs - waitedNs, 1, windowNs) / 1e9);
        }
    }

    private record Window(Reading production, Reading training) {}

    private final Catalog catalog;
    private final Consumers consumers;
    private final Crews crews;
    private final Sessions sessions;
    private final Clock clock;
    private final Map<Integer, Window> windowByRow = new HashMap<>();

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
        windowByRow.clear();
        for (ConsumerState consumer : consumers.all()) {
            windowByRow.put(consumer.index, windowFrom(clock.freshNowNs(), consumer));
        }
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        ConsumerState consumer = consumers.decode(in);
        in.expectEnd();
        return (_, _) -> measure(consumer, reply);
    }

    private Outcome measure(ConsumerState consumer, Encoder reply) {
        long nowNs = clock.freshNowNs();
        Window window = Objects.requireNonNull(windowByRow.put(consumer.index, windowFrom(nowNs, consumer)));
        Throughput rates = Throughput.of(window.production.until(nowNs), window.training.until(nowNs));
        reply.putDouble(rates.acceptedEpisodesPerActiveSecond())
                .putDouble(rates.acceptedEpisodesPerWallSecond())
                .putDouble(rates.trainingChunksPerActiveSecond())
                .putDouble(rates.trainingChunksPerWallSecond())
                .putDouble(rates.windowSeconds());
        return Outcome.DONE;
    }

    private Window windowFrom(long nowNs, ConsumerState consumer) {
        return new Window(
                new Reading(Side.producersOf(consumer, catalog, sessions, crews), nowNs),
                new Reading(Side.workersOf(consumer, sessions, crews), nowNs));
    }
}
