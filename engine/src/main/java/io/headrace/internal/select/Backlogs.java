package io.headrace.internal.select;

import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Slots;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.agrona.collections.Object2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's backlogs: the default partition's, and one for each other in which it has samples to finish. It is told of
 * each that changes, so that no call looks at the rest.
 */
final class Backlogs {
    private static final int REMOVED = -1;

    private final Partitions partitions;
    private final Slots slots;
    private final Bitset ready;
    private final Backlog unnamed;
    private final Map<Partition, Backlog> named = new Object2ObjectHashMap<>();
    private final List<Backlog> all = new ArrayList<>();
    private final List<Backlog> spares = new ArrayList<>();
    private final List<Backlog> unranked = new ArrayList<>();
    private final List<Backlog> unswept = new ArrayList<>();
    private final Ranking withBatch;
    /** For when a limiter holds back the rest. */
    private final @Nullable Ranking sealedWithBatch;

    private long rankedAsOf;
    private long changes;
    private long endings;

    Backlogs(Partitions partitions, Slots slots, Bitset ready, Supplier<Ranking> rankings, boolean isLimited) {
        this.partitions = partitions;
        this.slots = slots;
        this.ready = ready;
        withBatch = rankings.get();
        sealedWithBatch = isLimited ? rankings.get() : null;
        unnamed = new Backlog(partitions.unnamed(), slots, ready);
        unnamed.isSealed = partitions.isSealed(partitions.unnamed());
        all.add(unnamed);
    }

    List<Backlog> all() {
        return all;
    }

    @Nullable
    Backlog find(Partition partition) {
        return partition.row == 0 ? unnamed : named.get(partition);
    }

    Backlog findOrAdd(Partition partition) {
        Backlog backlog = find(partition);
        if (backlog == null) {
            backlog = spares.isEmpty() ? new Backlog(partition, slots, ready) : spares.removeLast();
            backlog.partition = partition;
            backlog.isSealed = partitions.isSealed(partition);
            backlog.index = all.size();
            named.put(partition, backlog);
            all.add(backlog);
        }
        return backlog;
    }

    void removeIfEmpty(Backlog backlog) {
        if (backlog.remaining == 0 && backlog.partition.row != 0 && backlog.index != REMOVED) {
            named.remove(backlog.partition);
            unrank(backlog);
            Backlog last = all.removeLast();
            if (backlog.index < all.size()) {
                last.index = backlog.index;
                all.set(last.index, last);
            }
            backlog.index = REMOVED;
            backlog.queue.clear();
            backlog.suspectQueue.clear();
            if (backlog.pool != null) {
                backlog.pool.forgetEpoch();
            }
            endings += backlog.isSealed ? 1 : 0;
            spares.add(backlog);
        }
    }

    void onChange(Backlog backlog) {
        changes++;
        if (!backlog.awaitsRanking) {
            backlog.awaitsRanking = true;
            unranked.add(backlog);
        }
        if (backlog.isSealed && !backlog.awaitsSweep) {
            backlog.awaitsSweep = true;
            unswept.add(backlog);
        }
    }

    void clearDue(Backlog backlog) {
        backlog.isDue = false;
    }

    void markDue(Backlog backlog) {
        if (backlog.ready > 0 && !backlog.isDue) {
            backlog.isDue = true;
            onChange(backlog);
        }
    }

    void onSealed(Partition partition) {
        Backlog backlog = find(partition);
        if (backlog != null) {
            backlog.isSealed = true;
            onChange(backlog);
        }
    }

    long changes() {
        return changes;
    }

    long endings() {
        return endings;
    }

    /** A sealed one that has changed, and now has no batch and awaits no sample; or null. Each is given once. */
    @Nullable
    Backlog nextSpent(Predicate<Backlog> hasBatch) {
        while (!unswept.isEmpty()) {
            Backlog backlog = unswept.removeLast();
            backlog.awaitsSweep = false;
            if (backlog.index != REMOVED && backlog.isSealed && backlog.lacking() == 0 && !hasBatch.test(backlog)) {
                endings++;
                return backlog;
            }
        }
        return null;
    }

    /** Those that pass the test, which must be the same each time, and depend only on the backlog and its seal. */
    Ranking ranked(Predicate<Backlog> hasBatch, boolean onlySealed) {
        if (rankedAsOf != partitions.renumberings()) {
            rankedAsOf = partitions.renumberings();
            for (int i = 0; i < all.size(); i++) {
                unrank(all.get(i));
                onChange(all.get(i));
            }
        }
        while (!unranked.isEmpty()) {
            Backlog backlog = unranked.removeLast();
            backlog.awaitsRanking = false;
            if (backlog.index != REMOVED) {
                unrank(backlog);
                if (hasBatch.test(backlog)) {
                    rank(backlog);
                }
            }
        }
        return onlySealed && sealedWithBatch != null ? sealedWithBatch : withBatch;
    }

    private void rank(Backlog backlog) {
        backlog.place = backlog.partition.place;
        withBatch.put(backlog);
        if (sealedWithBatch != null && backlog.isSealed) {
            sealedWithBatch.put(backlog);
        }
    }

    private void unrank(Backlog backlog) {
        withBatch.remove(backlog);
        if (sealedWithBatch != null) {
            sealedWithBatch.remove(backlog);
        }
    }
}
