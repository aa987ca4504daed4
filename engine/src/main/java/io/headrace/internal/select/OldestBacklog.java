package io.headrace.internal.select;

import io.headrace.internal.table.Slots;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2IntHashMap;
import org.jspecify.annotations.Nullable;

/** A binary heap of backlogs, by the oldest ready sample of each. */
final class OldestBacklog implements Ranking {
    private static final int ABSENT = -1;

    private final Slots slots;
    private final List<Backlog> heap = new ArrayList<>();
    private final Int2IntHashMap placeByRow = new Int2IntHashMap(ABSENT);

    OldestBacklog(Slots slots) {
        this.slots = slots;
    }

    @Override
    public void put(Backlog backlog) {
        backlog.oldestId = backlog.nextQueue().oldestId();
        backlog.oldestBirth = slots.birth(slots.slotOf(backlog.oldestId));
        heap.add(backlog);
        settle(backlog, heap.size() - 1);
    }

    @Override
    public void remove(Backlog backlog) {
        int place = placeByRow.remove(backlog.partition.row);
        if (place != ABSENT) {
            Backlog last = heap.removeLast();
            if (place < heap.size()) {
                settle(last, place);
            }
        }
    }

    @Override
    public @Nullable Backlog first() {
        return heap.isEmpty() ? null : heap.getFirst();
    }

    /** Fills a hole, which moves up or down to where the backlog belongs. */
    private void settle(Backlog backlog, int place) {
        int hole = place;
        for (; hole > 0 && isOlder(backlog, heap.get((hole - 1) / 2)); hole = (hole - 1) / 2) {
            set(hole, heap.get((hole - 1) / 2));
        }
        for (int child = 2 * hole + 1; child < heap.size(); child = 2 * hole + 1) {
            if (child + 1 < heap.size() && isOlder(heap.get(child + 1), heap.get(child))) {
                child++;
            }
            if (!isOlder(heap.get(child), backlog)) {
                break;
            }
            set(hole, heap.get(child));
            hole = child;
        }
        set(hole, backlog);
    }

    private void set(int place, Backlog backlog) {
        heap.set(place, backlog);
        placeByRow.put(backlog.partition.row, place);
    }

    private static boolean isOlder(Backlog backlog, Backlog other) {
        return RunQueue.precedes(backlog.oldestBirth, backlog.oldestId, other.oldestBirth, other.oldestId);
    }
}
