package io.headrace;

import static io.headrace.testing.Numbers.concat;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.OnBothLanes;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FullStoreTest extends OnBothLanes {
    private static final int QUARTER = 256 << 10;
    private static final Duration BRIEF = Duration.ofMillis(20);

    @Test
    void aPutPastTheCapacityFailsAtItsTimeoutOrWaitsForAnAck() throws Exception {
        Client client = host(small().capacity(4).consumer("train", 2, "x"));
        put(client, 0, 1, 2);
        Draft draft = client.draft(2, BRIEF);
        write(draft, "x", 3, 4);
        assertFull(draft::put, "3 of 4 are live", "train has 3 of 2", "Raise `capacity`");
        Client producer = client();
        var waiting = new Background<>(() -> put(producer, 5, 6)).parked();

        next(client, "train");
        waiting.result();

        assertThat(next(client, "train")).containsExactly(2, 5);
        draft.put();
        assertThat(next(client, "train")).containsExactly(6, 3);
    }

    @Test
    void aPutPastTheMemoryFailsAtItsTimeoutOrWaitsForAnAck() throws Exception {
        Client client = host(small().memory("1MiB").consumer("train", 1, "x", "blob"));
        Blobs.put(client, QUARTER, 0, 1, 2);
        assertFull(() -> Blobs.put(client, QUARTER, BRIEF, 3), "262144 bytes", "Raise `memory`");
        Client producer = client();
        var waiting = new Background<>(() -> Blobs.put(producer, QUARTER, 3)).parked();

        next(client, "train");
        next(client, "train");

        waiting.result();
        assertThat(client.stats().put()).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({"8, 8, capacity", "100, 131072, memory"})
    void aSmallPutLeavesFreeRoomToALargeOneThatCameFirst(int capacity, int bytes, String setting) throws Exception {
        Client worker = host(
                small().capacity(capacity).memoryBytes(8 * 131_072 + 65_536).consumer("train", 1, "x"));
        LongStream.range(0, 7).forEach(x -> Blobs.put(worker, bytes, x));
        Client large = client();
        var waiting = new Background<>(() -> Blobs.put(large, bytes, 7, 8, 9, 10)).parked();
        Client small = client();

        assertFull(() -> Blobs.put(small, bytes, BRIEF, 11), "Raise `" + setting + "`");
        next(worker, "train");
        assertFull(() -> Blobs.put(small, bytes, BRIEF, 11), "an earlier put");
        next(worker, "train");
        next(worker, "train");

        assertThat(waiting.result()).hasSize(4);
    }

    @Test
    void aSmallPutGoesFirstIfNoBatchCanFormWithoutIt() throws Exception {
        Client client = host(small().capacity(4).consumer("train", 4, "x"));
        put(client, 0, 1, 2);
        Client large = client();
        var waiting = new Background<>(() -> put(large, 4, 5)).parked();

        Blobs.put(client, 1, Duration.ZERO, 3);

        assertThat(next(client, "train")).containsExactly(0, 1, 2, 3);
        assertThat(waiting.result()).hasSize(2);
    }

    @Test
    void theOnlyWorkerIsNotKeptWaitingBehindAPutThatNeedsItsAcks() throws Exception {
        Client client = host(small().capacity(4).consumer("train", 1, "x"));
        put(client, 0, 1, 2);
        next(client, "train");
        Client large = client();
        var waiting = new Background<>(() -> put(large, 4, 5, 6)).parked();

        put(client, 3);

        assertThat(concat(List.of(next(client, "train"), next(client, "train"))))
                .containsExactly(1, 2);
        assertThat(waiting.result()).hasSize(3);
    }

    @Test
    void maxPendingGivesWayUntilAnEarlierStageHasABatch() {
        Client client = host(small().consumer(
                        ConsumerSpec.builder("score", 4, "x").outputs("y").build())
                .consumer(ConsumerSpec.builder("train", 2, "y").maxPending(2).build()));

        LongStream.range(0, 4).forEach(x -> Blobs.put(client, 1, Duration.ZERO, x));

        assertFull(() -> Blobs.put(client, 1, Duration.ZERO, 4), "train has 4 samples pending");
    }

    @Test
    void aColumnWithNoRoomInOnePieceIsWrittenInSeveral() {
        int bytes = 10_000;
        Client client = host(small().memory("1MiB").consumer("train", 1, "x", "blob"));
        for (long x = 0; x < 64; x++) {
            Blobs.put(client, bytes, x);
        }
        for (int x = 0; x < 64; x++) {
            Batch batch = client.take("train");
            if (x % 8 == 0) {
                client.get(batch.ids(), "blob");
            }
            batch.ack();
        }

        long[] ids = Blobs.put(client, bytes, Duration.ZERO, range(100, 150));

        Samples samples = client.get(ids, "x", "blob");
        assertThat(Blobs.check(samples, "blob")).isEqualTo(range(100, 150));
        assertThat(samples.column("blob").offset(49) - samples.column("blob").offset(0))
                .isNotEqualTo(49L * bytes);
    }

    @Test
    void aPutThatCanNeverFitFailsWithoutWaiting() {
        Client client = host(small().capacity(4).memory("1MiB").consumer("train", 1, "x"));

        assertFull(() -> put(client, range(0, 5)), "can never fit", "Raise `capacity`");
        assertFull(() -> Blobs.put(client, QUARTER, range(0, 4)), "can never fit", "Raise `memory`");
    }

    @Test
    void halfOfTheMemoryIsKeptForALaterStage() {
        Client client = host(small().memory("1MiB")
                .consumer(
                        ConsumerSpec.builder("score", 1, "x").outputs("result").build())
                .consumer("train", 2, "x", "result"));
        Blobs.put(client, QUARTER / 2, 0, 1, 2);

        assertFull(() -> Blobs.put(client, QUARTER / 2, BRIEF, 3), "kept for later stages", "Raise `memory`");

        Batch first = client.take("score");
        Blobs.write(first.results(BRIEF), "result", 2 * QUARTER, 0);
        first.ack();
        Batch second = client.take("score");
        assertFull(() -> Blobs.write(second.results(BRIEF), "result", 2 * QUARTER, 1), "Raise `memory`");
        assertThat(second.isHeld()).isTrue();
    }

    @Test
    void theMessageSaysWhenReadersKeepTheMemory() {
        Client client = host(small().memory("1MiB").consumer("train", 1, "x", "blob"));
        long[] ids = Blobs.put(client, QUARTER, 0, 1, 2);
        client.get(ids, "blob");
        client.drop(ids);

        assertFull(() -> Blobs.put(client, QUARTER, BRIEF, 3), "Views that readers still hold keep 768.0 KiB");
    }

    @ParameterizedTest
    @CsvSource({"100, 4MiB, 8, capacity", "4096, 6400KiB, 65536, memory"})
    void oneWarningComesAt95Percent(int capacity, String memory, int bytes, String setting) {
        StoreSpec.Builder spec = small().capacity(capacity).memory(memory).consumer("train", 1, "x", "blob");
        Blobs.put(host(spec), bytes, range(0, 94));
        store.close();
        assertThat(warnings).noneMatch(warning -> warning.contains("95%"));

        Client client = host(spec);
        for (int round = 0; round < 3; round++) {
            client.drop(Blobs.put(client, bytes, range(0, 95)));
        }
        store.close();

        assertThat(warnings)
                .filteredOn(warning -> warning.contains("95%"))
                .singleElement()
                .asString()
                .contains("raise `" + setting + "`");
    }

    private static void assertFull(ThrowingCallable write, String... phrases) {
        assertThatThrownBy(write).isInstanceOf(StoreFullException.class).hasMessageContainingAll(phrases);
    }
}
