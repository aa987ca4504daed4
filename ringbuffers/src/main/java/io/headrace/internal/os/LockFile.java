package io.headrace.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * A file whose bytes serve as numbered locks. The kernel releases them when their process dies and at no other
 * time, so a paused process counts as alive. Locks belong to this object and not to the process. The file is never
 * mapped, since a mapping that a child inherits would keep them held.
 *
 * <p>It also stands for the files beside it: once it is unlinked, whatever has their names is somebody else's.
 */
public final class LockFile implements AutoCloseable {
    private static final int F_OFD_GETLK = 36;
    private static final int F_OFD_SETLK = 37;
    private static final short F_WRLCK = 1;
    private static final short F_UNLCK = 2;
    private static final int FLOCK_BYTES = 32;
    private static final int FLOCK_START = 8;
    private static final int FLOCK_LENGTH = 16;

    private final Path path;
    private final int directoryDescriptor;
    private final MemorySegment flock = Arena.ofAuto().allocate(FLOCK_BYTES, Long.BYTES);
    private int descriptor;
    private boolean closed;

    private LockFile(Path path, int flags) throws IOException {
        this.path = path;
        directoryDescriptor = Libc.open(path.resolveSibling("."), Libc.O_RDONLY);
        try {
            descriptor = Libc.open(path, flags);
        } catch (IOException e) {
            Libc.close(directoryDescriptor);
            throw e;
        }
    }

    public static LockFile open(Path path) throws IOException {
        return new LockFile(path, Libc.O_RDWR);
    }

    public static LockFile openOrCreate(Path path) throws IOException {
        return new LockFile(path, Libc.O_RDWR | Libc.O_CREAT);
    }

    public synchronized boolean tryLock(int index) {
        return fcntl(F_OFD_SETLK, F_WRLCK, index);
    }

    public synchronized void unlock(int index) {
        fcntl(F_OFD_SETLK, F_UNLCK, index);
    }

    public synchronized boolean isHeldElsewhere(int index) {
        fcntl(F_OFD_GETLK, F_WRLCK, index);
        return flock.get(JAVA_SHORT, 0) != F_UNLCK;
    }

    public synchronized boolean isEmpty() {
        return Libc.size(descriptor) <= 0;
    }

    /** Whether the path has stopped naming this file, so that its locks guard nothing. */
    public synchronized boolean isUnlinked() {
        try {
            return closed
                    || !Files.isSameFile(pathOf(descriptor), path)
                    || !Files.isSameFile(pathOf(directoryDescriptor), path.resolveSibling("."));
        } catch (IOException _) {
            return true;
        }
    }

    /** Call after opening a file beside this one by its name, to be sure that it is not a successor's. */
    public void requireLinked() throws NoSuchFileException {
        if (isUnlinked()) {
            throw new NoSuchFileException(path.toString());
        }
    }

    /**
     * The way to make and delete the files beside this one, until it is closed. Unlike the directory's name, it cannot
     * come to lead to another directory.
     */
    public Path ownDirectory() throws NoSuchFileException {
        requireLinked();
        return pathOf(directoryDescriptor);
    }

    /**
     * Renames the file {@code spareName}, made if need be, over this one, and stands for it from now on. One lock is
     * held throughout, and the rest are let go.
     */
    public synchronized void renew(String spareName, int heldIndex) throws IOException {
        Path spare = ownDirectory().resolve(spareName);
        int next = Libc.open(spare, Libc.O_RDWR | Libc.O_CREAT);
        int last = descriptor;
        descriptor = next;
        try {
            if (!tryLock(heldIndex)) {
                throw new IOException(path.resolveSibling(spareName) + " is in use");
            }
            Files.move(spare, spare.resolveSibling(path.getFileName()), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Libc.close(last);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Libc.close(descriptor);
            Libc.close(directoryDescriptor);
        }
    }

    private static Path pathOf(int descriptor) {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    private boolean fcntl(int command, short type, int index) {
        flock.fill((byte) 0);
        flock.set(JAVA_SHORT, 0, type);
        flock.set(JAVA_LONG, FLOCK_START, index);
        flock.set(JAVA_LONG, FLOCK_LENGTH, 1);
        try {
            return Libc.fcntlLock(descriptor, command, flock);
        } catch (IOException e) {
            throw new UncheckedIOException(path + ": " + e.getMessage(), e);
        }
    }
}
