package io.headrace.internal.host;

import io.headrace.error.HostLostException;
import io.headrace.internal.env.Probe;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.migrate.OldStore;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Resources;
import io.headrace.internal.os.Threads;
import io.headrace.internal.rings.Caller;
import io.headrace.internal.rings.ControlFile;
import io.headrace.internal.rings.Switchboard;
import io.headrace.internal.rings.Warden;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs one store: makes or resumes its files, serves until it is closed, and clears up. */
public final class Host implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.headrace");
    private static final Duration ORPHAN_POLL = Duration.ofMillis(50);
    /** Work done ahead must not take the last of the room from work that is needed. */
    private static final long SPARE_BYTES = 32 << 20;

    private final Resources resources = new Resources();
    private final Path directory;
    private final StoreSpec spec;
    private final boolean resumed;
    private final boolean isScratch;
    // Not among the resources, because the files are removed after everything has stopped and before the lock goes.
    private final LockFile lock;
    private final FileStorage storage;
    private final Tables tables;
    private final ControlFile control;
    private final HostEnvironment environment;
    private final StateMachine machine;
    private final Warden warden;
    private final SequencerAgent agent;
    private final Thread thread;
    private boolean serving = true;
    private boolean isOrphan;
    private volatile boolean isDisplaced;
    private volatile @Nullable Throwable failure;

    /** @param opening null to take over the store in the directory, kept or not, for the creator that it has */
    public Host(Path directory, @Nullable Opening opening) throws IOException {
        this(directory, opening, false);
    }

    private Host(Path directory, @Nullable Opening opening, boolean isScratch) throws IOException {
        this.directory = directory;
        this.isScratch = isScratch;
        lock = opening == null ? HostLock.takeOver(directory) : opening.lock(directory);
        boolean isNew = false;
        try {
            if (opening == null) {
                OldStore.migrate(lock.ownDirectory());
            }
            resumed = opening == null || opening.prepare(directory, lock);
            isNew = !ControlFile.isStamped(directory);
            storage = resources.add(new FileStorage(directory, lock));
            tables = opening != null && isNew ? opening.newTables(storage) : new Tables(storage);
            spec = tables.spec();
            if (opening != null) {
                tables.catalog().onNewCreator();
                tables.journal().commit();
            }
            control = resources.add(isNew ? ControlFile.create(lock.ownDirectory()) : ControlFile.open(directory));
            lock.requireLinked();
            LongSupplier clock = SequencerAgent.steadyClock();
            environment = resources.add(new HostEnvironment(directory, lock, clock, levelOf(Level.WARNING)));
            machine = new StateMachine(tables, environment, clock.getAsLong());
            Switchboard switchboard = new Switchboard(control, machine);
            environment.reportTo(switchboard);
            warden = resources.add(new Warden(control, lock, switchboard));
            agent = new SequencerAgent(machine, clock, switchboard, warden);
            switchboard.open();
            lock.tryLock(ControlFile.SERVING_LOCK);
            lock.unlock(ControlFile.SUPERVISOR_LOCK);
        } catch (IOException | RuntimeException e) {
            release(isNew);
            throw e;
        }
        thread = Thread.ofPlatform()
                .name(isScratch ? "headrace-scratch" : agent.roleName())
                .daemon()
                .start(this::serve);
        if (opening != null && !isScratch) {
            Hazards.report(
                    directory, spec, warning -> LOG.log(Level.WARNING, directory.getFileName() + ": " + warning));
        }
    }

    public Path directory() {
        return directory;
    }

    public StoreSpec spec() {
        return spec;
    }

    /** Grows with every call. Any thread, which may see it late. */
    public long commits() {
        return tables.journal().commits();
    }

    /** Starts a thread that uses the store's files. {@code end} must end it, and is called before they are closed. */
    public synchronized void startHelper(Thread helper, AutoCloseable end) {
        if (serving) {
            resources.add(end);
            helper.start();
        }
    }

    /** For a helper. Hosts another store, of which nothing is logged. */
    public Host newScratch(StoreSpec scratchSpec) throws IOException {
        requireRoomFor(scratchSpec.memoryBytes());
        Path scratch = lock.ownDirectory().resolve(StoreDirectory.SCRATCH);
        return new Host(scratch, new Opening(scratchSpec, null, true), true);
    }

    /** For a helper. Makes the files that the first writes of the consumers' inputs would otherwise wait for. */
    public void prepareFiles() throws IOException {
        SlotLayout layout = new SlotLayout(spec.capacity());
        for (int id = 0; id < spec.fieldNames().size(); id++) {
            String name = spec.fieldNames().get(id);
            if (spec.consumers().stream().anyMatch(consumer -> consumer.inputs().contains(name))) {
                requireRoomFor(4 * layout.fieldFileBytes(0));
                storage.createAhead(
                        Fields.fileName(id), layout.fieldFileBytes(0), layout.fieldFileBytes(Limits.DIMENSIONS));
            }
        }
        environment.expectChores();
    }

    private void requireRoomFor(long bytes) throws IOException {
        Hazards.requireMemoryFor(directory, bytes + SPARE_BYTES);
        if (Files.getFileStore(directory).getUsableSpace() < bytes + SPARE_BYTES) {
            throw new IOException("the file system of " + directory + " has little room to spare");
        }
    }

    private Level levelOf(Level forRealStore) {
        return isScratch ? Level.DEBUG : forRealStore;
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
        if (!serving || lock.isUnlinked()) {
            throw new HostLostException("the store " + directory + " has been closed or removed");
        }
        return warden.connectThread();
    }

    /** Waits until the host has stopped, and returns the fault that stopped it, if it was not closed. */
    public @Nullable Throwable awaitStop() throws InterruptedException {
        thread.join();
        return failure;
    }

    /** Fails the job, until another creator resumes the store. */
    public synchronized void onCreatorFailed(String reason) {
        if (serving) {
            agent.onCreatorFailed(reason);
        }
    }

    /** Serves until there has been no client for {@code grace}, or until another creator wants the name. */
    public void outliveCreator(long pid) throws InterruptedException {
        synchronized (this) {
            if (serving) {
                agent.onCreatorLost(pid);
            }
        }
        do {
            reviewOrphan();
        } while (!thread.join(ORPHAN_POLL));
    }

    private synchronized void reviewOrphan() {
        if (!serving) {
            return;
        }
        boolean isSupervised = lock.isHeldElsewhere(ControlFile.SUPERVISOR_LOCK);
        if (!isOrphan) {
            // A dying creator's locks go a moment before or after its pipes.
            isOrphan = !isSupervised && lock.tryLock(ControlFile.ORPHAN_LOCK);
        } else if (isSupervised) {
            isDisplaced = true;
            agent.stop();
        } else if (warden.isDesertedFor(lock.isUnlinked() ? 0 : spec.grace().toNanos())) {
            agent.stop();
        }
    }

    /** Closes once the workers in other processes than the creator's have finished, or cannot. An interrupt ends the wait. */
    public void drainAndClose(long creatorPid) {
        synchronized (this) {
            if (serving) {
                agent.drainAndStop(creatorPid);
            }
        }
        try {
            thread.join();
        } catch (InterruptedException _) {
            close();
            Thread.currentThread().interrupt();
        }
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

    /**
     * A host that is displaced, or has a fault in its sequencer, ends as if it were killed: the files stay, and the next
     * host undoes any command that it was in.
     */
    private void serve() {
        boolean removesFiles = false;
        try {
            agent.run();
            if (!isDisplaced) {
                control.markStopped();
                removesFiles = !spec.keep();
            }
            if (removesFiles && machine.hasWorkLeft()) {
                environment.warn(
                        "closed with " + machine.size() + " samples that consumers had not finished; they are lost");
            }
        } catch (Throwable fault) {
            failure = fault;
            LOG.log(levelOf(Level.ERROR), directory.getFileName() + ": the sequencer has failed", fault);
        } finally {
            shutDown(removesFiles);
        }
    }

    private synchronized void shutDown(boolean removesFiles) {
        serving = false;
        lock.unlock(ControlFile.SERVING_LOCK);
        release(removesFiles);
    }

    private void release(boolean removesFiles) {
        try (lock) {
            resources.close();
            if (removesFiles && !lock.isUnlinked()) {
                StoreDirectory.remove(directory, lock);
            }
        } catch (IOException e) {
            LOG.log(levelOf(Level.WARNING), () -> "cannot remove the store: " + IoErrors.describe(e));
        }
    }
}
