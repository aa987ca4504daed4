package io.headrace.internal.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A mapped file, or private memory. The mapping can be longer than the file, so that the file grows without moving.
 * Every byte of a file is reserved before {@link #region} covers it, so touching it never raises a bus error.
 */
public final class Mapping implements AutoCloseable {
    private final Path path;
    private final int descriptor;
    private final long address;
    private final long mappedBytes;
    private volatile Region region;
    private boolean closed;

    private Mapping(Path path, int descriptor, long sizeBytes, long maxBytes, boolean writable) throws IOException {
        this.path = path;
        this.descriptor = descriptor;
        mappedBytes = Math.max(1, Math.max(sizeBytes, maxBytes));
        address = Libc.mmap(descriptor, mappedBytes, writable);
        region = new Region(address, sizeBytes);
    }

    /** Zeroes that take memory only once they are touched. */
    public static Mapping anonymous(long sizeBytes) {
        try {
            return new Mapping(Path.of(""), Libc.NO_FILE, sizeBytes, sizeBytes, true);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /** Makes a file of zeroes that can grow to {@code maxBytes}, in place of any file of that name. */
    public static Mapping create(Path path, long sizeBytes, long maxBytes) throws IOException {
        Files.deleteIfExists(path);
        int descriptor = Libc.open(path, Libc.O_RDWR | Libc.O_CREAT | Libc.O_EXCL);
        try {
            Path name = IoErrors.nameOf(path);
            reserve(name, descriptor, 0, sizeBytes);
            return new Mapping(name, descriptor, sizeBytes, maxBytes, true);
        } catch (IOException e) {
            Libc.close(descriptor);
            Files.deleteIfExists(path);
            throw e;
        }
    }

    /** Maps a whole file, with room for it to grow to {@code maxBytes}. */
    public static Mapping open(Path path, long maxBytes) throws IOException {
        return open(path, maxBytes, true);
    }

    public static Mapping openReadOnly(Path path) throws IOException {
        return open(path, 0, false);
    }

    private static Mapping open(Path path, long maxBytes, boolean writable) throws IOException {
        int descriptor = Libc.open(path, writable ? Libc.O_RDWR : Libc.O_RDONLY);
        try {
            return new Mapping(path, descriptor, Libc.size(descriptor), maxBytes, writable);
        } catch (IOException e) {
            Libc.close(descriptor);
            throw e;
        }
    }

    /** The bytes that exist, as of the last {@link #grow} or {@link #refresh}. */
    public Region region() {
        return region;
    }

    public void grow(long sizeBytes) throws IOException {
        if (sizeBytes > mappedBytes) {
            throw new NoSpaceException(path + " cannot grow past its limit of " + mappedBytes + " bytes");
        }
        if (sizeBytes > region.size()) {
            reserve(path, descriptor, region.size(), sizeBytes);
            region = new Region(address, sizeBytes);
        }
    }

    /** Catches up with growth by another process. */
    public void refresh() {
        region = new Region(address, Math.clamp(Libc.size(descriptor), 0, mappedBytes));
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            Libc.munmap(address, mappedBytes);
            if (descriptor != Libc.NO_FILE) {
                Libc.close(descriptor);
            }
        }
    }

    private static void reserve(Path path, int descriptor, long oldBytes, long newBytes) throws IOException {
        if (!Libc.fallocate(descriptor, newBytes)) {
            long free = Files.getFileStore(path).getUsableSpace();
            throw new NoSpaceException(
                    path + " needs " + (newBytes - oldBytes) + " bytes, and its file system has " + free + " free");
        }
    }
}
