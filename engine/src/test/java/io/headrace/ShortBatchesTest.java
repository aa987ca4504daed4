package io.headrace;

import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ShortBatchesTest extends StoreFixture {
    @Test
    void aShortBatchGoesOnceItHasWaited() {
        Client client = host(small(train(4).maxWait(Duration.ofMillis(200))));
        long startNs = System.nanoTime();
        put(client, range(0, 6));

        assertThat(next(client, "train")).containsExactly(0, 1, 2, 3);
        assertThat(next(client, "train")).containsExactly(4, 5);

        assertThat(System.nanoTime() - startNs).isGreaterThan(100_000_000L);
    }

    @Test
    void aTakeCanAskForAnotherSize() throws Exception {
        Client client = host(small(train(4)));
        Client worker = client();
        var small = new Background<>(() -> next(worker, Source.of("train").batch(1))).parked();
        put(client, 0);
        assertThat(small.result()).containsExactly(0);
        put(client, range(1, 6));

        assertThat(poll(client, Source.of("train").batch(6))).isEqualTo(TakeResult.TIMED_OUT);
        put(client, 6);
        assertThat(next(client, Source.of("train").batch(6))).isEqualTo(range(1, 7));
        assertBadInput(() -> poll(client, Source.of("train").batch(0)), "`batch` from 1");
    }

    @Test
    void randomDrawsComeInTheSizeAskedFor() {
        Client client = host(small(train(2).select(Select.UNIFORM).reuse(100)));
        putTo(client, "a", 1);
        putTo(client, "b", 2);

        assertThat(next(client, Source.of("train").batch(70))).hasSize(70);
        assertThat(next(client, Source.of("train").batch(70))).hasSize(70);
        assertThat(poll(client, Source.of("train").batch(70))).isEqualTo(TakeResult.TIMED_OUT);
    }

    @Test
    void aTakeOfMoreThanTheStoreHoldsComesShortWhilePutsWait() throws Exception {
        Client client = host(small(train(2)).capacity(4));
        Client producer = client();
        put(producer, range(0, 4));
        var waiting = new Background<>(() -> put(producer, 4));

        assertThat(next(client, Source.of("train").batch(8))).containsExactly(0, 1, 2, 3);

        assertThat(waiting.result()).hasSize(1);
    }

    @Test
    void aStageGetsAShortBatchWhenPutsAreHeldBackAndNothingElseCanMove() throws Exception {
        Client client = host(small(ConsumerSpec.builder("score", 8, "x").outputs("reward"))
                .consumer(ConsumerSpec.builder("train", 2, "x", "reward")
                        .maxPending(2)
                        .build()));
        Client scorer = client();
        var scoring =
                Background.run(() -> ackWith(scorer.take("score"), "reward")).parked();
        Client producer = client();
        put(producer, 0, 1);

        var waiting = new Background<>(() -> put(producer, 2));

        scoring.result();
        assertThat(next(client, "train")).containsExactly(0, 1);
        assertThat(waiting.result()).hasSize(1);
    }

    @Test
    void aBatchThatNobodyTakesDoesNotKeepAStageFromGoingShort() throws Exception {
        Client client = host(
                small(ConsumerSpec.builder("score", 8, "x").outputs("reward").partitions("train"))
                        .consumer(ConsumerSpec.builder("train", 2, "x", "reward")
                                .partitions("train")
                                .maxPending(2)
                                .build())
                        .consumer(ConsumerSpec.builder("validate", 1, "x")
                                .partitions("val")
                                .build()));
        Client scorer = client();
        var scoring =
                Background.run(() -> ackWith(scorer.take("score"), "reward")).parked();
        Client producer = client();
        putTo(producer, "val", 9);
        putTo(producer, "train", 0, 1);

        var waiting = new Background<>(() -> putTo(producer, "train", 2));

        scoring.result();
        assertThat(next(client, "train")).containsExactly(0, 1);
        assertThat(waiting.result()).hasSize(1);
    }

    @Test
    void theLastProducerToFinishSealsEvenAfterARestore() {
        StoreSpec.Builder spec = small(train(4)).producers(2);
        Client client = host(spec);
        put(client, 0);
        client.finish(1);
        client.finish(1);
        assertBadInput(() -> client.finish(2), "0 to 1, not 2");
        Client restored = restoreAs(spec);
        assertThat(restored.stats().sealed()).isFalse();
        assertThatThrownBy(() -> restored.join(Duration.ZERO))
                .hasMessageContaining("1 of 2 producers have not called `finish`; the first is number 0");

        restored.finish(0);

        assertThat(toTheEnd(restored, "train")).containsExactly(0);
    }
}
