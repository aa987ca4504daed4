package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Eventually.PATIENCE;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BatchExpiredException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.testing.Blobs;
import io.headrace.testing.Eventually;
import io.headrace.testing.OnBothLanes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StuckWorkerTest extends OnBothLanes {
    private static final Duration ACK_TIMEOUT = Duration.ofMillis(200);
    private static final int BLOB_BYTES = 100_000;

    @Test
    void anOverdueBatchGoesToAnotherWorkerAndItsLateAckChangesNothing() {
        Client client = host(small().consumer(ConsumerSpec.builder("score", 2, "x")
                        .ackTimeout(ACK_TIMEOUT)
                        .build())
                .consumer("train", 2, "reward"));
        long[] ids = put(client, 1, 2);
        Batch late = client.take("score");
        late.drop(0);

        assertThat(client().take("score").ids()).containsExactly(ids);

        assertThatThrownBy(() -> ackWith(late, "reward"))
                .isInstanceOf(BatchExpiredException.class)
                .hasMessageContainingAll("score", "ack_timeout of 0.2 s");
        assertThat(client.stats().size()).isEqualTo(2);
        assertThat(client.stats().consumer("train").ready()).isZero();
    }

    @Test
    void aBatchIsNotTakenBackEarly() {
        Client client = host(small().consumer(ConsumerSpec.builder("score", 1, "x")
                .ackTimeout(PATIENCE)
                .build()));
        put(client, 1);
        Batch batch = client.take("score");

        assertThat(client().take("score", new Batch(), ACK_TIMEOUT)).isEqualTo(TIMED_OUT);

        batch.ack();
    }

    @Test
    void theLateWorkersMemoryStaysIntactUntilItLetsGo() {
        Client client = host(small().memory("1MiB")
                .consumer(ConsumerSpec.builder("score", 1, "x", "blob")
                        .ackTimeout(ACK_TIMEOUT)
                        .build()));
        long[] ids = Blobs.put(client, BLOB_BYTES, 0);
        Client slow = client();
        Batch late = slow.take("score");
        Eventually.holds(
                "the batch expires", () -> client.stats().consumer("score").ready() == 1);

        for (int i = 1; i < 20; i++) {
            client.drop(ids);
            ids = Blobs.put(client, BLOB_BYTES, i, i, i);
        }
        client.drop(ids);
        client.close();

        assertThat(Blobs.check(late, "blob")).containsExactly(0);
        late.close();
        assertThat(slow.stats().usedBytes()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 2", "4, 4"})
    void aPoisonSampleIsDroppedForEveryoneAndItsBatchMatesAreNot(int maxDeliveries, int expectedTries) {
        Client client = host(small().consumer(ConsumerSpec.builder("score", 4, "x")
                        .maxDeliveries(maxDeliveries)
                        .build())
                .consumer("log", 4, "x"));
        long[] ids = put(client, range(0, 8));
        client.seal();

        int tries = 0;
        for (Batch batch : client.batches("score")) {
            if (Arrays.stream(batch.ids()).anyMatch(id -> id == ids[2])) {
                tries++;
                batch.release();
            }
        }

        assertThat(tries).isEqualTo(expectedTries);
        assertThat(client.stats().consumer("score").acked()).isEqualTo(7);
        assertThat(client.stats().consumers().values()).allMatch(consumer -> consumer.dropped() == 1);
        assertThat(toTheEnd(client, "log")).containsExactly(0, 1, 3, 4, 5, 6, 7);
        awaitWarning("max_deliveries (" + maxDeliveries + "); dropped the samples with ids [" + ids[2] + "]");
    }

    @Test
    void aReleaseAWorkersExitAndATimeoutEachCountAsADelivery() {
        Client client = host(small().consumer(ConsumerSpec.builder("score", 1, "x")
                .maxDeliveries(3)
                .ackTimeout(ACK_TIMEOUT)
                .build()));
        put(client, 1);
        client.seal();

        client.take("score").release();
        try (Client leaver = client()) {
            assertThat(leaver.take("score")).isNotNull();
        }
        assertThat(client().take("score")).isNotNull();

        assertThat(client.take("score")).isNull();
        assertThat(client.stats().consumer("score"))
                .hasToString("(ready=0, lent=0, acked=0, redelivered=2, dropped=1)");
    }

    @Test
    void aRowThatIsRetriedTooOftenIsDropped() {
        Client client = host(small().consumer(
                        ConsumerSpec.builder("score", 2, "x").maxDeliveries(3).build()));
        put(client, range(0, 6));
        client.seal();

        List<long[]> batches = new ArrayList<>();
        for (Batch batch : client.batches("score")) {
            batches.add(read(batch, "x"));
            if (batches.getLast()[0] == 0) {
                batch.retry(0);
                batch.delay(Duration.ZERO);
            }
        }

        assertThat(batches.stream().map(Arrays::toString)).containsExactly("[0, 1]", "[0, 2]", "[0]", "[3, 4]", "[5]");
    }
}
