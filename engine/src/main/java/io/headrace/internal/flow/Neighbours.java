package io.headrace.internal.flow;

import io.headrace.internal.os.Region;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.slab.ValueSizes;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.util.function.IntPredicate;

/**
 * Chooses pages to empty, for a column that the oldest samples would leave no room for. They are those whose samples
 * cost least to lose: a sample costs all its bytes, and up to twice that the newer it is. It reads every live slot.
 */
final class Neighbours {
    private final Slots slots;
    private final Fields fields;
    private final Pages pages;
    private final Occupancy occupancy;
    private final HeldPages held;
    private final IntPredicate isSpared;
    private final Bitset chosen;
    // For each page, the cost of the values that begin below it, and of those that end below it.
    private final Region begun;
    private final Region ended;

    Neighbours(Tables tables, Occupancy occupancy, HeldPages held, IntPredicate isSpared) {
        this.occupancy = occupancy;
        this.held = held;
        this.isSpared = isSpared;
        slots = tables.slots();
        fields = tables.fields();
        pages = tables.pages();
        chosen = new Bitset(tables.storage().scratch(Bitset.bytesFor(pages.count())), 0, pages.count());
        begun = tables.storage().scratch(at(pages.count() + 1));
        ended = tables.storage().scratch(at(pages.count() + 1));
    }

    /**
     * Returns false if it has had to choose pages of samples that should be spared.
     *
     * @param leastPages if the column needs fewer, the pages after its own are chosen too
     */
    boolean choose(ValueSizes column, int leastPages) {
        chosen.clear(0, pages.count());
        FreeSet usable = held.mark();
        weigh(usable);
        if (chooseFrom(usable, column, leastPages)) {
            return true;
        }
        if (!chooseFrom(held.mark(), column, 0)) {
            held.mark();
            choosePieces(column, 0);
        }
        return false;
    }

    /** Whether a live sample has a value in the pages that were chosen. */
    boolean isInTheWay(int slot) {
        for (FieldTable field : fields.tables()) {
            long bytes = bytesOf(field, slot);
            int end = bytes == 0 ? 0 : pages.lengthOf(field.offset(slot) + bytes);
            if (bytes > 0 && chosen.nextSet(firstPageOf(field, slot), end) < end) {
                return true;
            }
        }
        return false;
    }

    private boolean chooseFrom(FreeSet usable, ValueSizes column, int leastPages) {
        int length = pages.lengthOf(column.totalBytes());
        int best = FreeSet.NONE;
        for (int from = usable.nextFree(0), to; from < pages.count(); from = usable.nextFree(to)) {
            to = usable.nextUsed(from, pages.count());
            best = cheapest(from, to, length, best);
        }
        if (best == FreeSet.NONE) {
            return choosePieces(column, cheapest(0, pages.count(), length, FreeSet.NONE));
        }
        chosen.set(best, Math.min(pages.count(), best + Math.max(length, leastPages)));
        return true;
    }

    private boolean choosePieces(ValueSizes column, int start) {
        boolean fits = held.claim(column, start);
        for (int piece = 0; fits && piece < held.pieces().size(); piece++) {
            chosen.set(held.pieces().from(piece), held.pieces().to(piece));
        }
        return fits;
    }

    /** The start of the cheapest stretch of this length in a range, unless the one at {@code rival} is as cheap. */
    private int cheapest(int from, int to, int length, int rival) {
        int best = rival;
        for (int start = from; start + length <= to; start++) {
            if (best == FreeSet.NONE || costOf(start, length) < costOf(best, length)) {
                best = start;
            }
        }
        return best;
    }

    private double costOf(int start, int length) {
        return begun.getDouble(at(start + length)) - ended.getDouble(at(start));
    }

    /** Adds up the costs, and takes the pages of spared samples out of those that are usable. */
    private void weigh(FreeSet usable) {
        begun.zero(0, begun.size());
        ended.zero(0, ended.size());
        int end = occupancy.slotsEverUsed();
        double oldest = Double.POSITIVE_INFINITY;
        double newest = Double.NEGATIVE_INFINITY;
        for (int slot = slots.live().nextSet(0, end);
                slot < end;
                slot = slots.live().nextSet(slot + 1, end)) {
            oldest = Math.min(oldest, (double) slots.birth(slot));
            newest = Math.max(newest, (double) slots.birth(slot));
        }
        for (int slot = slots.live().nextSet(0, end);
                slot < end;
                slot = slots.live().nextSet(slot + 1, end)) {
            weigh(slot, 1 + ((double) slots.birth(slot) - oldest) / Math.max(1, newest - oldest), usable);
        }
        for (int page = 0; page < pages.count(); page++) {
            add(begun, page + 1, begun.getDouble(at(page)));
            add(ended, page + 1, ended.getDouble(at(page)));
        }
    }

    private void weigh(int slot, double costPerByte, FreeSet usable) {
        long sampleBytes = 0;
        for (FieldTable field : fields.tables()) {
            sampleBytes += bytesOf(field, slot);
        }
        boolean spares = isSpared.test(slot);
        for (FieldTable field : fields.tables()) {
            long bytes = bytesOf(field, slot);
            if (bytes > 0) {
                int end = pages.lengthOf(field.offset(slot) + bytes);
                add(begun, firstPageOf(field, slot) + 1, costPerByte * (double) sampleBytes);
                add(ended, end, costPerByte * (double) sampleBytes);
                if (spares) {
                    usable.claim(firstPageOf(field, slot), end);
                }
            }
        }
    }

    private int firstPageOf(FieldTable field, int slot) {
        return (int) (field.offset(slot) >>> pages.shift());
    }

    private static long bytesOf(FieldTable field, int slot) {
        return field.has().get(slot) ? field.valueBytes(slot) : 0;
    }

    private static void add(Region costs, int page, double cost) {
        costs.putDouble(at(page), costs.getDouble(at(page)) + cost);
    }

    private static long at(int page) {
        return (long) page * Double.BYTES;
    }
}
