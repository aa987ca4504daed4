package io.headrace.internal.sequencer;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.HoldLayout.RUN_BYTES;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.LabelLayout;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.RandomDraws;
import io.headrace.internal.select.Selector;
import io.headrace.internal.select.Windows;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Labels;
import io.headrace.spec.Limits;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells a client where some samples' values are, and puts a hold on them, so that no later amend shows through. */
final class ManifestWriter {
    private static final int HEAD_BYTES = 3 * Integer.BYTES;
    private static final int COLUMN_HEAD_BYTES = ManifestLayout.COLUMN_HEAD_BYTES + Long.BYTES;
    /** All that the facts can take, less their numbers for each row. */
    private static final int FACT_HEADS_BYTES = BatchFact.values().length * COLUMN_HEAD_BYTES + Limits.NAME_BYTES;

    private final Ledger ledger;
    private final Labels labels;
    private final Holds holds;
    private final Chores chores;
    private final PageRanges ranges = new PageRanges();
    private final DrawnColumns drawnColumns;
    private final ExtentSink onExtent = this::onExtent;
    private long firstOffset;
    private long endOffset;
    private boolean packed;
    private boolean hasKeys;

    ManifestWriter(Ledger ledger, Chores chores) {
        this.ledger = ledger;
        this.chores = chores;
        labels = ledger.tables.labels();
        holds = ledger.tables.holds();
        drawnColumns = new DrawnColumns(ledger);
    }

    /** What must happen before any {@code rows} samples can be written, however scattered; null if nothing. */
    @Nullable
    Outcome makeRoom(Session session, int rows, int[] fields, Encoder reply) {
        return makeRoom(session, rows, fields, 0, reply);
    }

    /** The same, for a batch. */
    @Nullable
    Outcome makeRoom(Session session, int rows, ConsumerState consumer, Encoder reply) {
        long drawsBytes =
                consumer.describesDraws ? rows * (2L * Long.BYTES + consumer.inputs.length * Integer.BYTES) : 0;
        return makeRoom(session, rows, consumer.inputs, drawsBytes, reply);
    }

    private @Nullable Outcome makeRoom(Session session, int rows, int[] fields, long drawsBytes, Encoder reply) {
        boolean mayHaveKeys = ledger.fields.table(KEY_FIELD) != null;
        long bytes = HEAD_BYTES + (long) rows * RUN_BYTES + (mayHaveKeys ? columnBytes(rows, KEY_FIELD) : 0);
        for (int field : fields) {
            bytes += columnBytes(rows, field);
        }
        bytes += drawsBytes + FACT_HEADS_BYTES + (labels.usesAny() ? 2L * rows * Long.BYTES : 0);
        if (!session.replyFits(bytes)) {
            return Session.replyTooLong(bytes, reply);
        }
        long rangeCount = (long) rows * (fields.length + (mayHaveKeys ? 1 : 0));
        return holds.fits(rows, rangeCount)
                ? null
                : chores.grow(session, holds.mapping(), holds.bytesFor(rows, rangeCount));
    }

    private long columnBytes(int rows, int field) {
        return COLUMN_HEAD_BYTES + (long) rows * (Long.BYTES + table(field).sizeRowBytes());
    }

    /** The samples must be live and have the fields. */
    void writeView(Session session, IdRuns ids, int[] fields, Encoder reply) {
        long holdAt = begin(ids, fields, reply);
        writeColumns(ids, fields, reply);
        end(session, HoldLayout.VIEW, 0, ids, holdAt, reply);
        writeLabels(ids, reply);
    }

    /** Returns the new hold. */
    int writeBatch(Session session, ConsumerState consumer, IdRuns ids, Partition partition, long step, Encoder reply) {
        long holdAt = begin(ids, consumer.inputs, reply);
        if (consumer.describesDraws) {
            writeDrawnColumns(consumer, ids, reply);
        } else {
            writeColumns(ids, consumer.inputs, reply);
        }
        int batch = end(session, HoldLayout.BATCH, consumer.index, ids, holdAt, reply);
        if (step != CommandLayout.NO_STEP) {
            beginFact(BatchFact.STEP, 1, reply).putLong(step);
        }
        if (partition.utf8Name.length > 0) {
            reply.putInt(BatchFact.PARTITION.tag()).putBytes(partition.utf8Name);
        }
        writeLabels(ids, reply);
        if (consumer.describesDraws) {
            writeDraws(consumer.selector, ids.rows(), reply);
        }
        return batch;
    }

    /** Returns where the hold goes. */
    private long begin(IdRuns ids, int[] fields, Encoder reply) {
        ranges.clear();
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
            drawnColumns.write(table(field), windows != null && windows.cuts(field) ? windows : null, ranges, reply);
        }
        ledger.pages.prefetch(ranges);
    }

    private int end(Session session, int kind, int consumer, IdRuns ids, long holdAt, Encoder reply) {
        if (hasKeys) {
            writeColumn(table(KEY_FIELD), ids, reply);
        }
        int hold = holds.add(session.place, kind, consumer, ids, ranges);
        reply.memory().putInt(holdAt, hold);
        return hold;
    }

    /** Follow with this many numbers. */
    private static Encoder beginFact(BatchFact fact, int count, Encoder reply) {
        return reply.putInt(fact.tag()).putInt(count * Long.BYTES);
    }

    private void writeLabels(IdRuns ids, Encoder reply) {
        if (labels.usesAny()) {
            writeLabel(BatchFact.GROUP, LabelLayout.GROUPS, ids, reply);
            writeLabel(BatchFact.VERSION, LabelLayout.VERSIONS, ids, reply);
        }
    }

    private void writeLabel(BatchFact fact, int column, IdRuns ids, Encoder reply) {
        if (!labels.uses(column)) {
            return;
        }
        Region memory = reply.memory();
        long start = beginFact(fact, ids.rows(), reply).length();
        for (int run = 0; run < ids.runs(); run++) {
            int count = ids.count(run);
            labels.copyColumn(column, slot(ids, run), count, memory, reply.skip((long) count * Long.BYTES));
        }
        // The table keeps labels with their bits inverted.
        for (long at = start, end = reply.length(); at < end; at += Long.BYTES) {
            memory.putLong(at, ~memory.getLong(at));
        }
    }

    private static void writeDraws(Selector selector, int rows, Encoder reply) {
        if (selector instanceof RandomDraws draws) {
            beginFact(BatchFact.PROBABILITY, rows, reply).putDoubles(draws.probabilities(), rows);
        }
        Windows windows = selector.windows();
        if (windows != null) {
            beginFact(BatchFact.START, rows, reply);
            for (int row = 0; row < rows; row++) {
                reply.putLong(windows.starts()[row]);
            }
        }
    }

    private boolean anyHasKey(IdRuns ids) {
        FieldTable keys = ledger.fields.table(KEY_FIELD);
        for (int run = 0; keys != null && run < ids.runs(); run++) {
            if (keys.has().count(slot(ids, run), slot(ids, run) + ids.count(run)) > 0) {
                return true;
            }
        }
        return false;
    }

    private void writeColumn(FieldTable table, IdRuns ids, Encoder reply) {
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
            table.copyOffsets(slot(ids, run), count, reply.memory(), reply.skip((long) count * Long.BYTES));
        }
        for (int run = 0; table.sizeRowBytes() != 0 && run < ids.runs(); run++) {
            int count = ids.count(run);
            table.copySizes(slot(ids, run), count, reply.memory(), reply.skip((long) count * table.sizeRowBytes()));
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
        int shift = ledger.pages.shift();
        ranges.add((int) (offset >>> shift), (int) ((endOffset - 1) >>> shift) + 1);
    }

    private int slot(IdRuns ids, int run) {
        return ledger.slots.slotOf(ids.firstId(run));
    }

    private FieldTable table(int field) {
        return Objects.requireNonNull(ledger.fields.table(field));
    }
}
