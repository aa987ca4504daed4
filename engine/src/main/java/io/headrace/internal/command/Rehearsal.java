package io.headrace.internal.command;

import io.headrace.internal.flow.HeldPages;
import io.headrace.internal.flow.Placement;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.os.Region;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Turns;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.slab.ValueSizes;
import java.util.ArrayList;
import java.util.List;

/**
 * The last check of a write that is being rehearsed: whether evicting could make room for all the columns that have none
 * yet. A client rehearses a write before it lets the host evict for it, so one that is refused has cost nothing.
 */
public final class Rehearsal {
    private final Pages pages;
    private final HeldPages held;
    private final Placement placement;
    private final StallWatch stall;
    private final List<ValueSizes> unplaced = new ArrayList<>();
    private int count;
    private long bytes;

    public Rehearsal(Pages pages, HeldPages held, Placement placement, StallWatch stall) {
        this.pages = pages;
        this.held = held;
        this.placement = placement;
        this.stall = stall;
    }

    void begin() {
        count = 0;
        bytes = 0;
    }

    void addUnplaced(int rows, long columnBytes, Region command, long sizesAt, int sizesPerValue) {
        if (count == unplaced.size()) {
            unplaced.add(new ValueSizes());
        }
        ValueSizes column = unplaced.get(count++);
        column.wrap(rows, columnBytes, command, sizesAt, sizesPerValue);
        column.measure();
        bytes += columnBytes;
    }

    Outcome check(Session session, FieldSet written) {
        boolean isPut = session.opcode() == CommandLayout.PUT;
        session.room.rehearse(!isPut, written);
        placement.requireEverFits(bytes, isPut);
        if (held.leaveRoomFor(unplaced, count)) {
            return Outcome.DONE;
        }
        if (stall.mayWait(session, isPut ? Turns.PAGES : Turns.LATER_PAGES)) {
            return Outcome.AWAIT_ROOM;
        }
        throw stall.noPages(bytes, pages.count());
    }
}
