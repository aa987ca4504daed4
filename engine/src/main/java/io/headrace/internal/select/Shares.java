package io.headrace.internal.select;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The shares of one consumer's steps that have not been acked. A share outlives the batch that it is lent as, so that
 * it is there for its rank again, under the same step, if that batch comes back. Each replica of a rank has a share of its own, and
 * counts as a rank here.
 */
public final class Shares {
    /**
     * What the first replica was lent, so that the others get the same whatever has been dropped or amended since.
     *
     * @param pin the host's own hold on its samples and pages
     */
    public record Frozen(int pin, MemorySegment manifest) {}

    private final Holds holds;
    private final Partitions partitions;
    private final ConsumerTable table;
    private final int consumer;
    private final int replicas;

    /** By the step and the rank, while some of its replicas have taken it and others have not acked. */
    private final Map<List<Long>, Frozen> frozen = new HashMap<>();
    /** In order of step. */
    private final IntArrayList[] byRank;

    private final Int2IntHashMap byBatch = new Int2IntHashMap(NO_HOLD);
    private int count;
    private long changes;

    Shares(Tables tables, Partitions partitions, int consumer) {
        this.partitions = partitions;
        this.consumer = consumer;
        holds = tables.holds();
        table = tables.consumer(consumer);
        replicas = table.spec().replicas();
        byRank = Stream.generate(IntArrayList::new)
                .limit((long) table.spec().ranks() * replicas)
                .toArray(IntArrayList[]::new);

        IntStream.iterate(holds.first(HoldLayout.SHARE_OWNER), share -> share != NO_HOLD, holds::next)
                .filter(share -> holds.consumer(share) == consumer)
                .boxed()
                .sorted(Comparator.comparingLong(holds::shareStep))
                .forEach(this::enter);
    }

    public boolean isEmpty() {
        return count == 0;
    }

    long changes() {
        return changes;
    }

    /** Whether any waits for its rank. */
    public boolean anyWaits() {
        return count > byBatch.size();
    }

    public IntStream all() {
        return Arrays.stream(byRank).flatMapToInt(shares -> shares.stream().mapToInt(Integer::intValue));
    }

    /** The rank's earliest share that is not lent, in one partition or in any; or NO_HOLD. */
    public int next(int rank, @Nullable String partition) {
        IntArrayList shares = byRank[rank];
        for (int i = 0; i < shares.size(); i++) {
            int share = shares.getInt(i);
            if (holds.shareBatch(share) == NO_HOLD
                    && (partition == null || partitionOf(share).name.equals(partition))) {
                return share;
            }
        }
        return NO_HOLD;
    }

    /** The steps of which some rank holds its share. */
    public Set<Long> stepsHeld() {
        return byBatch.values().stream().map(this::stepOf).collect(Collectors.toSet());
    }

    public boolean isOfAClearedPartition(int share) {
        return partitions.isCleared(partitionOf(share));
    }

    /** The share that a batch is, or NO_HOLD. */
    public int of(int batch) {
        return count == 0 ? NO_HOLD : byBatch.get(batch);
    }

    public long stepOf(int share) {
        return holds.shareStep(share);
    }

    public Partition partitionOf(int share) {
        return partitions.atRow(holds.sharePartition(share));
    }

    /** Makes the next step. The holds must have room. */
    void add(Partition partition, IdRuns[] shares, int[] note, int noteLength) {
        long step = table.words().get(ConsumerLayout.STEPS);
        table.words().add(ConsumerLayout.STEPS, 1);
        for (int rank = 0; rank < byRank.length; rank++) {
            enter(holds.addShare(consumer, rank, partition.row, step, shares[rank / replicas], note, noteLength));
        }
    }

    /** The steps, with their partitions, that only other ranks have yet to ack. */
    public SortedMap<Long, Partition> openStepsAckedBy(int rank) {
        SortedMap<Long, Partition> steps = new TreeMap<>();
        all().forEach(share -> steps.put(stepOf(share), partitionOf(share)));
        byRank[rank].forEachInt(share -> steps.remove(stepOf(share)));
        return steps;
    }

    /** The id runs that take as much room as {@link #repeat} may need. */
    public long runsToRepeat(long step) {
        return all().filter(share -> stepOf(share) == step)
                .mapToLong(share -> holds.runsLike(share) + holds.shareNoteLength(share))
                .max()
                .orElse(0);
    }

    /** Gives a rank one of those steps again: with the samples that its other replicas still have, or else none. */
    public void repeat(Partition partition, long step, int rank) {
        int any = all().filter(share -> stepOf(share) == step).findFirst().orElseThrow();
        int[] note = IntStream.range(0, holds.shareNoteLength(any))
                .map(i -> holds.shareNote(any, i))
                .toArray();
        int twin = findTwin(step, rank, false);
        IdRuns ids = new IdRuns();
        if (twin != NO_HOLD) {
            holds.readIds(twin, ids);
        }
        int share = holds.addShare(consumer, rank, partition.row, step, ids, note, note.length);
        if (twin != NO_HOLD) {
            holds.notePartAcked(share);
        }
        enter(share);
    }

    public boolean anyIsLent() {
        return !byBatch.isEmpty();
    }

    /** Whether another replica has yet to ack the same samples. */
    public boolean hasTwin(int share) {
        return replicas > 1 && share != NO_HOLD && findTwin(stepOf(share), holds.shareRank(share), false) != NO_HOLD;
    }

    /** Whether its samples count as lent for another replica's sake: one holds them, or has acked them. */
    public boolean isUnderWay(int share) {
        return replicas > 1
                && share != NO_HOLD
                && (holds.isPartAcked(share) || findTwin(stepOf(share), holds.shareRank(share), true) != NO_HOLD);
    }

    /** Call before a share that has twins is removed by its ack. */
    public void notePartAcked(int share) {
        int first = holds.shareRank(share) / replicas * replicas;
        for (int rank = first; rank < first + replicas; rank++) {
            int twin = find(stepOf(share), rank);
            if (twin != NO_HOLD) {
                holds.notePartAcked(twin);
            }
        }
    }

    public @Nullable Frozen frozen(int share) {
        return frozen.isEmpty() ? null : frozen.get(keyOf(share));
    }

    /** For a share that has been lent with this manifest. The holds must have room for a copy of its batch. */
    public void freeze(int share, int batch, byte[] manifest) {
        int pin = holds.addCopy(CatalogLayout.HOST_PLACE, HoldLayout.VIEW, batch);
        frozen.put(keyOf(share), new Frozen(pin, MemorySegment.ofArray(manifest)));
    }

    /** Call once no replica has the share, and none has acked it. */
    public void thaw(int share) {
        Frozen was = frozen.isEmpty() ? null : frozen.remove(keyOf(share));
        if (was != null) {
            holds.remove(was.pin);
        }
    }

    /** Lets go of what this object keeps beside the tables. */
    void discard() {
        all().forEach(share -> {
            partitionOf(share).shares--;
            thaw(share);
        });
    }

    private List<Long> keyOf(int share) {
        return List.of(stepOf(share), (long) (holds.shareRank(share) / replicas));
    }

    private int findTwin(long step, int rank, boolean mustBeLent) {
        int first = rank / replicas * replicas;
        for (int other = first; other < first + replicas; other++) {
            int twin = other == rank ? NO_HOLD : find(step, other);
            if (twin != NO_HOLD && (!mustBeLent || holds.shareBatch(twin) != NO_HOLD)) {
                return twin;
            }
        }
        return NO_HOLD;
    }

    private int find(long step, int rank) {
        for (int i = 0; i < byRank[rank].size(); i++) {
            if (stepOf(byRank[rank].getInt(i)) == step) {
                return byRank[rank].getInt(i);
            }
        }
        return NO_HOLD;
    }

    /** With NO_HOLD, the share waits for its rank again. */
    public void setBatch(int share, int batch) {
        byBatch.remove(holds.shareBatch(share));
        holds.setShareBatch(share, batch);
        changes++;
        if (batch != NO_HOLD) {
            byBatch.put(batch, share);
        }
    }

    public void remove(int share) {
        if (!hasTwin(share)) {
            thaw(share);
        }
        byBatch.remove(holds.shareBatch(share));
        byRank[holds.shareRank(share)].removeInt(share);
        partitionOf(share).shares--;
        count--;
        changes++;
        holds.remove(share);
    }

    private void enter(int share) {
        IntArrayList shares = byRank[holds.shareRank(share)];
        int place = shares.size();
        while (place > 0 && stepOf(shares.getInt(place - 1)) > stepOf(share)) {
            place--;
        }
        shares.addInt(place, share);
        if (holds.shareBatch(share) != NO_HOLD) {
            byBatch.put(holds.shareBatch(share), share);
        }
        partitionOf(share).shares++;
        count++;
        changes++;
    }
}
