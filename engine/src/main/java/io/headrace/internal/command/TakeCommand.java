package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.CommandLayout.NO_RANK;

import io.headrace.internal.delivery.DrawPrefetcher;
import io.headrace.internal.delivery.Loans;
import io.headrace.internal.delivery.ManifestWriter;
import io.headrace.internal.delivery.RankWorkers;
import io.headrace.internal.delivery.Takers;
import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.env.Clock;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Shares;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import java.util.Objects;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Lends a worker its consumer's next batch, or its rank's share of the next step. */
public final class TakeCommand implements Command {
    private final Tables tables;

    private final Consumers consumers;
    private final Partitions partitions;
    private final Takers takers;
    private final RankWorkers ranks;
    private final Loans loans;
    private final ManifestWriter manifest;
    private final DrawPrefetcher prefetcher;
    private final TableRoom room;
    private final UpstreamWatch upstream;
    private final Explanations explanations;
    private final Crews crews;
    private final Clock clock;
    private final Step enrol = this::enrol;
    private final Step dealStep = this::dealStep;
    private final Step lendNew = this::lendNew;
    private final Step lendShare = this::lendShare;
    private final Step lendAgain = this::lendAgain;
    private final Step end = this::end;
    private final IdRuns ids = new IdRuns();

    @SuppressWarnings("NullAway.Init") // Each check begins by setting it.
    private ConsumerState consumer;

    private @Nullable Backlog backlog;
    private int share;

    public TakeCommand(
            Tables tables,
            Consumers consumers,
            Partitions partitions,
            Takers takers,
            RankWorkers ranks,
            Loans loans,
            ManifestWriter manifest,
            DrawPrefetcher prefetcher,
            TableRoom room,
            UpstreamWatch upstream,
            Explanations explanations,
            Crews crews,
            Clock clock) {
        this.consumers = consumers;
        this.partitions = partitions;
        this.takers = takers;
        this.ranks = ranks;
        this.loans = loans;
        this.manifest = manifest;
        this.prefetcher = prefetcher;
        this.room = room;
        this.upstream = upstream;
        this.explanations = explanations;
        this.crews = crews;
        this.clock = clock;
        this.tables = tables;
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        ConsumerState named = consumers.decodeIfAny(in);
        if (named == null) {
            return Outcome.ENDED;
        }
        consumer = named;
        decode(session, in);
        if (session.has(CommandLayout.INHERITS) && session.waiting() == null) {
            takers.noteInherited(session);
        }
        if (ranks.isNewcomer(session)) {
            return seat(session);
        }
        if (!session.row.worksFor(consumer.index)) {
            return enrol;
        }
        crews.onTake(session);
        if (takers.hasMissedTheEnd(session)) {
            return session.has(CommandLayout.AHEAD) ? await(session, reply) : end;
        }
        share = takers.waitingShare(session);
        backlog = share == NO_HOLD ? takers.backlogWithBatch(session) : null;
        if (share == NO_HOLD && backlog == null) {
            return withoutBatch(session, reply);
        }
        Shares.Frozen frozen = share == NO_HOLD ? null : consumer.shares.frozen(share);
        if (frozen != null) {
            return Step.unless(manifest.makeRoom(session, frozen, reply), lendAgain);
        }
        long waitNs = consumer.rateCap.drawsPerSecond() == 0 ? 0 : consumer.rateCap.waitNs(clock.freshNowNs());
        if (waitNs > 0) {
            clock.ringIn(waitNs);
            return await(session, reply);
        }
        if (backlog == null) {
            loans.readShare(share, ids);
            return Step.unless(manifest.makeRoomForShare(session, ids.rows(), consumer, share, reply), lendShare);
        }
        int mostRows = consumer.selector.mostRows(backlog, session.take.batch());
        Outcome obstacle = mostRows > consumer.spec.batch()
                ? room.inJournal(session, Tables.journalWordsToGiveBack(mostRows, consumer.spec, tables.spec()))
                : null;
        if (obstacle != null) {
            return obstacle;
        }
        return session.take.rank() == NO_RANK || consumer.selector.dealer() == null
                ? Step.unless(manifest.makeRoom(session, mostRows, consumer, reply), lendNew)
                : Step.unless(room.inHolds(session, runsToDeal(mostRows), 0), dealStep);
    }

    /** Each share has its ids, and a note with at most a length for each row of the largest. */
    private long runsToDeal(int rows) {
        long mostInShare = (long) rows / consumer.spec.ranks() + consumer.spec.groupSize();
        return consumer.seats
                * (mostInShare + HoldLayout.runsFor((1 + mostInShare) * Integer.BYTES) + ManifestWriter.RUNS_PER_HEAD);
    }

    /** For the step of an ack. It leaves to a take of its own all that could wait, or needs more than one commit. */
    void lendIfReady(Session session, ConsumerState taker, @Nullable String partition, Encoder reply) {
        consumer = taker;
        session.take.ask(consumer.index, NO_RANK, consumer.spec.batch(), partition);
        // Samples that the ack has made ready again belong first to any worker that was already waiting.
        boolean mayOvertake = consumer.table.draws().isInUse() && takers.anyWaitsFor(consumer);
        if (consumer.seats > 1
                || consumer.rateCap.drawsPerSecond() != 0
                || mayOvertake
                || (partition != null && !consumer.spec.mix().isEmpty())
                || loans.mayHaveBrokenWindows()
                || !session.row.worksFor(consumer.index)
                || takers.hasMissedTheEnd(session)
                || takers.waitingShare(session) != NO_HOLD) {
            return;
        }
        backlog = takers.backlogWithBatch(session);
        if (backlog != null
                && manifest.hasRoom(session, consumer.selector.mostRows(backlog, consumer.spec.batch()), consumer)) {
            crews.onTake(session);
            lendNew(session, reply);
        }
    }

    private void decode(Session session, Decoder in) {

        ConsumerSpec spec = consumer.spec;
        boolean hasRank = session.has(CommandLayout.HAS_RANK);
        int rank = hasRank ? in.getInt() : NO_RANK;
        boolean hasReplica = session.has(CommandLayout.HAS_REPLICA);
        int replica = hasReplica ? in.getInt() : 0;
        int batch = session.has(CommandLayout.HAS_BATCH) ? in.getInt() : spec.batch();
        String partition = session.has(CommandLayout.HAS_PARTITION) ? session.readPartition(in) : null;
        in.expectEnd();
        if (hasRank ? rank < 0 || rank >= spec.ranks() : spec.ranks() > 1) {
            throw RefusalException.badInput("a take of " + spec.name() + " needs a `rank` from 0 to "
                    + (spec.ranks() - 1) + (hasRank ? ", not " + rank : ""));
        }
        if (hasReplica ? replica < 0 || replica >= spec.replicas() : spec.replicas() > 1) {
            throw RefusalException.badInput("a take of " + spec.name() + " needs a `replica` from 0 to "
                    + (spec.replicas() - 1) + (hasReplica ? ", not " + replica : ""));
        }
        if (batch != spec.batch()) {
            requireUsable(batch);
            consumer.hasSizedTakes = true;
        }
        if (partition != null && !spec.mix().isEmpty()) {
            throw RefusalException.badInput(
                    spec.name() + " has a `mix`, which chooses the partitions, so a take cannot name one");
        }
        if (partition != null && session.waiting() == null && !partitions.isReadBy(consumer.index, partition)) {
            throw RefusalException.badInput(spec.name() + " does not read " + Partition.describe(partition)
                    + "; it reads " + spec.partitions());
        }
        session.take.ask(
                consumer.index, hasReplica ? Math.max(0, rank) * spec.replicas() + replica : rank, batch, partition);
    }

    private void requireUsable(int batch) {
        ConsumerSpec spec = consumer.spec;
        int unit = spec.groupSize() * spec.ranks();
        int most = Limits.BATCH / spec.windowSteps();
        if (batch < 1 || batch > most || batch % unit != 0) {
            throw RefusalException.badInput("a take of " + spec.name() + " needs a `batch` from " + unit + " to " + most
                    + (unit == 1 ? "" : ", in multiples of ranks times group_size") + ", not " + batch);
        }
        if (spec.dropLast()) {
            throw RefusalException.badInput(spec.name() + " has drop_last, so all its batches have " + spec.batch()
                    + " samples, and a take cannot ask for " + batch);
        }
    }

    private Step withoutBatch(Session session, Encoder reply) {
        if (!session.has(CommandLayout.AHEAD)) {
            if (takers.hasEnded(session)) {
                return end;
            }
            upstream.requireHope(consumer, takers.isSealed(session));
            if (session.mayWait() && takers.waitsForItsOwnAck(session)) {
                throw RefusalException.badInput("all that " + consumer.spec.name()
                        + " has left is lent, and comes again only after its ack:"
                        + " ack the batch that you hold before you take the next");
            }
        }
        return await(session, reply);
    }

    private Outcome await(Session session, Encoder reply) {
        boolean isAhead = session.has(CommandLayout.AHEAD);
        if (session.mayWait() && !isAhead) {
            return Outcome.AWAIT_BATCH;
        }
        if (isAhead || (session.has(CommandLayout.TERSE) && !session.isInterrupted())) {
            reply.putInt(0);
        } else {
            reply.putText(explanations.progressOf(consumer, session.take.partition()));
        }
        return Outcome.TIMED_OUT;
    }

    private Step seat(Session session) {
        SortedMap<Long, Partition> steps = ranks.stepsToRepeat(session, consumer);
        long runs = steps.keySet().stream()
                .mapToLong(step -> consumer.shares.runsToRepeat(step) + ManifestWriter.RUNS_PER_HEAD)
                .sum();
        return Step.unless(room.inHolds(session, runs, 0), (_, _) -> {
            ranks.seat(session, consumer, steps);
            upstream.onNewWorker(consumer);
            return Outcome.AGAIN;
        });
    }

    private Outcome enrol(Session session, Encoder reply) {
        crews.enrol(session, consumer.index);
        upstream.onNewWorker(consumer);
        return Outcome.AGAIN;
    }

    private Outcome dealStep(Session session, Encoder reply) {
        loans.dealStep(consumer, Objects.requireNonNull(backlog), session.take.batch());
        return Outcome.AGAIN;
    }

    private Outcome lendNew(Session session, Encoder reply) {
        Partition partition = consumer.selector.dequeue(
                Objects.requireNonNull(backlog), session.take.batch(), session.take.partition() == null, ids);
        loans.lend(manifest.writeBatch(session, consumer, ids, partition, NO_HOLD, reply), ids, NO_HOLD);
        takers.noteLent(session, partition);
        prefetcher.onTake(consumer);
        return Outcome.DONE;
    }

    private Outcome lendShare(Session session, Encoder reply) {
        Shares shares = consumer.shares;
        int batch = manifest.writeBatch(session, consumer, ids, shares.partitionOf(share), share, reply);
        if (shares.hasTwin(share)) {
            shares.freeze(share, batch, reply.memory().getBytes(0, reply.length()));
        }
        return lend(session, batch);
    }

    private Outcome lendAgain(Session session, Encoder reply) {
        loans.readShare(share, ids);
        return lend(
                session, manifest.writeAgain(session, Objects.requireNonNull(consumer.shares.frozen(share)), reply));
    }

    private Outcome lend(Session session, int batch) {
        loans.lend(batch, ids, share);
        takers.noteLent(session, consumer.shares.partitionOf(share));
        return Outcome.DONE;
    }

    private Outcome end(Session session, Encoder reply) {
        takers.noteToldTheEnd(session);
        return Outcome.ENDED;
    }
}
