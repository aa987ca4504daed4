package io.headrace.cli.top;

import io.headrace.Stats;
import io.headrace.StoreMonitor;
import io.headrace.cli.store.StoreArgument;
import java.util.Map;

/**
 * A store's counters at one moment.
 *
 * @param lacking by consumer and then by input, how many samples lack it
 */
record Reading(long timeNs, Stats stats, Map<String, Map<String, Long>> lacking) {
    /** Opens the store anew each time, and so follows one that is replaced, and keeps no removed one's memory. */
    static Reading of(StoreArgument store) {
        try (StoreMonitor monitor = store.monitor()) {
            Stats stats = monitor.stats();
            long timeNs = System.nanoTime();
            return new Reading(timeNs, stats, monitor.lacking(stats));
        }
    }

    /** Whether rates can be taken between the two. Under another host, the store may be another of the same name. */
    boolean follows(Reading earlier) {
        return stats.hostPid() == earlier.stats.hostPid()
                && stats.put() >= earlier.stats.put()
                && stats.spec().equals(earlier.stats.spec());
    }
}
