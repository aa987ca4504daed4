package io.headrace;

import io.headrace.internal.client.Manifest;

/** Some rows of a {@link Batch}, read in place for as long as that is held. Closing one does nothing. */
public final class Minibatch extends Samples {
    private final int[] rows;

    Minibatch(Manifest whole, int[] rows) {
        super(whole.select(rows));
        this.rows = rows;
    }

    /** Where a row of this part is in its batch. */
    public int batchRow(int row) {
        return rows[row];
    }
}
