package io.headrace.internal.samples;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.table.Slots;
import org.jspecify.annotations.Nullable;

/** The live samples of each named partition, so that clearing one looks at no others. */
final class PartitionMembers {
    private final Slots slots;
    private final @Nullable ReadyQueue[] byRow;

    PartitionMembers(Slots slots, int rows) {
        this.slots = slots;
        byRow = new ReadyQueue[rows];
    }

    /** Call once the partition's size counts the run. */
    void onEnter(Partition partition, int from, int to) {
        if (partition.row != 0) {
            ReadyQueue queue = queueOf(partition);
            if (partition.size() == to - from) {
                queue.clear();
            }
            queue.add(from, to, partition.size());
        }
    }

    /** Lists the oldest, which the caller must then drop. */
    void take(Partition partition, int most, IdRuns ids) {
        ids.clear();
        queueOf(partition).take(most, ids);
    }

    private ReadyQueue queueOf(Partition partition) {
        ReadyQueue queue = byRow[partition.row];
        if (queue == null) {
            queue = new ReadyQueue(slots, slots.live());
            byRow[partition.row] = queue;
        }
        return queue;
    }
}
