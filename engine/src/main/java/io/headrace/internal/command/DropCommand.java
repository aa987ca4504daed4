package io.headrace.internal.command;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.Slots;

/** Removes samples for every consumer. Those already gone are skipped. */
public final class DropCommand implements Command, Step {
    private final Ledger ledger;
    private final Occupancy occupancy;
    private final TableRoom room;
    private final IdRuns ids = new IdRuns();
    private final LiveRuns live;

    public DropCommand(Slots slots, Ledger ledger, Occupancy occupancy, TableRoom room) {
        this.ledger = ledger;
        this.occupancy = occupancy;
        this.room = room;
        live = new LiveRuns(slots);
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        in.getIds(ids);
        in.expectEnd();
        return Step.unless(room.inJournal(session, ledger.journalWordsToDrop(ids.rows())), this);
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        int sizeBefore = occupancy.size();
        for (live.of(ids); live.next(); ) {
            ledger.drop(live.from(), live.to(), DropCause.BY_CALLER);
        }
        reply.putInt(sizeBefore - occupancy.size());
        return Outcome.DONE;
    }
}
