package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.internal.client.Attacher;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Calls;
import io.headrace.internal.client.Errors;
import io.headrace.internal.client.StoreView;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.gateway.GatewayKeeper;
import io.headrace.internal.host.Host;
import io.headrace.internal.host.Opening;
import io.headrace.internal.host.Snapshots;
import io.headrace.internal.host.UncaughtWatch;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.os.JvmFlags;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.warmup.WarmUp;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A store that this process hosts. Its threads use it through {@link #client}, and other processes through
 * {@link Client#attach}. Any thread may call these methods. A store that is still open when the JVM exits is closed.
 * If the main thread made it, and ends with an uncaught exception while it is open, the job fails.
 *
 * <p>A name with a slash in it is a directory. Any other is one under {@link Stores#home}.
 */
public final class Store implements AutoCloseable {
    private final Path directory;
    private final Host host;
    private final Creator creator;
    private final UncaughtWatch uncaught;
    private final Thread closeAtExit;
    private @Nullable GatewayKeeper gateway;

    private Store(String name, @Nullable Opening opening) {
        JvmFlags.requireAgrona();
        directory = StoreDirectory.of(name);
        try {
            host = new Host(directory, opening);
        } catch (IOException e) {
            throw Errors.of(e);
        }
        creator = createdBy(ProcessHandle.current().pid());
        uncaught = new UncaughtWatch(host);
        closeAtExit = new Thread(() -> creator.close(true), "headrace-exit");
        Runtime.getRuntime().addShutdownHook(closeAtExit);
        WarmUp.start(host, WarmUpCalls::play);
    }

    /**
     * Makes a store. With {@linkplain StoreSpec#keep keep}, it resumes one of the same spec that has no living creator.
     * Whatever else an unkept store left behind is replaced.
     *
     * @throws BadInputException if the store is live, or was kept under another spec, or has outlived its creator and
     *     still has clients
     * @throws io.headrace.error.StoreFullException if the file system has no room for it
     */
    public static Store create(String name, StoreSpec spec) {
        return new Store(name, new Opening(spec, null, false));
    }

    /**
     * Makes an empty store, in place of any that has no living creator, whatever samples and clients that has.
     *
     * @throws BadInputException if the store is live
     */
    public static Store replace(String name, StoreSpec spec) {
        return new Store(name, new Opening(spec, null, true));
    }

    /**
     * Takes over from a host that has died or outlived its creator, under the store's own spec, whether or not the store
     * is kept. Python's {@code create} restarts its host this way.
     *
     * @throws BadInputException if there is no such store, or it is live
     */
    public static Store resume(String name) {
        return new Store(name, null);
    }

    /**
     * Makes a store from a snapshot. The spec must have the same consumers by name and enough room; all else may differ.
     * Samples get new ids, and keep their keys. If the snapshot is refused, nothing changes.
     *
     * @throws BadInputException if the file is not a whole snapshot, or does not suit the spec, or if a kept store of
     *     this name has samples
     */
    public static Store restore(String name, StoreSpec spec, Path snapshot) {
        return restore(name, spec, snapshot, false);
    }

    /**
     * Like {@link #restore(String, StoreSpec, Path)}, in place of any store that has no living creator. That goes only
     * once the new one is whole, so the file system needs room for both.
     */
    public static Store replace(String name, StoreSpec spec, Path snapshot) {
        return restore(name, spec, snapshot, true);
    }

    private static Store restore(String name, StoreSpec spec, Path snapshot, boolean replaces) {
        JvmFlags.requireAgrona();
        try (OpenSnapshot file = Snapshots.open(snapshot)) {
            return new Store(name, new Opening(spec, new Restorer(file.snapshot(), spec), replaces));
        }
    }

    /**
     * Lets clients on other machines attach, until the store closes: on loopback for {@code "PORT"}, and otherwise at
     * {@code "HOST:PORT"} with TLS. Port 0 is any that is free. A store that is resumed, and listens as it did, keeps its
     * address, its token and its remote clients.
     *
     * @throws HeadraceException if it cannot listen there
     */
    public Store listen(String where) {
        return listen(Listen.on(where));
    }

    public synchronized Store listen(Listen how) {
        if (gateway != null) {
            throw new BadInputException("the store listens already, at " + address());
        }
        try {
            gateway = GatewayKeeper.start(host, how.request());
            return this;
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** For {@link Client#attach(String, String)}; null unless the store {@linkplain #listen listens}. */
    public synchronized @Nullable String address() {
        return gateway == null ? null : gateway.entrance().address().toString();
    }

    /** Whoever has it, and can reach the {@link #address}, can read, change or fail the store. */
    public synchronized @Nullable String token() {
        return gateway == null ? null : gateway.entrance().token().reveal();
    }

    /** Whether it listens, and its links are encrypted. */
    public synchronized boolean usesTls() {
        return gateway != null && gateway.entrance().token().isForTls();
    }

    /** A new client for one thread of this process. */
    public Client client() {
        return clientOf(host);
    }

    static Client clientOf(Host host) {
        Path directory = host.directory();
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

    /** For a process that hosts the store on behalf of another, as Python's child does. */
    public Creator createdBy(long pid) {
        return new Creator(host, pid);
    }

    public Path directory() {
        return directory;
    }

    /** Whether this host took over a store's files, rather than making new ones. */
    public boolean hasResumed() {
        return host.hasResumed();
    }

    /**
     * Waits until another thread closes the store.
     *
     * @throws HeadraceException if the host stopped through a fault of its own. The store can then be resumed
     */
    public void awaitClose() throws InterruptedException {
        Throwable fault = host.awaitStop();
        if (fault != null) {
            throw new HeadraceException("the host of " + directory + " has failed: " + fault, fault);
        }
    }

    /** {@link #close(boolean)}, with a drain. */
    @Override
    public void close() {
        close(true);
    }

    /**
     * Stops serving, and removes the files unless the store is kept. Clients are closed by their own threads.
     *
     * @param drain whether a sealed store first lets workers in other processes finish. It waits only while every
     *     consumer with unfinished samples has such a worker, and those samples grow fewer within each {@code grace}. An
     *     interrupt ends the wait
     */
    public void close(boolean drain) {
        creator.close(drain);
        uncaught.end();
        try {
            Runtime.getRuntime().removeShutdownHook(closeAtExit);
        } catch (IllegalStateException _) {
            // The JVM is exiting, and the hook will find the host closed.
        }
    }
}
