package io.headrace.internal.flow;

import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Limiter;
import io.headrace.internal.select.Partition;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds puts back for a consumer that would read them: by its {@code max_pending}, its {@code samples_per_insert}, or
 * its plan. The last two give way when the consumer cannot go on without the put, so neither can stop a job.
 */
public final class PutGate {
    private final Consumers consumers;
    private final Sessions sessions;
    private final StallWatch stall;
    private ConsumerState[] limited = {};

    public PutGate(Consumers consumers, Sessions sessions, StallWatch stall) {
        this.consumers = consumers;
        this.sessions = sessions;
        this.stall = stall;
        refresh();
    }

    /** Call when a plan has been applied. */
    public void refresh() {
        limited = Arrays.stream(consumers.all())
                .filter(consumer -> consumer.spec.maxPending().isPresent() || paces(consumer))
                .toArray(ConsumerState[]::new);
    }

    /** Whether puts can wait for a consumer, and not only for room. */
    public boolean hasLimits() {
        return limited.length > 0;
    }

    /** The consumer that a put must wait for, or null. */
    public @Nullable ConsumerState shutBy(Session session, Partition partition, int rows) {
        for (ConsumerState consumer : limited) {
            if (partition.isReadBy(consumer.index)
                    && (isAtMaxPending(consumer) || (paces(consumer) && isEarly(session, consumer, rows)))) {
                return consumer;
            }
        }
        return null;
    }

    /** For a put that may wait no longer. */
    public RefusalException refusal(ConsumerState consumer, int rows) {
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
                        + consumer.table.quota().mostHeld(),
                "buffer_size");
    }

    /** Whether it has no batch, and too few samples on their way to be sure of moving an earlier stage. */
    public boolean isStarved(ConsumerState consumer) {
        if (consumer.hasBatch()) {
            return false;
        }
        long mayBeStuck = 0;
        for (ConsumerState stage : consumers.all()) {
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
            if (waiting.get(i).room.gate() == consumer.index) {
                return true;
            }
        }
        return false;
    }

    private static boolean paces(ConsumerState consumer) {
        return consumer.selector.limiter() != null || consumer.table.quota().isPlanned();
    }

    private static boolean isAtMaxPending(ConsumerState consumer) {
        return consumer.remaining() >= consumer.spec.maxPending().orElse(Integer.MAX_VALUE);
    }

    private static boolean wouldPassPlan(ConsumerState consumer, int rows) {
        return consumer.table.quota().isPlanned()
                && (long) consumer.remaining() + rows > consumer.table.quota().mostHeld();
    }
}
