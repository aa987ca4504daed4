package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.ConsumerStats;
import io.headrace.Draft;
import io.headrace.Stats;
import io.headrace.cli.console.Console;
import io.headrace.cli.page.Labels;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Puts queued values. A large put may wait for room that a consumer can free only once it has some of that put's
 * samples, so puts are halved while the store is full, and only one of a single sample waits without end. Halving also
 * finds the sample that is refused, and parts two lines of an upsert that have the same key.
 */
final class Putter {
    private static final Duration BEFORE_HALVING = Duration.ofMillis(100);
    private static final Duration BEFORE_TELLING = Duration.ofSeconds(3);
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(2);
    private static final Duration BETWEEN_TRIES = Duration.ofMillis(500);

    private final Client client;
    private final boolean upserts;
    private final Draft draft = new Draft();
    private @Nullable ShardCursor cursor;
    private int maxRows = Limits.BATCH;
    private boolean hasTold;
    private long count;

    Putter(Client client, boolean upserts) {
        this.client = client;
        this.upserts = upserts;
    }

    /** How many samples have been put. */
    long count() {
        return count;
    }

    /** The puts from now on are of this shard's lines. */
    void follow(ShardCursor shard) {
        cursor = shard;
    }

    /**
     * If a sample is refused, all those before it have been put.
     *
     * @param labels one for each sample. They differ only in their keys and groups, which are of one kind
     */
    void put(List<Values> columns, List<Labels> labels) throws IOException {
        int rows = labels.size();
        for (long start = count; count < start + rows; ) {
            requireUninterrupted();
            int done = (int) (count - start);
            int size = Math.min(maxRows, rows - done);
            List<Labels> theirs = labels.subList(done, done + size);
            if (size == 1) {
                putOne(columns, theirs);
                continue;
            }
            try {
                put(columns, size, theirs, BEFORE_HALVING);
            } catch (StoreFullException | BadInputException _) {
                maxRows = size / 2;
            }
        }
    }

    static void requireUninterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw new WaitInterruptedException("interrupted");
        }
    }

    private void putOne(List<Values> columns, List<Labels> labels) throws IOException {
        long startNs = System.nanoTime();
        try {
            put(columns, 1, labels, hasTold ? FOREVER : BEFORE_TELLING);
        } catch (StoreFullException e) {
            // A refusal that comes before the time is up is final.
            if (hasTold || !hasPassed(BEFORE_TELLING, startNs)) {
                throw e;
            }
            Console.note("waiting: " + e.getMessage());
            hasTold = true;
        }
    }

    private void put(List<Values> columns, int size, List<Labels> labels, Duration timeout) throws IOException {
        ShardCursor shard = cursor;
        if (shard == null) {
            try (Draft open = client.draft(size, draft, timeout)) {
                fill(open, columns, labels);
                if (upserts) {
                    open.upsert();
                } else {
                    open.put();
                }
            }
        } else {
            putInTurn(shard, columns, size, labels, timeout);
        }
        columns.forEach(column -> column.removeOldest(size));
        count += size;
        maxRows = Math.min(2 * maxRows, Limits.BATCH);
        if (shard != null) {
            shard.publishIfDue();
        }
    }

    /** A peer waits between its turns, and never in a put, which would hold up the others and could land unnoted. */
    private void putInTurn(ShardCursor shard, List<Values> columns, int size, List<Labels> labels, Duration timeout)
            throws IOException {
        long startNs = System.nanoTime();
        while (true) {
            long activity = consumersActivity();
            try (Draft open = client.draft(size, draft, Duration.ZERO)) {
                fill(open, columns, labels);
                shard.put(size, open::put);
                return;
            } catch (StoreFullException e) {
                shard.publish();
                if (hasPassed(timeout, startNs)) {
                    throw e;
                }
            }
            // This waits for memory, and is refused if there can never be enough.
            try (Draft unsent = client.draft(size, draft, timeout)) {
                fill(unsent, columns, labels);
            }
            long triedNs = System.nanoTime();
            do {
                requireUninterrupted();
                LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
            } while (consumersActivity() == activity
                    && !hasPassed(BETWEEN_TRIES, triedNs)
                    && !hasPassed(timeout, startNs));
        }
    }

    /** Changes when there may be new room. */
    private long consumersActivity() {
        Stats stats = client.stats();
        long activity = stats.put() - stats.size();
        for (ConsumerStats consumer : stats.consumers().values()) {
            activity += consumer.acked() + consumer.lent() + consumer.dropped();
        }
        return activity;
    }

    private static boolean hasPassed(Duration time, long sinceNs) {
        return Duration.ofNanos(System.nanoTime() - sinceNs).compareTo(time) >= 0;
    }

    private void fill(Draft open, List<Values> columns, List<Labels> labels) {
        columns.forEach(column -> column.writeTo(open));
        Labels first = labels.getFirst();
        if (first.group() instanceof Long) {
            open.groups(labels.stream()
                    .map(Labels::group)
                    .mapToLong(Long.class::cast)
                    .toArray());
        } else if (first.group() instanceof String) {
            open.groups(
                    labels.stream().map(Labels::group).map(String.class::cast).toList());
        }
        if (first.key() != null) {
            open.keys(labels.stream()
                    .map(Labels::key)
                    .map(Objects::requireNonNull)
                    .toList());
        }
        if (first.version() != null) {
            open.version(first.version());
        }
        if (first.partition() != null) {
            open.partition(first.partition());
        }
    }
}
