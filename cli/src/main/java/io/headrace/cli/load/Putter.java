package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.ConsumerStats;
import io.headrace.Draft;
import io.headrace.Stats;
import io.headrace.cli.console.Console;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Puts queued values. A large put may wait for room that a consumer can free only once it has some of that put's
 * samples, so puts are halved while the store is full, and only one of a single sample waits without end.
 */
final class Putter {
    private static final Duration BEFORE_HALVING = Duration.ofMillis(100);
    private static final Duration BEFORE_TELLING = Duration.ofSeconds(3);
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(2);
    private static final Duration BETWEEN_TRIES = Duration.ofMillis(500);

    private final Client client;
    private final @Nullable String partition;
    private final Draft draft = new Draft();
    private @Nullable ShardCursor cursor;
    private int maxRows = Limits.BATCH;
    private boolean hasTold;
    private long count;

    Putter(Client client, @Nullable String partition) {
        this.client = client;
        this.partition = partition;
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
     * @param groups one for each sample: all null, all {@code Long} or all {@code String}
     */
    void put(List<Values> columns, List<?> groups) throws IOException {
        int rows = groups.size();
        for (long start = count; count < start + rows; ) {
            requireUninterrupted();
            int done = (int) (count - start);
            int size = Math.min(maxRows, rows - done);
            List<?> theirGroups = groups.subList(done, done + size);
            if (size == 1) {
                putOne(columns, theirGroups);
                continue;
            }
            try {
                put(columns, size, theirGroups, BEFORE_HALVING);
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

    private void putOne(List<Values> columns, List<?> group) throws IOException {
        long startNs = System.nanoTime();
        try {
            put(columns, 1, group, hasTold ? FOREVER : BEFORE_TELLING);
        } catch (StoreFullException e) {
            // A refusal that comes before the time is up is final.
            if (hasTold || !hasPassed(BEFORE_TELLING, startNs)) {
                throw e;
            }
            Console.note("waiting: " + e.getMessage());
            hasTold = true;
        }
    }

    private void put(List<Values> columns, int size, List<?> groups, Duration timeout) throws IOException {
        ShardCursor shard = cursor;
        if (shard == null) {
            try (Draft open = client.draft(size, draft, timeout)) {
                fill(open, columns, groups);
                open.put();
            }
        } else {
            putInTurn(shard, columns, size, groups, timeout);
        }
        columns.forEach(column -> column.removeOldest(size));
        count += size;
        maxRows = Math.min(2 * maxRows, Limits.BATCH);
        if (shard != null) {
            shard.publishIfDue();
        }
    }

    /** A peer waits between its turns, and never in a put, which would hold up the others and could land unnoted. */
    private void putInTurn(ShardCursor shard, List<Values> columns, int size, List<?> groups, Duration timeout)
            throws IOException {
        long startNs = System.nanoTime();
        while (true) {
            long activity = consumersActivity();
            try (Draft open = client.draft(size, draft, Duration.ZERO)) {
                fill(open, columns, groups);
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
                fill(unsent, columns, groups);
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

    private void fill(Draft open, List<Values> columns, List<?> groups) {
        columns.forEach(column -> column.writeTo(open));
        if (groups.getFirst() instanceof Long) {
            open.groups(groups.stream().mapToLong(Long.class::cast).toArray());
        } else if (groups.getFirst() instanceof String) {
            open.groups(groups.stream().map(String.class::cast).toList());
        }
        if (partition != null) {
            open.partition(partition);
        }
    }
}
