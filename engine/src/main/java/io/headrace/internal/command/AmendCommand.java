package io.headrace.internal.command;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Slots;

/** Adds or replaces fields of live samples. Where an id is repeated, its last row wins. */
public final class AmendCommand implements Command, Step {
    private final Slots slots;
    private final Write write;
    private final ChunkCheck chunks;
    private final IdRuns ids = new IdRuns();

    public AmendCommand(Slots slots, Write write, ChunkCheck chunks) {
        this.slots = slots;
        this.write = write;
        this.chunks = chunks;
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        in.getIds(ids);
        write.decode(session, in, ids.rows(), false);
        LookupCommands.requireLive(slots, ids);
        chunks.ofRows(ids, _ -> true);
        Outcome obstacle = write.makeRoom(
                session, (long) ids.rows() * write.journalWordsPerRow() + write.journalWordsIfVoid(ids.rows()));
        write.spare(session, ids);
        return Step.unless(obstacle, this);
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        write.begin();
        for (int run = 0, row = 0; run < ids.runs(); row += ids.count(run++)) {
            int from = slots.slotOf(ids.firstId(run));
            write.amend(row, from, from + ids.count(run));
        }
        write.dropIfVoid(ids);
        write.finishLater(session, null);
        return Outcome.DONE;
    }
}
