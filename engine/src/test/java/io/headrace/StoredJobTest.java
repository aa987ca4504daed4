package io.headrace;

import static io.headrace.SnapshotFixture.EVERY_TYPE;
import static io.headrace.SnapshotFixture.LABELS;
import static io.headrace.SnapshotFixture.REPLAY;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.SealedException;
import io.headrace.error.TimedOutException;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.migrate.OldStore;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.rings.ControlFile;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import io.headrace.testing.Eventually;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs carry on from what each release stored of them: one with groups, ranks and labels, and a {@link ReplayJob}. */
class StoredJobTest {
    private static final int VERSION_2_CATALOG_BYTES = 387_584;
    private static final Source TRAIN = Source.of("train");

    @TempDir
    Path home;

    @Test
    void fromAVersion1Snapshot() throws IOException {
        assertRestores(Files.write(home.resolve("snapshot"), LABELS.bytes()));
    }

    @Test
    void fromThisReleasesSnapshot() {
        Path file = home.resolve("snapshot");
        try (Store store = Store.create(home.resolve("first").toString(), LABELS.spec());
                Client client = store.client()) {
            fill(client);
            client.snapshot(file, new byte[0]);
        }
        assertRestores(file);
    }

    /** The files are as a kill of the host and its client would leave them. */
    @Test
    void fromAVersion1KeptStore() throws IOException {
        assertResumes(unzip("version-1.zip"));
    }

    @Test
    void aMonitorReadsAVersion1StoreBeforeAndAfterAHostMigratesIt() throws IOException {
        Path directory = unzip("version-1.zip");
        byte[] catalog = Files.readAllBytes(directory.resolve(CatalogLayout.NAME));
        try (StoreMonitor monitor = StoreMonitor.open(directory.toString())) {
            assertIsAsStored(monitor);
            assertThat(monitor.lacking("train")).isEqualTo(Map.of("text", 0L));
            assertThat(directory.resolve(CatalogLayout.NAME)).hasBinaryContent(catalog);

            assertResumes(directory);
            assertThat(monitor.stats().put()).isEqualTo(15);
        }
    }

    /** Such a host holds only the host's lock. */
    @Test
    void anEarlierReleasesHostIsSeenToLiveAndAClientSaysWhyItCannotUseIt() throws IOException {
        Path directory = unzip("version-2.zip");
        try (StoreMonitor monitor = StoreMonitor.open(directory.toString());
                LockFile lock = LockFile.open(directory.resolve(ControlFile.LOCK_NAME))) {
            assertThat(monitor.stats().hostAlive()).isFalse();
            assertThat(lock.tryLock(ControlFile.HOST_LOCK)).isTrue();
            assertThat(monitor.stats().hostAlive()).isTrue();
            assertThatThrownBy(() -> Client.attach(directory.toString(), ZERO))
                    .isInstanceOf(TimedOutException.class)
                    .hasMessageContaining("is of an earlier release");
        }
    }

    @Test
    void aVersion1CatalogThatWasGrownAndNotStampedOpens() throws IOException {
        Path directory = unzip("version-1.zip");
        Path catalog = directory.resolve(CatalogLayout.NAME);
        Files.write(catalog, Arrays.copyOf(Files.readAllBytes(catalog), VERSION_2_CATALOG_BYTES));

        try (StoreMonitor monitor = StoreMonitor.open(directory.toString())) {
            assertIsAsStored(monitor);
        }
        assertResumes(directory);
        assertThat(Files.readAllBytes(catalog)).startsWith('H', 'R', 'C', 'A', CatalogLayout.STAMP.version());
    }

    @Test
    void aMigratedStoreCanBePacedAndKeepsItsPlan() throws IOException {
        String name = unzip("version-1.zip").toString();
        try (Store store = Store.create(name, LABELS.spec());
                Client client = store.client()) {
            client.pace("val", ReplayJob.plan(1e9));
            client.take("val", ZERO).ack();
        }
        try (Store store = Store.create(name, LABELS.spec());
                Client client = store.client()) {
            assertThat(textsToTheEnd(client, "val")).containsExactly("held out", "held out");
        }
    }

    @Test
    void fromAVersion1SnapshotUnderASpecThatReplays() throws IOException {
        Path file = Files.write(home.resolve("snapshot"), EVERY_TYPE.bytes());
        StoreSpec spec = StoreSpec.builder()
                .capacity(16)
                .memory("256KiB")
                .whenFull(WhenFull.EVICT)
                .consumer(ConsumerSpec.builder("score", 3, "text").reuse(2).build())
                .consumer(ConsumerSpec.builder("train", 2, "text")
                        .select(Select.PRIORITY)
                        .reuse(2)
                        .samplesPerInsert(2)
                        .build())
                .build();
        try (Store store = Store.restore(home.resolve("store").toString(), spec, file);
                Client client = store.client()) {
            try (Batch batch = client.take("train", ZERO)) {
                assertThat(batch.probability(0)).isEqualTo(0.2);
            }
            assertThat(textsToTheEnd(client, "score")).containsExactly("三", "four", "five", "三", "four", "five");
            assertThat(textsToTheEnd(client, "train"))
                    .containsExactlyInAnyOrder("", "", "två", "två", "三", "三", "four", "four", "five", "five");
        }
    }

    @Test
    void fromAVersion3SnapshotWithLabels() throws IOException {
        assertRestores(Files.write(home.resolve("snapshot"), SnapshotFixture.bytesOf("version-3-labels.snapshot")));
    }

    @Test
    void fromAVersion3KeptStoreWithLabels() throws IOException {
        assertResumes(unzip("version-3-labels.zip"));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void fromASnapshotOfReplay(int version) throws IOException {
        Path file = Files.write(home.resolve("snapshot"), SnapshotFixture.bytesOf("version-" + version + ".snapshot"));
        try (Store store = Store.restore(home.resolve("store").toString(), REPLAY.spec(), file);
                Client client = store.client()) {
            ReplayJob.assertCarriesOn(client);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void fromAKeptStoreOfReplay(int version) throws IOException {
        assertReplayResumes(unzip("version-" + version + ".zip"));
    }

    @Test
    void aHostKilledBeforeItsMigrationCommitsDoesNoHarm() throws IOException {
        Path directory = unzip("version-2.zip");
        for (String halfWritten : List.of(StoreDirectory.NEXT_CATALOG, "partitions", "column-0", "column-1")) {
            Files.writeString(directory.resolve(halfWritten), "HR");
        }
        assertReplayResumes(directory);
    }

    @Test
    void aHostKilledAfterItsMigrationCommitsLeavesNoOldFile() throws IOException {
        Path directory = unzip("version-2.zip");
        OldStore.migrate(directory);
        List<Path> old = Stream.of("labels", "priorities", "draws-0")
                .map(directory::resolve)
                .toList();
        for (Path file : old) {
            Files.writeString(file, "HR", StandardOpenOption.CREATE_NEW);
        }
        assertReplayResumes(directory);
        assertThat(old).noneMatch(Files::exists);
    }

    /** The old journal names a file and an offset that the new store does not have. */
    @Test
    void aCommandThatAVersion2HostLeftOpenIsUndoneBeforeTheMigration() throws IOException {
        Path directory = unzip("version-2.zip");
        try (Mapping journal = Mapping.open(directory.resolve("journal"), 0);
                Mapping draws = Mapping.open(directory.resolve("draws-0"), 0)) {
            for (int slot = 0; slot < 4; slot++) {
                long at = SlotLayout.FIRST_ARRAY + (long) slot * Long.BYTES;
                long[] entry = {
                    128L << JournalLayout.TABLE_SHIFT | at, draws.region().getLong(at)
                };
                journal.region().putLongs(JournalLayout.ENTRIES + (long) slot * JournalLayout.ENTRY_BYTES, entry, 2);
                journal.region().putLong(JournalLayout.COUNT, slot + 1);
                draws.region().putLong(at, 1000);
            }
        }
        assertReplayResumes(directory);
    }

    private static void assertReplayResumes(Path directory) {
        try (Store store = Store.create(directory.toString(), REPLAY.spec());
                Client client = store.client()) {
            Eventually.holds(
                    "the dead client's batch is back",
                    () -> client.stats().consumer("train").lent() == 0);
            ReplayJob.assertCarriesOn(client);
        }
    }

    private Path unzip(String fixture) throws IOException {
        return SnapshotFixture.unzip(fixture, home.resolve("store"));
    }

    private static void assertIsAsStored(StoreMonitor monitor) {
        ConsumerStats train = monitor.stats().consumer("train");
        assertThat(monitor.spec()).isEqualTo(LABELS.spec());
        assertThat(List.of(monitor.stats().put(), train.lent(), train.acked(), train.evicted()))
                .containsExactly(11L, 2L, 6L, 0L);
    }

    private static void assertResumes(Path directory) {
        try (Store store = Store.create(directory.toString(), LABELS.spec())) {
            assertThat(store.hasResumed()).isTrue();
            assertCarriesOn(store, 1);
        }
    }

    private static List<String> textsToTheEnd(Client client, String consumer) {
        List<String> texts = new ArrayList<>();
        client.batches(consumer)
                .forEach(batch -> texts.addAll(batch.column("text").texts()));
        return texts;
    }

    /** Step 1 is open, with group 3 lent to rank 1. Group 4 is incomplete, and group 5 was dropped while it was. */
    private static void fill(Client client) {
        long[] ids = put(client, "train", 3, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5);
        client.drop(ids[9]);
        for (int rank : new int[] {0, 1, 0}) {
            client.take(TRAIN.rank(rank), ZERO).ack();
        }
        client.take(TRAIN.rank(1), ZERO);
        try (Draft draft = client.draft(1)) {
            draft.partition("val");
            draft.keys(List.of("key"));
            draft.text("text", List.of("held out"));
            draft.put();
        }
        client.seal("val");
        client.advance(4);
    }

    /** A restore deals the open step afresh. */
    private void assertRestores(Path file) {
        try (Store store = Store.restore(home.resolve("store").toString(), LABELS.spec(), file)) {
            assertCarriesOn(store, 0);
        }
    }

    private static void assertCarriesOn(Store store, int rankOfGroup3) {
        try (Client client = store.client()) {
            Batch val = client.take("val", ZERO);
            assertThat(val.ids()).isEqualTo(client.find(List.of("key")));
            assertThat(val.column("text").texts()).containsExactly("held out");
            assertThat(client.stats().size()).isEqualTo(4);
            assertThat(client.stats().consumer("train").incompleteGroups()).isEqualTo(1);
            assertThatThrownBy(() -> put(client, "val", 4, 0)).isInstanceOf(SealedException.class);

            // Group 4 becomes whole, the rest of 5 follows its drop, and 6 is stale.
            put(client, "train", 4, 4, 5);
            put(client, "train", 2, 6, 6);
            ConsumerStats train = client.stats().consumer("train");
            assertThat(List.of(train.ready(), train.acked(), train.dropped())).containsExactly(4L, 6L, 4L);

            Batch share = client.take(TRAIN.rank(rankOfGroup3), ZERO);
            assertThat(share.partition()).isEqualTo("train");
            assertThat(List.of(share.step(), share.group(1), share.version(1))).containsExactly(1L, 3L, 3L);
            assertThat(share.column("text").texts()).containsExactly("in 3", "in 3");
        }
    }

    private static long[] put(Client client, String partition, long version, long... groups) {
        try (Draft draft = client.draft(groups.length, ZERO)) {
            draft.partition(partition);
            draft.version(version);
            draft.groups(groups);
            draft.text(
                    "text",
                    Arrays.stream(groups).mapToObj(group -> "in " + group).toList());
            return draft.put();
        }
    }
}
