package io.headrace.internal.samples;

import static io.headrace.internal.table.OpenEpisodes.NO_ROW;

import io.headrace.internal.select.Partition;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.OpenEpisodes;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.StepLinks;
import io.headrace.internal.table.Tables;
import java.util.function.IntPredicate;

/** Ends the episodes that nobody can add to any more. It commits an episode at a time. */
public final class Episodes {
    private final OpenEpisodes open;
    private final StepLinks links;
    private final Slots slots;
    private final Journal journal;
    private final Ledger ledger;

    public Episodes(Tables tables, Ledger ledger) {
        this.ledger = ledger;
        open = tables.openEpisodes();
        links = tables.stepLinks();
        slots = tables.slots();
        journal = tables.journal();
    }

    /** Whether the client has closed or died, a step that comes later under one of its ids is another episode's. */
    public void onGone(int place) {
        end(row -> open.producer(row) == place);
    }

    void endIn(Partition partition) {
        end(row -> open.partitionRow(row) == partition.row);
    }

    public void endAll() {
        end(_ -> true);
    }

    private void end(IntPredicate isOver) {
        for (int row = open.next(0); row != NO_ROW; row = open.next(row + 1)) {
            if (isOver.test(row)) {
                long latest = open.latestStep(row);
                open.remove(row);
                if (slots.isLive(latest)) {
                    int slot = slots.slotOf(latest);
                    links.setNext(slot, StepLinks.EDGE);
                    ledger.onEpisodeEnded(slot);
                }
                journal.commit();
            }
        }
    }
}
