package io.headrace.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.env.Environment;
import io.headrace.internal.env.KeyIndex;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.JvmFlags;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Resources;
import io.headrace.internal.snapshot.SnapshotWriter;
import io.headrace.internal.table.TableImage;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The threads that keep I/O off the sequencer's. */
final class HostEnvironment implements Environment, AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.headrace");

    private final Path directory;
    private final LockFile lock;
    private final LongSupplier clock;
    private final Level warnings;
    private final ExecutorService chores = Executors.newCachedThreadPool(daemons("headrace-chore"));
    private final ExecutorService log = Executors.newSingleThreadExecutor(daemons("headrace-log"));
    private final Resources keyIndexes = new Resources();
    private @Nullable Executor sequencer;
    private volatile @Nullable Thread snapshotWriter;

    HostEnvironment(Path directory, LockFile lock, LongSupplier clock, Level warnings) {
        this.warnings = warnings;
        this.lock = lock;
        this.clock = clock;
        this.directory = directory;
    }

    /** Chores are started only by the sequencer's thread, which begins after this. */
    void reportTo(Executor sequencer) {
        this.sequencer = sequencer;
    }

    @Override
    public <T> void inBackground(Callable<T> work, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        Executor home = Objects.requireNonNull(sequencer);
        chores.execute(() -> {
            try {
                T result = work.call();
                home.execute(() -> onSuccess.accept(result));
            } catch (Throwable failure) {
                home.execute(() -> onFailure.accept(failure));
            }
        });
    }

    /** Starts a thread for chores, which waits a minute for one. */
    void expectChores() {
        chores.execute(() -> {});
    }

    @Override
    public long nowNs() {
        return clock.getAsLong();
    }

    @Override
    public void warn(String message) {
        log.execute(() -> LOG.log(warnings, () -> directory.getFileName() + ": " + message));
    }

    @Override
    public OpenSnapshot openSnapshot(Path path) {
        return Snapshots.open(path);
    }

    @Override
    public KeyIndex newKeyIndex(int capacity) {
        JvmFlags.prepareChronicle();
        return keyIndexes.add(new ChronicleKeyIndex(capacity));
    }

    /** The partial file's name is always the same for one store, so the next snapshot clears up after a killed one. */
    @Override
    public void writeSnapshot(TableImage image, Path path, byte[] meta, BooleanSupplier isWanted) throws IOException {
        String failure = "cannot write the snapshot " + path + ": ";
        snapshotWriter = Thread.currentThread();
        try {
            lock.requireLinked(); // A successor's partial file has the same name.
            Path folder = path.resolveSibling(".").toRealPath();
            if (folder.equals(directory.toRealPath()) || (Files.exists(path) && !Files.isRegularFile(path))) {
                throw new BadInputException(failure + "it must be a regular file outside the store's own directory");
            }
            UUID store = UUID.nameUUIDFromBytes(directory.toString().getBytes(UTF_8));
            SnapshotWriter.write(image, meta, path, folder.resolve(".headrace-" + store + ".partial"), isWanted);
        } catch (NoSuchFileException | NotDirectoryException | AccessDeniedException e) {
            throw new BadInputException(failure + IoErrors.describe(e));
        } catch (IOException e) {
            throw new IOException(failure + IoErrors.describe(e), e);
        } finally {
            snapshotWriter = null;
        }
    }

    /** Abandons any snapshot, waits for the chores to end, and delivers the last warnings. */
    @Override
    public void close() {
        // No other chore is interrupted: a class of Chronicle's that failed to load would never load.
        Thread writer = snapshotWriter;
        if (writer != null) {
            writer.interrupt();
        }
        chores.close();
        keyIndexes.close();
        log.close();
    }

    private static ThreadFactory daemons(String name) {
        return Thread.ofPlatform().name(name).daemon().factory();
    }
}
