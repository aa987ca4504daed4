package io.headrace.internal.sequencer;

import io.headrace.internal.layout.ReplayLayout;
import io.headrace.internal.select.Limiter;
import io.headrace.internal.select.Partition;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds puts back for a consumer that would read them: by its {@code max_pending}, its {@code samples_per_insert}, or
 * its plan. The last two give way when the consumer cannot go on without the put, so neither can stop a job.
 */
final class PutGate {
    private final Ledger ledger;
    private final Sessions sessions;
    private final StallWatch stall;
    private ConsumerState[] limited = {};

    PutGate(Ledger ledger, Sessions sessions, StallWatch stall) {
        this.ledger = ledger;
        this.sessions = sessions;
        this.stall = stall;
        refresh();
    }

    /** Call when a plan has been applied. */
    void refresh() {
        limited = Arrays.stream(ledger.consumers)
                .filter(consumer -> consumer.spec.maxPending().isPresent() || paces(consumer))
                .toArray(ConsumerState[]::new);
        ledger.setGated(limited.length > 0);
    }

    /** The consumer that a put must wait for, or null. */
    @Nullable
    ConsumerState shutBy(Session session, Partition partition, int rows) {
        for (ConsumerState consumer : limited) {
            if (partition.isReadBy(consumer.index)
                    && (isAtMaxPending(consumer) || (paces(consumer) && isEarly(session, consumer, rows)))) {
                return consumer;
            }
        }
        return null;
    }

    /** For a put that may wait no longer. */
    RefusalException refusal(ConsumerState consumer, int rows) {
        String name = consumer.spec.name();
        if (isAtMaxPending(consumer)) {
            return stall.full(name + " has " + consumer.remaining() + " samples pending", "max_pending");
        }
        if (consumer.selector.limiter() != null && !wouldPassPlan(consumer, rows)) {
            return stall.heldBack(
                    "puts are ahead of the quota of " + name + ", which has yet to make "
                            + Math.round(consumer.selector.limiter().balance())
                            + " of the draws that they paid for under `samples_per_insert`",
                    "slack");
        }
        return stall.heldBack(
                name + " holds " + consumer.remaining() + " samples, and the quota of its plan is "
                        + consumer.replay.get(ReplayLayout.PLAN_MOST_HELD),
                "buffer_size");
    }

    /** Whether it has no batch, and too few samples on their way to be sure of moving an earlier stage. */
    boolean isStarved(ConsumerState consumer) {
        if (consumer.hasBatch()) {
            return false;
        }
        long mayBeStuck = 0;
        for (ConsumerState stage : ledger.consumers) {
            mayBeStuck += (long) stage.incompleteGroups() * stage.spec.groupSize();
            if (stage.index != consumer.index) {
                mayBeStuck += Math.max(stage.spec.batch(), stage.spec.minSize()) - 1;
            }
        }
        return consumer.lacking() <= mayBeStuck;
    }

    private boolean isEarly(Session session, ConsumerState consumer, int rows) {
        Limiter limiter = consumer.selector.limiter();
        return isBehindAnother(session, consumer)
                || (limiter != null && !limiter.permitsPut(rows) && !isStarved(consumer))
                || (wouldPassPlan(consumer, rows) && !(consumer.lent() == 0 && isStarved(consumer)));
    }

    /** Puts go in turn, or small ones would keep a large one out for good. */
    private boolean isBehindAnother(Session session, ConsumerState consumer) {
        List<Session> waiting = sessions.queue(Outcome.AWAIT_ROOM);
        for (int i = 0; i < waiting.size() && !waiting.get(i).equals(session); i++) {
            if (consumer.equals(waiting.get(i).gatekeeper)) {
                return true;
            }
        }
        return false;
    }

    private static boolean paces(ConsumerState consumer) {
        return consumer.selector.limiter() != null || consumer.replay.isPaced();
    }

    private static boolean isAtMaxPending(ConsumerState consumer) {
        return consumer.remaining() >= consumer.spec.maxPending().orElse(Integer.MAX_VALUE);
    }

    private static boolean wouldPassPlan(ConsumerState consumer, int rows) {
        return consumer.replay.isPaced()
                && (long) consumer.remaining() + rows > consumer.replay.get(ReplayLayout.PLAN_MOST_HELD);
    }
}
