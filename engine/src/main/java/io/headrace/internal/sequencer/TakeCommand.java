package io.headrace.internal.sequencer;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.CommandLayout.NO_RANK;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Partition;
import io.headrace.internal.table.Holds;
import io.headrace.spec.ConsumerSpec;

/** Lends a worker its consumer's next batch, or its rank's share of the next step. */
final class TakeCommand implements Command {
    /** A share's head, and the rest of its last cell, take no more room than this many id runs. */
    private static final int RUNS_PER_SHARE = 12;

    private final Ledger ledger;
    private final Holds holds;
    private final Loans loans;
    private final Takers takers;
    private final ManifestWriter manifest;
    private final Chores chores;
    private final UpstreamWatch upstream;
    private final Explanations explanations;
    private final Foresight foresight;
    private final Clock clock;
    private final IdRuns ids = new IdRuns();

    TakeCommand(
            Ledger ledger,
            Loans loans,
            Takers takers,
            ManifestWriter manifest,
            Chores chores,
            UpstreamWatch upstream,
            Explanations explanations,
            Foresight foresight,
            Clock clock) {
        this.foresight = foresight;
        this.clock = clock;
        this.ledger = ledger;
        this.loans = loans;
        this.takers = takers;
        this.manifest = manifest;
        this.chores = chores;
        this.upstream = upstream;
        this.explanations = explanations;
        holds = ledger.tables.holds();
    }

    @Override
    public Outcome run(Session session, Decoder in, Encoder reply) {
        ConsumerState consumer = decode(session, in);
        upstream.onTake(session, consumer);
        session.lastTakeNs = clock.nowNs();
        if (session.hasMissedTheEnd) {
            return Outcome.ENDED;
        }
        int share = takers.waitingShare(session);
        Backlog backlog = share == NO_HOLD ? takers.backlogWithBatch(session) : null;
        if (share == NO_HOLD && backlog == null) {
            return withoutBatch(session, consumer, reply);
        }
        long waitNs = consumer.rateCap.drawsPerSecond() == 0 ? 0 : consumer.rateCap.waitNs(clock.freshNowNs());
        if (waitNs > 0) {
            clock.ringIn(waitNs);
            return await(session, consumer, reply);
        }
        return backlog == null
                ? lendShare(session, consumer, share, reply)
                : lendNew(session, consumer, backlog, reply);
    }

    private Outcome lendNew(Session session, ConsumerState consumer, Backlog backlog, Encoder reply) {
        int mostRows = consumer.selector.mostRows(backlog);
        if (session.rank != NO_RANK) {
            return startStep(session, consumer, backlog, mostRows, reply);
        }
        Outcome obstacle = manifest.makeRoom(session, mostRows, consumer, reply);
        if (obstacle != null) {
            return obstacle;
        }
        Partition partition = consumer.selector.dequeue(backlog, session.partition == null, ids);
        lend(session, consumer, partition, CommandLayout.NO_STEP, reply);
        foresight.onTake(consumer);
        return Outcome.DONE;
    }

    private ConsumerState decode(Session session, Decoder in) {
        session.consumer = in.getCount(ledger.consumers.length - 1);
        ConsumerSpec spec = ledger.consumers[session.consumer].spec;
        boolean hasRank = session.has(CommandLayout.HAS_RANK);
        session.rank = hasRank ? in.getInt() : NO_RANK;
        session.partition = session.has(CommandLayout.HAS_PARTITION) ? PartitionCommands.decodeName(session, in) : null;
        in.expectEnd();
        if (hasRank ? session.rank < 0 || session.rank >= spec.ranks() : spec.ranks() > 1) {
            throw new RefusalException(
                    CommandLayout.BAD_INPUT,
                    "a take of " + spec.name() + " needs a `rank` from 0 to " + (spec.ranks() - 1)
                            + (hasRank ? ", not " + session.rank : ""));
        }
        if (session.partition != null
                && session.waiting == null
                && !ledger.partitions.isReadBy(session.consumer, session.partition)) {
            throw new RefusalException(
                    CommandLayout.BAD_INPUT,
                    spec.name() + " does not read " + Partition.describe(session.partition) + "; it reads "
                            + spec.partitions());
        }
        if (spec.select().isRandom()) {
            session.rank = NO_RANK;
        }
        return ledger.consumers[session.consumer];
    }

    /** The step is committed by itself, and is there for this take even if it has to be tried again. */
    private Outcome startStep(Session session, ConsumerState consumer, Backlog backlog, int mostRows, Encoder reply) {
        long runs = mostRows + (long) consumer.spec.ranks() * RUNS_PER_SHARE;
        if (!holds.fits(runs, 0)) {
            return chores.grow(session, holds.mapping(), holds.bytesFor(runs, 0));
        }
        consumer.dealer().dealStep(backlog, ids);
        ledger.tables.journal().commit();
        ledger.noteChange();
        return lendShare(session, consumer, takers.waitingShare(session), reply);
    }

    private Outcome lendShare(Session session, ConsumerState consumer, int share, Encoder reply) {
        loans.readShare(share, ids);
        Outcome obstacle = manifest.makeRoom(session, ids.rows(), consumer, reply);
        if (obstacle != null) {
            return obstacle;
        }
        int batch = lend(session, consumer, consumer.shares.partitionOf(share), holds.shareStep(share), reply);
        consumer.shares.setBatch(share, batch);
        return Outcome.DONE;
    }

    private int lend(Session session, ConsumerState consumer, Partition partition, long step, Encoder reply) {
        int batch = manifest.writeBatch(session, consumer, ids, partition, step, reply);
        loans.lend(batch, ids);
        return batch;
    }

    private Outcome withoutBatch(Session session, ConsumerState consumer, Encoder reply) {
        if (!session.has(CommandLayout.AHEAD)) {
            if (takers.hasEnded(session)) {
                takers.noteToldTheEnd(session);
                return Outcome.ENDED;
            }
            upstream.requireHope(consumer, takers.isSealed(session));
            if (session.mayWait() && takers.waitsForItsOwnAck(session)) {
                throw new RefusalException(
                        CommandLayout.BAD_INPUT,
                        "all that " + consumer.spec.name() + " has left is lent, and comes again only after its ack:"
                                + " ack the batch that you hold before you take the next");
            }
        }
        return await(session, consumer, reply);
    }

    private Outcome await(Session session, ConsumerState consumer, Encoder reply) {
        boolean isAhead = session.has(CommandLayout.AHEAD);
        if (session.mayWait() && !isAhead) {
            return Outcome.AWAIT_BATCH;
        }
        if (isAhead || (session.has(CommandLayout.TERSE) && !session.interrupted)) {
            reply.putInt(0);
        } else {
            reply.putText(explanations.progressOf(consumer, session.partition));
        }
        return Outcome.TIMED_OUT;
    }
}
