package io.headrace.internal.delivery;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.env.Clock;
import io.headrace.internal.env.Environment;
import io.headrace.internal.env.Probe;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Dealer;
import io.headrace.internal.select.LastTry;
import io.headrace.internal.select.Shares;
import io.headrace.internal.select.Staleness;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.PartitionTable;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Batches, from the take until their samples are acked or have come back. */
public final class Loans {
    private static final FieldSet NO_COLUMNS = new FieldSet();
    private static final int REWINDS_SHIFT = 40;

    private final Consumers consumers;
    private final Tables tables;
    private final Changes changes;
    private final Slots slots;
    private final Journal journal;
    private final Ledger ledger;
    private final Holds holds;
    private final PartitionTable partitionTable;
    private final Clock clock;
    private final Environment environment;
    private final IdRuns ids = new IdRuns();
    private final IdRuns dealt = new IdRuns();
    private final LiveRuns live;
    private final List<Long> poisoned = new ArrayList<>();
    private @Nullable Probe probe;

    public Loans(
            Tables tables, Consumers consumers, Ledger ledger, Changes changes, Clock clock, Environment environment) {
        this.consumers = consumers;
        this.tables = tables;
        this.changes = changes;
        this.ledger = ledger;
        this.clock = clock;
        this.environment = environment;
        slots = tables.slots();
        journal = tables.journal();
        holds = tables.holds();
        partitionTable = tables.partitions();
        live = new LiveRuns(slots);
    }

    /** Finds the shares that a consumer which has just been made has dealt, and its batches, whose ack timeouts start again. */
    public void rebuild(ConsumerState consumer) {
        consumer.rateCap.adoptClock(clock.nowNs());
        for (int share : consumer.shares.all().toArray()) {
            readShare(share, ids);
            for (live.of(ids); live.next(); ) {
                if (consumer.shares.isUnderWay(share)) {
                    consumer.selector.recoverLoan(live.from(), live.to());
                } else if (holds.shareBatch(share) == NO_HOLD) {
                    dealerOf(consumer).deal(live.from(), live.to());
                }
            }
        }
        for (int batch : batchesOf(consumer)
                .filter(hold -> holds.kind(hold) == HoldLayout.BATCH)
                .toArray()) {
            holds.setLentAtNs(batch, clock.nowNs());
            holds.readIds(batch, ids);
            for (live.of(ids); live.next(); ) {
                consumer.selector.recoverLoan(live.from(), live.to());
            }
        }
    }

    /** Takes every batch and share from a consumer that the same command removes. */
    public void disown(ConsumerState consumer) {
        batchesOf(consumer).forEach(batch -> holds.setKind(batch, HoldLayout.DISOWNED));
        IntStream.of(consumer.shares.all().toArray()).forEach(consumer.shares::remove);
    }

    /** A share and its pin each log two links. */
    public long journalWordsToDisown(ConsumerState consumer) {
        return batchesOf(consumer).count() + 4 * consumer.shares.all().count();
    }

    /** Expired or not. */
    private IntStream batchesOf(ConsumerState consumer) {
        return IntStream.range(0, Limits.CLIENTS)
                .flatMap(place -> IntStream.iterate(holds.first(place), hold -> hold != NO_HOLD, holds::next))
                .filter(hold -> holds.kind(hold) == HoldLayout.BATCH || holds.kind(hold) == HoldLayout.EXPIRED)
                .filter(batch -> holds.consumer(batch) == consumer.index);
    }

    /** If so, nothing may be lent before the next sweep. */
    public boolean mayHaveBrokenWindows() {
        return ledger.steps().mayHaveBroken();
    }

    public ConsumerState consumerOf(int hold) {
        return consumers.get(holds.consumer(hold));
    }

    /** A share's samples, less those that have been dropped since it was dealt. */
    public void readShare(int share, IdRuns samples) {
        samples.clear();
        if (holds.kind(share) == HoldLayout.EMPTIED_SHARE) {
            return;
        }
        Bitset done = consumerOf(share).table.done();
        holds.readIds(share, dealt);
        for (live.of(dealt); live.next(); ) {
            for (int from = done.nextClear(live.from(), live.to()); from < live.to(); ) {
                int to = done.nextSet(from, live.to());
                samples.add(slots.id(from), to - from);
                from = done.nextClear(to, live.to());
            }
        }
    }

    public void dealStep(ConsumerState consumer, Backlog backlog, int batch) {
        dealerOf(consumer).dealStep(backlog, batch, ids);
        changes.note();
    }

    private static Dealer dealerOf(ConsumerState consumer) {
        return Objects.requireNonNull(consumer.selector.dealer());
    }

    /** The share is the one that the batch is, or NO_HOLD. */
    public void lend(int batch, IdRuns samples, int share) {
        ConsumerState consumer = consumerOf(batch);
        if (share != NO_HOLD) {
            consumer.shares.setBatch(share, batch);
        }
        holds.setLentAtNs(batch, clock.nowNs());
        holds.setDropsWhenLent(batch, dropsOf(consumer));
        if (consumer.shares.isUnderWay(share)) {
            changes.note();
            return;
        }
        consumer.table.words().add(ConsumerLayout.REDELIVERED, consumer.selector.lend(samples));
        consumer.onLent(samples.rows(), clock.nowNs());
        changes.note();
        if (probe != null) {
            reportAges(probe, tables.consumers().indexOf(consumer.table), samples);
        }
    }

    /**
     * Starts a batch's ack timeout again, and returns true, if a take could still give its samples. Evicted ones pass,
     * unless they may be stale: in a busy replay buffer, hardly a batch lasts a step without losing one.
     */
    public boolean renew(int batch) {
        if (holds.kind(batch) != HoldLayout.BATCH) {
            return false;
        }
        ConsumerState consumer = consumerOf(batch);
        if (consumer.spec.replicas() > 1) {
            holds.setLentAtNs(batch, clock.nowNs()); // The other replicas may have begun on the same samples.
            return true;
        }
        Staleness staleness = consumer.selector.staleness();
        holds.readIds(batch, ids);
        int gone = ids.rows();
        for (live.of(ids); live.next(); ) {
            if (staleness != null && staleness.anyIsTooOld(live.from(), live.to())) {
                return false;
            }
            gone -= live.to() - live.from();
        }
        if (gone > 0 && (staleness != null || dropsOf(consumer) != holds.dropsWhenLent(batch))) {
            return false;
        }
        holds.setLentAtNs(batch, clock.nowNs());
        return true;
    }

    /** A restore sets the totals back, and counts as a rewind. */
    private long dropsOf(ConsumerState consumer) {
        return (tables.catalog().rewinds() << REWINDS_SHIFT)
                + consumer.table.words().get(ConsumerLayout.DROPPED)
                - consumer.table.words().get(ConsumerLayout.EVICTED);
    }

    public void reportTo(Probe probe) {
        this.probe = probe;
    }

    private void reportAges(Probe listener, int consumer, IdRuns samples) {
        for (int run = 0; run < samples.runs(); run++) {
            int first = slots.slotOf(samples.firstId(run));
            for (int from = first, to; from < first + samples.count(run); from = to) {
                to = slots.birthEnd(from, first + samples.count(run));
                long bornNs = Math.clamp(slots.birth(from), 0, clock.nowNs());
                listener.onTake(consumer, clock.nowNs() - bornNs, to - from);
            }
        }
    }

    public boolean holdsBatchOf(int place, ConsumerState consumer) {
        for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
            if (holds.kind(hold) == HoldLayout.BATCH && holds.consumer(hold) == consumer.index) {
                return true;
            }
        }
        return false;
    }

    /** Whether the share's samples could go into a later step: not once a rank has been told that there is none. */
    public boolean mayRequeue(int share) {
        return consumerOf(share).shares.isOfAClearedPartition(share)
                || !partitionTable.hasEndedFor(holds.sharePartition(share), holds.consumer(share));
    }

    /** Call before a batch ends. If its samples have all gone, nothing else tells the workers that stayed for it. */
    public void beforeEnd(ConsumerState consumer, IdRuns samples) {
        if (consumer.lent() > 0 && consumer.isSealed() && !live.of(samples).next()) {
            changes.noteEnd();
        }
    }

    /** Ends a batch whose rows have all been settled. The pages of the kept columns stay held, as a view. */
    public void close(int batch, FieldSet kept) {
        Shares shares = consumerOf(batch).shares;
        int share = shares.of(batch);
        if (share != NO_HOLD) {
            shares.remove(share);
        }
        holds.keepOnly(batch, kept);
    }

    /** Commits a hold at a time. If the host dies part-way, the next finds the owner gone and carries on. */
    public void releaseAll(int place) {
        for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.first(place)) {
            release(hold, true, NO_COLUMNS);
            journal.commit();
        }
    }

    /** Ends a hold of any kind, but for the kept columns. {@code wasSeen} is whether a batch counts as a delivery. */
    public void release(int hold, boolean wasSeen, FieldSet kept) {
        if (holds.kind(hold) == HoldLayout.BATCH) {
            giveBack(hold, wasSeen);
        }
        holds.keepOnly(hold, kept);
    }

    /** Takes batches from their worker, which keeps the pages: it may still be reading. Commits each by itself. */
    public void expire(int place, boolean overdueOnly) {
        for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
            if (holds.kind(hold) == HoldLayout.BATCH && (!overdueOnly || isOverdue(hold))) {
                giveBack(hold, true);
                holds.setKind(hold, HoldLayout.EXPIRED);
                journal.commit();
            }
        }
    }

    private boolean isOverdue(int batch) {
        long timeoutNs = consumerOf(batch).ackTimeoutNs;
        return timeoutNs != 0 && clock.hasPassed(timeoutNs, holds.lentAtNs(batch));
    }

    /** A share waits for its rank again, unless some of it is due to be tried apart. */
    private void giveBack(int batch, boolean wasSeen) {
        ConsumerState consumer = consumerOf(batch);
        int share = consumer.shares.of(batch);
        if (consumer.shares.isUnderWay(share)) {
            consumer.shares.setBatch(share, NO_HOLD);
            changes.note();
            return;
        }
        holds.readIds(batch, ids);
        beforeEnd(consumer, ids);
        boolean canTryApart = ids.rows() > consumer.spec.groupSize() && (share == NO_HOLD || mayRequeue(share));
        boolean anyOnLastTry = false;
        for (live.of(ids); wasSeen && live.next(); ) {
            anyOnLastTry |= countReturn(consumer, live.from(), live.to(), !canTryApart);
        }
        boolean staysDealt = share != NO_HOLD && !(canTryApart && anyOnLastTry);
        if (share != NO_HOLD) {
            consumer.shares.setBatch(share, NO_HOLD);
            consumer.shares.thaw(share);
            if (!staysDealt) {
                holds.emptyShare(share);
            }
            changes.note();
        }
        for (live.of(ids); live.next(); ) {
            consumer.selector.takeBack(live.from(), live.to(), staysDealt);
        }
        dropPoison(consumer);
    }

    /**
     * Queues again a run of lent samples that their worker has asked to retry. Follow with {@link #dropPoison}.
     *
     * @param delayNs negative for the usual one
     */
    public void retry(ConsumerState consumer, int from, int to, boolean wereSeen, long delayNs) {
        if (wereSeen) {
            countReturn(consumer, from, to, true);
        }
        changes.note();
        if (wereSeen && delayNs != 0) {
            consumer.selector.takeBackLater(from, to, delayNs);
        } else {
            consumer.selector.takeBack(from, to, false);
        }
    }

    /** Queues a run of lent samples for their next turn. They have got somewhere, so their tries start again. */
    public void takeBackForNextTurn(ConsumerState consumer, int from, int to) {
        consumer.table.forgetReturns(from, to);
        changes.note();
        consumer.selector.takeBack(from, to, false);
    }

    /**
     * Returns whether any of the samples is now on its last try.
     *
     * @param singledOut whether they are known to be at fault, and did not just share a batch with one that is
     */
    private boolean countReturn(ConsumerState consumer, int from, int to, boolean singledOut) {
        consumer.selector.countReturn(from, to);
        changes.note();
        LastTry lastTry = consumer.selector.lastTry();
        boolean anyOnLastTry = false;
        for (int slot = from; lastTry.maxDeliveries() != 0 && slot < to; slot++) {
            anyOnLastTry |= lastTry.isDue(slot);
            if (singledOut && lastTry.hasPassed(slot)) {
                poisoned.add(slots.id(slot));
            }
        }
        return anyOnLastTry;
    }

    /** Drops the samples that have just run out of tries. */
    public void dropPoison(ConsumerState consumer) {
        if (poisoned.isEmpty()) {
            return;
        }
        for (long id : poisoned) {
            if (slots.isLive(id)) {
                ledger.drop(slots.slotOf(id), slots.slotOf(id) + 1, DropCause.TOO_MANY_DELIVERIES);
            }
        }
        environment.warn("consumer `" + consumer.spec.name() + "` reached max_deliveries ("
                + consumer.spec.maxDeliveries().orElseThrow() + "); dropped the samples with ids " + poisoned);
        poisoned.clear();
    }
}
