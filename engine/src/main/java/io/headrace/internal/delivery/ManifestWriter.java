package io.headrace.internal.delivery;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.HoldLayout.RUN_BYTES;

import io.headrace.internal.layout.CommandLayout;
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
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import org.jspecify.annotations.Nullable;

/** Tells a client where some samples' values are, and puts a hold on them, so that no later amend shows through. */
public final class ManifestWriter {
    private static final int HEAD_BYTES = 3 * Integer.BYTES;

    private final TableRoom room;
    private final Fields fieldTables;
    private final Pages pages;
    private final FieldWriter columns;
    private final FactWriter facts;
    private final Holds holds;

    public ManifestWriter(Tables tables, TableRoom room) {
        this.room = room;
        fieldTables = tables.fields();
        pages = tables.pages();
        holds = tables.holds();
        columns = new FieldWriter(tables);
        facts = new FactWriter(tables);
    }

    /** What must happen before any {@code rows} samples can be written, however scattered; null if nothing. */
    public @Nullable Outcome makeRoom(Session session, int rows, int[] fields, Encoder reply) {
        return makeRoom(session, rows, fields, false, reply);
    }

    /** The same, for a batch. */
    public @Nullable Outcome makeRoom(Session session, int rows, ConsumerState consumer, Encoder reply) {
        return makeRoom(session, rows, consumer.columns(), goesRowByRow(consumer), reply);
    }

    /** Whether nothing must. */
    public boolean hasRoom(Session session, int rows, ConsumerState consumer) {
        return mostBytes(rows, consumer.columns(), goesRowByRow(consumer)) <= session.mailbox.limit()
                && holds.fits(rows, mostRanges(rows, consumer.columns()));
    }

    private @Nullable Outcome makeRoom(Session session, int rows, int[] fields, boolean areDrawn, Encoder reply) {
        Outcome obstacle = session.unlessReplyFits(mostBytes(rows, fields, areDrawn), reply);
        return obstacle != null ? obstacle : room.inHolds(session, rows, mostRanges(rows, fields));
    }

    private long mostBytes(int rows, int[] fields, boolean areDrawn) {
        long bytes = HEAD_BYTES + rows * (RUN_BYTES + (areDrawn ? 2L * Long.BYTES : 0)) + facts.mostBytes(rows);
        for (int field : fields) {
            bytes += columns.mostBytes(field, rows);
        }
        return bytes + (mayHaveKeys() ? columns.mostBytes(KEY_FIELD, rows) : 0);
    }

    private long mostRanges(int rows, int[] fields) {
        return (long) rows * (fields.length + (mayHaveKeys() ? 1 : 0));
    }

    private boolean mayHaveKeys() {
        return fieldTables.table(KEY_FIELD) != null;
    }

    /** Whether its rows are scattered, or are cut to windows. */
    private static boolean goesRowByRow(ConsumerState consumer) {
        return consumer.selector.sharesSamples() || consumer.selector.windows() != null;
    }

    /** The samples must be live and have the first {@code asked} fields. The rest are leaves. */
    public void writeView(Session session, IdRuns ids, int[] fields, int asked, Encoder reply) {
        long holdAt = reply.length();
        long countAt = begin(ids, reply);
        for (int i = 0; i < asked; i++) {
            columns.write(fields[i], 0, false, false, null, reply);
        }
        finishColumns(ids, fields, asked, false, countAt, reply);
        reply.memory().putInt(holdAt, holds.add(session.place, HoldLayout.VIEW, 0, ids, columns.ranges));
        facts.writeStored(ids, reply);
    }

    /** Returns the new hold. */
    public int writeBatch(
            Session session, ConsumerState consumer, IdRuns ids, Partition partition, long step, Encoder reply) {
        long holdAt = reply.length();
        long countAt = begin(ids, reply);
        boolean isScattered = goesRowByRow(consumer);
        Windows windows = consumer.selector.windows();
        if (windows != null) {
            windows.choose(ids);
        }
        for (int i = 0; i < consumer.reads.length; i++) {
            int field = consumer.reads[i];
            Windows cut = windows != null && windows.cuts(field) ? windows : null;
            columns.write(field, 0, i >= consumer.inputs.length, isScattered, cut, reply);
        }
        finishColumns(ids, consumer.columns(), consumer.reads.length, isScattered, countAt, reply);
        if (isScattered) {
            pages.prefetch(columns.ranges);
        }
        int batch = holds.add(session.place, HoldLayout.BATCH, consumer.index, ids, columns.ranges);
        reply.memory().putInt(holdAt, batch);
        facts.writeOrigin(partition, step, reply);
        facts.writeStored(ids, reply);
        facts.writeDraws(consumer.selector, ids.rows(), reply);
        return batch;
    }

    /** Returns where the number of columns goes. */
    private long begin(IdRuns ids, Encoder reply) {
        columns.begin(ids);
        return reply.putInt(CommandLayout.NO_HOLD).putIds(ids).skip(Integer.BYTES);
    }

    /** Writes the leaves and the keys. A batch of no rows has every leaf, so that it looks like any other. */
    private void finishColumns(IdRuns ids, int[] fields, int asked, boolean isScattered, long countAt, Encoder reply) {
        for (int i = asked; i < fields.length; i++) {
            if (ids.rows() == 0 || columns.anyHas(fields[i])) {
                columns.write(fields[i], ManifestLayout.NAMED, true, isScattered, null, reply);
            }
        }
        if (columns.anyHas(KEY_FIELD)) {
            columns.write(KEY_FIELD, 0, true, false, null, reply);
        }
        reply.memory().putInt(countAt, columns.columns());
    }
}
