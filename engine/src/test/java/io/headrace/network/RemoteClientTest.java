package io.headrace.network;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Listen;
import io.headrace.Published;
import io.headrace.Samples;
import io.headrace.StoreMonitor;
import io.headrace.error.HostLostException;
import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.spec.DataType;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.Eventually;
import io.headrace.testing.Numbers;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the scenarios cannot show of a remote client: its bulk, its waits, and its company. */
class RemoteClientTest extends NetworkFixture {
    private static final int KIB = 1 << 10;

    private static StoreSpec.Builder blobs(int batch) {
        return small().consumer("train", batch, "x", "blob");
    }

    @ParameterizedTest(name = "TLS: {0}")
    @ValueSource(booleans = {false, true})
    void valuesOfEverySizeCrossWhole(boolean isTls) {
        Client local = listen(
                small().memory("64MiB").consumer("train", 3000, "x"),
                Listen.on("0").tls(isTls));
        Client client = remote();
        Random random = new Random(1);
        List<byte[]> values = IntStream.range(0, 3000)
                .mapToObj(row -> new byte[row % 1000 == 0 ? 3 << 20 : random.nextInt(2 * KIB)])
                .peek(random::nextBytes)
                .toList();
        long[] ids = put(client, draft -> draft.bytes("value", values), range(0, 3000));

        long[] backwards =
                IntStream.range(0, 3000).mapToLong(row -> ids[2999 - row]).toArray();
        for (Client reader : List.of(local, client)) {
            try (Samples samples = reader.get(backwards, "x", "value")) {
                assertThat(IntStream.range(0, 3000))
                        .allMatch(row -> Arrays.equals(samples.column("value").bytes(row), values.get(2999 - row)));
                assertThat(samples.column("value").isShared()).isEqualTo(reader.equals(local));
            }
        }

        ByteBuffer onHeap = ByteBuffer.wrap(values.getFirst(), 0, 999_999).slice();
        ByteBuffer direct =
                ByteBuffer.allocateDirect(999_999).put(onHeap.duplicate()).flip();
        Map<String, ArrayValue> arrays = Map.of("heap", arrayOf(onHeap), "direct", arrayOf(direct));
        client.publish("policy", arrays, 7);
        try (Published latest = client.latest("policy")) {
            assertThat(latest.arrays()).isEqualTo(arrays);
        }
    }

    private static ArrayValue arrayOf(ByteBuffer bytes) {
        return new ArrayValue(ArrayValue.Kind.ARRAY, DataType.UINT8, List.of(bytes.remaining()), bytes);
    }

    @Test
    void writesEvictButOnlyIfTheyWouldLand() {
        Client local = listen(blobs(1).whenFull(WhenFull.EVICT));
        Client client = remote();
        long[] ids = {};
        for (long number = 0; number < 60; number += 3) {
            long[] numbers = range(number, number + 3);
            ids = number % 2 == 0 ? Blobs.put(client, 200 * KIB, numbers) : putKeyedBlobs(client, numbers);
        }
        long evicted = local.stats().consumer("train").evicted();
        assertThat(evicted).isPositive();

        assertBadInput(() -> putKeyedBlobs(client, range(57, 66)), "k57");
        assertThat(local.stats().consumer("train").evicted()).isEqualTo(evicted);
        try (Samples samples = client.get(ids, "x", "blob")) {
            assertThat(Blobs.check(samples, "blob")).containsExactly(57, 58, 59);
        }
    }

    private static long[] putKeyedBlobs(Client client, long... numbers) {
        return put(
                client,
                draft -> {
                    Blobs.write(draft, "blob", 200 * KIB, numbers);
                    draft.keys(Numbers.keys(numbers));
                },
                numbers);
    }

    @Test
    void waitsEndAtTheirTimeoutAnInterruptOrTheirAnswer() throws Exception {
        Client local = listen(blobs(10));
        Client client = remote();
        assertThatThrownBy(() -> client.take("train", Duration.ofMillis(20)))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContaining("0 of 10");
        Background<Batch> take = new Background<>(() -> client.take("train"));
        awaitWaitingWorker(local);
        assertThat(take.interrupt().failure())
                .isInstanceOf(WaitInterruptedException.class)
                .hasMessageContaining("0 of 10");

        Blobs.put(client, 300 * KIB, range(0, 10));
        Batch held = local.take("train");
        assertThatThrownBy(() -> Blobs.put(client, 300 * KIB, Duration.ofMillis(20), range(10, 20)))
                .isInstanceOf(StoreFullException.class);
        assertThat(waitingPut(local, client).interrupt().failure()).isInstanceOf(WaitInterruptedException.class);

        Background<long[]> put = waitingPut(local, client);
        held.ack();
        assertThat(put.result()).hasSize(10);
        try (Batch batch = client.take("train")) {
            assertThat(Blobs.check(batch, "blob")).containsExactly(range(10, 20));
            batch.ack();
        }
        assertThat(local.stats().put()).isEqualTo(20);

        take = new Background<>(() -> client.take("train"));
        awaitWaitingWorker(local);
        client.close();
        assertThat(take.failure()).hasMessageContaining("closed while waiting");
        assertThat(local.stats().clients()).isOne();
    }

    private static Background<long[]> waitingPut(Client local, Client client) {
        Eventually.holds("no put waits", () -> local.stats().waitingPuts() == 0);
        Background<long[]> put = new Background<>(() -> Blobs.put(client, 300 * KIB, range(10, 20)));
        Eventually.holds("the put waits", () -> local.stats().waitingPuts() == 1);
        return put;
    }

    @Test
    void aCallIsOneRoundTripHoweverSlowTheLink() throws IOException {
        listen(blobs(2));
        Wiretap tap = wiretap();
        tap.delayBy(Duration.ofMillis(5));
        Client client = through(tap);
        Blobs.put(client, 100 * KIB, 1, 2);
        int before = Frames.in(tap.calls()).size();

        long[] ids = Blobs.put(client, 100 * KIB, 3, 4);
        client.get(ids, "x", "blob").close();
        assertThat(next(client, "train")).containsExactly(1, 2);

        assertThat(Frames.in(tap.calls()).stream().skip(before).map(Frames::opcodeOf))
                .containsExactly(CommandLayout.PUT, CommandLayout.GET, CommandLayout.TAKE, CommandLayout.ACK);
    }

    @Test
    void sixtyFourWorkersShareAStream() throws Exception {
        Client local = listen(small(train(4)));
        List<Client> clients = Background.together(64, _ -> remote());
        Background.together(64, number -> put(clients.get(number), range(40L * number, 40L * number + 40)));
        local.seal();

        List<long[]> taken = Background.together(64, number -> Numbers.toTheEnd(clients.get(number), "train"));
        assertThat(Numbers.concat(taken)).containsExactlyInAnyOrder(range(0, 64 * 40));
    }

    @Test
    void aVirtualThreadCanBeAClient() throws Exception {
        Client local = listen(small(train(1)));
        Client client = remote();
        CompletableFuture<long[]> taken =
                CompletableFuture.supplyAsync(() -> next(client, "train"), Thread::startVirtualThread);
        awaitWaitingWorker(local);
        put(local, 5);
        assertThat(taken.get()).containsExactly(5);
    }

    @Test
    void aWorkerSeesTheEndAfterTheStoreHasClosedAndThenTheGatewayGoes() {
        Client local = listen(small(train(1)));
        Client client = remote();
        StoreMonitor monitor = closeLater(StoreMonitor.open(store.address(), store.token()));
        assertThat(List.of(local.address(), client.address())).containsOnly(store.address());
        assertThat(monitor.stats().clients()).isEqualTo(2);
        assertThat(monitor.lacking("train")).isEqualTo(Map.of("x", 0L));
        put(client, 1);
        client.seal();
        next(client, "train");
        store.close();

        assertThat(client.take("train")).isNull();
        assertThat(monitor.stats().hostAlive()).isFalse();
        assertThatThrownBy(() -> put(client, 2)).isInstanceOf(HostLostException.class);
        client.close();
        monitor.close();
        Eventually.holds("the gateway has ended", () -> gateway().isEmpty());
    }
}
