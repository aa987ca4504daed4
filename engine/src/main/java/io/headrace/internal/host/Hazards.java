package io.headrace.internal.host;

import io.headrace.internal.os.NoSpaceException;
import io.headrace.spec.ByteSize;
import io.headrace.spec.StoreSpec;
import io.headrace.system.Logind;
import io.headrace.system.MemoryLimit;
import io.headrace.system.RayObjectStores;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Refuses a file that would get the job killed, and warns of what on the machine may harm a store later. */
final class Hazards {
    /** A smaller file is not worth the time that it takes to read the limit. */
    private static final long LEAST_CHECKED_BYTES = 4 << 20;

    private Hazards() {}

    /** Past a cgroup's limit, reserving shared memory does not fail: the kernel kills a process instead. */
    static void requireMemoryFor(Path directory, long bytes) throws IOException {
        MemoryLimit limit =
                bytes < LEAST_CHECKED_BYTES ? null : MemoryLimit.read().orElse(null);
        if (limit == null || limit.hasRoomForStore(bytes)) {
            return;
        }
        FileStore fileSystem = Files.getFileStore(directory);
        if (fileSystem.type().equals("tmpfs") && bytes <= fileSystem.getUsableSpace()) {
            throw new NoSpaceException(
                    directory + " needs " + ByteSize.format(bytes)
                            + " of shared memory, and some for its host, but only "
                            + ByteSize.format(limit.freeBytes()) + " is free under this job's memory limit (cgroup) of "
                            + ByteSize.format(limit.limitBytes()),
                    "raise the limit (in Docker, --memory)");
        }
    }

    /** On a thread of its own, since it looks at every process. */
    static void report(Path directory, StoreSpec spec, Consumer<String> warn) {
        Thread.ofPlatform().name("headrace-hazards").daemon().start(() -> {
            if (spec.keep() || !Logind.isInLoginSession()) {
                Logind.threatTo(directory).ifPresent(warn);
            }
            RayObjectStores.conflict(directory, spec.memoryBytes()).ifPresent(warn);
        });
    }
}
