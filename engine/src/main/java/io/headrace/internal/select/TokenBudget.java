package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.Slots;

/** Batches that close at so many samples, or when the next sample or group would pass a budget of tokens. */
final class TokenBudget implements Shape {
    private final Slots slots;
    private final Admission admission;
    private final ReadyTokens tokens;
    private final int mostPending;
    private final long budget;
    private final IdRuns unit = new IdRuns();

    TokenBudget(Slots slots, Admission admission, ReadyTokens tokens, int mostPending, long budget) {
        this.slots = slots;
        this.admission = admission;
        this.tokens = tokens;
        this.mostPending = mostPending;
        this.budget = budget;
    }

    @Override
    public boolean hasFullBatch(Backlog backlog, int batch) {
        // At max_pending no more samples can come, so the batch must close.
        return backlog.ready >= Math.min(batch, mostPending) || backlog.tokens >= budget;
    }

    @Override
    public void take(Backlog backlog, int batch, IdRuns taken) {
        long spent = 0;
        while (taken.rows() < Math.min(Math.min(batch, mostPending), backlog.ready)) {
            unit.clear();
            admission.addUnit(backlog.partition, slots.slotOf(backlog.queue.oldestId()), unit);
            spent += tokens.sum(unit);
            if (spent > budget && taken.rows() > 0) {
                return;
            }
            admission.take(backlog, backlog.queue, 1, taken);
        }
    }
}
