package io.headrace.internal.slab;

import io.headrace.internal.layout.SlabLayout;
import io.headrace.internal.os.Region;
import java.util.function.LongFunction;

/**
 * A page is free when its weight is zero. Each byte of a live value weighs one, and so does each hold. Bytes add up
 * however they are split, so a packed column is weighed in one pass over its pages and freed a sample at a time.
 */
public final class Pages {
    private static final int FEW_PAGES = 2;

    private final int shift;
    private final Region weights;
    private final FreeSet free;
    private long releases;
    private long heldRanges;
    private long heldPages;

    public Pages(SlabLayout layout, LongFunction<Region> zeroes) {
        shift = layout.pageShift();
        weights = zeroes.apply((long) layout.pages() * Long.BYTES);
        free = new FreeSet(layout.pages(), zeroes);
    }

    public int shift() {
        return shift;
    }

    public int count() {
        return free.size();
    }

    public int usedCount() {
        return free.usedCount();
    }

    /** Goes up whenever pages become free. */
    public long releases() {
        return releases;
    }

    public long heldRanges() {
        return heldRanges;
    }

    /** A page counts once for each hold on it. */
    public long heldPages() {
        return heldPages;
    }

    public long bytes(int pages) {
        return (long) pages << shift;
    }

    /** The pages that so many bytes need. They must be no more than the slab has. */
    public int lengthOf(long bytes) {
        return (int) Math.ceilDiv(bytes, bytes(1));
    }

    public long weight(int page) {
        return weights.getLong((long) page * Long.BYTES);
    }

    public boolean isUsed(int page) {
        return free.isUsed(page);
    }

    /** The first of so many free pages below the limit, from {@code preferred} on if that is easy; or NONE. */
    public int find(int pages, int preferred, int limit) {
        int first = preferred == 0 ? FreeSet.NONE : free.findNear(preferred, pages, limit);
        return first == FreeSet.NONE ? free.find(pages, limit) : first;
    }

    /** The first of the highest so many free pages that are adjacent; or NONE. It looks at every gap. */
    public int findHighest(int pages) {
        int first = FreeSet.NONE;
        for (int from = free.nextFree(0), to; from < count(); from = free.nextFree(to)) {
            to = free.nextUsed(from, count());
            first = to - from >= pages ? to - pages : first;
        }
        return first;
    }

    /** Lists free {@link Pieces} for a column, and returns whether there are enough. */
    public boolean findPieces(ValueSizes values, int preferred, int limit, PageRanges pieces) {
        if (bytes(count() - usedCount()) < values.totalBytes()) {
            return false;
        }
        boolean fits = Pieces.claim(free, shift, values, preferred, limit, pieces);
        for (int piece = 0; piece < pieces.size(); piece++) {
            free.release(pieces.from(piece), pieces.to(piece));
        }
        return fits;
    }

    public void listUsed(PageRanges ranges) {
        ranges.clear();
        for (int from = free.nextUsed(0, count()); from < count(); ) {
            int to = free.nextFree(from);
            ranges.add(from, to);
            from = free.nextUsed(to, count());
        }
    }

    /** Call before holding many scattered ranges. */
    public void prefetch(PageRanges ranges) {
        ranges.prefetchRowsOf(weights, Long.SIZE);
    }

    public void hold(int from, int to) {
        heldRanges++;
        heldPages += to - from;
        weigh(from, to, 1);
    }

    public void letGo(int from, int to) {
        heldRanges--;
        heldPages -= to - from;
        weigh(from, to, -1);
    }

    public void addValues(long offset, long lengthBytes) {
        weighBytes(offset, lengthBytes, 1);
    }

    public void removeValues(long offset, long lengthBytes) {
        weighBytes(offset, lengthBytes, -1);
    }

    private void weighBytes(long offset, long lengthBytes, long sign) {
        int first = (int) (offset >>> shift);
        int last = (int) ((offset + lengthBytes - 1) >>> shift);
        if (first == last) {
            weigh(first, sign * lengthBytes);
            return;
        }
        weigh(first, sign * (bytes(first + 1) - offset));
        weigh(first + 1, last, sign * bytes(1));
        weigh(last, sign * (offset + lengthBytes - bytes(last)));
    }

    private void weigh(int page, long change) {
        long old = weight(page);
        weights.putLong((long) page * Long.BYTES, old + change);
        if (old == 0) {
            free.claim(page, page + 1);
        } else if (old + change == 0) {
            release(page, page + 1);
        }
    }

    private void weigh(int from, int to, long change) {
        if (to - from <= FEW_PAGES) {
            for (int page = from; page < to; page++) {
                weigh(page, change);
            }
            return;
        }
        int freed = weights.addToEach((long) from * Long.BYTES, to - from, change);
        if (change > 0) {
            free.claim(from, to);
        } else if (freed == to - from) {
            release(from, to);
        } else if (freed > 0) {
            releaseWeightless(from, to);
        }
    }

    private void releaseWeightless(int from, int to) {
        for (int page = from; page < to; page++) {
            int weightless = weights.matchProgression((long) page * Long.BYTES, to - page, 0, 0);
            if (weightless > 0) {
                release(page, page + weightless);
                page += weightless;
            }
        }
    }

    private void release(int from, int to) {
        free.release(from, to);
        releases++;
    }
}
