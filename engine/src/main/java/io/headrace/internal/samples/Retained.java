package io.headrace.internal.samples;

import io.headrace.internal.layout.SlabLayout;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Tables;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import org.jspecify.annotations.Nullable;

/** How much of the store the samples of retained partitions take, which no eviction can have back. */
public final class Retained {
    /** The slab as it would be with only their values in it. Kept only in a store that evicts. */
    private final @Nullable Pages pages;

    private final PageRanges ranges = new PageRanges();
    private boolean areRangesStale;
    private int samples;

    public Retained(Tables tables) {
        StoreSpec spec = tables.spec();
        boolean mayBeInTheWay =
                spec.whenFull() == WhenFull.EVICT && !spec.retain().isEmpty();
        pages = mayBeInTheWay ? new Pages(SlabLayout.of(spec.memoryBytes()), tables.storage()::zeroes) : null;
    }

    public int samples() {
        return samples;
    }

    public int pageCount() {
        return pages == null ? 0 : pages.usedCount();
    }

    /** Read only. */
    public PageRanges ranges() {
        if (pages != null && areRangesStale) {
            pages.listUsed(ranges);
            areRangesStale = false;
        }
        return ranges;
    }

    void count(int change) {
        samples += change;
    }

    void weigh(FieldTable field, int from, int to, boolean adds) {
        if (pages != null) {
            field.forEachExtent(from, to, adds ? pages::addValues : pages::removeValues);
            areRangesStale = true;
        }
    }
}
