package io.headrace.internal.host;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.PrivateDirectory;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.internal.rings.ControlFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** The right to host the store in a directory, or to remove it. */
public final class HostLock {
    private static final int MAX_TRIES = 10;

    private static final long POLL_NS = 5_000_000;
    private static final long HANDOVER_NS = 10_000_000_000L;

    /** Asked before a host whose creator has died is told to make way. It refuses by throwing. */
    interface Objection {
        void raise(LockFile lock) throws IOException;
    }

    private HostLock() {}

    /** Makes the directory if need be. One that holds anything but a store is left alone. */
    static LockFile acquire(Path directory, Objection objection) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                prepare(directory);
                LockFile lock = LockFile.openOrCreate(directory.resolve(ControlFile.LOCK_NAME));
                if (take(requireUnsupervised(lock, directory), directory, objection)) {
                    return lock;
                }
            } catch (NoSuchFileException e) {
                // The last host may have removed the directory just after it was found.
                if (tries >= MAX_TRIES) {
                    throw e;
                }
            }
        }
    }

    /** For a store that is there already, and may have a supervisor. */
    static LockFile takeOver(Path directory) throws IOException {
        if (!StoreDirectory.isStore(directory)) {
            throw new BadInputException("there is no store at " + directory);
        }
        LockFile lock = LockFile.open(directory.resolve(ControlFile.LOCK_NAME));
        if (take(lock, directory, _ -> {}) && ControlFile.isStamped(directory)) {
            return lock;
        }
        lock.close();
        throw new BadInputException("there is no store at " + directory);
    }

    public static void removeStore(Path directory) throws IOException {
        if (!StoreDirectory.isStore(directory)) {
            throw new BadInputException(
                    Files.exists(directory) ? directory + " is not a store" : "there is no store at " + directory);
        }
        try (LockFile lock = LockFile.open(directory.resolve(ControlFile.LOCK_NAME))) {
            Objection objection = held -> Predecessor.requireUnattended(directory, held, "End them first");
            if (take(requireUnsupervised(lock, directory), directory, objection)) {
                StoreDirectory.remove(directory, lock);
            }
        }
    }

    private static void prepare(Path directory) throws IOException {
        if (StoreDirectory.home().equals(directory.getParent())) {
            StoreDirectory.prepareHome();
        }
        if (Files.isDirectory(directory)
                && !StoreDirectory.entries(directory).stream().allMatch(HostLock::isStrayClientFile)
                && !StoreDirectory.isStore(directory)) {
            throw new BadInputException(directory + " has other files in it; give the store a directory of its own");
        }
        PrivateDirectory.create(directory);
    }

    /** A client that attaches just as a store is removed can leave its file behind. */
    private static boolean isStrayClientFile(Path file) {
        return file.getFileName().toString().matches(ChannelLayout.NAME_PREFIX + "\\d+");
    }

    private static LockFile requireUnsupervised(LockFile lock, Path directory) {
        if (lock.isHeldElsewhere(ControlFile.SUPERVISOR_LOCK)) {
            lock.close();
            throw new BadInputException("the store " + directory + " is live: its creator is running it");
        }
        return lock;
    }

    /** Returns false if the store was removed while this waited for it. Unless it returns true, it closes the file. */
    private static boolean take(LockFile lock, Path directory, Objection objection) throws IOException {
        boolean isTaken = false;
        try {
            if (!lock.tryLock(ControlFile.HOST_LOCK)) {
                displaceOrphan(lock, directory, objection);
            }
            if (!lock.isUnlinked()) {
                Replacement.finishOrDiscard(lock);
                StoreDirectory.discardScratch(lock.ownDirectory());
                isTaken = true;
            }
            return isTaken;
        } finally {
            if (!isTaken) {
                lock.close();
            }
        }
    }

    /** The supervisor's lock also tells the store's clients to wait. The caller lets it go once it serves them. */
    private static void displaceOrphan(LockFile lock, Path directory, Objection objection) throws IOException {
        String live = "the store " + directory + " is live: ";
        if (!lock.isHeldElsewhere(ControlFile.ORPHAN_LOCK)) {
            throw new BadInputException(live + "another host is running it");
        }
        objection.raise(lock);
        if (!lock.tryLock(ControlFile.SUPERVISOR_LOCK)) {
            throw new BadInputException(live + "another creator is taking it over");
        }
        long startNs = System.nanoTime();
        while (!lock.tryLock(ControlFile.HOST_LOCK)) {
            if (System.nanoTime() - startNs > HANDOVER_NS) {
                throw new BadInputException(live + "its creator has died, but its host does not answer");
            }
            LockSupport.parkNanos(POLL_NS);
        }
    }
}
