package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.cli.console.Console;
import io.headrace.error.BadInputException;
import io.headrace.error.SealedException;
import io.headrace.error.StoreFullException;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * How many lines of each shard a job has put into one store, in a directory beside it. The numbers are big-endian i64s.
 *
 * <pre>
 * pending   | size | job | shard | its lines afterwards | the store's count before |    a size of 0: no put is pending
 * job-HEX   | the store's count after the job's last put | lines of shard 0 | lines of shard 1 | ...
 * </pre>
 *
 * A put and its note cannot be one step. So the peers of all jobs take turns, under a lock on {@code pending}, and each
 * writes there what it is about to put. If it dies, the next one learns from the store's count whether that put landed.
 */
final class PutLog implements Closeable {
    private static final int PENDING_BYTES = 5 * Long.BYTES;
    private static final long LOCK_POLL_NS = 200_000;
    private static final Duration BEFORE_TELLING = Duration.ofSeconds(3);

    private record Pending(long size, long job, long shard, long linesAfter, long countBefore) {}

    private final Client client;
    private final Path store;
    private final Path directory;
    private final long job;
    private final RandomAccessFile pending;

    /** @param job a number that no other job has */
    PutLog(Client client, Path store, long job) throws IOException {
        this.client = client;
        this.store = store.toRealPath();
        this.job = job;
        directory = Files.createDirectories(
                this.store.resolveSibling("." + this.store.getFileName() + ".peers"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        pending = new RandomAccessFile(directory.resolve("pending").toFile(), "rw");
    }

    /** Notes that the job loads into this store. True only the first time. */
    boolean enrol() throws IOException {
        return fileOf(job).toFile().createNewFile();
    }

    /** False if the store has been replaced, or set back, since the job last put into it. */
    boolean matchesStore() throws IOException {
        try (FileLock _ = takeTurn()) {
            return client.stats().put() >= read(0);
        }
    }

    long linesOf(long shard) throws IOException {
        try (FileLock _ = takeTurn()) {
            return read(1 + shard);
        }
    }

    /**
     * Makes a put, which must not wait, and notes it.
     *
     * @return false, without the put, if the shard no longer has so many lines noted, since another peer has gone on
     */
    boolean put(long shard, long linesNoted, long linesAfter, int size, Runnable put) throws IOException {
        try (FileLock _ = takeTurn()) {
            if (read(1 + shard) != linesNoted) {
                return false;
            }
            var own = new Pending(size, job, shard, linesAfter, client.stats().put());
            write(pending, 0, own.size, own.job, own.shard, own.linesAfter, own.countBefore);
            try {
                put.run();
            } catch (StoreFullException | BadInputException | SealedException e) {
                write(pending, 0, 0); // After any other failure, only the store's count can tell.
                throw e;
            }
            noteLanded(own);
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        pending.close();
    }

    /** Polls, since an interrupt of {@code lock} would close the file. */
    private FileLock takeTurn() throws IOException {
        long startNs = System.nanoTime();
        boolean hasTold = false;
        FileLock turn = pending.getChannel().tryLock();
        for (; turn == null; turn = pending.getChannel().tryLock()) {
            Putter.requireUninterrupted();
            if (!hasTold && System.nanoTime() - startNs > BEFORE_TELLING.toNanos()) {
                Console.note("waiting: another peer is paused in the middle of a put, or waits for the host");
                hasTold = true;
            }
            LockSupport.parkNanos(hasTold ? 100 * LOCK_POLL_NS : LOCK_POLL_NS);
        }
        try {
            settlePending();
            return turn;
        } catch (IOException | RuntimeException e) {
            turn.release();
            throw e;
        }
    }

    private void settlePending() throws IOException {
        ByteBuffer words = read(pending, 0, PENDING_BYTES);
        var left = new Pending(words.getLong(), words.getLong(), words.getLong(), words.getLong(), words.getLong());
        if (left.size == 0) {
            return;
        }
        long added;
        // A dead client's put cannot land once a later attach has returned.
        try (Client later = Client.attach(store.toString())) {
            added = later.stats().put() - left.countBefore;
        }
        if (added == left.size) {
            noteLanded(left);
            return;
        }
        if (added > left.size) {
            Console.warning("a peer died in the middle of a put, and a producer that is no peer has put since, so "
                    + Console.count(left.size, "sample") + " may come twice");
        }
        write(pending, 0, 0);
    }

    /** A peer that dies in here leaves the put pending, and the next one does all this again. */
    private void noteLanded(Pending put) throws IOException {
        try (var file = new RandomAccessFile(fileOf(put.job).toFile(), "rw")) {
            write(file, 1 + put.shard, put.linesAfter);
            write(file, 0, put.countBefore + put.size);
        }
        write(pending, 0, 0);
    }

    private Path fileOf(long job) {
        return directory.resolve("job-" + Long.toHexString(job));
    }

    private long read(long word) throws IOException {
        try (var file = new RandomAccessFile(fileOf(job).toFile(), "rw")) {
            return read(file, word, Long.BYTES).getLong();
        }
    }

    /** What lies past the end of the file is zero. */
    private static ByteBuffer read(RandomAccessFile file, long word, int length) throws IOException {
        byte[] bytes = new byte[length];
        file.seek(word * Long.BYTES);
        file.read(bytes);
        return ByteBuffer.wrap(bytes);
    }

    /** One system call within one page, which a kill cannot tear. */
    private static void write(RandomAccessFile file, long word, long... values) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(values.length * Long.BYTES);
        bytes.asLongBuffer().put(values);
        file.seek(word * Long.BYTES);
        file.write(bytes.array());
    }
}
