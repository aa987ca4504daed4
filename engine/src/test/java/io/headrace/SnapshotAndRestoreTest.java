package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.spec.DataType.BFLOAT16;
import static io.headrace.spec.DataType.BOOL;
import static io.headrace.spec.DataType.FLOAT16;
import static io.headrace.spec.DataType.INT64;
import static io.headrace.spec.Field.VARIES;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.concat;
import static io.headrace.testing.Numbers.keys;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putKeyed;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.HeadraceException;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class SnapshotAndRestoreTest extends StoreFixture {
    private static final byte[] NO_META = {};

    private static StoreSpec.Builder trainOn(int batch, String... inputs) {
        return small().consumer("train", batch, inputs);
    }

    @Test
    void noWorkIsLostOrRepeatedAfterAKillAndARestore() throws Exception {
        String name = name();
        String file = file().toString();
        spawn(() -> {
                    Client client = Store.create(name, trainOn(2, "x", "reward").build())
                            .client();
                    long[] ids = putKeyed(client, range(0, 8));
                    amend(client, Arrays.copyOf(ids, 6), "reward", range(0, 6));
                    next(client, "train");
                    client.take("train");
                    client.snapshot(Path.of(file), "step 1".getBytes(UTF_8));
                })
                .finished()
                .kill();

        Client client = restore(trainOn(2, "x", "reward"));

        assertThat(client.meta()).asString(UTF_8).isEqualTo("step 1");
        assertThat(next(client, "train")).containsExactly(2, 3);
        assertThat(next(client, "train")).containsExactly(4, 5);
        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);
        amend(client, client.find(keys(6, 7)), "reward", 6, 7);
        client.seal();
        assertThat(toTheEnd(client, "train")).containsExactly(6, 7);
        assertThat(client.stats().put()).isEqualTo(8);
        assertThat(client.stats().consumer("train").acked()).isEqualTo(8);
    }

    @Test
    void oddNumbersKeepTheirTypeAndBitsThroughPutAmendAndSnapshot() {
        short[] bfloat16 = {0x7fc1, (short) 0xff81, 0x7f80, (short) 0xff80, (short) 0x8000, 1, 0x3f80};
        short[] float16 = {0x7e01, (short) 0xfc01, 0x7c00, (short) 0xfc00, (short) 0x8000, 1, 0x3c00};
        Client client = host(trainOn(1, "flags", "bf", "half", "long"));
        Draft draft = client.draft(1);
        draft.column("flags", Field.of(BOOL, 7)).copyFrom(new boolean[] {true, false, true, true, false, false, true});
        draft.column("bf", Field.of(BFLOAT16, 7)).copyFrom(bfloat16);
        Amendment amendment = client.amend(draft.put());
        amendment.column("half", Field.of(FLOAT16, VARIES), new int[] {7}).copyFrom(float16);
        amendment.column("long", Field.of(INT64, 2)).copyFrom(new long[] {Long.MIN_VALUE, Long.MAX_VALUE});
        amendment.apply();
        Map<String, Field> fields = client.fields();
        client.snapshot(file(), NO_META);

        Client restored = restore(trainOn(1, "flags", "bf", "half", "long"));

        Batch batch = restored.take("train");
        assertThat(restored.fields()).isEqualTo(fields);
        assertThat(batch.column("flags").bytes(0)).containsExactly(1, 0, 1, 1, 0, 0, 1);
        assertThat(batch.column("bf").values().toArray(JAVA_SHORT)).isEqualTo(bfloat16);
        assertThat(batch.column("half").values().toArray(JAVA_SHORT)).isEqualTo(float16);
        assertThat(read(batch, "long")).containsExactly(Long.MIN_VALUE, Long.MAX_VALUE);
    }

    @Test
    void aSnapshotHasOnlyLiveDataAndRestoresIntoAnyStoreThatIsBigEnough() throws IOException {
        Client client = host(trainOn(90, "x", "blob").consumer("log", 95, "x"));
        long[] ids = Blobs.put(client, 10_000, range(0, 100));
        next(client, "train");
        next(client, "log");
        client.seal();
        client.snapshot(file(), NO_META);
        assertThat(Files.size(file())).isLessThan(110_000);

        for (int capacity : new int[] {10, 100_000}) {
            Client restored = restore(small().capacity(capacity)
                    .memoryBytes(Math.min(8 << 20, capacity * 10_100L))
                    .consumer("log", 2, "x")
                    .consumer("train", 20, "x", "blob"));

            assertThat(restored.drop(ids)).as("ids from before the restore").isZero();
            assertThat(Blobs.check(restored.take("train"), "blob")).containsExactly(range(90, 100));
            assertThat(toTheEnd(restored, "log")).containsExactly(range(95, 100));
        }
    }

    @Test
    void aRestoreThatIsRefusedLeavesAKeptStoreAloneAndOnlyReplaceDiscardsItsSamples() {
        StoreSpec.Builder kept = trainOn(3, "x").keep(true);
        Client client = host(kept);
        Blobs.put(client, 50_000, 0, 1);
        client.snapshot(file(), NO_META);
        put(client, 2);

        assertThatThrownBy(() -> restore(trainOn(1).capacity(1))).hasMessageContaining("raise `capacity`");
        assertThatThrownBy(() -> restore(trainOn(1).memory("64KiB"))).hasMessageContaining("raise `memory`");
        assertBadInput(() -> restore(small().consumer("other", 1)), "[train]", "[other]");
        assertBadInput(() -> restore(trainOn(1).field("x", Field.TEXT)), "`x` is int64");
        assertBadInput(() -> Store.restore(name(), kept.build(), folder.resolve("missing")), "missing");
        assertBadInput(() -> restore(kept), "was kept with 3 samples", "`replace`");
        assertThatThrownBy(() ->
                        Store.replace(name(), trainOn(3, "x").memory("8TiB").build(), file()))
                .hasMessageContaining(name());
        assertThat(Path.of(name(), StoreDirectory.NEXT_STORE)).doesNotExist();
        assertThat(host(kept).stats().size()).isEqualTo(3);
        store.close();

        store = closeLater(Store.replace(name(), kept.build(), file()));
        assertThat(client().stats().size()).isEqualTo(2);
    }

    @Test
    void eachSnapshotOfABusyStoreIsOneConsistentMoment() throws Exception {
        StoreSpec.Builder spec = trainOn(4, "x", "blob").memory("1MiB");
        Client saver = host(spec);
        Client producer = client();
        Client trainer = client();
        var stop = new AtomicBoolean();
        var produced = Background.run(() -> {
            for (long from = 0; !stop.get(); from += 3) {
                Blobs.put(producer, 20_000, range(from, from + 3));
            }
            producer.seal();
        });
        var trained = Background.run(() -> trainer.batches("train").forEach(batch -> Blobs.check(batch, "blob")));

        for (int round = 0; round < 10; round++) {
            long goal = saver.stats().put() + 100;
            Eventually.holds("the store moves on", () -> saver.stats().put() > goal);
            saver.snapshot(file(), NO_META);
            try (Store copy = Store.restore(folder.resolve("copy").toString(), spec.build(), file());
                    Client client = copy.client()) {
                Stats saved = client.stats();
                client.seal();
                List<long[]> batches = new ArrayList<>();
                client.batches("train").forEach(batch -> batches.add(Blobs.check(batch, "blob")));
                assertThat(concat(batches))
                        .isEqualTo(range(saved.consumer("train").acked(), saved.put()));
            }
        }

        stop.set(true);
        produced.result();
        trained.result();
    }

    @Test
    void aSnapshotThatCannotBeWrittenSaysWhyAndTheStoreGoesOn() {
        Client client = host(trainOn(1, "x"));
        put(client, 1);

        for (Path path : List.of(
                folder.resolve("missing/file"), folder, store.directory().resolve("slab"), Path.of("/"))) {
            assertThatThrownBy(() -> client.snapshot(path, NO_META))
                    .isInstanceOf(HeadraceException.class)
                    .hasMessageContaining("cannot write the snapshot " + path);
        }
        assertBadInput(() -> client.snapshot(file(), new byte[(64 << 20) + 1]), "64 MiB");

        assertThat(next(client, "train")).containsExactly(1);
        assertThat(client.meta()).isEmpty();
    }

    private Path file() {
        return folder.resolve("snapshot");
    }

    private Client restore(StoreSpec.Builder spec) {
        if (store != null) {
            store.close();
        }
        store = closeLater(Store.restore(name(), spec.build(), file()));
        return client();
    }
}
