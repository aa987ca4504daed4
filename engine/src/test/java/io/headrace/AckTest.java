package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.headrace.spec.ConsumerSpec;
import io.headrace.testing.Background;
import io.headrace.testing.OnBothLanes;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AckTest extends OnBothLanes {
    private Client client;
    private long[] ids;

    @BeforeEach
    void putFourSamples() {
        client = host(small().consumer(
                        ConsumerSpec.builder("score", 4, "x").outputs("reward").build())
                .consumer("train", 2, "x", "reward"));
        ids = put(client, range(0, 4));
    }

    @Test
    void resultsLandWithTheAckAndNotBefore() {
        Batch batch = client.take("score");
        write(batch.results(), "reward", 5, 6, 7, 8);
        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);

        batch.ack();

        assertThat(read(client.take("train"), "reward")).containsExactly(5, 6);
        assertThat(batch.isHeld()).isFalse();
        assertThatIllegalStateException().isThrownBy(batch::ack);
    }

    @Test
    void anAckThatLacksAnOutputChangesNothingAndCanBeMended() {
        Batch batch = client.take("score");
        batch.drop(0);

        assertBadInput(batch::ack, "score", "lacks `reward`");
        assertThat(client.stats().consumer("score").lent()).isEqualTo(4);

        ackWith(batch, "reward");
        assertThat(read(client.take("train"), "reward")).containsExactly(10, 20);
    }

    @Test
    void aRetriedRowComesBackWithoutItsResultAndADroppedRowGoesForEveryone() {
        Batch batch = client.take("score");
        batch.retry(0);
        batch.drop(2);
        ackWith(batch, "reward");
        client.seal();

        assertThat(next(client, "train")).containsExactly(1, 3);
        assertBadInput(() -> client.get(new long[] {ids[0]}, "reward"), "lacks `reward`");
        assertThat(client.take("score").ids()).containsExactly(ids[0]);
        assertThat(client.stats().consumer("score"))
                .hasToString("(ready=0, lent=1, acked=2, redelivered=1, dropped=1)");
        assertThat(client.stats().consumer("train").dropped()).isOne();
    }

    @Test
    void anAckWithNoRowDoneNeedsNoOutputsAndItsMarksDoNotOutliveIt() {
        Batch batch = new Batch();
        client.take("score", batch, Duration.ZERO);
        IntStream.range(0, 4).forEach(batch::retry);
        batch.delay(Duration.ZERO);
        batch.ack();

        client.take("score", batch, Duration.ZERO);
        batch.drop(3);
        ackWith(batch, "reward");

        assertThat(client.stats().consumer("train").ready()).isEqualTo(3);
    }

    @Test
    void aReleasedBatchGoesFirstToTheNextWorkerWithoutItsResults() {
        put(client, range(4, 8));
        try (Batch batch = client.take("score")) {
            write(batch.results(), "reward", 5, 6, 7, 8);
        }

        assertThat(client().take("score").ids()).containsExactly(ids);
        assertThat(client.stats().consumer("train").ready()).isZero();
    }

    @Test
    void closingAClientGivesItsBatchToAWaitingWorker() throws Exception {
        Batch held = client.take("score");
        Client other = client();
        var taken = new Background<>(() -> other.take("score")).parked();

        client.close();
        held.close();

        assertThat(taken.result().ids()).containsExactly(ids);
    }

    @Test
    void anAckSkipsRowsThatWereDroppedMeanwhile() {
        Batch batch = client.take("score");

        assertThat(client().drop(ids[1], ids[2], ids[1], -1, Long.MAX_VALUE)).isEqualTo(2);
        batch.retry(2);
        ackWith(batch, "reward");

        assertThat(read(client.take("train"), "reward")).containsExactly(0, 30);
        assertThat(client.stats().consumer("score"))
                .hasToString("(ready=0, lent=0, acked=2, redelivered=0, dropped=2)");
    }

    @Test
    void aHolderCannotBeTakenIntoWhileItIsHeld() {
        Batch batch = client.take("score");

        assertThatIllegalStateException().isThrownBy(() -> client.take("score", batch, Duration.ZERO));
        assertThat(batch.ids()).containsExactly(ids);
    }
}
