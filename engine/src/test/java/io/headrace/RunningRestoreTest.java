package io.headrace;

import static io.headrace.testing.Numbers.keys;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RunningRestoreTest extends StoreFixture {
    private Path snapshotOf(Client client) {
        Path file = folder.resolve("saved");
        client.snapshot(file, new byte[] {7});
        return file;
    }

    @Test
    void itFillsTheStoreAndAWaitingWorkerGetsTheSamples() throws Exception {
        Client client = host(small(train(2).groupSize(2)));
        put(
                client,
                draft -> {
                    draft.keys(keys(1, 2, 3));
                    draft.groups(List.of("a", "a", "b"));
                    draft.partition("p");
                },
                1,
                2,
                3);
        client.advance(3);
        Path file = snapshotOf(client);
        client.clear("p");
        put(client, draft -> draft.groups(List.of("c", "c")), 8, 9);
        next(client, "train");
        client.advance(9);
        Client worker = client();
        var taken = new Background<>(() -> next(worker, "train")).parked();

        client.restore(file);

        assertThat(taken.result()).containsExactly(1, 2);
        assertThat(client.version()).isEqualTo(3);
        assertThat(worker.meta()).containsExactly(7);
        assertThat(client.partitions()).containsOnly(Map.entry("p", new PartitionStats(1, 3, false)));
        assertThat(client.find(keys(3))[0]).isNotNegative();
        put(
                client,
                draft -> {
                    draft.groups(List.of("b"));
                    draft.partition("p");
                },
                4);
        assertThat(next(client, "train")).containsExactly(3, 4);
    }

    @Test
    void valuesGoAroundThePagesThatAReaderKeeps() {
        Client client = host(small().retain("*"));
        long[] ids = Blobs.put(client, 100_000, range(0, 30));
        Path file = snapshotOf(client);
        Samples kept = client.get(new long[] {ids[5], ids[17]}, "x", "blob");
        client.drop(ids);

        client.restore(file);

        assertThat(Blobs.check(kept, "blob")).containsExactly(5, 17);
        assertThat(Blobs.check(client.scan("x", "blob").iterator().next(), "blob"))
                .isEqualTo(range(0, 30));
    }

    @Test
    void itBringsTheSnapshotsConsumersAndLiftsALaterSeal() {
        Client client = host(small(train(1)));
        client.addConsumer(ConsumerSpec.builder("eval", 1, "x").build());
        put(client, 1);
        Path file = snapshotOf(client);
        client.removeConsumer("eval");
        client.addConsumer(ConsumerSpec.builder("log", 1, "x").lossy(true).build());
        client.seal();
        toTheEnd(client, "train");

        client.restore(file);
        put(client, 2);

        assertThat(client.consumers()).containsOnlyKeys("train", "eval");
        assertThat(next(client, "eval")).containsExactly(1);
    }

    @Test
    void aRefusalChangesNothing() throws IOException {
        Client client = host(small(train(1)));
        put(client, 1, 2, 3);
        Path file = snapshotOf(client);
        assertBadInput(() -> client.restore(file), "no samples, and this one has 3");
        store.close();
        Client smaller = host(small(train(1)).capacity(2));

        assertThatThrownBy(() -> smaller.restore(file))
                .isInstanceOf(StoreFullException.class)
                .hasMessageContaining("`capacity`");
        assertBadInput(() -> smaller.restore(folder.resolve("none")), "none");
        Path text = Files.writeString(folder.resolve("text"), "not a snapshot at all");
        assertBadInput(() -> smaller.restore(text), "not a Headrace snapshot");

        put(smaller, 5);
        assertThat(next(smaller, "train")).containsExactly(5);
    }
}
