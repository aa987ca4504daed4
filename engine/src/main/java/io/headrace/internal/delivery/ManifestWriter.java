package io.headrace.internal.delivery;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.HoldLayout.RUN_BYTES;

import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Windows;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells a client where some samples' values are, and puts a hold on them, so that no later amend shows through. */
public final class ManifestWriter {
    private static final int HEAD_BYTES = 3 * Integer.BYTES;
    private static final int COLUMN_HEAD_BYTES = ManifestLayout.COLUMN_HEAD_BYTES + Long.BYTES;

    private final TableRoom room;
    private final Slots slots;
    private final Fields fieldTables;
    private final Pages pages;
    private final FactWriter facts;
    private final Holds holds;
    private final PageRanges ranges = new PageRanges();
    private final DrawnColumns drawnColumns;
    private final ExtentSink onExtent = this::onExtent;
    private long firstOffset;
    private long endOffset;
    private boolean packed;
    private boolean hasKeys;
    private int columns;

    public ManifestWriter(Tables tables, TableRoom room) {
        this.room = room;
        slots = tables.slots();
        fieldTables = tables.fields();
        pages = tables.pages();
        holds = tables.holds();
        facts = new FactWriter(slots, tables.columns());
        drawnColumns = new DrawnColumns(slots, pages.shift());
    }

    /** What must happen before any {@code rows} samples can be written, however scattered; null if nothing. */
    public @Nullable Outcome makeRoom(Session session, int rows, int[] fields, Encoder reply) {
        return makeRoom(session, rows, fields, 0, reply);
    }

    /** The same, for a batch. */
    public @Nullable Outcome makeRoom(Session session, int rows, ConsumerState consumer, Encoder reply) {
        long drawsBytes =
                goesRowByRow(consumer) ? rows * (2L * Long.BYTES + (long) consumer.inputs.length * Integer.BYTES) : 0;
        return makeRoom(session, rows, consumer.inputs, drawsBytes, reply);
    }

    private @Nullable Outcome makeRoom(Session session, int rows, int[] fields, long drawsBytes, Encoder reply) {
        boolean mayHaveKeys = fieldTables.table(KEY_FIELD) != null;
        long bytes = HEAD_BYTES + (long) rows * RUN_BYTES + (mayHaveKeys ? columnBytes(rows, KEY_FIELD) : 0);
        for (int field : fields) {
            bytes += columnBytes(rows, field);
        }
        Outcome obstacle = session.unlessReplyFits(bytes + drawsBytes + facts.mostBytes(rows), reply);
        return obstacle != null
                ? obstacle
                : room.inHolds(session, rows, (long) rows * (fields.length + (mayHaveKeys ? 1 : 0)));
    }

    /** Whether its rows are scattered, or are cut to windows. */
    private static boolean goesRowByRow(ConsumerState consumer) {
        return consumer.selector.sharesSamples() || consumer.selector.windows() != null;
    }

    private long columnBytes(int rows, int field) {
        return COLUMN_HEAD_BYTES + (long) rows * (Long.BYTES + table(field).sizeRowBytes());
    }

    /** The samples must be live and have the fields. */
    public void writeView(Session session, IdRuns ids, int[] fields, Encoder reply) {
        long holdAt = begin(ids, fields, reply);
        writeColumns(ids, fields, reply);
        end(session, HoldLayout.VIEW, 0, ids, holdAt, reply);
        facts.writeStored(ids, reply);
    }

    /** Returns the new hold. */
    public int writeBatch(
            Session session, ConsumerState consumer, IdRuns ids, Partition partition, long step, Encoder reply) {
        long holdAt = begin(ids, consumer.inputs, reply);
        if (goesRowByRow(consumer)) {
            writeDrawnColumns(consumer, ids, reply);
        } else {
            writeColumns(ids, consumer.inputs, reply);
        }
        int batch = end(session, HoldLayout.BATCH, consumer.index, ids, holdAt, reply);
        facts.writeOrigin(partition, step, reply);
        facts.writeStored(ids, reply);
        facts.writeDraws(consumer.selector, ids.rows(), reply);
        return batch;
    }

    /** Returns where the hold goes. */
    private long begin(IdRuns ids, int[] fields, Encoder reply) {
        ranges.clear();
        columns = 0;
        long holdAt = reply.skip(Integer.BYTES);
        hasKeys = anyHasKey(ids);
        reply.putIds(ids).putInt(fields.length + (hasKeys ? 1 : 0));
        return holdAt;
    }

    private void writeColumns(IdRuns ids, int[] fields, Encoder reply) {
        for (int field : fields) {
            writeColumn(table(field), ids, reply);
        }
    }

    private void writeDrawnColumns(ConsumerState consumer, IdRuns ids, Encoder reply) {
        Windows windows = consumer.selector.windows();
        if (windows != null) {
            windows.choose(ids);
        }
        drawnColumns.begin(ids);
        for (int field : consumer.inputs) {
            beginColumn();
            drawnColumns.write(table(field), windows != null && windows.cuts(field) ? windows : null, ranges, reply);
        }
        pages.prefetch(ranges);
    }

    private int end(Session session, int kind, int consumer, IdRuns ids, long holdAt, Encoder reply) {
        if (hasKeys) {
            writeColumn(table(KEY_FIELD), ids, reply);
        }
        int hold = holds.add(session.place, kind, consumer, ids, ranges);
        reply.memory().putInt(holdAt, hold);
        return hold;
    }

    private boolean anyHasKey(IdRuns ids) {
        FieldTable keys = fieldTables.table(KEY_FIELD);
        for (int run = 0; keys != null && run < ids.runs(); run++) {
            if (keys.has().count(slot(ids, run), slot(ids, run) + ids.count(run)) > 0) {
                return true;
            }
        }
        return false;
    }

    private void beginColumn() {
        columns++;
        ranges.setTag(Math.min(columns, Limits.FIELDS));
    }

    private void writeColumn(FieldTable table, IdRuns ids, Encoder reply) {
        beginColumn();
        firstOffset = 0;
        endOffset = -1;
        packed = true;
        for (int run = 0; run < ids.runs(); run++) {
            int from = slot(ids, run);
            if (table.reportIfShuffled(from, from + ids.count(run), onExtent)) {
                packed = false;
            } else {
                table.forEachExtent(from, from + ids.count(run), onExtent);
            }
        }
        long bodyAt = ManifestLayout.beginColumn(reply, table.id() | (packed ? ManifestLayout.PACKED : 0));
        if (packed) {
            reply.putLong(firstOffset);
        }
        for (int run = 0; !packed && run < ids.runs(); run++) {
            int count = ids.count(run);
            long at = reply.skip((long) count * Long.BYTES);
            table.copyOffsets(slot(ids, run), count, reply.memory(), at);
        }
        for (int run = 0; table.sizeRowBytes() != 0 && run < ids.runs(); run++) {
            int count = ids.count(run);
            long at = reply.skip((long) count * table.sizeRowBytes());
            table.copySizes(slot(ids, run), count, reply.memory(), at);
        }
        ManifestLayout.endColumn(reply, bodyAt);
    }

    private void onExtent(long offset, long lengthBytes) {
        if (endOffset < 0) {
            firstOffset = offset;
        } else {
            packed &= offset == endOffset;
        }
        endOffset = offset + lengthBytes;
        int shift = pages.shift();
        ranges.add((int) (offset >>> shift), (int) ((endOffset - 1) >>> shift) + 1);
    }

    private int slot(IdRuns ids, int run) {
        return slots.slotOf(ids.firstId(run));
    }

    private FieldTable table(int field) {
        return Objects.requireNonNull(fieldTables.table(field));
    }
}
