package io.headrace.cli.top;

import io.headrace.ConsumerStats;
import io.headrace.spec.ConsumerSpec;
import java.util.List;
import java.util.Map;

/**
 * One consumer, now and over the last few seconds.
 *
 * @param earlierReady its ready samples at the earlier reading
 * @param rate samples acked each second
 * @param waitingShare the part of its workers' time that they waited for batches, from 0 to 1
 * @param missing the inputs that samples lack and how many do, the most first
 */
record Stage(
        ConsumerSpec spec,
        ConsumerStats stats,
        long earlierReady,
        double rate,
        double waitingShare,
        List<Map.Entry<String, Long>> missing) {

    static Stage between(Reading earlier, Reading now, ConsumerSpec spec) {
        ConsumerStats before = earlier.stats().consumer(spec.name());
        ConsumerStats stats = now.stats().consumer(spec.name());
        long elapsedNs = now.timeNs() - earlier.timeNs();
        long waitedNs = stats.waitingTime().minus(before.waitingTime()).toNanos();
        // Only a host counts the time waited.
        boolean isTimed = elapsedNs > 0 && now.stats().hostAlive();
        double waitingWorkers = isTimed ? (double) waitedNs / elapsedNs : stats.waitingWorkers();
        return new Stage(
                spec,
                stats,
                before.ready(),
                Flow.perSecond(stats.acked() - before.acked(), elapsedNs),
                Math.clamp(waitingWorkers / Math.max(1, stats.workers()), 0, 1),
                now.lacking().getOrDefault(spec.name(), Map.of()).entrySet().stream()
                        .filter(input -> input.getValue() > 0)
                        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                        .toList());
    }

    String name() {
        return spec.name();
    }

    long workers() {
        return stats.workers();
    }

    /** Whether its workers wait for batches more than they work. */
    boolean isIdle() {
        return workers() > 0 && waitingShare > 0.5;
    }
}
