package io.headrace.cli.doctor;

import static io.headrace.spec.ByteSize.format;

import io.headrace.system.Logind;
import io.headrace.system.MemoryLimit;
import io.headrace.system.RayObjectStores;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** Whether a new store would fit in the stores' directory, and would be left alone there. */
final class RoomChecks {
    private final Path home;
    /** The directory itself, or else the one in which it would be made. */
    private final Path existing;

    private final long wantedBytes;
    private final long storedBytes;

    RoomChecks(Path home, long wantedBytes, long storedBytes) {
        this.home = home;
        this.wantedBytes = wantedBytes;
        this.storedBytes = storedBytes;
        Path nearest = home;
        while (!Files.exists(nearest)) {
            nearest = Objects.requireNonNull(nearest.getParent());
        }
        existing = nearest;
    }

    List<Finding> run() throws IOException {
        return List.of(sharedMemory(), memoryLimit(), ray(), logout());
    }

    private Finding sharedMemory() throws IOException {
        String check = "shared memory";
        if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            return Finding.problem(
                    check,
                    "this user cannot make a store in " + existing
                            + ". Set HEADRACE_HOME to a directory of your own in /dev/shm");
        }
        FileStore fileSystem = Files.getFileStore(existing);
        String room =
                home + " has " + format(fileSystem.getUsableSpace()) + " free of " + format(fileSystem.getTotalSpace());
        if (fileSystem.getUsableSpace() <= wantedBytes) {
            return Finding.problem(
                    check,
                    room + ", too little for a store of " + format(wantedBytes) + ". In Docker raise --shm-size, and in"
                            + " Kubernetes mount an emptyDir with `medium: Memory` at /dev/shm; or lower `memory`");
        }
        return fileSystem.type().equals("tmpfs")
                ? Finding.fine(check, room)
                : Finding.problem(
                        check,
                        room + ", but is on " + fileSystem.type() + " and not in memory, so writes can stall. Unset"
                                + " HEADRACE_HOME, or set it to a directory on a tmpfs");
    }

    private Finding memoryLimit() {
        String check = "memory limit";
        MemoryLimit limit = MemoryLimit.read().orElse(null);
        if (limit == null) {
            return Finding.fine(check, "this process's cgroup has none");
        }
        String room =
                "this process's cgroup has " + format(limit.freeBytes()) + " free of " + format(limit.limitBytes());
        return limit.hasRoomForStore(wantedBytes)
                ? Finding.fine(check, room)
                : Finding.problem(
                        check,
                        room + ", too little for a store of " + format(wantedBytes)
                                + " and its host. Raise the limit (in Docker, --memory), or lower `memory`");
    }

    private Finding ray() {
        long claimed = RayObjectStores.claimedBytes(existing);
        return RayObjectStores.conflict(existing, storedBytes + wantedBytes)
                .map(conflict -> Finding.problem("Ray", conflict))
                .orElse(Finding.fine(
                        "Ray",
                        claimed == 0
                                ? "no object store shares the file system"
                                : "its object store may grow to " + format(claimed)
                                        + ", which fits beside the stores"));
    }

    private Finding logout() {
        return Logind.threatTo(home)
                .map(threat -> Finding.problem("logout", threat))
                .orElse(Finding.fine("logout", "systemd will not delete the stores"));
    }
}
