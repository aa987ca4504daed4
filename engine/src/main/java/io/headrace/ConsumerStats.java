package io.headrace;

import io.headrace.internal.client.Reading;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.DropCause;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** One consumer's counters. Where samples are reused, {@link #lent} and {@link #acked} count draws. */
public final class ConsumerStats {
    private final long ready;
    private final long lent;
    private final long acked;
    private final long redelivered;
    private final long dropped;
    private final long evicted;
    private final long lacking;
    private final long incompleteGroups;
    private final long workers;
    private final long waitingWorkers;
    private final long waitedNs;
    private final long delayed;
    private final Optional<PlanStats> plan;
    private final Map<String, Long> droppedBy = new LinkedHashMap<>();

    ConsumerStats(Reading reading, int index) {
        int counters = CatalogLayout.consumer(index);
        ready = reading.word(counters + ConsumerLayout.READY);
        lent = reading.word(counters + ConsumerLayout.LENT);
        acked = reading.word(counters + ConsumerLayout.ACKED);
        redelivered = reading.word(counters + ConsumerLayout.REDELIVERED);
        dropped = reading.word(counters + ConsumerLayout.DROPPED);
        incompleteGroups = reading.word(counters + ConsumerLayout.INCOMPLETE_GROUPS);
        workers = reading.word(counters + ConsumerLayout.WORKERS);
        waitingWorkers = reading.word(counters + ConsumerLayout.WAITING_WORKERS);
        waitedNs = reading.word(counters + ConsumerLayout.WAITED_NS);
        evicted = reading.word(counters + ConsumerLayout.EVICTED);
        lacking = reading.word(counters + ConsumerLayout.LACKING);
        delayed = reading.word(counters + ConsumerLayout.DELAYED);
        plan = PlanStats.of(reading, counters);
        for (DropCause cause : DropCause.values()) {
            droppedBy.put(cause.toString(), reading.word(counters + cause.offset()));
        }
    }

    /** Those that have all its inputs and wait for a worker. */
    public long ready() {
        return ready;
    }

    /** Those that its workers hold. */
    public long lent() {
        return lent;
    }

    public long acked() {
        return acked;
    }

    /** How many times a sample that had come back was lent again. */
    public long redelivered() {
        return redelivered;
    }

    /** Those removed before it had finished with them. */
    public long dropped() {
        return dropped;
    }

    /** Those of the dropped that were evicted. */
    public long evicted() {
        return evicted;
    }

    /**
     * The dropped, by cause: {@code stale}, {@code incomplete_group}, {@code too_many_deliveries}, {@code evicted},
     * {@code aged}, {@code cleared}, {@code by_caller}, {@code short_batch}, {@code missed} and {@code rewound}.
     */
    public Map<String, Long> droppedBy() {
        return Collections.unmodifiableMap(droppedBy);
    }

    /** Those that have been retried, and wait out their delay. */
    public long delayed() {
        return delayed;
    }

    /** Those that lack one of its inputs, or the rest of their group. */
    public long lacking() {
        return lacking;
    }

    /** The connected clients that have asked for one of its batches. */
    public long workers() {
        return workers;
    }

    public long waitingWorkers() {
        return waitingWorkers;
    }

    /** How long its workers have waited for batches, all together. */
    public Duration waitingTime() {
        return Duration.ofNanos(waitedNs);
    }

    /** In groups, not samples: those that wait for more members to be put. */
    public long incompleteGroups() {
        return incompleteGroups;
    }

    /** Empty unless it is paced. */
    public Optional<PlanStats> plan() {
        return plan;
    }

    @Override
    public String toString() {
        return "(ready=" + ready + ", lent=" + lent + ", acked=" + acked + ", redelivered=" + redelivered + ", dropped="
                + dropped + ")";
    }
}
