package io.headrace;

import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A column that was put does not stand in for the output of a stage. */
class StageOrderTest extends StoreFixture {
    private static ConsumerSpec.Builder score() {
        return ConsumerSpec.builder("score", 1, "x").outputs("reward");
    }

    private Client withPlaceholder(ConsumerSpec.Builder stage) {
        Client client = host(small(stage).consumer("train", 1, "x", "reward"));
        put(client, draft -> write(draft, "reward", -1), 4);
        return client;
    }

    @Test
    void aConsumerWaitsForTheStagesAckAndSaysSo() {
        Client client = withPlaceholder(score());

        assertThatThrownBy(() -> client.take("train", Duration.ZERO))
                .hasMessageContaining("1 sample lacks `reward`, which score outputs");
        try (StoreMonitor monitor = StoreMonitor.open(name())) {
            assertThat(monitor.lacking("train")).containsEntry("reward", 1L);
        }
        ackWith(client.take("score"), "reward");
        assertThat(read(client.take("train"), "reward")).containsExactly(40);
    }

    @Test
    void theFirstAckIsEnoughFromAStageThatReusesSamples() {
        Client client = withPlaceholder(score().reuse(3));

        assertThat(poll(client, "train")).isEqualTo(TakeResult.TIMED_OUT);
        ackWith(client.take("score"), "reward");
        assertThat(next(client, "train")).containsExactly(4);
    }

    @Test
    void nobodyWaitsForAStageThatDrawsAtRandom() {
        assertThat(next(withPlaceholder(score().select(Select.UNIFORM).reuse(1)), "train"))
                .containsExactly(4);
    }

    @Test
    void norInAPartitionThatTheStageDoesNotRead() {
        assertThat(next(withPlaceholder(score().partitions("other")), "train")).containsExactly(4);
    }

    @Test
    void norWithinACycleThoughThoseAfterItWait() {
        Client client = host(small(ConsumerSpec.builder("edit", 1, "x", "notes").outputs("x"))
                .consumer(
                        ConsumerSpec.builder("review", 1, "x").outputs("notes").build())
                .consumer("train", 1, "x"));
        put(client, draft -> write(draft, "notes", 0), 4);

        assertThat(client.stats().consumer("review").ready()).isOne();
        assertThat(poll(client, "train")).isEqualTo(TakeResult.TIMED_OUT);
        ackWith(client.take("edit"), "x");
        assertThat(next(client, "train")).containsExactly(40);
    }
}
