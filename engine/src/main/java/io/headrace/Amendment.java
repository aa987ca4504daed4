package io.headrace;

import io.headrace.internal.client.Attachment;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.IdRuns;

/** New values for live samples, which nobody sees until {@link #apply}. Batches already lent keep the old ones. */
public final class Amendment extends Columns implements AutoCloseable {
    private final IdRuns ids = new IdRuns();

    Amendment(Attachment attachment, long[] ids, long timeoutNs) {
        write.open(attachment, ids.length, ids.length == 0 ? 0 : Math.max(0, ids[0]), timeoutNs);
        this.ids.set(ids, ids.length);
    }

    /**
     * Adds or replaces the fields. Where an id is repeated, its last row wins.
     *
     * @throws io.headrace.error.SampleGoneException if any id is gone, and then nothing changes
     */
    public void apply() {
        write.attachment().amend(write, ids, 0);
    }

    /** Like {@link #apply}, but leaves the values that are already there, nulls included. */
    public void applyOnlyMissing() {
        write.attachment().amend(write, ids, CommandLayout.ONLY_MISSING);
    }

    @Override
    public void close() {
        write.close(null);
    }
}
