package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.spec.ConsumerSpec;
import io.headrace.testing.Background;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import java.util.Collections;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TurnsAndRetriesTest extends StoreFixture {
    private Client withRollouts() {
        return host(
                small(ConsumerSpec.builder("rollout", 2, "x").outputs("text").maxDeliveries(1))
                        .consumer("train", 1, "x", "text"));
    }

    private static void turn(Client client, long version, int... again) {
        try (Batch batch = client.take("rollout", Duration.ZERO)) {
            IntStream.of(again).forEach(batch::again);
            batch.results().text("text", Collections.nCopies(batch.size(), "turn " + version));
            batch.results().version(version);
            batch.ack();
        }
    }

    @Test
    void laterStagesWaitForTheLastTurnAndTheSampleKeepsItsFirstVersion() {
        Client client = withRollouts();
        put(client, 0, 1);
        client.seal();

        turn(client, 3, 0);
        assertThat(next(client, "train")).containsExactly(1);
        assertThat(poll(client, "train")).isEqualTo(TakeResult.TIMED_OUT);
        turn(client, 4, 0);
        turn(client, 5);

        try (Batch batch = client.take("train")) {
            assertThat(batch.column("text").texts()).containsExactly("turn 5");
            assertThat(batch.version(0)).isEqualTo(3);
        }
        assertThat(client.stats().consumer("rollout"))
                .hasToString("(ready=0, lent=0, acked=2, redelivered=0, dropped=0)");
    }

    @Test
    void aRewindDropsASampleWhoseLaterTurnWasRolledBack() {
        Client client = withRollouts();
        put(client, 0, 1);
        turn(client, 3, 0, 1);
        turn(client, 5);

        client.rewind(4);

        assertThat(client.stats().size()).isZero();
    }

    @Test
    void aTurnThatAnotherStageWouldTakeForFinishedIsRefused() {
        Client client = host(small().consumer("rollout", 1, "x").consumer("train", 1, "text"));
        put(client, 0);

        assertBadInput(
                () -> turn(client, 0, 0), "train would read `text` before the last turn", "`outputs` of rollout");
    }

    @Test
    void aRetriedRowWaitsWhileOthersGoAheadAndTheStreamDoesNotEnd() {
        Client client = host(small(train(1)).grace(Duration.ZERO));
        put(client, 0, 1);
        client.seal();
        Batch batch = client.take("train");
        long startNs = System.nanoTime();
        batch.retry(0);
        batch.ack();

        assertThat(toTheEnd(client, "train")).containsExactly(1, 0);

        assertThat(System.nanoTime() - startNs).isGreaterThan(900_000_000L);
    }

    @Test
    void aDelayIsExplainedAndIsNoStall() throws Exception {
        Client client = host(small(train(1)).capacity(1));
        put(client, 0);
        Batch batch = client.take("train");
        batch.retry(0);
        batch.delay(Duration.ofMillis(2500));
        batch.ack();
        Client producer = client();
        var waiting = new Background<>(() -> put(producer, 1));

        assertThat(next(client, "train")).containsExactly(0);

        assertThat(waiting.result()).hasSize(1);
        Batch last = client.take("train");
        last.retry(0);
        last.delay(Duration.ofDays(1));
        last.ack();
        assertThatThrownBy(() -> client.take("train", Duration.ZERO)).hasMessageContaining("1 wait to be retried");
        assertThat(client.stats().consumer("train").delayed()).isOne();
    }
}
