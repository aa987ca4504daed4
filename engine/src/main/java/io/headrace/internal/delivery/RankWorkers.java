package io.headrace.internal.delivery;

import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Partition;
import io.headrace.internal.session.Session;
import io.headrace.internal.table.Journal;
import io.headrace.spec.Limits;
import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows who works for each rank, so that a replacement starts at the earliest step that any rank has open. It gets an
 * empty share of each such step that its predecessor had acked, and an all-reduce lines up again.
 */
public final class RankWorkers {
    /** A rank's latest worker. */
    private static final class Seat {
        @Nullable
        Session worker;

        /** 0 until this host has seen a worker. */
        long pid;

        boolean wasLost;
    }

    private final Journal journal;
    private final Changes changes;
    private final Seat[][] seats = new Seat[Limits.CONSUMERS][0];

    public RankWorkers(Journal journal, Consumers consumers, Changes changes) {
        this.journal = journal;
        this.changes = changes;
        Arrays.stream(consumers.all()).forEach(this::begin);
    }

    /** For a consumer that has had no worker under this host. */
    public void begin(ConsumerState consumer) {
        seats[consumer.index] = Stream.generate(Seat::new)
                .limit(consumer.seats > 1 ? consumer.seats : 0)
                .toArray(Seat[]::new);
    }

    /** Whether the take's rank, if it is one of several, was last taken by another client. */
    public boolean isNewcomer(Session taker) {
        return seats[taker.take.consumer()].length > 0 && !taker.equals(seatOf(taker).worker);
    }

    /**
     * The steps that a newcomer must be given again, with their partitions. Another thread of a process that is already
     * in step is no replacement, and nor is a second worker beside the first.
     */
    public SortedMap<Long, Partition> stepsToRepeat(Session taker, ConsumerState consumer) {
        Seat seat = seatOf(taker);
        boolean isReplacement = seat.pid == 0
                ? !taker.row.worksFor(consumer.index)
                : seat.worker == null && (seat.wasLost || seat.pid != taker.row.pid());
        SortedMap<Long, Partition> steps =
                isReplacement ? consumer.shares.openStepsAckedBy(taker.take.rank()) : new TreeMap<>();
        String named = taker.take.partition();
        steps.values().removeIf(partition -> named != null && !named.equals(partition.name));
        return steps;
    }

    /** Commits a step at a time. The holds must have room. */
    public void seat(Session taker, ConsumerState consumer, SortedMap<Long, Partition> stepsToRepeat) {
        stepsToRepeat.forEach((step, partition) -> {
            consumer.shares.repeat(partition, step, taker.take.rank());
            journal.commit();
            changes.note();
        });
        Seat seat = seatOf(taker);
        seat.worker = taker;
        seat.pid = taker.row.pid();
        seat.wasLost = false;
    }

    public void onGone(int place, boolean isLost) {
        for (Seat[] ranks : seats) {
            for (Seat seat : ranks) {
                if (seat.worker != null && seat.worker.place == place) {
                    seat.worker = null;
                    seat.wasLost = isLost;
                }
            }
        }
    }

    /** Whether some rank's worker has been lost, and has no replacement. */
    public boolean hasVacancy(ConsumerState consumer) {
        for (Seat seat : seats[consumer.index]) {
            if (seat.wasLost) {
                return true;
            }
        }
        return false;
    }

    private Seat seatOf(Session taker) {
        return seats[taker.take.consumer()][taker.take.rank()];
    }
}
