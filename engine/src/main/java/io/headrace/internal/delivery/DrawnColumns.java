package io.headrace.internal.delivery;

import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.select.Windows;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Slots;
import org.jspecify.annotations.Nullable;

/** Writes a manifest's columns a row at a time, for a batch whose rows are scattered or are cut to windows. */
final class DrawnColumns {
    private final Slots slots;
    private final int pageShift;
    private int[] slotOfRow = {};
    private long[] offsets = {};
    private int rows;

    DrawnColumns(Slots slots, int pageShift) {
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

    /** Adds the pages that the rows touch to {@code ranges}. */
    void write(FieldTable table, @Nullable Windows windows, PageRanges ranges, Encoder reply) {
        table.prefetch(slotOfRow, rows);
        long offsetsAt = ManifestLayout.beginColumn(reply, table.id() | (windows == null ? 0 : ManifestLayout.CHUNKED));
        reply.skip((long) rows * Long.BYTES);
        for (int row = 0; row < rows; row++) {
            offsets[row] = table.offset(slotOfRow[row]);
            long bytes = windows == null ? whole(table, row, reply) : window(table, windows, row, reply);
            if (bytes > 0) {
                ranges.add((int) (offsets[row] >>> pageShift), (int) ((offsets[row] + bytes - 1) >>> pageShift) + 1);
            }
        }
        reply.memory().putLongs(offsetsAt, offsets, rows);
        ManifestLayout.endColumn(reply, offsetsAt);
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

    /** Like {@link #whole}, and moves the row's offset to its window. */
    private long window(FieldTable table, Windows windows, int row, Encoder reply) {
        long stepsAt = reply.skip(table.stepsVary() ? 0 : Integer.BYTES);
        long stepBytes = whole(table, row, reply) / Math.max(1, table.steps(slotOfRow[row]));
        reply.memory().putInt(stepsAt, windows.steps(row));
        offsets[row] += windows.starts()[row] * stepBytes;
        return windows.steps(row) * stepBytes;
    }
}
