package io.headrace.internal.host;

import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.PrivateDirectory;
import io.headrace.internal.rings.ControlFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Puts one store in the place of another, under the host's lock. The lock file is replaced too, so that the old store's
 * clients cannot take the new host for theirs.
 *
 * <p>It works inside the store's directory, which may be a mount point. Deleting the old control file is the commit:
 * after a kill, the next holder of the lock discards the new store if that file is there, and otherwise moves it in.
 */
final class Replacement {
    interface Maker {
        void make(FileStorage storage) throws IOException;
    }

    private Replacement() {}

    /** Leaves no store at all. */
    static void clear(LockFile lock) throws IOException {
        StoreDirectory.deleteOwnFiles(lock.ownDirectory());
        lock.renew(StoreDirectory.NEXT_LOCK, ControlFile.HOST_LOCK);
    }

    /** The old store goes only once the new one is whole. */
    static void swap(LockFile lock, Maker maker) throws IOException {
        Path directory = lock.ownDirectory();
        Path next = directory.resolve(StoreDirectory.NEXT_STORE);
        try {
            PrivateDirectory.create(next);
            try (FileStorage storage = new FileStorage(next);
                    ControlFile control = ControlFile.create(next)) {
                maker.make(storage);
                control.stampStopped();
            }
            LockFile.openOrCreate(directory.resolve(StoreDirectory.NEXT_LOCK)).close();
            Files.delete(lock.ownDirectory().resolve(ControlFile.NAME));
        } finally {
            finishOrDiscard(lock);
        }
    }

    static void finishOrDiscard(LockFile lock) throws IOException {
        Path directory = lock.ownDirectory();
        Path next = directory.resolve(StoreDirectory.NEXT_STORE);
        if (!Files.exists(directory.resolve(ControlFile.NAME)) && ControlFile.isStamped(next)) {
            // While the next lock file waits, every file in the directory is the old store's.
            if (Files.exists(directory.resolve(StoreDirectory.NEXT_LOCK))) {
                clear(lock);
            }
            for (Path file : StoreDirectory.ownFiles(next)) {
                if (!file.endsWith(ControlFile.NAME)) {
                    moveInto(directory, file);
                }
            }
            moveInto(directory, next.resolve(ControlFile.NAME));
        }
        StoreDirectory.discardNextStore(directory);
    }

    private static void moveInto(Path directory, Path file) throws IOException {
        Files.move(file, directory.resolve(file.getFileName()), StandardCopyOption.ATOMIC_MOVE);
    }
}
