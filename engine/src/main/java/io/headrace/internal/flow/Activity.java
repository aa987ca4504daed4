package io.headrace.internal.flow;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.Turns;
import io.headrace.internal.table.Holds;
import org.jspecify.annotations.Nullable;

/** Who could still free room, for the writes that wait for it. */
public final class Activity {
    /** How things stand with a consumer's workers, from the least hopeful up. */
    enum Workers {
        NONE,
        /** All of them wait for something else. */
        BLOCKED,
        /** One waits for a batch. */
        TAKING,
        ACTIVE
    }

    private final Holds holds;
    private final Consumers consumers;
    private final Sessions sessions;
    private final Turns turns;

    public Activity(Holds holds, Consumers consumers, Sessions sessions, Turns turns) {
        this.consumers = consumers;
        this.holds = holds;
        this.sessions = sessions;
        this.turns = turns;
    }

    /** Whether any client is free to act. */
    boolean anyIsActive() {
        for (int i = 0; i < sessions.count(); i++) {
            if (isActive(sessions.get(i), null)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a client that is free to act has a batch to finish. */
    boolean isBatchUnderWay(@Nullable Session aboutToWait) {
        for (int i = 0; i < sessions.count(); i++) {
            Session session = sessions.get(i);
            // One that takes ahead may keep its batch until the next has come.
            boolean goesOn = isActive(session, aboutToWait) && (aboutToWait == null || session.waiting() == null);
            for (int hold = holds.first(session.place); goesOn && hold != NO_HOLD; hold = holds.next(hold)) {
                if (holds.kind(hold) == HoldLayout.BATCH
                        && !consumers.get(holds.consumer(hold)).spec.lossy()) {
                    return true;
                }
            }
        }
        return false;
    }

    Workers workersOf(ConsumerState consumer, @Nullable Session aboutToWait) {
        Workers best = Workers.NONE;
        for (int i = 0; i < sessions.count(); i++) {
            Session worker = sessions.get(i);
            if (worker.waiting() == Outcome.AWAIT_BATCH && worker.take.consumer() == consumer.index) {
                best = Workers.TAKING;
            } else if (worker.row.worksFor(consumer.index)) {
                if (isActive(worker, aboutToWait)) {
                    return Workers.ACTIVE;
                }
                best = best == Workers.NONE ? Workers.BLOCKED : best;
            }
        }
        return best;
    }

    private boolean isActive(Session session, @Nullable Session aboutToWait) {
        return !session.equals(aboutToWait) && !session.isBlocked() && !turns.waitsFor(session, Turns.LATER_PAGES);
    }
}
