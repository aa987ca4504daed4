package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;

/** The shape step of a take: where a batch ends. */
interface Shape {
    boolean hasFullBatch(Backlog backlog, int batch);

    /** Moves the backlog's next batch, full or not, from its queue to an empty list. */
    void take(Backlog backlog, int batch, IdRuns taken);
}
