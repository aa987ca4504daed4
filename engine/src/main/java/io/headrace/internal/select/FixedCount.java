package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;

/** Batches of so many samples. */
record FixedCount(int groupSize, Admission admission) implements Shape {
    @Override
    public boolean hasFullBatch(Backlog backlog, int batch) {
        return backlog.ready >= batch;
    }

    @Override
    public void take(Backlog backlog, int batch, IdRuns taken) {
        int samples = Math.min(batch, backlog.ready);
        admission.take(backlog, backlog.queue, groupSize == 1 ? samples : samples / groupSize, taken);
    }
}
