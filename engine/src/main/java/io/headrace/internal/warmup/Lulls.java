package io.headrace.internal.warmup;

import io.headrace.internal.host.Host;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The times at which a store has no calls, for one thread to work in. */
final class Lulls {
    private static final Duration QUIET = Duration.ofMillis(50);
    /** By then the store's own calls have warmed what it uses. */
    private static final long COMMITS_WHEN_WARM = 20_000;

    private final Host host;
    private long commits;
    private volatile boolean hasEnded;

    Lulls(Host host) {
        this.host = host;
    }

    /** Any thread. Unpark the one that waits afterwards. */
    void end() {
        hasEnded = true;
    }

    /** Returns at once if there has been no call since it last did. False if no more work is wanted. */
    boolean await() {
        while (isWanted() && host.commits() != commits) {
            commits = host.commits();
            sleep(QUIET);
        }
        return isWanted();
    }

    void sleep(Duration duration) {
        long endNs = System.nanoTime() + duration.toNanos();
        while (!hasEnded && endNs - System.nanoTime() > 0) {
            LockSupport.parkNanos(endNs - System.nanoTime());
        }
    }

    private boolean isWanted() {
        return !hasEnded && commits < COMMITS_WHEN_WARM;
    }
}
