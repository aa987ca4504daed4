package io.headrace.internal.delivery;

import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.select.Windows;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Slots;
import io.headrace.spec.Field;
import org.jspecify.annotations.Nullable;

/** Writes a manifest's columns a row at a time, for rows that are scattered, are cut to windows, or have marks. */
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
        if (offsets.length < rows) {
            offsets = new long[rows];
            slotOfRow = new int[rows];
        }
        ids.expand(offsets);
        for (int row = 0; row < rows; row++) {
            slotOfRow[row] = slots.slotOf(offsets[row]);
        }
    }

    /** Writes all that follows a column's type, and adds the pages that its rows touch to {@code ranges}. */
    void write(FieldTable table, boolean isMarked, @Nullable Windows windows, PageRanges ranges, Encoder reply) {
        table.prefetch(slotOfRow, rows);
        long offsetsAt = reply.skip((long) rows * Long.BYTES);
        long marksAt = reply.skip(isMarked ? rows : 0);
        boolean addsSteps = windows != null && table.field().dimension(0) != Field.VARIES;
        for (int row = 0; row < rows; row++) {
            byte mark = isMarked ? table.mark(slotOfRow[row]) : Mark.VALUE;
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
            offsets[row] = table.offset(slotOfRow[row]);
            long bytes = whole(table, row, reply);
            if (windows != null) {
                long stepBytes = bytes / Math.max(1, table.steps(slotOfRow[row]));
                reply.memory().putInt(sizesAt, windows.steps(row));
                offsets[row] += windows.starts()[row] * stepBytes;
                bytes = windows.steps(row) * stepBytes;
            }
            if (bytes > 0) {
                ranges.add((int) (offsets[row] >>> pageShift), (int) ((offsets[row] + bytes - 1) >>> pageShift) + 1);
            }
        }
        reply.memory().putLongs(offsetsAt, offsets, rows);
    }

    /** Writes the row's sizes, and returns its bytes. */
    private long whole(FieldTable table, int row, Encoder reply) {
        if (table.sizeRowBytes() == 0) {
            return table.field().unitBytes();
        }
        long at = reply.skip(table.sizeRowBytes());
        table.copySizes(slotOfRow[row], 1, reply.memory(), at);
        return table.valueBytes(slotOfRow[row]);
    }
}
