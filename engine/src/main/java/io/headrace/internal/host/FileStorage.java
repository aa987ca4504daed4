package io.headrace.internal.host;

import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A store's directory. */
public final class FileStorage implements Storage, AutoCloseable {
    private final Path directory;
    private final @Nullable LockFile lock;
    private final Map<String, Mapping> files = new ConcurrentHashMap<>();
    private final Set<String> madeAhead = new HashSet<>();
    private final Map<Region, Mapping> memory = Collections.synchronizedMap(new IdentityHashMap<>());

    public FileStorage(Path directory) {
        this(directory, null);
    }

    /** With the store's lock file, it touches nothing once the store has been removed. */
    FileStorage(Path directory, @Nullable LockFile lock) {
        this.directory = directory;
        this.lock = lock;
    }

    /** Makes a file of zeroes for {@link #create} to hand out, unless there is one of that name. */
    synchronized void createAhead(String name, long sizeBytes, long maxBytes) throws IOException {
        if (!files.containsKey(name)) {
            create(name, sizeBytes, maxBytes);
            madeAhead.add(name);
        }
    }

    @Override
    public synchronized Mapping create(String name, long sizeBytes, long maxBytes) throws IOException {
        if (madeAhead.remove(name)) {
            Mapping file = open(name, maxBytes);
            file.grow(sizeBytes);
            return file;
        }
        // Left by a definition that failed part-way, so nothing refers to it.
        Mapping unused = files.remove(name);
        if (unused != null) {
            unused.close();
        }
        Hazards.requireMemoryFor(directory, sizeBytes);
        Mapping file = Mapping.create(pathOf(name), sizeBytes, maxBytes);
        files.put(name, file);
        return file;
    }

    @Override
    public Mapping open(String name, long maxBytes) throws IOException {
        Mapping file = files.get(name);
        if (file == null) {
            file = Mapping.open(pathOf(name), maxBytes);
            files.put(name, file);
        }
        return file;
    }

    private Path pathOf(String name) throws IOException {
        if (lock != null && lock.isUnlinked()) {
            throw new IOException("the store " + directory + " has been removed");
        }
        return (lock == null ? directory : lock.ownDirectory()).resolve(name);
    }

    @Override
    public Region zeroes(long sizeBytes) {
        Mapping mapping = Mapping.anonymous(sizeBytes);
        memory.put(mapping.region(), mapping);
        return mapping.region();
    }

    @Override
    public void free(Region region) {
        Objects.requireNonNull(memory.remove(region)).close();
    }

    @Override
    public void close() {
        files.values().forEach(Mapping::close);
        memory.values().forEach(Mapping::close);
    }
}
