package io.headrace.internal.client;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.MetaLayout;
import io.headrace.internal.layout.SlabLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.migrate.CatalogView;
import io.headrace.internal.net.Credentials;
import io.headrace.internal.net.Entrance;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.PrivateDirectory;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.rings.ControlFile;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What can be read of a store without asking its host. Any thread. */
public final class StoreView implements StoreState {
    private final Resources resources = new Resources();
    private final Path directory;
    private final LockFile locks;
    private final ControlFile control;
    private final CatalogView catalog;
    private final StoreSpec spec;
    private final @Nullable Mapping meta;
    private Lineup lineup;
    private long lineupSerial;
    private boolean closed;

    /** Null if no host has finished making a store there. */
    public static @Nullable StoreView open(Path directory) throws IOException {
        try {
            return StoreDirectory.isStore(directory) && ControlFile.isStamped(directory)
                    ? new StoreView(directory)
                    : null;
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    private StoreView(Path directory) throws IOException {
        this.directory = directory;
        try {
            PrivateDirectory.checkOwner(directory);
            locks = resources.add(LockFile.open(directory.resolve(ControlFile.LOCK_NAME)));
            control = resources.add(ControlFile.open(directory));
            catalog = resources.add(new CatalogView(directory));
            spec = CatalogCodec.readSpec(catalog.region());
            lineup = Lineup.of(spec);
            Path metaFile = directory.resolve(MetaLayout.NAME);
            meta = Files.exists(metaFile) ? resources.add(Mapping.openReadOnly(metaFile)) : null;
            locks.requireLinked();
        } catch (IOException | RuntimeException e) {
            resources.close();
            throw e;
        }
    }

    public Path directory() {
        return directory;
    }

    @Override
    public StoreSpec spec() {
        return spec;
    }

    /** The consumers that it has now; or, once it has been removed, those that it was last seen with. */
    public synchronized Lineup lineup() {
        for (long serial = word(CatalogLayout.LINEUP); serial != lineupSerial; serial = word(CatalogLayout.LINEUP)) {
            Lineup read = null;
            try (Mapping file = Mapping.openReadOnly(ownDirectory().resolve(Lineup.fileName(serial)))) {
                read = Lineup.read(file.region(), serial, spec);
            } catch (IOException _) {
                // The file is being written for a later change, or has gone with the store.
            }
            if (read != null) {
                lineup = read;
                lineupSerial = serial;
            } else if (serial == word(CatalogLayout.LINEUP)) {
                break;
            }
        }
        return lineup;
    }

    @Override
    public synchronized Reading read() {
        Lineup now = lineup();
        int rows = now.numbers().stream().mapToInt(Lineup::rowOf).max().orElse(-1) + 1;
        Region file = catalog();
        long[] words = new long[CatalogLayout.consumer(rows) / Long.BYTES];
        Arrays.setAll(words, word -> file.getLongVolatile((long) word * Long.BYTES));
        // The host's id comes second, so that a new host does not lend its life to the last one's id.
        Reading.Host host = new Reading.Host(isHostAlive(), hostPid(), isOrphaned());
        return new Reading(words, now, fields(), PartitionCounts.read(this), host, tableBytes());
    }

    @Override
    public Map<String, Long> lacking(String consumer) throws IOException {
        Lineup now = lineup();
        if (now.placeOf(consumer) < 0) {
            throw Errors.noConsumer(
                    consumer,
                    now.spec().consumers().stream().map(ConsumerSpec::name).toList());
        }
        return MissingFields.count(this, now, now.placeOf(consumer));
    }

    @Override
    public Map<String, Field> writtenFields() throws IOException {
        return WrittenFields.read(this);
    }

    /** The values' memory, until those files are closed. */
    public Region mapSlab(Resources files) throws IOException {
        Path path = directory.resolve(SlabLayout.NAME);
        Region file = files.add(Mapping.open(path, 0)).region();
        SlabLayout.STAMP.check(file, SlabLayout.of(spec.memoryBytes()).fileBytes(), path);
        return SlabLayout.data(file);
    }

    /** The id of the field with this name, or -1. */
    synchronized int fieldId(String name) {
        return IntStream.range(0, (int) word(CatalogLayout.FIELD_COUNT))
                .filter(id -> CatalogCodec.readFieldName(catalog(), id).equals(name))
                .findFirst()
                .orElse(-1);
    }

    @Override
    public synchronized long word(int offset) {
        return catalog().getLongVolatile(offset);
    }

    public synchronized @Nullable String failure() {
        return word(CatalogLayout.FAILED) == 0
                ? null
                : catalog().getText(CatalogLayout.FAILURE, CatalogLayout.FAILURE_SPACE);
    }

    synchronized boolean hasFile(int field) {
        return CatalogCodec.fieldCode(catalog(), field) != 0;
    }

    /** Every field that has a type. */
    public synchronized Map<String, Field> fields() {
        Map<String, Field> fields = new LinkedHashMap<>();
        for (int id = 0; id < word(CatalogLayout.FIELD_COUNT); id++) {
            // A field of nulls may be half-way to its type, whose code is written last.
            Field field = CatalogCodec.fieldCode(catalog(), id) == DataType.NULL.code()
                    ? null
                    : CatalogCodec.readField(catalog(), id);
            if (field != null) {
                fields.put(CatalogCodec.readFieldName(catalog(), id), field.firm());
            }
        }
        return Collections.unmodifiableMap(fields);
    }

    public synchronized long hostPid() {
        requireOpen();
        return control.hostPid();
    }

    @Override
    public synchronized boolean isHostAlive() {
        // An earlier release's host takes no serving lock.
        int lock = isOlder() ? ControlFile.HOST_LOCK : ControlFile.SERVING_LOCK;
        return !control.isStopped() && locks.isHeldElsewhere(lock);
    }

    /** Whether the store is an earlier release's, which no client of this one can use until a host has resumed it. */
    synchronized boolean isOlder() {
        requireOpen();
        return catalog.isOlder();
    }

    /** Whether the host has outlived the store's creator. */
    public synchronized boolean isOrphaned() {
        requireOpen();
        return locks.isHeldElsewhere(ControlFile.ORPHAN_LOCK);
    }

    /** Whether a process stands by to start another host. */
    public synchronized boolean isSupervised() {
        requireOpen();
        return locks.isHeldElsewhere(ControlFile.SUPERVISOR_LOCK);
    }

    /** Whether it is kept or supervised, or a supervisor that will be restarted has left its mark. */
    public synchronized boolean mayGetAnotherHost() {
        return spec.keep() || isSupervised() || !locks.isEmpty();
    }

    @Override
    public synchronized @Nullable Credentials credentials() {
        requireOpen();
        try {
            boolean listens =
                    locks.isHeldElsewhere(ControlFile.LISTENER_LOCK) || locks.isHeldElsewhere(ControlFile.GATEWAY_LOCK);
            Entrance entrance = listens ? Entrance.read(locks) : null;
            return entrance == null ? null : new Credentials(entrance.address(), entrance.token());
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** Whether the last host closed in good order. */
    public synchronized boolean hasHostStopped() {
        requireOpen();
        return control.isStopped();
    }

    /** Whether the store has been removed, or replaced by another of its name. */
    public synchronized boolean isRemoved() {
        requireOpen();
        return locks.isUnlinked();
    }

    /** The way to the store's files that never leads to a successor's. */
    synchronized Path ownDirectory() throws NoSuchFileException {
        requireOpen();
        return locks.ownDirectory();
    }

    /** The size of every file but the slab. */
    public long tableBytes() {
        try {
            return StoreDirectory.ownFiles(ownDirectory()).stream()
                    .filter(file -> !file.endsWith(SlabLayout.NAME))
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        } catch (IOException _) {
            return 0;
        }
    }

    /** A restore may have written it since this was opened. */
    @Override
    public synchronized byte[] meta() throws IOException {
        try (Mapping file = Mapping.openReadOnly(ownDirectory().resolve(MetaLayout.NAME))) {
            return metaIn(file);
        } catch (NoSuchFileException _) {
            return meta == null ? new byte[0] : metaIn(meta);
        }
    }

    private byte[] metaIn(Mapping file) throws IOException {
        MetaLayout.STAMP.check(file.region(), MetaLayout.DATA, directory.resolve(MetaLayout.NAME));
        return file.region().getBytes(MetaLayout.DATA, (int) file.region().size() - MetaLayout.DATA);
    }

    @Override
    public synchronized void close() {
        closed = true;
        resources.close();
    }

    private Region catalog() {
        requireOpen();
        return catalog.region();
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("this client or monitor is closed");
        }
    }
}
