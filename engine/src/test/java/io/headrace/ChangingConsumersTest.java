package io.headrace;

import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChangingConsumersTest extends StoreFixture {
    private static ConsumerSpec.Builder eval(int batch) {
        return ConsumerSpec.builder("eval", batch, "x");
    }

    @Test
    void aNewConsumerStartsWithTheLiveSamplesAndEveryClientKnowsIt() {
        Client client = host(small(train(2)));
        Client earlier = client();
        put(client, 0, 1, 2, 3);
        next(client, "train");

        client.addConsumer(eval(4).build());
        put(client, 4, 5);

        assertThat(next(earlier, "eval")).containsExactly(2, 3, 4, 5);
        assertThat(earlier.consumers()).containsOnlyKeys("train", "eval");
        assertThat(client.stats().size()).isEqualTo(4);
    }

    @Test
    void addingItAgainChangesNothingUnlessItsOptionsDiffer() {
        Client client = host(small(train(2)));
        client.addConsumer(eval(1).build());
        put(client, 0);
        next(client, "eval");

        client.addConsumer(eval(1).build());

        assertThat(client.stats().consumer("eval").acked()).isOne();
        assertBadInput(() -> client.addConsumer(eval(2).build()), "other options");
        assertBadInput(
                () -> client.addConsumer(
                        ConsumerSpec.builder("pairs", 2, "x").groupSize(2).build()),
                "no consumer that takes groups");
        assertBadInput(() -> client.removeConsumer("evil"), "no consumer `evil`");
    }

    @Test
    void removingOneFreesWhatWaitedOnlyForItAndEndsItsWorkers() throws Exception {
        Client client = host(small(train(2)).consumer(eval(2).build()));
        put(client, 0, 1);
        next(client, "train");
        Batch held = client().take("eval");
        Client waiter = client();
        var waiting = new Background<>(() -> waiter.take("eval")).parked();

        client.removeConsumer("eval");

        assertThat(client.stats().size()).isZero();
        assertThat(waiting.result()).isNull();
        assertThat(read(held, "x")).containsExactly(0, 1);
        held.ack();
        assertBadInput(() -> waiter.take("eval"), "no consumer `eval`");
        assertBadInput(() -> client.removeConsumer("train"), "needs a consumer");
    }

    @Test
    void aLateCallNeverReachesTheNextConsumerInTheSameRow() {
        Client client = host(small(train(9)).consumer(eval(1).build()));
        Client late = client();
        Client other = client();
        put(client, 0);
        client.removeConsumer("eval");
        client.addConsumer(ConsumerSpec.builder("log", 1, "x").build());

        assertThat(poll(late, "eval")).isEqualTo(TakeResult.ENDED);

        client.addConsumer(eval(1).build());
        assertThat(next(other, "eval")).containsExactly(0);
    }

    @Test
    void aNewStageIsWaitedForAndARemovedOneIsNot() {
        Client client = host(small().consumer("train", 1, "x", "reward"));
        amend(client, put(client, 1, 2), "reward", 0, 0);

        client.addConsumer(
                ConsumerSpec.builder("score", 1, "x").outputs("reward").build());

        assertThat(poll(client, "train")).isEqualTo(TakeResult.TIMED_OUT);
        ackWith(client.take("score"), "reward");
        assertThat(next(client, "train")).containsExactly(1);
        client.removeConsumer("score");
        assertThat(next(client, "train")).containsExactly(2);
    }

    @Test
    void theChangesLastThroughAResumeAndASnapshotUnderTheFirstSpec() {
        StoreSpec.Builder first = small(train(2)).consumer("gone", 2, "x").keep(true);
        Client client = host(first);
        put(client, 0, 1);
        client.removeConsumer("gone");
        client.addConsumer(ConsumerSpec.builder("eval", 1, "x")
                .optional("new")
                .select(Select.PRIORITY)
                .reuse(2)
                .build());
        next(client, "eval");
        store.close();

        assertThat(host(first).consumers()).containsOnlyKeys("train", "eval");
        Client restored = restoreAs(first);
        restored.seal();

        assertThat(restored.consumers()).containsOnlyKeys("train", "eval");
        assertThat(toTheEnd(restored, "eval")).hasSize(3);
        assertThat(restoreAs(first).consumers()).containsOnlyKeys("train", "eval");
    }

    @Test
    void aLossyConsumerGetsWhatItCanAndKeepsNothingAlive() {
        Client client =
                host(small(train(2)).capacity(2).consumer(eval(2).lossy(true).build()));
        put(client, 0, 1);
        next(client, "train");
        put(client, 2, 3);
        Batch held = client.take("eval");

        next(client, "train");
        client.join(Duration.ZERO);

        assertThat(read(held, "x")).containsExactly(2, 3);
        held.ack();
        assertThat(client.stats().consumer("eval").acked()).isEqualTo(2);
        assertThat(client.stats().consumer("eval").droppedBy()).containsEntry("missed", 2L);
    }

    @Test
    void aPutThatOnlyALossyConsumerReadsIsRefused() {
        Client client = host(
                small(train(2).partitions("train")).consumer(eval(2).lossy(true).build()));

        assertBadInput(() -> putTo(client, "val", 0), "only lossy consumers read partition `val`");
    }
}
