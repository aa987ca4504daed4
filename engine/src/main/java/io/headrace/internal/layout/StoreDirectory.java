package io.headrace.internal.layout;

import io.headrace.error.BadInputException;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.PrivateDirectory;
import io.headrace.internal.rings.ControlFile;
import io.headrace.spec.Names;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Where a store's name leads, and which files there are the store's. No text of the user's is ever in a file's name. */
public final class StoreDirectory {
    public static final String HOME_VARIABLE = "HEADRACE_HOME";

    /** What a migration writes, before it takes the catalog's place. */
    public static final String NEXT_CATALOG = "catalog-next";

    /** The directory in which a restore makes its files, while the store that they will replace is still whole. */
    public static final String NEXT_STORE = "headrace.next";

    /** The directory of the warm-up's scratch store. It lies in the real one's, to go with that after a kill. */
    public static final String SCRATCH = "headrace.scratch";

    /** What is about to take the lock file's place. */
    public static final String NEXT_LOCK = ControlFile.LOCK_NAME + ".next";

    private static final Pattern OBSOLETE_FILE = Pattern.compile(NEXT_CATALOG + "|labels|priorities|draws-\\d+");
    private static final Pattern OWN_FILE = Pattern.compile(
            OBSOLETE_FILE
                    + "|control|catalog|journal|holds|slots|partitions|slab|meta|group-texts|episodes|gateway|gateway-next|(consumer|column|field|client|lineup)-\\d+");

    private StoreDirectory() {}

    /** The directory of stores with bare names. */
    public static Path home() {
        String home = System.getenv(HOME_VARIABLE);
        return home == null || home.isEmpty()
                ? defaultHome()
                : Path.of(home).toAbsolutePath().normalize();
    }

    public static Path defaultHome() {
        return Path.of("/dev/shm/headrace-" + PrivateDirectory.userId());
    }

    /** The default lies where anybody can write. One that the user chose is theirs to set up. */
    public static void prepareHome() throws IOException {
        if (home().equals(defaultHome())) {
            PrivateDirectory.create(home());
        }
    }

    /** A name with a slash in it is a path. */
    public static Path of(String name) {
        try {
            if (name.contains("/")) {
                return Path.of(name).toAbsolutePath().normalize();
            }
            if (name.equals(".") || name.equals("..")) {
                throw new BadInputException(
                        "`" + name + "` cannot be a store's name; for a directory, write " + name + "/");
            }
            return home().resolve(Names.check("a store's name", name));
        } catch (InvalidPathException e) {
            throw new BadInputException("a store's name must be usable as a path: " + e.getReason());
        }
    }

    /** The lock file is made first and removed last. */
    public static boolean isStore(Path directory) {
        return Files.isRegularFile(directory.resolve(ControlFile.LOCK_NAME), LinkOption.NOFOLLOW_LINKS);
    }

    public static List<Path> entries(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        }
    }

    public static List<Path> ownFiles(Path directory) throws IOException {
        return entries(directory).stream()
                .filter(path -> OWN_FILE.matcher(path.getFileName().toString()).matches())
                .toList();
    }

    /** Whether only a store of an earlier release, or one that is being migrated, has such a file. */
    public static boolean isObsolete(Path file) {
        return OBSOLETE_FILE.matcher(file.getFileName().toString()).matches();
    }

    /** Only with the host's lock. Without its control file, what a kill leaves behind is known to be no store. */
    public static void deleteOwnFiles(Path directory) throws IOException {
        Files.deleteIfExists(directory.resolve(ControlFile.NAME));
        for (Path file : ownFiles(directory)) {
            Files.deleteIfExists(file);
        }
    }

    /** Only with the host's lock. */
    public static void discardNextStore(Path directory) throws IOException {
        Path next = directory.resolve(NEXT_STORE);
        if (Files.isDirectory(next, LinkOption.NOFOLLOW_LINKS)) {
            deleteOwnFiles(next);
            Files.delete(next);
        }
        Files.deleteIfExists(directory.resolve(NEXT_LOCK));
    }

    /** Only with the host's lock. */
    public static void discardScratch(Path directory) throws IOException {
        Path scratch = directory.resolve(SCRATCH);
        if (Files.isDirectory(scratch, LinkOption.NOFOLLOW_LINKS)) {
            for (Path file : entries(scratch)) {
                Files.deleteIfExists(file);
            }
            Files.deleteIfExists(scratch);
        }
    }

    /** Only with the host's lock. The directory goes too, unless it is a mount point or has anything else in it. */
    public static void remove(Path directory, LockFile lock) throws IOException {
        Path own = lock.ownDirectory();
        discardNextStore(own);
        discardScratch(own);
        deleteOwnFiles(own);
        Files.deleteIfExists(own.resolve(ControlFile.LOCK_NAME));
        if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS) && !isMountPoint(directory)) {
            try {
                Files.deleteIfExists(directory);
            } catch (DirectoryNotEmptyException _) {
                // The user's own files, or those of a store that has just taken the name.
            }
        }
    }

    private static boolean isMountPoint(Path directory) throws IOException {
        return !Files.getAttribute(directory, "unix:dev")
                .equals(Files.getAttribute(directory.resolve(".."), "unix:dev"));
    }
}
