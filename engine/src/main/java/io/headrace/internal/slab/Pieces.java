package io.headrace.internal.slab;

/**
 * Lays a column out over several gaps, cutting it between values. Each piece takes as many of the next values as fit in
 * it, so the ranges alone say where every value lies.
 */
public final class Pieces {
    private Pieces() {}

    /**
     * Claims pieces below the limit, from {@code start} on and then from the bottom, and lists them. Returns whether
     * they hold every value.
     */
    public static boolean claim(
            FreeSet free, int pageShift, ValueSizes values, int start, int limit, PageRanges pieces) {
        pieces.clear();
        long pageBytes = 1L << pageShift;
        long leftBytes = values.totalBytes();
        for (int row = 0, next = start; leftBytes > 0; ) {
            while (values.bytesOf(row) == 0) {
                row++;
            }
            long least = Math.ceilDiv(values.bytesOf(row), pageBytes);
            int from = firstGap(free, least, next, limit);
            if (from == FreeSet.NONE) {
                from = firstGap(free, least, 0, limit);
            }
            if (from == FreeSet.NONE) {
                return false;
            }
            int gapEnd = free.nextUsed(from, (int) Math.min(limit, from + Math.ceilDiv(leftBytes, pageBytes)));
            int endRow = values.endWithin(row, (gapEnd - from) * pageBytes);
            long bytes = values.bytesOf(row, endRow);
            next = from + (int) Math.ceilDiv(bytes, pageBytes);
            free.claim(from, next);
            pieces.addApart(from, next);
            leftBytes -= bytes;
            row = endRow;
        }
        return true;
    }

    private static int firstGap(FreeSet free, long length, int from, int limit) {
        for (int start = free.nextFree(from); length <= limit - start; ) {
            int end = free.nextUsed(start, start + (int) length);
            if (end - start == length) {
                return start;
            }
            start = free.nextFree(end);
        }
        return FreeSet.NONE;
    }
}
