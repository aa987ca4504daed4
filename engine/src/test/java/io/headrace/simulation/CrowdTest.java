package io.headrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.table.Tables;
import io.headrace.model.Call;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A crowd of parked calls must cost other clients nothing. It is counted in how often they are tried again. */
class CrowdTest {
    private static final int CROWD = 1000;
    private static final int CAPACITY = 64;
    /** Those at the front, each a few times. */
    private static final int FEW_TRIES = 100;

    private static final StoreSpec SPEC = StoreSpec.builder()
            .capacity(CAPACITY)
            .memory("1MiB")
            .consumer(ConsumerSpec.builder("hot", 1).partitions("hot").build())
            .consumer(ConsumerSpec.builder("gate", 1)
                    .partitions("gate")
                    .maxPending(1)
                    .build())
            .consumer(ConsumerSpec.builder("pairs", 2)
                    .partitions("pairs")
                    .groupSize(2)
                    .maxPending(2)
                    .build())
            .build();

    @AutoClose
    private final Mapping lineMemory = Mapping.anonymous((long) Limits.CLIENTS * Line.MEMORY_BYTES);

    @AutoClose
    private SimulatedStorage storage;

    private final SimulatedEnvironment environment = new SimulatedEnvironment();
    private final Wire wire = new Wire(SPEC, ByteBuffer.allocate(0));
    private final List<Line> crowd = new ArrayList<>();
    private StateMachine host;
    private Line active;
    private long nowNs = 1L << 60;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        storage = new SimulatedStorage(directory, () -> {});
        host = new StateMachine(Tables.create(storage, SPEC), environment, nowNs);
        active = connect(CROWD);
    }

    @Test
    void putsThatWaitForAnotherConsumerAreLeftAloneAndThenGoInTurn() {
        call(put("gate", 1));
        park(put("gate", 1));

        assertThat(triesDuring(() -> relay("hot"))).isLessThan(FEW_TRIES);
        for (int answered = 1; answered <= CROWD; answered++) {
            assertThat(triesDuring(() -> takeAndAck("gate"))).isLessThan(FEW_TRIES);
            assertOnlyTheFirstAreAnswered(answered);
        }
    }

    @Test
    void aFreedSlotTriesOnlyTheFrontOfTheLine() {
        call(put("hot", CAPACITY));
        park(put("hot", 1));

        assertThat(triesDuring(() -> takeAndAck("hot"))).isLessThan(FEW_TRIES);
        assertOnlyTheFirstAreAnswered(1);
    }

    @Test
    void aPutThatAddsToAGroupPassesFromTheBackOfTheLine() {
        call(putToPairs(0, 0));
        for (int place = 0; place < CROWD; place++) {
            crowd.add(connect(place));
            send(crowd.getLast(), putToPairs(1 + place % (CROWD - 1)));
        }

        takeAndAck("pairs");

        assertThat(crowd).filteredOn(Line::isIdle).containsExactly(crowd.get(0), crowd.get(1), crowd.getLast());
    }

    @Test
    void takesAreLeftAloneInASealedStoreUntilTheirEnd() {
        call(put("gate", 1));
        call(put("hot", 2));
        Reply held = call(new Call.Take("gate", Row.NONE, null));
        call(new Call.Seal(null));
        park(new Call.Take("gate", Row.NONE, null));
        nowNs += Clock.TICK_NS;
        environment.settle(host, nowNs);

        assertThat(triesDuring(() -> takeAndAck("hot"))).isZero();
        ack(held);
        assertThat(crowd).allMatch(line -> line.isIdle() && line.mailbox.status == CommandLayout.ENDED);
    }

    @Test
    void producersThatWaitToRefillAreLeftAloneAndThenAllGo() {
        call(new Call.Pace("gate", 1, 1, 1e9, 8, 0));
        call(put("gate", 1));
        park(new Call.Refill("gate"));

        assertThat(triesDuring(() -> relay("hot"))).isLessThan(FEW_TRIES);
        takeAndAck("gate");
        assertOnlyTheFirstAreAnswered(CROWD);
    }

    private void assertOnlyTheFirstAreAnswered(int count) {
        assertThat(crowd.stream().filter(Line::isIdle).toList()).isEqualTo(crowd.subList(0, count));
    }

    private long triesDuring(Runnable work) {
        crowd.forEach(line -> line.mailbox.tries = 0);
        work.run();
        return crowd.stream().mapToLong(line -> line.mailbox.tries).sum();
    }

    private void park(Call call) {
        for (int place = 0; place < CROWD; place++) {
            crowd.add(connect(place));
            send(crowd.getLast(), call);
        }
        assertThat(crowd).noneMatch(Line::isIdle);
    }

    private void relay(String name) {
        call(put(name, 1));
        takeAndAck(name);
    }

    private void takeAndAck(String consumer) {
        ack(call(new Call.Take(consumer, Row.NONE, null)));
    }

    private void ack(Reply batch) {
        call(new Call.Ack(batch.hold(), List.of(), Map.of(), Row.NONE, Set.of()));
    }

    private Reply call(Call call) {
        send(active, call);
        assertThat(active.isIdle()).isTrue();
        assertThat(active.mailbox.status).isEqualTo(CommandLayout.OK);
        return wire.decode(call, Status.OK, active.mailbox.body());
    }

    private void send(Line line, Call call) {
        line.onCommit();
        line.send(out -> wire.encode(call, List.of(), List.of(), out), false, (_, _) -> {});
        line.deliverCall(host);
        environment.settle(host, nowNs);
    }

    private Line connect(int place) {
        Line line = new Line(place, lineMemory.region().slice((long) place * Line.MEMORY_BYTES, Line.MEMORY_BYTES));
        line.deliverPresence(host);
        return line;
    }

    private static Call put(String partition, int rows) {
        return new Call.Put(rows, Map.of(), Row.NONE, List.of(), List.of(), List.of(), List.of(), partition);
    }

    private static Call putToPairs(long... groups) {
        List<Long> boxed = LongStream.of(groups).boxed().toList();
        return new Call.Put(groups.length, Map.of(), Row.NONE, List.of(), List.of(), boxed, List.of(), "pairs");
    }
}
