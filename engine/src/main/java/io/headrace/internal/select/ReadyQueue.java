package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Slots;

/**
 * The order step of a take: samples in order of birth, ties by arrival. Consecutive ids are already in that order, so
 * taking is a merge of runs.
 *
 * <p>A sample that is dropped stays in its run, where its id or its ready bit gives it away. Runs with nothing else left
 * are swept out once they are the greater part, at a cost that the drops have paid for.
 */
public final class ReadyQueue {
    private static final int SWEEP_SLACK = 64;

    private final Slots slots;
    private final Bitset ready;
    private final RunQueue runs = new RunQueue();
    private final RunQueue.RunFilter hasReadySample = (firstId, count) -> goneLength(firstId, count) < count;

    /** The caller keeps a sample's ready bit set while it is queued, and clears it for good to take it out early. */
    public ReadyQueue(Slots slots, Bitset ready) {
        this.slots = slots;
        this.ready = ready;
    }

    /**
     * Adds live samples with consecutive ids, none of them here already.
     *
     * @param queued no less than the number of samples that are in the queue
     */
    public void add(int from, int to, int queued) {
        if (runs.size() > 2L * queued + SWEEP_SLACK) {
            runs.retain(hasReadySample);
        }
        runs.push(slots.birth(from), slots.id(from), to - from);
    }

    /** The queue must not be empty. */
    public long oldestId() {
        while (!isReady(runs.headId())) {
            long firstId = runs.headId();
            int runLength = runs.headCount();
            runs.removeHead();
            requeue(firstId, runLength);
        }
        return runs.headId();
    }

    /** Moves the {@code count} oldest, or all if there are fewer, to the end of {@code taken}. */
    public void take(int count, IdRuns taken) {
        int wanted = count;
        while (wanted > 0 && runs.size() > 0) {
            long firstId = runs.headId();
            int runLength = runs.headCount();
            runs.removeHead();
            int length = lengthBeforeNextRun(firstId, Math.min(runLength, wanted));
            if (length > 0) {
                taken.add(firstId, length);
                wanted -= length;
            }
            requeue(firstId + length, runLength - length);
        }
    }

    public void clear() {
        runs.clear();
    }

    private void requeue(long firstId, int count) {
        int gone = goneLength(firstId, count);
        if (gone < count) {
            runs.push(slots.birth(slots.slotOf(firstId + gone)), firstId + gone, count - gone);
        }
    }

    /** How many of a run's first samples are ready and precede every other run. */
    private int lengthBeforeNextRun(long firstId, int most) {
        if (runs.size() == 0 || most == 1 || isReadyAndFirst(firstId + most - 1)) {
            int slot = slots.slotOf(firstId);
            return ready.nextClear(slot, slot + slots.liveLength(firstId, most)) - slot;
        }
        int length = 0;
        while (length < most && isReadyAndFirst(firstId + length)) {
            length++;
        }
        return length;
    }

    private int goneLength(long firstId, int count) {
        int gone = 0;
        while (gone < count && !isReady(firstId + gone)) {
            gone++;
        }
        return gone;
    }

    private boolean isReadyAndFirst(long id) {
        return isReady(id) && RunQueue.precedes(slots.birth(slots.slotOf(id)), id, runs.headBirth(), runs.headId());
    }

    private boolean isReady(long id) {
        return slots.isLive(id) && ready.get(slots.slotOf(id));
    }
}
