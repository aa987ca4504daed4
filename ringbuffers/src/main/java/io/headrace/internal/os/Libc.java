package io.headrace.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The libc calls that can fail.
 *
 * <p>The JVM generates code for each distinct signature, which costs start-up time. On 64-bit Linux all these functions
 * take their arguments in the same integer registers and ignore spare ones, so one signature serves them all.
 */
final class Libc {
    static final int O_RDONLY = 0;
    static final int O_RDWR = 02;
    static final int O_CREAT = 0100;
    static final int O_EXCL = 0200;
    static final int NO_FILE = -1;
    static final int EINTR = 4;
    static final int EAGAIN = 11;

    private static final int O_CLOEXEC = 02000000;
    private static final int OWNER_ONLY = 0600;
    private static final int PROT_READ = 1;
    private static final int PROT_WRITE = 2;
    private static final int MAP_SHARED = 1;
    private static final int MAP_PRIVATE_ANONYMOUS_NORESERVE = 0x2 | 0x20 | 0x4000;
    private static final int SEEK_END = 2;
    private static final int ENOENT = 2;
    private static final int EFBIG = 27;
    private static final int ENOSPC = 28;

    static final FunctionDescriptor SIX_WORDS =
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(SIX_WORDS, Linker.Option.captureCallState("errno"), Linker.Option.firstVariadicArg(2));

    private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();

    private record Outcome(long value, int errno) {
        boolean failed() {
            return (int) value == -1;
        }
    }

    private Libc() {}

    static int open(Path path, int flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Outcome opened = call("open", arena.allocateFrom(path.toString()).address(), flags | O_CLOEXEC, OWNER_ONLY);
            if (opened.failed()) {
                throw opened.errno == ENOENT
                        ? new NoSuchFileException(IoErrors.nameOf(path).toString())
                        : failure("open " + IoErrors.nameOf(path), opened);
            }
            return (int) opened.value;
        }
    }

    static void close(int descriptor) {
        call("close", descriptor);
    }

    /** Returns false if the file system has no room. */
    static boolean fallocate(int descriptor, long lengthBytes) throws IOException {
        Outcome reserved = call("fallocate", descriptor, 0, 0, lengthBytes);
        if (reserved.failed() && reserved.errno != ENOSPC && reserved.errno != EFBIG) {
            throw failure("reserve " + lengthBytes + " bytes", reserved);
        }
        return !reserved.failed();
    }

    static long size(int descriptor) {
        return call("lseek", descriptor, 0, SEEK_END).value;
    }

    /** Maps a file, or with {@link #NO_FILE} private zeroes that take memory only once touched. */
    static long mmap(int descriptor, long lengthBytes, boolean writable) throws IOException {
        int flags = descriptor == NO_FILE ? MAP_PRIVATE_ANONYMOUS_NORESERVE : MAP_SHARED;
        Outcome mapped = call("mmap", 0, lengthBytes, writable ? PROT_READ | PROT_WRITE : PROT_READ, flags, descriptor);
        if (mapped.failed()) {
            throw failure("map " + lengthBytes + " bytes", mapped);
        }
        return mapped.value;
    }

    static void munmap(long address, long lengthBytes) {
        call("munmap", address, lengthBytes);
    }

    /** Returns false if the lock is somebody else's. */
    static boolean fcntlLock(int descriptor, int command, MemorySegment flock) throws IOException {
        Outcome locked = call("fcntl", descriptor, command, flock.address());
        if (locked.failed() && locked.errno != EAGAIN) {
            throw failure("lock a file", locked);
        }
        return !locked.failed();
    }

    static int geteuid() {
        return (int) call("geteuid").value;
    }

    /** For a function whose only failure is -1. */
    static int require(String action, String name, long... arguments) throws IOException {
        Outcome outcome = call(name, arguments);
        if (outcome.failed()) {
            throw failure(action, outcome);
        }
        return (int) outcome.value;
    }

    static MemorySegment newErrno() {
        return Arena.ofAuto().allocate(Linker.Option.captureStateLayout());
    }

    /** Calls once, and allocates nothing. A failure is its error's number, negated. */
    static long attempt(MemorySegment function, MemorySegment errno, long a, long b, long c, long d) {
        try {
            long value = (long) CALL.invokeExact(function, errno, a, b, c, d, 0L, 0L);
            return (int) value == -1 ? -errno.get(JAVA_INT, 0) : value;
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call libc", e);
        }
    }

    static String describe(int errno) {
        return MemorySegment.ofAddress(call("strerror", errno).value)
                .reinterpret(Integer.MAX_VALUE)
                .getString(0);
    }

    static MemorySegment function(String name) {
        return FUNCTIONS.computeIfAbsent(name, Linker.nativeLinker().defaultLookup()::findOrThrow);
    }

    private static IOException failure(String action, Outcome outcome) {
        return new IOException("cannot " + action + ": " + describe(outcome.errno));
    }

    private static Outcome call(String name, long... arguments) {
        long[] a = Arrays.copyOf(arguments, 6);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            Outcome outcome;
            do {
                long value = (long) CALL.invokeExact(function(name), errno, a[0], a[1], a[2], a[3], a[4], a[5]);
                outcome = new Outcome(value, errno.get(JAVA_INT, 0));
            } while (outcome.failed() && outcome.errno == EINTR && !name.equals("close"));
            return outcome;
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + name, e);
        }
    }
}
