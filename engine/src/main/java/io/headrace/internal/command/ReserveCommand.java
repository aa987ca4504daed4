package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.NO_SAMPLE;

import io.headrace.internal.diagnose.FullnessWarning;
import io.headrace.internal.flow.Evictor;
import io.headrace.internal.flow.Placement;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ByteSize;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Grants a client pages to write in. */
public final class ReserveCommand implements Command, Step {
    private final Pages pages;
    private final Holds holds;
    private final Catalog catalog;
    private final Placement placement;
    private final @Nullable Evictor evictor;
    private final TableRoom room;
    private final StallWatch stall;
    private final FullnessWarning warning;
    private final Changes changes;
    private final Step evict = this::evict;
    private final IdRuns noIds = new IdRuns();
    private int length;
    private boolean hasJustEvicted;

    public ReserveCommand(
            Tables tables,
            Placement placement,
            @Nullable Evictor evictor,
            TableRoom room,
            StallWatch stall,
            FullnessWarning warning,
            Changes changes) {
        this.placement = placement;
        this.evictor = evictor;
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
        long bytes = in.getLong();
        long draftBytes = in.getLong();
        long sample = in.getLong();
        session.room.askForPages(sample != NO_SAMPLE, in);
        in.expectEnd();
        if (bytes <= 0 || draftBytes < 0 || draftBytes + bytes < 0) {
            throw new MalformedException("a request for " + bytes + " bytes after " + draftBytes);
        }
        if (sample == NO_SAMPLE) {
            PutCommand.requireUnsealed(catalog);
        }
        requireEverFits(draftBytes + bytes, sample == NO_SAMPLE ? placement.putLimit() : pages.count());
        Outcome obstacle = room.inHolds(session, 0, 1);
        if (obstacle != null) {
            return obstacle;
        }
        length = (int) Math.ceilDiv(bytes, pages.bytes(1));
        if ((isFirstLook && placement.findRun(session, length)) || placement.findExactly(session, length, sample)) {
            return this;
        }
        if (evictor != null && isFirstLook) {
            return evict;
        }
        warning.checkMemory(placement.putLimit(), placement.putLimit());
        if (stall.mayWait(session)) {
            return Outcome.AWAIT_ROOM;
        }
        throw stall.noPages(bytes, placement.limit());
    }

    private Outcome evict(Session session, Encoder reply) {
        Objects.requireNonNull(evictor).freePages(session, length);
        hasJustEvicted = true;
        return Outcome.AGAIN;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        PageRanges range = placement.found();
        reply.putInt(holds.add(session.place, placement.kind(), 0, noIds, range))
                .putInt(placement.kind() == HoldLayout.RUN ? 1 : 0)
                .putLong(pages.bytes(range.from(0)))
                .putLong(pages.bytes(range.to(0) - range.from(0)));
        changes.note();
        warning.checkMemory(pages.usedCount(), placement.putLimit());
        return Outcome.DONE;
    }

    private void requireEverFits(long bytes, int limit) {
        if (bytes > pages.bytes(limit)) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL,
                    "this write needs " + bytes + " bytes and can never fit: it may use "
                            + ByteSize.format(pages.bytes(limit))
                            + (limit < pages.count() ? ", since half of the memory is kept for later stages" : "")
                            + ". Raise `memory` or write fewer samples at a time");
        }
    }
}
