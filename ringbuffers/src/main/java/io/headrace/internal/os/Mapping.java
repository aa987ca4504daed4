package io.headrace.internal.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A mapped file, or private memory. A file that outgrows its mapping is mapped again, at twice the length or more. The
 * earlier mappings show the same bytes and last as long, so a region stays valid however the file grows.
 * Every byte of a file is reserved before {@link #region} covers it, so touching it never raises a bus error.
 */
public final class Mapping implements AutoCloseable {
    private record Span(long address, long bytes) {}

    private final Path path;
    private final int descriptor;
    private final long maxBytes;
    private final boolean writable;
    private final List<Span> spans = new ArrayList<>();
    private volatile Region region;
    private boolean closed;

    private Mapping(Path path, int descriptor, long sizeBytes, long maxBytes, boolean writable) throws IOException {
        this.path = path;
        this.descriptor = descriptor;
        this.maxBytes = Math.max(1, Math.max(sizeBytes, maxBytes));
        this.writable = writable;
        region = map(sizeBytes);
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

    /** Maps a whole file, which may grow to {@code maxBytes}. */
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
        if (sizeBytes > maxBytes) {
            throw new NoSpaceException(path + " cannot grow past its limit of " + maxBytes + " bytes");
        }
        if (sizeBytes > region.size()) {
            reserve(path, descriptor, region.size(), sizeBytes);
            region = map(sizeBytes);
        }
    }

    /** Catches up with growth by another process. */
    public void refresh() throws IOException {
        region = map(Math.clamp(Libc.size(descriptor), 0, maxBytes));
    }

    private synchronized Region map(long sizeBytes) throws IOException {
        long mappedBytes = spans.isEmpty() ? 0 : spans.getLast().bytes;
        if (spans.isEmpty() || sizeBytes > mappedBytes) {
            long bytes = Math.clamp(Math.max(sizeBytes, 2 * mappedBytes), 1, maxBytes);
            spans.add(new Span(Libc.mmap(descriptor, bytes, writable), bytes));
        }
        return new Region(spans.getLast().address, sizeBytes);
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            spans.forEach(span -> Libc.munmap(span.address, span.bytes));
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
