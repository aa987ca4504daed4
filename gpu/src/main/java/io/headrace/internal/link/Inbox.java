package io.headrace.internal.link;

import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.PrivateDirectory;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.rings.Doorbell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A rank's {@linkplain InboxLayout file}, mapped. It has a name only until the neighbours have opened it. */
record Inbox(Region file, LockFile lock) {
    /** A younger file may be one that its maker is about to lock. */
    private static final Duration LEFTOVER_AGE = Duration.ofMinutes(1);

    static Inbox create(UUID name, Resources resources) throws IOException {
        StoreDirectory.prepareHome();
        PrivateDirectory.create(directory());
        removeLeftovers();
        Mapping mapping = resources.add(Mapping.create(pathOf(name), InboxLayout.BYTES, InboxLayout.BYTES));
        LockFile lock = resources.add(LockFile.open(pathOf(name)));
        lock.tryLock(InboxLayout.OWNER_LOCK);
        InboxLayout.STAMP.write(mapping.region());
        return new Inbox(mapping.region(), lock);
    }

    /** Null if this process cannot see it, as from another container. */
    static @Nullable Inbox open(UUID name, Resources resources) throws IOException {
        try {
            Region file = resources.add(Mapping.open(pathOf(name), 0)).region();
            InboxLayout.STAMP.check(file, InboxLayout.BYTES, pathOf(name));
            return new Inbox(file, resources.add(LockFile.open(pathOf(name))));
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    static void unlink(UUID name) throws IOException {
        Files.deleteIfExists(pathOf(name));
    }

    Doorbell doorbell() {
        return new Doorbell(file, InboxLayout.DOORBELL);
    }

    boolean isOwnerAlive() {
        return lock.isHeldElsewhere(InboxLayout.OWNER_LOCK);
    }

    /** Those of ranks that were killed while they were connecting. */
    private static void removeLeftovers() throws IOException {
        Instant youngest = Instant.now().minus(LEFTOVER_AGE);
        for (Path path : StoreDirectory.entries(directory())) {
            try (LockFile lock = LockFile.open(path)) {
                if (Files.getLastModifiedTime(path).toInstant().isBefore(youngest)
                        && !lock.isHeldElsewhere(InboxLayout.OWNER_LOCK)) {
                    Files.delete(path);
                }
            } catch (NoSuchFileException _) {
                // Its owner, or another rank, was first.
            }
        }
    }

    private static Path directory() {
        return StoreDirectory.home().resolve(".inboxes");
    }

    private static Path pathOf(UUID name) {
        return directory().resolve(name.toString());
    }
}
