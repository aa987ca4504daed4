package io.headrace;

import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.concat;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.Lane;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A full store drains, or says why it cannot. */
class DrainTest extends StoreFixture {
    private static final int BATCH = 8;
    private static final int MEMORY_BYTES = 1 << 20;

    /** Memory holds four finished batches, and the puts alone come to ten times the memory. */
    @ParameterizedTest
    @CsvSource({"THREAD, true, 1", "RING, false, 3"})
    void aFastFirstStageCannotStarveLaterOnesThatWriteFiftyTimesAsMuch(Lane lane, boolean declared, int workers)
            throws Exception {
        int promptBytes = 320;
        int samples = 10 * MEMORY_BYTES / promptBytes;
        host(small().memoryBytes(MEMORY_BYTES)
                .consumer(stage("rollout", declared, "response", "x", "blob"))
                .consumer(stage("score", declared, "scores", "x", "response"))
                .consumer("train", BATCH, "x", "blob", "response", "scores"));
        Client loader = closeLater(lane.connect(store));
        var loaded = Background.run(() -> {
            for (int from = 0; from < samples; from += 64) {
                Blobs.put(loader, promptBytes, range(from, from + 64));
            }
            loader.seal();
        });
        awaitWarning("95%");

        var stages = new Background<>(() -> Background.together(2 * workers, number -> {
            boolean isRollout = number % 2 == 0;
            for (Batch batch : closeLater(lane.connect(store)).batches(isRollout ? "rollout" : "score")) {
                Blobs.write(batch.results(), isRollout ? "response" : "scores", 50 * promptBytes, read(batch, "x"));
                batch.ack();
            }
            return null;
        }));
        List<long[]> trained = new ArrayList<>();
        for (Batch batch : closeLater(lane.connect(store)).batches("train")) {
            batch.fields().stream().skip(1).forEach(field -> Blobs.check(batch, field));
            trained.add(read(batch, "x"));
        }

        loaded.result();
        stages.result();
        assertThat(Arrays.stream(concat(trained)).sorted().toArray()).isEqualTo(range(0, samples));
    }

    @Test
    void aBatchLargerThanTheCapacityIsAnErrorAndNoHang() {
        Client client = host(small().capacity(4).consumer("train", BATCH, "x"));
        put(client, range(0, 4));

        assertThatThrownBy(() -> put(client, 4))
                .isInstanceOf(StoreFullException.class)
                .hasMessageContainingAll("cannot drain", "train has 4 of 8", "Raise `capacity`");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aStageWithABacklogWhoseResultsCannotMakeOneBatchIsToldTheBytesNeeded(int workers) throws Exception {
        try (Client producer = host(
                small().memoryBytes(MEMORY_BYTES).consumer("rollout", 1, "x").consumer("train", BATCH, "response"))) {
            put(producer, range(0, BATCH));
        }

        List<Throwable> failures = Background.together(workers, _ -> {
            try (Client worker = client()) {
                return catchThrowable(() -> worker.batches("rollout").forEach(batch -> {
                    Blobs.write(batch.results(), "response", 300_000, 0);
                    batch.ack();
                }));
            }
        });

        assertThat(failures)
                .allSatisfy(failure -> assertThat(failure)
                        .isInstanceOf(StoreFullException.class)
                        .hasMessageContainingAll("cannot drain", "300000 bytes", " of 8", "Raise `memory`"));
    }

    @Test
    void anAckFailsWhenOnlyItsOwnClientCouldTakeTheBatchThatWouldMakeRoom() {
        Client client = host(small().memoryBytes(MEMORY_BYTES)
                .grace(Duration.ZERO)
                .consumer("rollout", 1, "x")
                .consumer("train", 1, "response"));
        put(client, 0, 1);
        Batch first = client.take("rollout");
        Blobs.write(first.results(), "response", 600_000, 0);
        first.ack();

        assertThatThrownBy(() -> Blobs.write(client.take("rollout").results(), "response", 600_000, 1))
                .isInstanceOf(StoreFullException.class)
                .hasMessageContainingAll("cannot drain", "600000 bytes", "train has 1 of 1");
    }

    @Test
    void aMiddleStageMayPassItsShareWhenNothingElseCanMove() throws Exception {
        Client client = host(small().memoryBytes(MEMORY_BYTES)
                .consumer(ConsumerSpec.builder("rollout", 1, "x")
                        .outputs("response")
                        .build())
                .consumer(stage("score", true, "reward", "x", "response"))
                .consumer("train", BATCH, "x", "reward"));
        put(client, range(0, 3 * BATCH));
        client.seal();
        Client roller = client();
        Client scorer = client();

        // One batch of responses takes nine tenths of the memory.
        var rolled = Background.run(() -> roller.batches("rollout").forEach(batch -> {
            Blobs.write(batch.results(), "response", 118_000, read(batch, "x"));
            batch.ack();
        }));
        var scored = Background.run(() -> scorer.batches("score").forEach(batch -> ackWith(batch, "reward")));

        assertThat(new Background<>(() -> toTheEnd(client, "train")).result()).isEqualTo(range(0, 3 * BATCH));
        rolled.result();
        scored.result();
    }

    @Test
    void aPutWaitsOutAWorkerThatIsLateASlowBatchAndASlowAmend() throws Exception {
        List<Runnable> finishes = new ArrayList<>();
        List<Background<long[]>> puts = new ArrayList<>();
        for (String delay : List.of("late worker", "slow batch", "slow amend")) {
            StoreSpec spec = small().capacity(1)
                    .grace(Duration.ZERO)
                    .consumer("train", 1, "x", "reward")
                    .build();
            Store own = closeLater(Store.create(folder.resolve(delay).toString(), spec));
            Client worker = closeLater(own.client());
            long[] ids = put(worker, 0);
            if (!delay.equals("slow amend")) {
                amend(worker, ids, "reward", 0);
            }
            if (delay.equals("slow batch")) {
                worker.take("train");
            }
            finishes.add(() -> worker.drop(ids));
            Client producer = closeLater(own.client());
            puts.add(new Background<>(() -> put(producer, 1)).parked());
        }

        // Longer than the five seconds after which a store that is stalled gives up.
        Thread.sleep(5500);
        finishes.forEach(Runnable::run);

        for (Background<long[]> put : puts) {
            assertThat(put.result()).hasSize(1);
        }
    }

    private static ConsumerSpec stage(String name, boolean declared, String output, String... inputs) {
        ConsumerSpec.Builder stage = ConsumerSpec.builder(name, BATCH, inputs);
        return (declared ? stage.outputs(output) : stage).build();
    }
}
