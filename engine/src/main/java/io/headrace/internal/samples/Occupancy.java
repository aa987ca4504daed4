package io.headrace.internal.samples;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Tables;

/** Which slots are taken, and which the next put gets. */
public final class Occupancy {
    private final FreeSet free;
    private final Catalog catalog;
    private int slotsEverUsed;

    public Occupancy(Tables tables) {
        free = new FreeSet(tables.slots().capacity(), tables.storage()::zeroes);
        catalog = tables.catalog();
    }

    /** The samples that are live. */
    public int size() {
        return free.usedCount();
    }

    public int freeSlots() {
        return free.size() - size();
    }

    /** No slot from this one on has had a sample under this host. */
    public int slotsEverUsed() {
        return slotsEverUsed;
    }

    /** The ids that the next put would give its samples: the lowest free slots. There must be enough. */
    public void chooseIds(int count, IdRuns ids) {
        ids.clear();
        long base = catalog.nextId();
        int from = free.find(1, free.size());
        while (ids.rows() < count) {
            from = free.nextFree(from);
            int to = free.nextUsed(from, Math.min(free.size(), from + count - ids.rows()));
            ids.add(base + from, to - from);
            from = to;
        }
    }

    void claim(int from, int to) {
        free.claim(from, to);
        slotsEverUsed = Math.max(slotsEverUsed, to);
    }

    void release(int from, int to) {
        free.release(from, to);
    }
}
