package io.headrace.internal.select;

/** Marks a backlog as due once its samples have been ready for {@code max_wait}. */
final class ShortBatchTimer {
    private final Backlogs backlogs;
    private final long waitNs;
    private long nextDueNs = Selector.NEVER;

    ShortBatchTimer(Backlogs backlogs, long waitNs) {
        this.backlogs = backlogs;
        this.waitNs = waitNs;
    }

    void onReady(Backlog backlog, boolean areFirst, long nowNs) {
        backlog.lastReadyNs = nowNs;
        if (areFirst) {
            restart(backlog);
        }
    }

    /** What a batch leaves behind is taken to have come last, so that none goes early. */
    void restart(Backlog backlog) {
        backlog.dueNs = Selector.after(backlog.lastReadyNs, waitNs);
        nextDueNs = Math.min(nextDueNs, backlog.dueNs);
    }

    /** Returns when the next may be due. */
    long markDue(long nowNs) {
        if (nowNs >= nextDueNs) {
            nextDueNs = Selector.NEVER;
            for (int i = 0; i < backlogs.all().size(); i++) {
                Backlog backlog = backlogs.all().get(i);
                if (backlog.dueNs <= nowNs) {
                    backlogs.markDue(backlog);
                } else if (backlog.ready > 0) {
                    nextDueNs = Math.min(nextDueNs, backlog.dueNs);
                }
            }
        }
        return nextDueNs;
    }
}
