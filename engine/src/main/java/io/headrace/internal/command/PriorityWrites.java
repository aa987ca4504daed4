package io.headrace.internal.command;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.Priorities;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import org.jspecify.annotations.Nullable;

/** The priorities that a put, an ack or a prioritize carries. A store that keeps none checks them, and no more. */
public final class PriorityWrites implements Command, Step {
    private final Slots slots;
    private final Priorities table;
    private final Consumers consumers;
    private final TableRoom room;
    private double[] values = {};
    private long[] ids = {};
    private int[] liveSlots = {};
    private int count;

    public PriorityWrites(Tables tables, Consumers consumers, TableRoom room) {
        this.consumers = consumers;
        this.room = room;
        slots = tables.slots();
        table = tables.priorities();
    }

    /** Reads so many, or refuses them all. */
    void decode(Decoder in, int rows) {
        count = rows;
        if (rows == 0) {
            return;
        }
        if (values.length < rows) {
            values = new double[rows];
        }
        in.getDoubles(values, rows);
        for (int row = 0; row < rows; row++) {
            if (!(values[row] >= 0 && values[row] <= Double.MAX_VALUE)) {
                throw RefusalException.badInput("a priority must be finite and not negative, and the one at index "
                        + row + " is " + values[row]);
            }
            values[row] = Math.abs(values[row]);
        }
    }

    /** For a put's slots from this place on. */
    void stage(int from, int to, int place, int @Nullable [] order) {
        if (table.areKept() && count == 0) {
            table.stage(from, to, table.usual());
        }
        for (int i = 0; table.areKept() && count > 0 && i < to - from; i++) {
            table.stage(from + i, from + i + 1, values[order == null ? place + i : order[place + i]]);
        }
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        int rows = in.getCount(Limits.BATCH);
        makeRoom(rows);
        in.getLongs(ids, rows);
        decode(in, rows);
        in.expectEnd();
        return Step.unless(room.inJournal(session, rows), this);
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        reply.putInt(set());
        return Outcome.DONE;
    }

    /** For an ack: one for each of its rows, or none. Follow with {@link #set}. */
    void decode(Session session, Decoder in, IdRuns batch) {
        decode(in, session.has(CommandLayout.HAS_PRIORITIES) ? batch.rows() : 0);
        if (count > 0) {
            makeRoom(count);
            batch.expand(ids);
        }
    }

    /** Returns how many of the ids were live. */
    int set() {
        if (count == 0) {
            return 0;
        }
        for (int row = 0; row < count; row++) {
            liveSlots[row] = slots.slotOf(ids[row]);
        }
        slots.prefetch(liveSlots, count);
        slots.live().prefetch(liveSlots, count);
        int live = 0;
        for (int row = 0; row < count; row++) {
            if (slots.isLive(ids[row])) {
                liveSlots[live] = slots.slotOf(ids[row]);
                values[live++] = values[row];
            }
        }
        if (table.areKept()) {
            table.set(liveSlots, values, live);
            for (ConsumerState consumer : consumers.all()) {
                consumer.selector.reweigh(liveSlots, live);
            }
        }
        return live;
    }

    private void makeRoom(int rows) {
        if (ids.length < rows) {
            ids = new long[rows];
            liveSlots = new int[rows];
        }
    }
}
