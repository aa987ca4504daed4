package io.headrace.cli.take;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.headrace.error.WaitInterruptedException;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** Tells when what was written has been read. A pipe accepts bytes that its reader may never want. */
final class StandardOutput {
    private static final int S_IFMT = 0xf000;
    private static final int S_IFIFO = 0x1000;
    private static final long SPINNING_NS = 50_000;
    private static final long LONGEST_PAUSE_NS = 20_000_000;

    private final boolean isPipe;
    /** Its {@code available} counts a pipe's unread bytes from either end. */
    private final FileInputStream unread = new FileInputStream(FileDescriptor.out);

    StandardOutput() throws IOException {
        isPipe = ((int) Files.getAttribute(Path.of("/proc/self/fd/1"), "unix:mode") & S_IFMT) == S_IFIFO;
    }

    /** Returns at once for a file or a terminal. */
    void awaitRead() throws IOException {
        long startNs = System.nanoTime();
        while (isPipe && unread.available() > 0) {
            long waitedNs = System.nanoTime() - startNs;
            if (waitedNs < SPINNING_NS) {
                Thread.onSpinWait();
            } else if (Poll.hasNoReader() && unread.available() > 0) {
                throw new IOException("Broken pipe");
            } else if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException(
                        "interrupted before the last batch was read, so it stays in the store");
            } else {
                LockSupport.parkNanos(Math.min(waitedNs / 8, LONGEST_PAUSE_NS));
            }
        }
    }

    /** Java can learn that a pipe has lost its reader only by writing to it. */
    @SuppressWarnings("restricted")
    private static final class Poll {
        private static final short POLLERR = 8;
        private static final int REVENTS = 6;
        private static final MethodHandle POLL = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("poll"),
                        FunctionDescriptor.of(JAVA_INT, ValueLayout.ADDRESS, JAVA_LONG, JAVA_INT));
        /** A {@code pollfd} of descriptor 1, with no events asked for. */
        private static final MemorySegment REQUEST = Arena.global().allocateFrom(JAVA_INT, 1, 0);

        static boolean hasNoReader() throws IOException {
            try {
                return (int) POLL.invokeExact(REQUEST, 1L, 0) > 0 && (REQUEST.get(JAVA_SHORT, REVENTS) & POLLERR) != 0;
            } catch (Throwable e) {
                throw new IOException("poll failed", e);
            }
        }
    }
}
