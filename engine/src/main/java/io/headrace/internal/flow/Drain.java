package io.headrace.internal.flow;

import io.headrace.internal.env.Clock;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Tables;

/** The wait of a creator that is closing a sealed store, for workers in other processes to finish. */
public final class Drain {
    private final Catalog catalog;
    private final Consumers consumers;
    private final Sessions sessions;
    private final Clock clock;
    private final long graceNs;
    private final long creatorPid;
    private long fewest = Long.MAX_VALUE;
    private long fewestSinceNs;

    public Drain(Tables tables, Consumers consumers, Sessions sessions, Clock clock, long creatorPid) {
        this.consumers = consumers;
        this.sessions = sessions;
        this.clock = clock;
        this.creatorPid = creatorPid;
        catalog = tables.catalog();
        graceNs = tables.spec().grace().toNanos();
    }

    /** Once nothing is unfinished, or a consumer that is needed has no worker, or {@code grace} passes in vain. */
    public boolean isOver() {
        if (!catalog.isSealed() || catalog.hasFailed()) {
            return true;
        }
        long unfinished = 0;
        for (ConsumerState consumer : consumers.essential()) {
            if (consumer.hasWorkLeft()) {
                if (!hasWorkerElsewhere(consumer)) {
                    return true;
                }
                unfinished += consumer.remaining();
            }
        }
        if (unfinished < fewest || consumers.anyEssential(consumer -> consumer.delayed() > 0)) {
            fewest = unfinished;
            fewestSinceNs = clock.nowNs();
        }
        return unfinished == 0 || clock.hasPassed(graceNs, fewestSinceNs);
    }

    private boolean hasWorkerElsewhere(ConsumerState consumer) {
        for (int i = 0; i < sessions.count(); i++) {
            ClientRow client = sessions.get(i).row;
            if (client.worksFor(consumer.index) && client.pid() != creatorPid) {
                return true;
            }
        }
        return false;
    }
}
