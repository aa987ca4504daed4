package io.headrace.internal.flow;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.samples.Retained;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.slab.Pieces;
import io.headrace.internal.slab.ValueSizes;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import java.util.List;

/** The slab as it would be with every sample evicted: only holds and retained samples keep pages then. */
public final class HeldPages {
    private final Pages pages;
    private final Holds holds;
    private final Retained retained;
    private final FreeSet unheld;
    private final PageRanges pieces = new PageRanges();

    public HeldPages(Tables tables, Retained retained) {
        this.retained = retained;
        pages = tables.pages();
        holds = tables.holds();
        unheld = new FreeSet(pages.count(), tables.storage()::zeroes);
    }

    /** Whether the first so many of these columns would fit together. They must be measured. */
    public boolean leaveRoomFor(List<ValueSizes> columns, int count) {
        long length = 0;
        for (int i = 0; i < count; i++) {
            length += pages.lengthOf(columns.get(i).totalBytes());
        }
        if (mustLeaveAGap(length)) {
            return true;
        }
        mark();
        for (int i = 0; i < count; i++) {
            if (!claim(columns.get(i), 0)) {
                return false;
            }
        }
        return true;
    }

    boolean leaveRoomFor(ValueSizes column) {
        if (mustLeaveAGap(pages.lengthOf(column.totalBytes()))) {
            return true;
        }
        FreeSet marked = mark();
        return marked.find(pages.lengthOf(column.totalBytes()), pages.count()) != FreeSet.NONE || claim(column, 0);
    }

    /** Starts afresh from the holds. The caller may claim more. */
    FreeSet mark() {
        unheld.release(0, pages.count());
        PageRanges kept = retained.ranges();
        for (int range = 0; range < kept.size(); range++) {
            unheld.claim(kept.from(range), kept.to(range));
        }
        for (int place = HoldLayout.PUBLICATION_OWNER; place <= CatalogLayout.HOST_PLACE; place++) {
            for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
                for (int range = 0; range < holds.rangeCount(hold); range++) {
                    unheld.claim(holds.firstPage(hold, range), holds.endPage(hold, range));
                }
            }
        }
        return unheld;
    }

    /** Claims {@link #pieces} for a column, of what is unmarked. Returns whether there are enough. */
    boolean claim(ValueSizes column, int start) {
        return Pieces.claim(unheld, pages.shift(), column, start, pages.count(), pieces);
    }

    PageRanges pieces() {
        return pieces;
    }

    private boolean mustLeaveAGap(long length) {
        return pages.count() - pages.heldPages() - retained.pageCount()
                >= (pages.heldRanges() + retained.ranges().size() + 1) * length;
    }
}
