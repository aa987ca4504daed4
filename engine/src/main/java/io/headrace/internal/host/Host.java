package io.headrace.internal.host;

import io.headrace.error.BadInputException;
import io.headrace.error.HostLostException;
import io.headrace.internal.env.Probe;
import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.MetaLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.migrate.CatalogView;
import io.headrace.internal.migrate.OldStore;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.os.Threads;
import io.headrace.internal.rings.Caller;
import io.headrace.internal.rings.ControlFile;
import io.headrace.internal.rings.Switchboard;
import io.headrace.internal.rings.Warden;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.table.Tables;
import io.headrace.spec.BatchRoom;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs one store: makes or resumes its files, serves until it is closed, and clears up. */
public final class Host implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.headrace");

    // Apart from the rest, because the files are removed after everything has stopped and before the lock goes.
    private final Resources locks = new Resources();
    private final Resources resources = new Resources();
    private final Path directory;
    private final boolean keep;
    private final boolean resumed;
    private final LockFile heldLock;
    private final ControlFile control;
    private final HostEnvironment environment;
    private final StateMachine machine;
    private final Warden warden;
    private final SequencerAgent agent;
    private final Thread thread;
    private boolean serving = true;
    private volatile @Nullable Throwable failure;

    /**
     * @param restorer if given, whatever was kept in the directory is replaced
     * @param takesOver whether to resume the store in the directory, kept or not. The spec must be its own
     */
    public Host(Path directory, StoreSpec spec, @Nullable Restorer restorer, boolean takesOver) throws IOException {
        this.directory = directory;
        keep = spec.keep();
        if (restorer != null) {
            BatchRoom.require(spec); // Before a kept store is given up for it.
        }
        boolean ownsFiles = false;
        try {
            LockFile lock = locks.add(takesOver ? HostLock.takeOver(directory) : HostLock.acquire(directory));
            while (!takesOver
                    && !StoreDirectory.ownFiles(directory).isEmpty()
                    && (restorer != null || !isKeptAs(spec))) {
                // The lock file goes too, so that the old store's clients cannot take the new host for theirs.
                StoreDirectory.wipe(directory);
                lock.close();
                lock = locks.add(HostLock.acquire(directory));
            }
            heldLock = lock;
            resumed = ControlFile.isStamped(directory);
            ownsFiles = !resumed;
            if (resumed) {
                OldStore.migrate(directory);
            }
            FileStorage storage = resources.add(new FileStorage(directory));
            Tables tables = resumed ? new Tables(storage) : newTables(storage, spec, restorer);
            control = resources.add(resumed ? ControlFile.open(directory) : ControlFile.create(directory));
            LongSupplier clock = SequencerAgent.steadyClock();
            environment = resources.add(new HostEnvironment(directory, clock));
            machine = new StateMachine(tables, environment, clock.getAsLong());
            Switchboard switchboard = new Switchboard(control, machine);
            environment.reportTo(switchboard);
            warden = resources.add(new Warden(directory, control, lock, switchboard));
            agent = new SequencerAgent(machine, clock, switchboard, warden);
            switchboard.open();
        } catch (IOException | RuntimeException e) {
            release(ownsFiles);
            throw e;
        }
        thread = Thread.ofPlatform().name(agent.roleName()).daemon().start(this::serve);
    }

    /** False for what an unkept or unfinished store left. A kept store with another spec is refused. */
    private boolean isKeptAs(StoreSpec spec) throws IOException {
        if (!ControlFile.isStamped(directory)) {
            return false;
        }
        try (CatalogView catalog = new CatalogView(directory)) {
            StoreSpec kept = CatalogCodec.readSpec(catalog.region());
            List<String> differences = kept.differences(spec);
            if (kept.keep() && !differences.isEmpty()) {
                throw new BadInputException("the store " + directory + " was kept under another spec, in which "
                        + String.join("; ", differences) + ". Resume it under that spec, or remove it first");
            }
            return kept.keep();
        }
    }

    private static Tables newTables(FileStorage storage, StoreSpec spec, @Nullable Restorer restorer)
            throws IOException {
        BatchRoom.require(spec);
        Tables tables = Tables.create(storage, spec);
        if (restorer != null) {
            restorer.fill(tables);
            byte[] meta = restorer.meta();
            Region file = storage.create(MetaLayout.NAME, (long) MetaLayout.DATA + meta.length, 0)
                    .region();
            file.putBytes(MetaLayout.DATA, meta);
            MetaLayout.STAMP.write(file);
        }
        return tables;
    }

    public boolean hasResumed() {
        return resumed;
    }

    public synchronized void reportTo(Probe probe) {
        if (serving) {
            agent.reportTo(probe);
        }
    }

    public synchronized Caller connectThread() throws IOException {
        if (!serving) {
            throw new HostLostException("the store " + directory + " has been closed");
        }
        return warden.connectThread();
    }

    /** Waits until the host has stopped, and returns the fault that stopped it, if it was not closed. */
    public @Nullable Throwable awaitStop() throws InterruptedException {
        thread.join();
        return failure;
    }

    @Override
    public void close() {
        synchronized (this) {
            if (serving) {
                agent.stop();
            }
        }
        Threads.joinUninterruptibly(thread);
    }

    /** A fault in the sequencer ends the host as a kill would: the next host undoes the command that it was in. */
    private void serve() {
        try {
            agent.run();
            control.markStopped();
            if (!keep && machine.hasWorkLeft()) {
                environment.warn(
                        "closed with " + machine.size() + " samples that consumers had not finished; they are lost");
            }
        } catch (Throwable fault) {
            failure = fault;
            LOG.log(Level.ERROR, directory.getFileName() + ": the sequencer has failed", fault);
        } finally {
            shutDown();
        }
    }

    private synchronized void shutDown() {
        serving = false;
        boolean willBeResumed = keep || (failure != null && heldLock.isHeldElsewhere(ControlFile.SUPERVISOR_LOCK));
        // If somebody has deleted the files, those now under the name may be another store's.
        release(!willBeResumed && !heldLock.isUnlinked());
    }

    private void release(boolean removeFiles) {
        try (locks) {
            resources.close();
            if (removeFiles) {
                StoreDirectory.remove(directory);
            }
        } catch (IOException e) {
            LOG.log(Level.WARNING, () -> "cannot remove the store: " + IoErrors.describe(e));
        }
    }
}
