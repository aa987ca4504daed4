package io.headrace.simulation;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.PlanNotes;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.table.Tables;
import io.headrace.model.Call;
import io.headrace.model.Expect;
import io.headrace.model.PlanModel;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.pacing.Note;
import io.headrace.pacing.Plan;
import io.headrace.pacing.Throughput;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;

/** Producers and the workers of one consumer, whose work takes simulated time. Calls take none, and none is refused. */
final class TimedJob implements AutoCloseable {
    record Loan(long atNs, int draws) {}

    private record Event(long atNs, long number, Runnable action) {}

    private static final int PLACES = 16;
    private static final Call PUT = new Call.Put(1, Map.of(), Row.NONE, List.of(), List.of(), List.of(), List.of(), "");

    private final SimulatedStorage storage;
    private final SimulatedEnvironment environment = new SimulatedEnvironment();
    private final Mapping lineMemory = Mapping.anonymous((long) PLACES * Line.MEMORY_BYTES);
    private final List<Line> lines = new ArrayList<>();
    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::atNs).thenComparingLong(Event::number));
    private final List<Loan> loans = new ArrayList<>();
    private final String consumer;
    private final Wire wire;
    private final Line manager;
    private Tables tables;
    private StateMachine host;
    private long nowNs = 1L << 60;
    private long eventCount;
    private long puts;
    private boolean isPaced;

    /** The spec's only consumer must read no field. */
    TimedJob(Path directory, StoreSpec spec) throws IOException {
        consumer = spec.consumers().getFirst().name();
        wire = new Wire(spec, ByteBuffer.allocate(0));
        storage = new SimulatedStorage(directory, () -> {});
        Tables.create(storage, spec);
        manager = connect();
        replaceHost();
    }

    /** It makes one episode at a time. Once there is a plan, it waits for a refill before each. */
    void addProducer(DoubleSupplier secondsPerEpisode) {
        produce(connect(), secondsPerEpisode, true);
    }

    /** It never rests, except in a put that waits. */
    void addEagerProducer(DoubleSupplier secondsPerEpisode) {
        produce(connect(), secondsPerEpisode, false);
    }

    void addWorker(DoubleSupplier secondsPerBatch) {
        work(connect(), secondsPerBatch);
    }

    void run(double seconds) {
        long endNs = nowNs + nanos(seconds);
        for (serve(); nowNs < endNs; serve()) {
            long nextNs = Math.min(endNs, events.isEmpty() ? endNs : events.peek().atNs);
            nowNs += Math.min(nextNs - nowNs, Math.min(host.untilAlarmNs(), host.untilTickNs()));
            while (!events.isEmpty() && events.peek().atNs <= nowNs) {
                events.remove().action.run();
            }
        }
        host.audit();
    }

    Throughput measure() {
        List<Throughput> answer = new ArrayList<>();
        send(
                manager,
                out -> out.putInt(CommandLayout.MEASURE).putInt(0),
                in -> answer.add(new Throughput(
                        in.getDouble(), in.getDouble(), in.getDouble(), in.getDouble(), in.getDouble())));
        serve();
        return answer.getFirst();
    }

    void pace(Plan plan) {
        Call pace = new Call.Pace(
                consumer,
                plan.episodeSampleBudget(),
                plan.episodeSampleHardLimit(),
                plan.activeChunksPerSecondCap(),
                plan.bufferSize() - plan.producerEnvs(),
                plan.refillRemainingChunks());
        call(manager, pace, _ -> isPaced = true);
        serve();
    }

    void pace(int leastReuse, int mostReuse) {
        call(manager, new Call.PaceByItself(consumer, leastReuse, mostReuse), _ -> isPaced = true);
        serve();
    }

    PlanModel plan() {
        return TableReader.planOf(tables.consumer(0));
    }

    List<Note> notes() {
        return PlanNotes.in(tables.consumer(0).words().get(ConsumerLayout.PLAN_NOTES));
    }

    /** Forgets the host, as a kill would, and starts another on its files. */
    void replaceHost() throws IOException {
        storage.reusePrivateMemory();
        lines.forEach(Line::onHostDeath);
        tables = new Tables(storage);
        host = new StateMachine(tables, environment, nowNs);
    }

    /** Every batch so far, in order. */
    List<Loan> loans() {
        return loans;
    }

    long draws() {
        return loans.stream().mapToLong(Loan::draws).sum();
    }

    long puts() {
        return puts;
    }

    private void produce(Line line, DoubleSupplier seconds, boolean rests) {
        Runnable put = () -> call(line, PUT, _ -> {
            puts++;
            produce(line, seconds, rests);
        });
        if (isPaced && rests) {
            call(line, new Call.Refill(consumer), _ -> after(seconds.getAsDouble(), put));
        } else {
            after(seconds.getAsDouble(), put);
        }
    }

    private void work(Line line, DoubleSupplier seconds) {
        call(line, new Call.Take(consumer, Row.NONE, null), batch -> {
            loans.add(new Loan(nowNs, batch.rows().size()));
            Call ack = new Call.Ack(batch.hold(), List.of(), Map.of(), Row.NONE, Set.of());
            after(seconds.getAsDouble(), () -> call(line, ack, _ -> work(line, seconds)));
        });
    }

    private void call(Line line, Call call, Consumer<Reply> then) {
        send(
                line,
                out -> wire.encode(call, List.of(), List.of(), out),
                in -> then.accept(wire.decode(call, Status.OK, in)));
    }

    private static void send(Line line, Consumer<Encoder> command, Consumer<Decoder> then) {
        line.send(command, false, (status, in) -> {
            Expect.same("the status of a call", status, Status.OK);
            then.accept(in);
        });
    }

    private void after(double seconds, Runnable action) {
        events.add(new Event(nowNs + nanos(seconds), eventCount++, action));
    }

    private void serve() {
        lines.forEach(line -> line.deliverPresence(host));
        for (boolean busy = true; busy; ) {
            busy = false;
            environment.settle(host, nowNs);
            for (Line line : lines) {
                busy |= line.onCommit() || line.deliverCall(host);
            }
        }
    }

    private Line connect() {
        int place = lines.size();
        lines.add(new Line(place, lineMemory.region().slice((long) place * Line.MEMORY_BYTES, Line.MEMORY_BYTES)));
        return lines.getLast();
    }

    private static long nanos(double seconds) {
        return Math.round(seconds * 1e9);
    }

    @Override
    public void close() {
        storage.close();
        lineMemory.close();
    }
}
