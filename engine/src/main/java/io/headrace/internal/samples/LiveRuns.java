package io.headrace.internal.samples;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.Slots;

/** Walks the stretches of a list of ids that are still live. Each is looked at only once the last has been dealt with. */
public final class LiveRuns {
    private final Slots slots;
    private IdRuns ids = new IdRuns();
    private int run;
    private int passedInRun;
    private int row;
    private int from;
    private int length;

    public LiveRuns(Slots slots) {
        this.slots = slots;
    }

    public LiveRuns of(IdRuns ids) {
        this.ids = ids;
        run = 0;
        passedInRun = 0;
        row = 0;
        length = 0;
        return this;
    }

    public boolean next() {
        pass(length);
        while (run < ids.runs()) {
            long id = ids.firstId(run) + passedInRun;
            length = slots.liveLength(id, ids.count(run) - passedInRun);
            if (length > 0) {
                from = slots.slotOf(id);
                return true;
            }
            pass(1);
        }
        return false;
    }

    /** The stretch's first slot. */
    public int from() {
        return from;
    }

    public int to() {
        return from + length;
    }

    /** The place of the stretch's first sample in the list. */
    public int row() {
        return row;
    }

    private void pass(int rows) {
        row += rows;
        passedInRun += rows;
        if (rows > 0 && passedInRun == ids.count(run)) {
            run++;
            passedInRun = 0;
        }
    }
}
