package io.headrace.system;

import static io.headrace.system.SystemFiles.lines;
import static io.headrace.system.SystemFiles.number;
import static io.headrace.system.SystemFiles.text;
import static io.headrace.system.SystemFiles.valueAfter;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The memory limit of this process's cgroup, as a container or a batch job has. Files in {@code /dev/shm} count against
 * it, whatever size that file system claims, and the kernel kills a process of a cgroup that passes it.
 *
 * @param freeBytes the limit, less the memory in use that the kernel cannot reclaim
 */
public record MemoryLimit(long limitBytes, long freeBytes) {
    /** Version 1 writes "no limit" as nearly {@link Long#MAX_VALUE}. */
    private static final long UNLIMITED = 1L << 62;

    /** What a store must leave free for its host. */
    private static final long HOST_BYTES = 64 << 20;

    private record Version(String mount, String limitFile, String usageFile, String totalsPrefix) {}

    private static final Version V1 =
            new Version("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_");
    private static final Version V2 = new Version("/sys/fs/cgroup", "memory.max", "memory.current", "");

    /** The one with the least free, of this process's cgroup and those that it is in. Empty if none has a limit. */
    public static Optional<MemoryLimit> read() {
        MemoryLimit tightest = null;
        for (String line : lines(SystemFiles.path("/proc/self/cgroup"))) {
            String[] membership = line.split(":", 3);
            if (membership.length < 3 || !(membership[1].isEmpty() || membership[1].contains("memory"))) {
                continue;
            }
            Version version = membership[1].isEmpty() ? V2 : V1;
            // A container may be told its whole path, and yet be shown only its own cgroup, at the mount's root.
            for (Path group = Path.of(membership[2]); group != null; group = group.getParent()) {
                MemoryLimit limit = of(SystemFiles.path(version.mount + group), version);
                if (limit.limitBytes < UNLIMITED && (tightest == null || limit.freeBytes < tightest.freeBytes)) {
                    tightest = limit;
                }
            }
        }
        return Optional.ofNullable(tightest);
    }

    public boolean hasRoomForStore(long bytes) {
        return bytes <= freeBytes - HOST_BYTES;
    }

    private static MemoryLimit of(Path group, Version version) {
        long limit = number(text(group.resolve(version.limitFile)), UNLIMITED);
        if (limit >= UNLIMITED) {
            return new MemoryLimit(UNLIMITED, UNLIMITED);
        }
        List<String> counts = lines(group.resolve("memory.stat"));
        // Shared memory is on neither of the lists of file pages.
        long reclaimable = number(valueAfter(version.totalsPrefix + "active_file ", counts), 0)
                + number(valueAfter(version.totalsPrefix + "inactive_file ", counts), 0)
                + number(valueAfter("slab_reclaimable ", counts), 0);
        long used = number(text(group.resolve(version.usageFile)), 0) - reclaimable;
        return new MemoryLimit(limit, Math.clamp(limit - used, 0, Math.max(0, limit)));
    }
}
