package io.headrace.internal.select;

import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Slots;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Object2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A consumer's backlogs: the default partition's, and one for each other in which it has samples to finish. */
final class Backlogs {
    private final Slots slots;
    private final Bitset ready;
    private final Backlog unnamed;
    private final Map<Partition, Backlog> named = new Object2ObjectHashMap<>();
    private final List<Backlog> all = new ArrayList<>();
    private final List<Backlog> spares = new ArrayList<>();

    Backlogs(Partition unnamedPartition, Slots slots, Bitset ready) {
        this.slots = slots;
        this.ready = ready;
        unnamed = new Backlog(unnamedPartition, slots, ready);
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
            named.put(partition, backlog);
            // In an order that a restore keeps, since a random draw chooses among them by place.
            int place = all.size();
            while (place > 1 && all.get(place - 1).partition.isNewerThan(partition)) {
                place--;
            }
            all.add(place, backlog);
        }
        return backlog;
    }

    void removeIfEmpty(Backlog backlog) {
        if (backlog.remaining == 0 && backlog.partition.row != 0) {
            named.remove(backlog.partition);
            all.remove(backlog);
            backlog.queue.clear();
            backlog.suspectQueue.clear();
            spares.add(backlog);
        }
    }
}
