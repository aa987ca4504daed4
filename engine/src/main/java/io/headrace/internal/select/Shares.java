package io.headrace.internal.select;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import java.util.Comparator;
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
 * it is there for its rank again, under the same step, if that batch comes back.
 */
public final class Shares {
    private final Holds holds;
    private final Partitions partitions;
    private final ConsumerTable table;
    private final int consumer;
    /** In order of step. */
    private final IntArrayList[] byRank;

    private final Int2IntHashMap byBatch = new Int2IntHashMap(NO_HOLD);
    private int count;
    private long changes;

    Shares(Tables tables, Partitions partitions, int consumer, int ranks) {
        this.partitions = partitions;
        this.consumer = consumer;
        holds = tables.holds();
        table = tables.consumer(consumer);
        byRank = Stream.generate(IntArrayList::new).limit(ranks).toArray(IntArrayList[]::new);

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
    public void add(Partition partition, IdRuns[] shares) {
        long step = table.words().get(ConsumerLayout.STEPS);
        table.words().add(ConsumerLayout.STEPS, 1);
        for (int rank = 0; rank < shares.length; rank++) {
            enter(holds.addShare(consumer, rank, partition.row, step, shares[rank]));
        }
    }

    /** The steps, with their partitions, that only other ranks have yet to ack. */
    public SortedMap<Long, Partition> openStepsAckedBy(int rank) {
        SortedMap<Long, Partition> steps = new TreeMap<>();
        all().forEach(share -> steps.put(stepOf(share), partitionOf(share)));
        byRank[rank].forEachInt(share -> steps.remove(stepOf(share)));
        return steps;
    }

    /** Gives a rank one of those steps again, with no samples. The holds must have room. */
    public void addEmpty(Partition partition, long step, int rank) {
        enter(holds.addShare(consumer, rank, partition.row, step, new IdRuns()));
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
