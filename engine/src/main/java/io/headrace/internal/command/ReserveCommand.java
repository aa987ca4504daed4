package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.NO_SAMPLE;

import io.headrace.internal.diagnose.FullnessWarning;
import io.headrace.internal.flow.Evictor;
import io.headrace.internal.flow.Placement;
import io.headrace.internal.flow.PutGate;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.session.Turns;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.slab.ValueSizes;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Grants a client pages to write a column in: one piece if there is one, and otherwise several. */
public final class ReserveCommand implements Command, Step {
    private static final int PIECE_BYTES = 2 * Long.BYTES;

    private final Pages pages;
    private final Holds holds;
    private final Catalog catalog;
    private final Placement placement;
    private final @Nullable Evictor evictor;
    private final PutGate gate;
    private final SnapshotCommand snapshot;
    private final TableRoom room;
    private final StallWatch stall;
    private final FullnessWarning warning;
    private final Changes changes;
    private final Step evict = this::evict;
    private final IdRuns noIds = new IdRuns();
    private final ValueSizes values = new ValueSizes();
    private long draftBytes;
    private boolean hasJustEvicted;
    private boolean publishes;

    public ReserveCommand(
            Tables tables,
            Placement placement,
            @Nullable Evictor evictor,
            PutGate gate,
            SnapshotCommand snapshot,
            TableRoom room,
            StallWatch stall,
            FullnessWarning warning,
            Changes changes) {
        this.placement = placement;
        this.evictor = evictor;
        this.gate = gate;
        this.snapshot = snapshot;
        this.room = room;
        this.stall = stall;
        this.warning = warning;
        this.changes = changes;
        pages = tables.pages();
        holds = tables.holds();
        catalog = tables.catalog();
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        boolean isFirstLook = !hasJustEvicted;
        hasJustEvicted = false;
        long sample = decode(session, in);
        boolean isPut = sample == NO_SAMPLE;
        publishes = sample == CommandLayout.TO_PUBLISH;
        if (isPut) {
            PutCommand.requireUnsealed(catalog);
        }
        placement.requireEverFits(draftBytes, isPut);
        boolean isFound = (isFirstLook && placement.findRun(session, pages.lengthOf(values.totalBytes())))
                || placement.findExactly(session, values, sample);

        // Where samples can be evicted, a later put takes no room that an earlier one could not have back.
        if (isFound && !(isPut && evictor == null && gate.mustLeavePages(session, pages.bytes(placement.putLimit())))) {
            return Step.unless(prepareGrant(session, reply), this);
        }
        if (evictor != null && isFirstLook && evictor.canMakeRoomFor(values)) {
            return session.has(CommandLayout.MAY_EVICT) || publishes ? evict : Outcome.ENDED;
        }
        if (!publishes) {
            warning.checkMemory(placement.putLimit(), placement.putLimit());
        }
        if (stall.mayWait(session, isPut ? gate.lineForPages(session) : Turns.LATER_PAGES)) {
            return Outcome.AWAIT_ROOM;
        }

        throw isFound
                ? stall.full("an earlier put needs the memory that is free", "memory")
                : stall.noPages(values.totalBytes(), placement.limit());
    }

    /** Returns one of the samples to be written. */
    private long decode(Session session, Decoder in) {
        long bytes = in.getLong();
        long otherBytes = in.getLong();
        long sample = in.getLong();
        draftBytes = otherBytes + bytes;
        session.room.askForPages(sample != NO_SAMPLE, draftBytes, in);
        int rows = in.getCount(Limits.BATCH);
        int sizes = in.getCount(rows * Limits.DIMENSIONS);
        long sizesAt = in.skip((long) sizes * Integer.BYTES);
        in.expectEnd();
        if (bytes <= 0 || otherBytes < 0 || draftBytes < 0 || rows == 0) {
            throw new MalformedException("a request for " + bytes + " bytes in " + rows + " rows after " + otherBytes);
        }
        values.wrap(rows, bytes, in.memory(), sizesAt, sizes == 0 ? 0 : sizes / rows);
        return sample;
    }

    private @Nullable Outcome prepareGrant(Session session, Encoder reply) {
        PageRanges pieces = placement.found();
        Outcome obstacle = room.inHolds(session, 0, pieces.size());
        if (obstacle == null) {
            obstacle = snapshot.rescue(session, pieces);
        }
        return obstacle == null ? session.unlessReplyFits((pieces.size() + 1L) * PIECE_BYTES, reply) : obstacle;
    }

    private Outcome evict(Session session, Encoder reply) {
        Objects.requireNonNull(evictor).freePages(values, draftBytes, session.room.amended());
        hasJustEvicted = true;
        return Outcome.AGAIN;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        PageRanges pieces = placement.found();
        reply.putInt(holds.add(session.place, placement.kind(), 0, noIds, pieces))
                .putInt(placement.kind() == HoldLayout.RUN ? 1 : 0);
        for (int piece = 0, row = 0; piece < pieces.size(); piece++) {
            long bytes = pages.bytes(pieces.to(piece) - pieces.from(piece));
            if (pieces.size() > 1) {
                int endRow = values.endWithin(row, bytes);
                bytes = values.bytesOf(row, endRow);
                row = endRow;
            }
            reply.putLong(pages.bytes(pieces.from(piece))).putLong(bytes);
        }
        changes.note();
        if (!publishes) {
            warning.checkMemory(placement.usedBySamples(), placement.putLimit());
        }
        return Outcome.DONE;
    }
}
