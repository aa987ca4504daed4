package io.headrace.internal.select;

import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Storage;
import io.headrace.internal.table.Tables;
import java.util.ArrayList;
import java.util.List;

/** One selector's arrays, which go when it does. */
final class PrivateMemory {
    private final Storage storage;
    private final int slots;
    private final List<Region> regions = new ArrayList<>();

    PrivateMemory(Tables tables) {
        storage = tables.storage();
        slots = tables.slots().capacity();
    }

    Bitset bits() {
        return new Bitset(keep(storage.zeroes(Bitset.bytesFor(slots))), 0, slots);
    }

    Region zeroedInts() {
        return keep(storage.zeroes((long) slots * Integer.BYTES));
    }

    Region zeroes(long bytes) {
        return keep(storage.zeroes(bytes));
    }

    /** Each must be written before it is read. */
    Region ints() {
        return keep(storage.scratch((long) slots * Integer.BYTES));
    }

    void free() {
        regions.forEach(storage::free);
        regions.clear();
    }

    private Region keep(Region region) {
        regions.add(region);
        return region;
    }
}
