package io.headrace.system;

import static io.headrace.system.SystemFiles.number;
import static io.headrace.system.SystemFiles.text;
import static io.headrace.system.SystemFiles.valueAfter;

import io.headrace.spec.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Ray sizes its object store by what {@code /dev/shm} has free when it starts, and takes the pages only as it fills them.
 * So a store that is made later can take room that Ray counts on, and Ray's processes then die of {@code SIGBUS}.
 */
public final class RayObjectStores {
    private RayObjectStores() {}

    /** What the Ray nodes that this process can see may grow to, in the file system of the directory. */
    public static long claimedBytes(Path directory) {
        long bytes = 0;
        for (Path process : SystemFiles.entries(SystemFiles.path("/proc"))) {
            if (text(process.resolve("comm")).equals("raylet")) {
                List<String> flags = List.of(text(process.resolve("cmdline")).split("\0"));
                if (shareFileSystem(directory, valueAfter("--plasma_directory=", flags))) {
                    bytes += number(valueAfter("--object_store_memory=", flags), 0);
                }
            }
        }
        return bytes;
    }

    /** Why stores of this size in the directory and Ray's do not fit together, and what to do. Empty if they do. */
    public static Optional<String> conflict(Path directory, long storeBytes) {
        long claimed = claimedBytes(directory);
        long total = directory.toFile().getTotalSpace();
        return claimed == 0 || claimed + storeBytes <= total
                ? Optional.empty()
                : Optional.of("Ray's object store may grow to " + ByteSize.format(claimed) + " and Headrace takes "
                        + ByteSize.format(storeBytes) + ", but their file system has only " + ByteSize.format(total)
                        + ", so Ray's workers may die of SIGBUS. Start Ray with a smaller `object_store_memory`, or"
                        + " enlarge the file system (in Docker, --shm-size)");
    }

    private static boolean shareFileSystem(Path directory, String other) {
        try {
            return !other.isEmpty()
                    && Files.getAttribute(directory, "unix:dev").equals(Files.getAttribute(Path.of(other), "unix:dev"));
        } catch (IOException _) {
            return false;
        }
    }
}
