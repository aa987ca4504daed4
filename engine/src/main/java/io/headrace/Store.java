package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.internal.client.Attacher;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Calls;
import io.headrace.internal.client.Errors;
import io.headrace.internal.client.StoreView;
import io.headrace.internal.host.Host;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.migrate.OldSnapshot;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.JvmFlags;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.snapshot.SnapshotFile;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A store that this process hosts. Its threads use it through {@link #client}, and other processes through
 * {@link Client#attach}. Any thread may call these methods. A store that is still open when the JVM exits is closed.
 *
 * <p>A name with a slash in it is a directory. Any other is one under {@link Stores#home}.
 */
public final class Store implements AutoCloseable {
    private final Path directory;
    private final Host host;
    private final Thread closeAtExit;

    private Store(String name, StoreSpec spec, @Nullable Restorer restorer, boolean takesOver) {
        directory = StoreDirectory.of(name);
        try {
            host = new Host(directory, spec, restorer, takesOver);
        } catch (IOException e) {
            throw Errors.of(e);
        }
        closeAtExit = new Thread(host::close, "headrace-exit");
        Runtime.getRuntime().addShutdownHook(closeAtExit);
    }

    /**
     * Makes a store, or resumes a {@linkplain StoreSpec#keep kept} one. What an unkept store left behind is replaced.
     *
     * @throws BadInputException if the store is live, or was kept under another spec
     * @throws io.headrace.error.StoreFullException if the file system has no room for it
     */
    public static Store create(String name, StoreSpec spec) {
        JvmFlags.requireAgrona();
        return new Store(name, spec, null, false);
    }

    /**
     * Takes over from a dead host, under the store's own spec, whether or not the store is kept. Python's
     * {@code create} restarts its host this way.
     *
     * @throws BadInputException if there is no such store, or its host is alive
     */
    public static Store resume(String name) {
        try (StoreMonitor monitor = StoreMonitor.open(name)) {
            return new Store(name, monitor.spec(), null, true);
        }
    }

    /**
     * Makes a store from a snapshot, in place of any kept one. The spec must have the same consumers by name and enough
     * room; all else may differ. Samples get new ids, and keep their keys. If the snapshot is refused, nothing changes.
     *
     * @throws BadInputException if the file is not a whole snapshot, or does not suit the spec
     */
    public static Store restore(String name, StoreSpec spec, Path snapshot) {
        JvmFlags.requireAgrona();
        if (Files.exists(snapshot) && !Files.isRegularFile(snapshot)) {
            throw new BadInputException(snapshot + " is not a regular file");
        }
        try (Mapping file = Mapping.openReadOnly(snapshot)) {
            return new Store(
                    name,
                    spec,
                    new Restorer(SnapshotFile.read(file.region(), snapshot, OldSnapshot.READERS), spec),
                    false);
        } catch (IOException e) {
            throw new BadInputException(IoErrors.describe(e));
        }
    }

    /** A new client for one thread of this process. */
    public Client client() {
        try {
            StoreView view = StoreView.open(directory);
            Attachment attachment = view == null ? null : Attacher.connect(view, host::connectThread, Calls.FOREVER);
            if (attachment == null) {
                throw new HostLostException("the store " + directory + " has been closed or removed");
            }
            return new Client(attachment);
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** Has the sequencer report to this observer, in place of any other. It begins within a call or two. */
    public void observe(StoreObserver observer) {
        host.reportTo(new ObserverProbe(observer));
    }

    public Path directory() {
        return directory;
    }

    /** Whether this host took over a kept store's files, rather than making new ones. */
    public boolean hasResumed() {
        return host.hasResumed();
    }

    /**
     * Waits until another thread closes the store.
     *
     * @throws HeadraceException if the host stopped through a fault of its own. A kept store can then be resumed
     */
    public void awaitClose() throws InterruptedException {
        Throwable fault = host.awaitStop();
        if (fault != null) {
            throw new HeadraceException("the host of " + directory + " has failed: " + fault, fault);
        }
    }

    /** Stops serving, and removes the files unless the store is kept. Clients are closed by their own threads. */
    @Override
    public void close() {
        host.close();
        try {
            Runtime.getRuntime().removeShutdownHook(closeAtExit);
        } catch (IllegalStateException _) {
            // The JVM is exiting, and the hook will find the host closed.
        }
    }
}
