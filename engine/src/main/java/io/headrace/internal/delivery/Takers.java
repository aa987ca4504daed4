package io.headrace.internal.delivery;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Shares;
import io.headrace.internal.select.Tally;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.PartitionTable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says what there is for a take, given the consumer, the rank and the partition that it names. */
public final class Takers {
    private final PartitionTable partitionTable;
    private final Consumers consumers;
    private final Partitions partitions;
    private final Sessions sessions;
    private final Loans loans;
    private final Crews crews;
    private final MissedEnds missedEnds;

    public Takers(
            PartitionTable partitionTable,
            Partitions partitions,
            Consumers consumers,
            Sessions sessions,
            Loans loans,
            Crews crews,
            MissedEnds missedEnds) {
        this.crews = crews;
        this.missedEnds = missedEnds;
        this.partitionTable = partitionTable;
        this.partitions = partitions;
        this.consumers = consumers;
        this.sessions = sessions;
        this.loans = loans;
    }

    /** Whether a parked take would now get a batch or the end. */
    public boolean canAnswer(Session taker) {
        return hasMissedTheEnd(taker)
                || waitingShare(taker) != NO_HOLD
                || backlogWithBatch(taker) != null
                || hasEnded(taker);
    }

    /** What is left of a cleared step comes before the end. */
    public boolean hasMissedTheEnd(Session taker) {
        if (!missedEnds.owesEnd(taker, consumerOf(taker))) {
            return false;
        }
        int share = waitingShare(taker);
        return share == NO_HOLD || !consumerOf(taker).shares.isOfAClearedPartition(share);
    }

    public boolean anyWaitsFor(ConsumerState consumer) {
        return !sessions.takers(consumer.index).isEmpty();
    }

    public void noteInherited(Session taker) {
        missedEnds.onInherit(taker);
    }

    public void noteLent(Session taker, Partition partition) {
        missedEnds.onLent(taker, partition);
    }

    /** A consumer of one rank can have takes that name no rank; they too get the shares that have come back. */
    public int waitingShare(Session taker) {
        Shares shares = consumerOf(taker).shares;
        return shares.anyWaits() ? shares.next(Math.max(0, taker.take.rank()), taker.take.partition()) : NO_HOLD;
    }

    /** A take of more than the usual batch makes do with fewer while puts wait, since the rest may never come. */
    public @Nullable Backlog backlogWithBatch(Session taker) {
        ConsumerState consumer = consumerOf(taker);
        int batch = taker.take.batch();
        if (batch > consumer.spec.batch() && crews.producers().waiting() > 0) {
            batch = consumer.spec.batch();
        }
        if (taker.take.partition() == null) {
            return consumer.selector.anyWithBatch(batch);
        }
        Backlog backlog = namedBacklog(taker);
        return backlog != null && consumer.selector.hasBatch(backlog, batch) ? backlog : null;
    }

    public boolean isSealed(Session taker) {
        if (taker.take.partition() == null) {
            return consumerOf(taker).isSealed();
        }
        return partitions.isSealed(Objects.requireNonNullElse(partitionOf(taker), partitions.unnamed()));
    }

    /** For a take that there is no batch for. */
    public boolean hasEnded(Session taker) {
        if (!isSealed(taker)) {
            return false;
        }
        Tally left = taker.take.partition() == null ? consumerOf(taker).selector.total() : namedBacklog(taker);
        return left == null
                || (left.lacking() + left.delayed() == 0
                        && !consumerOf(taker).selector.willComeAgain(left)
                        && (left.lent() == 0 || wouldWaitForItself(taker)));
    }

    /** Whether a take that has not ended waits only for the ack of a batch that its own client holds. */
    public boolean waitsForItsOwnAck(Session taker) {
        ConsumerState consumer = consumerOf(taker);
        return !taker.has(CommandLayout.BACKGROUND)
                && consumer.seats == 1
                && consumer.lacking() + consumer.delayed() == 0
                && isSealed(taker)
                && wouldWaitForItself(taker);
    }

    /** From now on the other ranks can start no further step there, since this one would miss it. */
    public void noteToldTheEnd(Session taker) {
        ConsumerState consumer = consumerOf(taker);
        boolean isOfAClearedPartition = hasMissedTheEnd(taker);
        missedEnds.onEnd(taker, consumer);
        List<Backlog> backlogs = consumer.selector.backlogs();
        for (int i = 0; consumer.seats > 1 && !isOfAClearedPartition && i < backlogs.size(); i++) {
            Backlog backlog = backlogs.get(i);
            if (backlog.remaining() > 0
                    && (taker.take.partition() == null
                            || backlog.partition().name.equals(taker.take.partition()))) {
                partitionTable.noteEndedFor(backlog.partition().row, consumer.index);
            }
        }
    }

    /**
     * A lent batch may come back, so workers stay until all are acked; but not if all who could ack are waiting here.
     * Nor does a rank that holds a share: the others may ack theirs only after a barrier that needs it.
     */
    private boolean wouldWaitForItself(Session taker) {
        ConsumerState consumer = consumerOf(taker);
        if (!loans.holdsBatchOf(taker.place, consumer)) {
            return false;
        }
        for (int i = 0; consumer.seats == 1 && i < sessions.count(); i++) {
            Session other = sessions.get(i);
            boolean waitsToo = other.waiting() == Outcome.AWAIT_BATCH && other.take.consumer() == consumer.index;
            if (other.place != taker.place && !waitsToo && loans.holdsBatchOf(other.place, consumer)) {
                return false;
            }
        }
        return true;
    }

    private @Nullable Backlog namedBacklog(Session taker) {
        Partition partition = partitionOf(taker);
        return partition == null ? null : consumerOf(taker).selector.backlog(partition);
    }

    private @Nullable Partition partitionOf(Session taker) {
        String name = taker.take.partition();
        return name == null ? null : partitions.find(name);
    }

    private ConsumerState consumerOf(Session taker) {
        return consumers.get(taker.take.consumer());
    }
}
