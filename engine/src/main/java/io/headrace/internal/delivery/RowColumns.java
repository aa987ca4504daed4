package io.headrace.internal.delivery;

import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.select.Chunks;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Slots;
import io.headrace.spec.Field;
import org.jspecify.annotations.Nullable;

/** Writes a manifest's columns a row at a time, for rows that are scattered, are cut to chunks, or have marks. */
final class RowColumns {
    private final Slots slots;
    private final int pageShift;
    private int[] slotOfRow = {};
    private long[] offsets = {};
    private int rows;

    RowColumns(Slots slots, int pageShift) {
        this.slots = slots;
        this.pageShift = pageShift;
    }

    void begin(IdRuns ids) {
        rows = ids.rows();
        if (slotOfRow.length < rows) {
            offsets = new long[rows];
            slotOfRow = new int[rows];
        }
        ids.expand(offsets);
        for (int row = 0; row < rows; row++) {
            slotOfRow[row] = slots.slotOf(offsets[row]);
        }
    }

    /** Good until the next {@link #begin}. */
    int[] slots() {
        return slotOfRow;
    }

    /** Writes all that follows a column's type, and adds the pages that its rows touch to {@code ranges}. */
    void write(FieldTable table, boolean isMarked, @Nullable Chunks chunks, PageRanges ranges, Encoder reply) {
        write(table, slotOfRow, rows, isMarked, chunks, ranges, reply);
    }

    /** The same from the offsets on, for the values in any slots. */
    void write(
            FieldTable table,
            int[] from,
            int count,
            boolean isMarked,
            @Nullable Chunks chunks,
            PageRanges ranges,
            Encoder reply) {
        offsets = offsets.length < count ? new long[count] : offsets;
        table.prefetch(from, count);
        long offsetsAt = reply.skip((long) count * Long.BYTES);
        long marksAt = reply.skip(isMarked ? count : 0);
        boolean addsSteps = chunks != null && table.field().dimension(0) != Field.VARIES;
        for (int row = 0; row < count; row++) {
            byte mark = isMarked ? table.mark(from[row]) : Mark.VALUE;
            if (isMarked) {
                reply.memory().putByte(marksAt + row, mark);
            }
            long sizesAt = reply.skip(addsSteps ? Integer.BYTES : 0);
            if (!Mark.hasBytes(mark)) {
                offsets[row] = 0;
                reply.skip(table.sizeRowBytes());
                reply.memory().zero(sizesAt, reply.length() - sizesAt);
                continue;
            }
            offsets[row] = table.offset(from[row]);
            long bytes = whole(table, from[row], reply);
            if (chunks != null) {
                long stepBytes = bytes / Math.max(1, table.steps(from[row]));
                reply.memory().putInt(sizesAt, chunks.steps(row));
                offsets[row] += chunks.starts()[row] * stepBytes;
                bytes = chunks.steps(row) * stepBytes;
            }
            if (bytes > 0) {
                ranges.add((int) (offsets[row] >>> pageShift), (int) ((offsets[row] + bytes - 1) >>> pageShift) + 1);
            }
        }
        reply.memory().putLongs(offsetsAt, offsets, count);
    }

    /** Writes the value's sizes, and returns its bytes. */
    private static long whole(FieldTable table, int slot, Encoder reply) {
        if (table.sizeRowBytes() == 0) {
            return table.field().unitBytes();
        }
        long at = reply.skip(table.sizeRowBytes());
        table.copySizes(slot, 1, reply.memory(), at);
        return table.valueBytes(slot);
    }
}
