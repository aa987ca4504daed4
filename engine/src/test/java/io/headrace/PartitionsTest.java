package io.headrace;

import static io.headrace.TakeResult.ENDED;
import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Numbers.batchesToTheEnd;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.SealedException;
import io.headrace.error.TimedOutException;
import io.headrace.error.UpstreamLostException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionsTest extends StoreFixture {
    private static Source in(String partition) {
        return Source.of("train").partition(partition);
    }

    @Test
    void aBatchComesFromThePartitionNamedOrElseTheOneWithTheOldestFullBatch() {
        Client client = host(small(train(2)));
        putTo(client, "short", 0);
        putTo(client, "a", 1);
        put(client, 2, 3);
        putTo(client, "b", 4, 5, 6, 7);
        putTo(client, "a", 8);

        assertThat(next(client, in("b"))).containsExactly(4, 5);
        assertThat(Stream.generate(() -> client.take("train")).limit(3).map(Batch::partition))
                .containsExactly("a", null, "b");
        assertThatThrownBy(() -> client.take(in("short"), Duration.ZERO))
                .hasMessageContaining("train has 1 of 2 in partition `short`");
    }

    @Test
    void onlyItsReadersKeepASampleAliveAndAPutThatNobodyReadsIsRefused() {
        Client client = host(small(train(1).partitions("train-*", "step-?"))
                .consumer(ConsumerSpec.builder("eval", 1, "x")
                        .partitions("val", "a.c")
                        .build()));
        putTo(client, "train-", 0);
        putTo(client, "step-🎲", 1);
        putTo(client, "val", 2);

        for (String unread : List.of("step-10", "val2", "abc", "*")) {
            assertBadInput(() -> putTo(client, unread, 3), "no consumer reads partition `" + unread + "`", "train-*");
        }
        assertBadInput(() -> put(client, 3), "no consumer reads the default partition");
        assertBadInput(() -> client.take(in("val")), "train does not read partition `val`");
        assertBadInput(() -> putTo(client, "", 3), "cannot be empty");

        client.seal();
        assertThat(toTheEnd(client, "train")).containsExactly(0, 1);
        assertThat(client.stats().size()).isOne();
        assertThat(toTheEnd(client, "eval")).containsExactly(2);
        assertThat(client.stats().consumers().values()).allMatch(consumer -> consumer.dropped() == 0);
    }

    @Test
    void aFieldThatOnlyAnotherPartitionNeedsKeepsNoMemoryForLaterStages() {
        Client client = host(small(train(1).partitions("a")).consumer(evalOfY()));
        putTo(client, "a", 0);

        try (Draft draft = client.draft(1, Duration.ZERO)) {
            assertThat(draft.column("big", Field.of(DataType.UINT8, 3 << 20))
                            .values()
                            .byteSize())
                    .isEqualTo(3 << 20);
        }
    }

    @Test
    void aLostWriterIsNotBlamedForSamplesThatTheConsumerDoesNotRead() {
        Client client =
                host(small(ConsumerSpec.builder("train", 1, "x", "reward").partitions("a"))
                        .consumer(evalOfY())
                        .grace(Duration.ZERO));
        putY(client);
        Client loader = client();
        putTo(loader, "a", 0);
        client.seal();

        loader.abort("it was no longer needed");

        assertThatThrownBy(() -> client.take("train", Duration.ofMillis(200)))
                .isInstanceOf(TimedOutException.class)
                .hasMessage("train has 0 of 1; 1 sample lacks `reward`");
    }

    @Test
    void aFullStoreExpectsNoAmendOfAFieldThatOnlyAnotherPartitionNeeds() throws Exception {
        Client client = host(small(train(4).partitions("a")).consumer(evalOfY()).capacity(2));
        Client producer = client();
        putTo(client, "a", 0, 1);

        assertThat(new Background<>(() -> putTo(producer, "a", 2)).failure()).hasMessageContaining("cannot drain");
    }

    private static ConsumerSpec evalOfY() {
        return ConsumerSpec.builder("eval", 1, "y").partitions("b").build();
    }

    private static void putY(Client client) {
        try (Draft draft = client.draft(1)) {
            write(draft, "y", 0);
            draft.partition("b");
            draft.put();
        }
    }

    @Test
    void aSealEndsOnePartitionAndLeavesTheOthersOpen() throws Exception {
        Client client = host(small(train(2))
                .consumer(ConsumerSpec.builder("eval", 2, "x").partitions("val").build()));
        Client worker = client();
        var named = new Background<>(() -> batchesToTheEnd(worker, in("val"))).parked();
        putTo(client, "val", 0, 1, 2);
        putTo(client, "other", 3);

        client.seal("val");

        assertThat(named.result()).containsExactly(range(0, 2), range(2, 3));
        assertThat(toTheEnd(client, "eval")).containsExactly(0, 1, 2);
        assertThatThrownBy(() -> putTo(client, "val", 4))
                .isInstanceOf(SealedException.class)
                .hasMessageContaining("`val`");
        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);
        client.seal("never used");
        assertThat(poll(client, in("never used"))).isEqualTo(ENDED);
    }

    @Test
    void clearRemovesAPartitionAndFreesItsName() {
        Client client = host(small(train(2)));
        putTo(client, "a", 0, 1, 2);
        putTo(client, "b", 3, 4);
        client.seal("a");
        Batch held = client.take(in("a"));

        client.clear("a");
        client.clear("unknown");
        putTo(client, "a", 5, 6);

        assertThat(read(held, "x")).containsExactly(0, 1);
        assertThat(held.partition()).isEqualTo("a");
        held.ack();
        assertThat(client.stats().consumer("train").dropped()).isEqualTo(3);
        assertThat(next(client, "train")).containsExactly(3, 4);
        assertThat(next(client, in("a"))).containsExactly(5, 6);
    }

    @Test
    void aWorkerThatWaitsOnASealedPartitionSeesItsEndWhenItIsCleared() throws Exception {
        Client client = host(small(train(1)));
        putTo(client, "a", 0);
        client.seal("a");
        client.take(in("a"));
        Client worker = client();
        var take = new Background<>(() -> worker.take(in("a"))).parked();

        client.clear("a");

        assertThat(take.result()).isNull();
    }

    @Test
    void eachWorkerGetsTheEndOfASealedAndClearedPartitionOnce() {
        Client told = host(small(train(1)));
        Client busy = client();
        Client late = client();
        putTo(told, "val", 1, 2);
        told.seal("val");
        next(busy, in("val"));
        assertThat(batchesToTheEnd(told, in("val"))).hasSize(1);
        told.clear("val");

        assertThat(List.of(poll(late, in("val")), poll(late, in("val"))))
                .containsExactly(TakeResult.ENDED, TakeResult.TIMED_OUT);
        assertThat(List.of(poll(told, in("val")), poll(client(), in("val")))).containsOnly(TakeResult.TIMED_OUT);
        putTo(told, "val", 3);
        assertThat(poll(busy, in("val"))).isEqualTo(TakeResult.ENDED);
        assertThat(next(busy, in("val"))).containsExactly(3);
    }

    @Test
    void soDoesOneWhoseConsumerListsThePartition() {
        Client client = host(small(train(1).partitions("val")));
        putTo(client, "val", 1);
        client.seal("val");
        next(client, "train");
        client.clear("val");

        assertThat(List.of(poll(client, "train"), poll(client, "train")))
                .containsExactly(TakeResult.ENDED, TakeResult.TIMED_OUT);
    }

    @Test
    void aGroupLiesWithinOnePartitionWhoseSealDropsItIfIncomplete() {
        Client client = host(small(train(2).groupSize(2)));
        for (String partition : List.of("a", "b", "c", "b")) {
            put(
                    client,
                    draft -> {
                        draft.partition(partition);
                        draft.groups(new long[] {1});
                    },
                    partition.charAt(0));
        }

        client.seal("a");

        assertThat(next(client, "train")).containsExactly('b', 'b');
        assertThat(client.stats().consumer("train"))
                .returns(1L, ConsumerStats::dropped)
                .returns(1L, ConsumerStats::incompleteGroups);
    }

    @Test
    void aWorkerOfASealedPartitionIsNotLeftWaitingForAFieldThatNobodyWrites() {
        Client client = host(small().grace(Duration.ofMillis(100)).consumer("train", 1, "x", "reward"));
        putTo(client, "val", 0);
        assertThat(client.take(in("val"), new Batch(), Duration.ofMillis(300))).isEqualTo(TIMED_OUT);

        client.seal("val");

        assertThatThrownBy(() -> client.take(in("val"), Duration.ofSeconds(20)))
                .isInstanceOf(UpstreamLostException.class)
                .hasMessageContaining("lacks `reward`");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void partitionsAndTheirSealsOutliveAResumeAndARestore(boolean isRestore) {
        StoreSpec.Builder spec =
                small(train(2).partitions("?")).consumer("log", 9, "x").keep(true);
        Client before = host(spec);
        putTo(before, "a", 0);
        putTo(before, "unread", 1);
        putTo(before, "b", 2);
        putTo(before, "a", 3, 4);
        before.seal("a");
        if (!isRestore) {
            store.close();
        }

        Client client = isRestore ? restoreAs(spec) : host(spec);

        assertThat(batchesToTheEnd(client, in("a"))).containsExactly(new long[] {0, 3}, new long[] {4});
        putTo(client, "b", 5);
        client.seal();
        assertThat(toTheEnd(client, "train")).containsExactly(2, 5);
        assertThat(toTheEnd(client, "log")).containsExactly(0, 3, 4, 1, 2, 5);
        assertBadInput(() -> restoreAs(small(train(2)).consumer("log", 9, "x")), "must be restored with the same");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNewPartitionForEachStepGrowsNoTableWhetherOrNotItIsCleared(boolean clears) {
        Client client = host(small(train(2)).capacity(16));
        Set<Long> tableBytes = new HashSet<>();

        for (int step = 0; step < 1000; step++) {
            String partition = "step-" + step;
            putTo(client, partition, step);
            client.seal(partition);
            assertThat(batchesToTheEnd(client, in(partition))).containsExactly(new long[] {step});
            if (clears) {
                client.clear(partition);
            }
            if (step % 100 == 0) {
                tableBytes.add(client.stats().tableBytes());
            }
        }

        assertThat(tableBytes).hasSize(1);
    }

    @Test
    void tooManyPartitionsWithSamplesAreRefusedByTheLimit() {
        Client client = host(small(train(2)).capacity(5000));
        IntStream.range(0, Limits.PARTITIONS).forEach(i -> putTo(client, "p" + i, i));

        assertThatThrownBy(() -> putTo(client, "one more", 0)).hasMessageContaining("4096 partitions");

        client.clear("p7");
        putTo(client, "one more", 0);
    }
}
