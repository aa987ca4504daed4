package io.headrace.internal.delivery;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.ManifestLayout.CHUNKED;
import static io.headrace.internal.layout.ManifestLayout.MARKED;
import static io.headrace.internal.layout.ManifestLayout.NAMED;
import static io.headrace.internal.layout.ManifestLayout.PACKED;

import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.select.Chunks;
import io.headrace.internal.select.StepWindows;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.Window;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes the columns of a manifest's fields, and gathers the pages that their values touch. */
final class FieldWriter {
    /** With the longest name and type, and the offset of a packed column. */
    private static final int HEAD_BYTES =
            ManifestLayout.COLUMN_HEAD_BYTES + (4 + Limits.DIMENSIONS) * Integer.BYTES + Limits.NAME_BYTES + Long.BYTES;

    final PageRanges ranges = new PageRanges();
    private final Slots slots;
    private final Fields fields;
    private final int pageShift;
    private final RowColumns rowColumns;
    private final WindowRows windowRows;
    private final ExtentSink onExtent = this::onExtent;
    private IdRuns ids = new IdRuns();
    private boolean hasRows;
    private int columns;
    private long firstOffset;
    private long endOffset;
    private boolean packed;

    FieldWriter(Tables tables) {
        slots = tables.slots();
        fields = tables.fields();
        pageShift = tables.pages().shift();
        rowColumns = new RowColumns(slots, pageShift);
        windowRows = new WindowRows(tables.stepLinks());
    }

    /** With a mark for each value, and the size that a chunk adds or the flag that a window does. */
    long mostBytes(int field, int rows) {
        return HEAD_BYTES + rows * (Long.BYTES + 1 + (fields.typeOf(field).sizesPerValue() + 1L) * Integer.BYTES);
    }

    void begin(IdRuns samples) {
        ids = samples;
        ranges.clear();
        columns = 0;
        hasRows = false;
    }

    int columns() {
        return columns;
    }

    boolean anyHas(int field) {
        FieldTable table = fields.table(field);
        for (int run = 0; table != null && run < ids.runs(); run++) {
            if (table.has().nextSet(slot(run), end(run)) < end(run)) {
                return true;
            }
        }
        return false;
    }

    /**
     * @param flags NAMED, or none
     * @param mayLack whether a sample can be without the field
     * @param chunks null unless the field is cut to them
     */
    void write(int field, int flags, boolean mayLack, boolean isScattered, @Nullable Chunks chunks, Encoder reply) {
        ranges.setTag(Math.min(++columns, Limits.FIELDS));
        FieldTable table = fields.table(field);
        long bodyAt;
        if (table == null) {
            bodyAt = beginColumn(field, ids.rows() == 0 ? 0 : MARKED, Field.NULL, reply);
            long bytes = ids.rows() * (Long.BYTES + 1L);
            long at = reply.skip(bytes);
            reply.memory().zero(at, bytes);
        } else {
            boolean isMarked = field != KEY_FIELD && (mayLack || table.hasMarks()) && !areValues(table);
            bodyAt = isMarked || isScattered
                    ? writeRows(
                            table,
                            flags | (isMarked ? MARKED : 0),
                            table.field().rank() == 0 ? null : chunks,
                            reply)
                    : writeRuns(table, flags, reply);
        }
        ManifestLayout.endColumn(reply, bodyAt);
    }

    /** Call after {@link #begin}, for a batch that has windows. */
    void findSteps(StepWindows windows) {
        rowColumns.begin(ids);
        hasRows = true;
        windowRows.find(windows, rowColumns.slots(), ids.rows());
    }

    /** For a field that has a table. */
    void writeWindows(int field, int flags, boolean mayLack, Window window, Encoder reply) {
        ranges.setTag(Math.min(++columns, Limits.FIELDS));
        FieldTable table = Objects.requireNonNull(fields.table(field));
        int[] steps = windowRows.slotsIn(window);
        int count = ids.rows() * window.steps();
        boolean isMarked = false;
        for (int i = 0; (mayLack || table.hasMarks()) && i < count; i++) {
            isMarked |= table.mark(steps[i]) != Mark.VALUE;
        }
        long bodyAt =
                beginColumn(field, flags | ManifestLayout.WINDOWED | (isMarked ? MARKED : 0), table.field(), reply);
        windowRows.writeExtent(window, reply);
        rowColumns.write(table, steps, count, isMarked, null, ranges, reply);
        ManifestLayout.endColumn(reply, bodyAt);
    }

    private boolean areValues(FieldTable table) {
        for (int run = 0; run < ids.runs(); run++) {
            if (!table.areValues(slot(run), end(run))) {
                return false;
            }
        }
        return true;
    }

    private long beginColumn(int field, int flags, Field type, Encoder reply) {
        long bodyAt = ManifestLayout.beginColumn(reply, field | flags);
        if ((flags & NAMED) != 0) {
            reply.putBytes(fields.utf8Name(field));
        }
        reply.putType(type);
        if ((flags & CHUNKED) != 0) {
            reply.memory().putInt(reply.length() - (long) type.rank() * Integer.BYTES, Field.VARIES);
        }
        return bodyAt;
    }

    private long writeRows(FieldTable table, int flags, @Nullable Chunks chunks, Encoder reply) {
        if (!hasRows) {
            rowColumns.begin(ids);
            hasRows = true;
        }
        long bodyAt = beginColumn(table.id(), flags | (chunks == null ? 0 : CHUNKED), table.field(), reply);
        rowColumns.write(table, (flags & MARKED) != 0, chunks, ranges, reply);
        return bodyAt;
    }

    private long writeRuns(FieldTable table, int flags, Encoder reply) {
        firstOffset = 0;
        endOffset = -1;
        packed = true;
        for (int run = 0; run < ids.runs(); run++) {
            if (table.reportIfShuffled(slot(run), end(run), onExtent)) {
                packed = false;
            } else {
                table.forEachExtent(slot(run), end(run), onExtent);
            }
        }
        long bodyAt = beginColumn(table.id(), flags | (packed ? PACKED : 0), table.field(), reply);
        if (packed) {
            reply.putLong(firstOffset);
        }
        for (int run = 0; !packed && run < ids.runs(); run++) {
            long at = reply.skip((long) ids.count(run) * Long.BYTES);
            table.copyOffsets(slot(run), ids.count(run), reply.memory(), at);
        }
        for (int run = 0; table.sizeRowBytes() != 0 && run < ids.runs(); run++) {
            long at = reply.skip((long) ids.count(run) * table.sizeRowBytes());
            table.copySizes(slot(run), ids.count(run), reply.memory(), at);
        }
        return bodyAt;
    }

    private void onExtent(long offset, long lengthBytes) {
        if (endOffset < 0) {
            firstOffset = offset;
        } else {
            packed &= offset == endOffset;
        }
        endOffset = offset + lengthBytes;
        ranges.add((int) (offset >>> pageShift), (int) ((endOffset - 1) >>> pageShift) + 1);
    }

    private int slot(int run) {
        return slots.slotOf(ids.firstId(run));
    }

    private int end(int run) {
        return slot(run) + ids.count(run);
    }
}
