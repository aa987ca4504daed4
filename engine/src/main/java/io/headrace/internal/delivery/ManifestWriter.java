package io.headrace.internal.delivery;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.HoldLayout.RUN_BYTES;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.select.Chunks;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Shares;
import io.headrace.internal.select.StepWindows;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import io.headrace.spec.Window;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a client where some samples' values are, and puts a hold on them, so that no later amend shows through. */
public final class ManifestWriter {
    /** A hold's head, and the rest of its last cell, take no more room than this many id runs. */
    public static final int RUNS_PER_HEAD = 12;

    private static final int HEAD_BYTES = 3 * Integer.BYTES;

    private final TableRoom room;
    private final Fields fieldTables;
    private final Pages pages;
    private final FieldWriter columns;
    private final FactWriter facts;
    private final Holds holds;
    private final Partitions partitions;
    private final Slots slots;

    public ManifestWriter(Tables tables, Partitions partitions, TableRoom room) {
        this.partitions = partitions;
        slots = tables.slots();
        this.room = room;
        fieldTables = tables.fields();
        pages = tables.pages();
        holds = tables.holds();
        columns = new FieldWriter(tables);
        facts = new FactWriter(tables);
    }

    /** What must happen before any {@code rows} samples can be written, however scattered; null if nothing. */
    public @Nullable Outcome makeRoom(Session session, int rows, int[] fields, Encoder reply) {
        Outcome obstacle = session.unlessReplyFits(mostBytes(rows, fields, false), reply);
        return obstacle != null ? obstacle : room.inHolds(session, rows, mostRanges(rows, fields));
    }

    /** The same, for a batch. */
    public @Nullable Outcome makeRoom(Session session, int rows, ConsumerState consumer, Encoder reply) {
        Outcome obstacle = session.unlessReplyFits(mostBytes(rows, consumer), reply);
        return obstacle != null ? obstacle : room.inHolds(session, rows, mostRanges(rows, consumer));
    }

    /** The same, for a share, of which the holds may have to keep a copy. */
    public @Nullable Outcome makeRoomForShare(
            Session session, int rows, ConsumerState consumer, int share, Encoder reply) {
        long bytes = mostBytes(rows, consumer) + facts.stepBytes(share);
        Outcome obstacle = session.unlessReplyFits(bytes, reply);
        long copies = consumer.shares.hasTwin(share) ? 2 : 1;
        return obstacle != null
                ? obstacle
                : room.inHolds(
                        session, copies * rows + (copies - 1) * RUNS_PER_HEAD, copies * mostRanges(rows, consumer));
    }

    /** The same, for a page of a scan. */
    public @Nullable Outcome makeRoomForPage(Session session, IdRuns ids, int[] fields, Encoder reply) {
        Outcome obstacle = session.unlessReplyFits(
                mostBytes(ids.rows(), fields, false) + FactWriter.pageBytes(ids, partitions, slots), reply);
        return obstacle != null ? obstacle : room.inHolds(session, ids.runs(), mostRanges(ids.rows(), fields));
    }

    /** The same, for a share that another replica has been lent. */
    public @Nullable Outcome makeRoom(Session session, Shares.Frozen share, Encoder reply) {
        Outcome obstacle = session.unlessReplyFits(share.manifest().byteSize(), reply);
        return obstacle != null ? obstacle : room.inHolds(session, holds.runsLike(share.pin()), 0);
    }

    /** Whether nothing must. */
    public boolean hasRoom(Session session, int rows, ConsumerState consumer) {
        return mostBytes(rows, consumer) <= session.mailbox.limit() && holds.fits(rows, mostRanges(rows, consumer));
    }

    private long mostBytes(int rows, ConsumerState consumer) {
        long bytes = mostBytes(rows, consumer.columns(), goesRowByRow(consumer));
        for (int i = 0; consumer.selector.windows() != null && i < consumer.columns().length; i++) {
            bytes += columns.mostBytes(consumer.columns()[i], rows * moreSteps(consumer, consumer.columns()[i]));
        }
        return bytes + (consumer.spec.mix().isEmpty() ? 0 : (long) rows * (Integer.BYTES + Limits.NAME_BYTES));
    }

    private long mostRanges(int rows, ConsumerState consumer) {
        long ranges = mostRanges(rows, consumer.columns());
        for (int i = 0; consumer.selector.windows() != null && i < consumer.columns().length; i++) {
            ranges += (long) rows * moreSteps(consumer, consumer.columns()[i]);
        }
        return ranges;
    }

    /** The values that a row has of this field, beyond one. */
    private static int moreSteps(ConsumerState consumer, int field) {
        Window window = windowOf(consumer, field);
        return window == null ? 0 : window.steps() - 1;
    }

    private static @Nullable Window windowOf(ConsumerState consumer, int field) {
        StepWindows windows = consumer.selector.windows();
        return windows == null ? null : windows.of(field);
    }

    private long mostBytes(int rows, int[] fields, boolean areDrawn) {
        long bytes = HEAD_BYTES + rows * (RUN_BYTES + (areDrawn ? 3L * Long.BYTES : 0)) + facts.mostBytes(rows);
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

    /** Whether its rows are scattered, or are cut to chunks. */
    private static boolean goesRowByRow(ConsumerState consumer) {
        return consumer.selector.sharesSamples() || consumer.selector.chunks() != null;
    }

    /** The samples must be live and have the first {@code asked} fields. The rest are leaves. */
    public void writeView(Session session, IdRuns ids, int[] fields, int asked, Encoder reply) {
        writeView(session, ids, fields, asked, false, reply);
    }

    /** Like {@link #writeView}, for samples that may lack any field. */
    public void writePage(Session session, IdRuns ids, int[] fields, int asked, int passed, Encoder reply) {
        writeView(session, ids, fields, asked, true, reply);
        facts.writePage(ids, partitions, passed, reply);
    }

    /** Returns the new hold. */
    public int writeAgain(Session session, Shares.Frozen share, Encoder reply) {
        int batch = holds.addCopy(session.place, HoldLayout.BATCH, share.pin());
        long at = reply.skip(share.manifest().byteSize());
        MemorySegment.copy(
                share.manifest(),
                0,
                reply.memory().asSegment(),
                at,
                share.manifest().byteSize());
        reply.memory().putInt(at, batch);
        return batch;
    }

    /** The holds must have room. See {@link PublicationLayout}. */
    public void writePublished(Session session, Publications.Value value, long rewinds, Encoder reply) {
        List<Publications.Stretch> stretches = value.stretches();
        reply.putInt(holds.addCopy(session.place, HoldLayout.VIEW, value.hold()));
        reply.putInt(1).putLong(0).putInt(stretches.size()).putInt(1);
        long bodyAt = ManifestLayout.beginColumn(reply, PublicationLayout.FIELD | ManifestLayout.CHUNKED);
        reply.putType(PublicationLayout.TYPE);
        stretches.forEach(stretch -> reply.putLong(stretch.offset()));
        stretches.forEach(stretch -> reply.putInt((int) (stretch.bytes() / PublicationLayout.BLOCK_BYTES)));
        ManifestLayout.endColumn(reply, bodyAt);
        FactWriter.begin(BatchFact.PUBLISHED_VERSION, 1, reply).putLong(value.version());
        FactWriter.begin(BatchFact.REWINDS, 1, reply).putLong(rewinds);
    }

    private void writeView(Session session, IdRuns ids, int[] fields, int asked, boolean mayLack, Encoder reply) {
        long holdAt = reply.length();
        long countAt = begin(ids, reply);
        for (int i = 0; i < asked; i++) {
            columns.write(fields[i], 0, mayLack, false, null, reply);
        }
        finishColumns(ids, fields, asked, null, countAt, reply);
        reply.memory().putInt(holdAt, holds.add(session.place, HoldLayout.VIEW, 0, ids, columns.ranges));
        facts.writeStored(ids, reply);
    }

    /** Returns the new hold. The share is the one that the batch is, or NO_HOLD. */
    public int writeBatch(
            Session session, ConsumerState consumer, IdRuns ids, Partition partition, int share, Encoder reply) {
        long holdAt = reply.length();
        long countAt = begin(ids, reply);
        boolean isScattered = goesRowByRow(consumer);
        Chunks chunks = consumer.selector.chunks();
        if (chunks != null) {
            chunks.choose(ids);
        }
        StepWindows windows = consumer.selector.windows();
        if (windows != null) {
            columns.findSteps(windows);
        }
        for (int i = 0; i < consumer.reads.length; i++) {
            int field = consumer.reads[i];
            Window window = windowOf(consumer, field);
            if (window != null && fieldTables.table(field) != null) {
                columns.writeWindows(field, 0, i >= consumer.inputs.length, window, reply);
                continue;
            }
            Chunks cut = chunks != null && chunks.cuts(field) ? chunks : null;
            columns.write(field, 0, i >= consumer.inputs.length, isScattered, cut, reply);
        }
        finishColumns(ids, consumer.columns(), consumer.reads.length, consumer, countAt, reply);
        if (isScattered) {
            pages.prefetch(columns.ranges);
        }
        int batch = holds.add(session.place, HoldLayout.BATCH, consumer.index, ids, columns.ranges);
        reply.memory().putInt(holdAt, batch);
        if (share != CommandLayout.NO_HOLD) {
            facts.writeStep(share, reply);
        }
        if (consumer.spec.mix().isEmpty()) {
            facts.writePartition(partition, reply);
        } else {
            facts.writeEachPartition(ids, partitions, reply);
        }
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
    private void finishColumns(
            IdRuns ids, int[] fields, int asked, @Nullable ConsumerState taker, long countAt, Encoder reply) {
        boolean isScattered = taker != null && goesRowByRow(taker);
        for (int i = asked; i < fields.length; i++) {
            Window window = taker == null ? null : windowOf(taker, fields[i]);
            if (window != null) {
                columns.writeWindows(fields[i], ManifestLayout.NAMED, true, window, reply);
            } else if (ids.rows() == 0 || columns.anyHas(fields[i])) {
                columns.write(fields[i], ManifestLayout.NAMED, true, isScattered, null, reply);
            }
        }
        if (columns.anyHas(KEY_FIELD)) {
            columns.write(KEY_FIELD, 0, true, false, null, reply);
        }
        reply.memory().putInt(countAt, columns.columns());
    }
}
