package io.headrace.cli.load;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.headrace.lease.Claim;
import io.headrace.rendezvous.Rendezvous;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * How far a claimed shard has been loaded. The store's {@link PutLog} knows exactly. A peer of another store cannot
 * read that, so the counter {@code load/SHARD/GRANT} in the rendezvous follows it, to places where no group is open.
 */
final class ShardCursor {
    private static final Duration PUBLISHING_INTERVAL = Duration.ofMillis(20);

    /** The shard has gone to another peer. */
    static final class OvertakenException extends RuntimeException {}

    private final Claim claim;
    private final PutLog log;
    private final Rendezvous rendezvous;
    private final long shard;
    /** Counts of lines, read and not yet put, at which every group is full. */
    private final Deque<Long> boundariesAhead = new ArrayDeque<>();

    private long linesRead;
    private long linesPut;
    private long linesNoted;
    private long boundary;
    private long published;
    private long publishedNs = System.nanoTime();

    ShardCursor(Claim claim, PutLog log, Rendezvous rendezvous) throws IOException {
        this.claim = claim;
        this.log = log;
        this.rendezvous = rendezvous;
        shard = claim.shard().ordinal();
        linesNoted = log.linesOf(shard);
        linesPut = linesNoted;
        for (int grant = 0; grant < claim.earlierGrants(); grant++) {
            long theirs = rendezvous
                    .peek(counterOf(grant))
                    .map(digits -> Long.parseLong(new String(digits, US_ASCII)))
                    .orElse(0L);
            linesPut = Math.max(linesPut, theirs);
        }
    }

    /** Whether the next line to be read was put under an earlier grant. */
    boolean isNextLinePut() {
        return linesRead < linesPut;
    }

    void countLine(boolean areGroupsFull) {
        linesRead++;
        if (areGroupsFull) {
            boundariesAhead.add(linesRead);
        }
        passBoundaries();
    }

    /** Makes a put of the next lines, which must not wait. */
    void put(int size, Runnable put) throws IOException {
        if (claim.hasExpired() || !log.put(shard, linesNoted, linesPut + size, size, put)) {
            throw new OvertakenException();
        }
        linesPut += size;
        linesNoted = linesPut;
        passBoundaries();
    }

    void publishIfDue() {
        if (System.nanoTime() - publishedNs > PUBLISHING_INTERVAL.toNanos()) {
            publish();
        }
    }

    void publish() {
        if (boundary > published) {
            published = rendezvous.add(counterOf(claim.earlierGrants()), boundary - published);
            publishedNs = System.nanoTime();
        }
    }

    private void passBoundaries() {
        while (!boundariesAhead.isEmpty() && boundariesAhead.getFirst() <= linesPut) {
            boundary = boundariesAhead.removeFirst();
        }
    }

    private String counterOf(int grant) {
        return "load/" + shard + "/" + grant;
    }
}
