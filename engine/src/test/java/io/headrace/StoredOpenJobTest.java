package io.headrace;

import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A job with changed consumers, retained samples, a turn and a published value carries on from what was stored of it. */
class StoredOpenJobTest extends StoreFixture {
    private static final Map<String, ArrayValue> WEIGHTS = Map.of(
            "w",
            new ArrayValue(ArrayValue.Kind.ARRAY, DataType.UINT8, List.of(3), ByteBuffer.wrap(new byte[] {1, 2, 3})));

    private static StoreSpec.Builder spec() {
        return StoreSpec.builder()
                .capacity(8)
                .memory("64KiB")
                .keep(true)
                .retain("demos")
                .producers(2)
                .maxAge(Duration.ofDays(1))
                .consumer("gone", 1, "x")
                .consumer(train(1).partitions("online").build());
    }

    @Test
    void fromThisReleasesSnapshot() {
        Client client = host(spec());
        client.removeConsumer("gone");
        client.addConsumer(ConsumerSpec.builder("eval", 1, "x").lossy(true).build());
        putTo(client, "demos", 1);
        client.drop(putTo(client, "online", 2, 3)[0]);
        Batch batch = client.take("train");
        batch.again(0);
        batch.results().version(4);
        batch.ack();
        client.publish("policy", WEIGHTS, 5);
        client.finish(1);

        assertCarriesOn(restoreAs(spec()));
    }

    @Test
    void fromAVersion3Snapshot() throws IOException {
        Path file = Files.write(folder.resolve("snapshot"), SnapshotFixture.bytesOf("version-3-open.snapshot"));
        store = closeLater(Store.restore(name(), spec().build(), file));

        assertCarriesOn(client());
    }

    @Test
    void fromAVersion3KeptStore() throws IOException {
        SnapshotFixture.unzip("version-3-open.zip", Path.of(name()));

        assertCarriesOn(host(spec()));
    }

    private static void assertCarriesOn(Client client) {
        assertThat(client.consumers()).containsOnlyKeys("train", "eval");
        assertThat(client.partitions())
                .containsOnly(
                        Map.entry("demos", new PartitionStats(1, 1, false)),
                        Map.entry("online", new PartitionStats(1, 2, false)));
        assertThat(client.stats().consumer("train").droppedBy()).containsEntry("by_caller", 1L);
        try (Published latest = client.latest("policy", 4, Duration.ZERO)) {
            assertThat(latest.arrays()).isEqualTo(WEIGHTS);
        }
        client.finish(0);
        try (Batch batch = client.take("train")) {
            assertThat(batch.version(0)).isEqualTo(4);
            batch.ack();
        }
        assertThat(toTheEnd(client, "eval")).containsExactly(1);
        assertThat(client.stats().size()).isOne();
    }
}
