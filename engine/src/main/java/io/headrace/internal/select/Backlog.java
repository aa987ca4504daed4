package io.headrace.internal.select;

import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Slots;
import org.jspecify.annotations.Nullable;

/** The samples of one partition that one consumer has not finished. In its queues a group's oldest stands for it all. */
public final class Backlog extends Tally {
    final ReadyQueue queue;
    /** Each goes out alone, so that it takes no batch mates down with it. */
    final ReadyQueue suspectQueue;

    Partition partition;
    /** The sum of the ready samples' lengths, for a consumer with a token budget. */
    long tokens;

    /** In place of the queues, for a random order. */
    @Nullable
    Pool pool;

    /** The draws of the pool's samples that are acked or lent. */
    long drawnFromReady;

    /** As of when it was last put in an {@link OldestBacklog}. */
    long oldestId;

    long oldestBirth;

    /** Whether its next batch may be short. */
    boolean isDue;

    // Written by ShortBatchTimer.
    long lastReadyNs;
    long dueNs;

    // Written by Backlogs.
    int index;
    /** Its partition's, as of when it was last ranked. */
    int place;

    boolean isSealed;
    boolean awaitsRanking;
    boolean awaitsSweep;

    Backlog(Partition partition, Slots slots, Bitset ready) {
        this.partition = partition;
        queue = new ReadyQueue(slots, ready);
        suspectQueue = new ReadyQueue(slots, ready);
    }

    public Partition partition() {
        return partition;
    }

    ReadyQueue nextQueue() {
        return suspects > 0 ? suspectQueue : queue;
    }
}
