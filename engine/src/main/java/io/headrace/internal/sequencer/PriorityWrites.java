package io.headrace.internal.sequencer;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.RandomDraws;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.Priorities;
import io.headrace.internal.table.Slots;
import io.headrace.spec.Limits;
import io.headrace.spec.Select;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The priorities that a put or a prioritize carries. A store that does not draw by priority checks them, and no more. */
final class PriorityWrites {
    private final Ledger ledger;
    private final Slots slots;
    private final Chores chores;
    private final @Nullable Priorities table;
    private final RandomDraws[] weighted;
    private double[] values = {};
    private long[] ids = {};
    private int[] liveSlots = {};
    private int count;

    PriorityWrites(Ledger ledger, Chores chores) {
        this.ledger = ledger;
        this.chores = chores;
        slots = ledger.slots;
        table = ledger.tables.priorities();
        weighted = Arrays.stream(ledger.consumers)
                .filter(consumer -> consumer.spec.select() == Select.PRIORITY)
                .map(consumer -> (RandomDraws) consumer.selector)
                .toArray(RandomDraws[]::new);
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
            if (!Priorities.isValid(values[row])) {
                throw new RefusalException(
                        CommandLayout.BAD_INPUT,
                        "a priority must be finite and not negative, and the one at index " + row + " is "
                                + values[row]);
            }
            values[row] = Math.abs(values[row]);
        }
    }

    /** @param order the row that goes in each of the slots; null if they go in row order */
    void stage(IdRuns put, int @Nullable [] order) {
        for (int run = 0, place = 0; table != null && run < put.runs(); run++) {
            int from = slots.slotOf(put.firstId(run));
            if (count == 0) {
                table.noteSeen(table.highest());
                table.stage(from, from + put.count(run), table.highest());
            }
            for (int slot = from; count != 0 && slot < from + put.count(run); slot++, place++) {
                double priority = values[order == null ? place : order[place]];
                table.noteSeen(priority);
                table.stage(slot, slot + 1, priority);
            }
        }
    }

    Outcome prioritize(Session session, Decoder in, Encoder reply) {
        int rows = in.getCount(Limits.BATCH);
        if (ids.length < rows) {
            ids = new long[rows];
            liveSlots = new int[rows];
        }
        in.getLongs(ids, rows);
        decode(in, rows);
        in.expectEnd();
        Journal journal = ledger.tables.journal();
        if (!journal.fits(rows)) {
            return chores.grow(session, journal.mapping(), Journal.bytesFor(rows));
        }
        for (int row = 0; row < rows; row++) {
            liveSlots[row] = slots.slotOf(ids[row]);
        }
        slots.prefetch(liveSlots, rows);
        slots.live().prefetch(liveSlots, rows);
        int live = 0;
        for (int row = 0; row < rows; row++) {
            if (slots.isLive(ids[row])) {
                liveSlots[live] = slots.slotOf(ids[row]);
                values[live++] = values[row];
            }
        }
        if (table != null) {
            update(table, live);
        }
        reply.putInt(live);
        return Outcome.DONE;
    }

    /** A priority that a later row overwrites is never seen. */
    private void update(Priorities priorities, int live) {
        priorities.set(liveSlots, values, live);
        for (int i = 0; i < live; i++) {
            priorities.noteSeen(priorities.of(liveSlots[i]));
        }
        for (RandomDraws consumer : weighted) {
            consumer.reweigh(liveSlots, live);
        }
    }
}
