package io.headrace.internal.samples;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Selector;
import io.headrace.internal.select.Staleness;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.internal.table.Versions;
import io.headrace.internal.table.Words;
import io.headrace.spec.WhenFull;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;

/**
 * The drops that follow from what the tables say: a cleared partition, samples that are stale, rewound, too old, past a new quota or left by a removed consumer,
 * what {@link StepReview} finds, and at the end of a stream its incomplete groups and a short last batch. They have no bound, so they commit in small
 * steps, between commands. A new host finds whatever is left to do.
 */
public final class Sweeps {
    /** Every other row may be freed by itself, and log a word; the journal's spare words cover that. */
    private static final int MOST_ROWS_PER_COMMIT = 1 << 12;

    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Changes changes;
    private final Ledger ledger;
    private final Slots slots;
    private final Journal journal;
    private final Partitions partitions;
    private final Groups groups;
    private final SlotColumn groupOf;
    private final Words words;
    private final Versions versions;
    private final Ages ages;
    private final Clock clock;
    private final Episodes episodes;
    private final DropCause ofBrokenWindows;
    private boolean mayHaveFinished;

    private final Queue<Partition> ended = new ArrayDeque<>();
    private final IdRuns ids = new IdRuns();
    private final IdRuns staleMembers = new IdRuns();
    private final LiveRuns live;

    public Sweeps(
            Tables tables,
            Partitions partitions,
            Groups groups,
            Consumers consumers,
            Occupancy occupancy,
            Ledger ledger,
            Ages ages,
            Episodes episodes,
            Changes changes,
            Clock clock) {
        this.ages = ages;
        this.clock = clock;
        this.episodes = episodes;
        ofBrokenWindows = tables.spec().whenFull() == WhenFull.EVICT ? DropCause.EVICTED : DropCause.BROKEN_WINDOW;
        words = tables.catalog().words();
        versions = tables.versions();
        this.partitions = partitions;
        this.groups = groups;
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.changes = changes;
        this.ledger = ledger;
        slots = tables.slots();
        groupOf = tables.columns().of(Fact.GROUP);
        journal = tables.journal();

        live = new LiveRuns(slots);
        consumers.onChange(() -> mayHaveFinished = tables.lineupSerial() > 0);
        onAnyEnded();
    }

    /** Call for a partition that has been sealed, or is to be cleared. */
    public void onEnded(Partition partition) {
        ended.add(partition);
        changes.noteEnd();
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.onSealed(partition);
        }
    }

    public void onAnyEnded() {
        partitions.all().stream().filter(partitions::isSealed).forEach(this::onEnded);
    }

    /** Call at every tick. */
    public void dropAged() {
        while (ages.next(ids)) {
            for (live.of(ids); live.next(); ) {
                drop(live.from(), live.to(), DropCause.AGED);
            }
        }
    }

    public void run() {
        if (words.get(CatalogLayout.REWIND_IS_DUE) != 0) {
            dropRewound();
        }
        if (mayHaveFinished) {
            freeFinished();
        }
        for (Partition partition = ended.poll(); partition != null; partition = ended.poll()) {
            episodes.endIn(partition);
            if (partitions.isCleared(partition)) {
                clear(partition);
            } else {
                closeGroups(partition);
            }
        }
        for (int i = partitions.lingering().size() - 1; i >= 0; i--) {
            removeSteps(partitions.lingering().get(i));
        }
        for (ConsumerState consumer : consumers.all()) {
            do {
                if (consumer.selector.takeNeedForReview()) {
                    retireSpent(consumer);
                }
            } while (consumer.table.quota().isDescending() && lowerQuota(consumer));
            long dueNs = consumer.selector.keepTime();
            if (dueNs != Selector.NEVER) {
                clock.ringIn(dueNs - clock.nowNs());
            }
        }
        // One consumer's drop can leave another with its last batch.
        for (long before = -1; before != changes.count(); ) {
            before = changes.count();
            reviewSteps();
            for (ConsumerState consumer : consumers.all()) {
                dropStale(consumer);
                dropTails(consumer);
            }
            if (staleMembers.rows() > 0) {
                giveUpStaleGroups();
            }
        }
    }

    private void reviewSteps() {
        StepReview steps = ledger.steps();
        while (steps.next()) {
            steps.listSpare(ids);
            for (live.of(ids); live.next(); ) {
                ledger.freeUnlessRetained(live.from(), live.to());
            }
            journal.commit();
            for (ConsumerState reader : steps.readers()) {
                steps.listBroken(reader, ids);
                discard(reader, ofBrokenWindows);
            }
        }
    }

    private void dropRewound() {
        int end = occupancy.slotsEverUsed();
        long version = words.get(CatalogLayout.VERSION);
        for (int slot = slots.live().nextSet(0, end);
                slot < end;
                slot = slots.live().nextSet(slot + 1, end)) {
            if (versions.hasAnyAbove(slot, version)) {
                drop(slot, slot + 1, DropCause.REWOUND);
            }
        }
        words.set(CatalogLayout.REWIND_IS_DUE, 0);
        journal.commit();
    }

    private void freeFinished() {
        mayHaveFinished = false;
        int end = occupancy.slotsEverUsed();
        for (int from = slots.live().nextSet(0, end), to;
                from < end;
                from = slots.live().nextSet(to, end)) {
            to = slots.runEnd(from, Math.min(end, from + MOST_ROWS_PER_COMMIT));
            if (partitions.of(from).hasGroups()) {
                // An incomplete group that is stale may have been kept only for the consumer that has gone.
                staleMembers.add(slots.id(from), to - from);
            }
            ledger.freeFinished(from, to);
            journal.commit();
        }
    }

    private void clear(Partition partition) {
        while (partition.size() > 0) {
            ledger.byPartition().take(partition, Math.min(partition.size(), MOST_ROWS_PER_COMMIT), ids);
            for (live.of(ids); live.next(); ) {
                drop(live.from(), live.to(), DropCause.CLEARED);
            }
        }
        closeGroups(partition);
        partitions.unname(partition);
    }

    /** A cleared step lasts while a rank holds a share of it, since that rank may wait in an all-reduce for the rest. */
    private void removeSteps(Partition cleared) {
        boolean isAnyLeft = false;
        for (ConsumerState consumer : consumers.all()) {
            Set<Long> held = consumer.seats > 1 ? consumer.shares.stepsHeld() : Set.of();
            for (int share : consumer.shares.all().toArray()) {
                if (!consumer.shares.partitionOf(share).equals(cleared)) {
                    continue;
                }
                if (held.contains(consumer.shares.stepOf(share))) {
                    isAnyLeft = true;
                } else {
                    consumer.shares.remove(share);
                    journal.commit();
                }
            }
        }
        if (!isAnyLeft) {
            partitions.forget(cleared);
            journal.commit();
        }
    }

    private void closeGroups(Partition partition) {
        for (long group : groups.unfinished(partition).toArray()) {
            ids.clear();
            groups.addMembers(partition, group, ids);
            groups.close(partition, group);
            journal.commit();
            for (ConsumerState consumer : consumers.all()) {
                if (consumer.spec.groupSize() > 1) {
                    discard(consumer, DropCause.INCOMPLETE_GROUP);
                }
            }
        }
    }

    private boolean lowerQuota(ConsumerState consumer) {
        long next = QuotaDescent.next(consumer);
        if (next == consumer.selector.quota()) {
            return false;
        }
        consumer.table.quota().stepDownTo(next);
        consumer.selector.refreshQuota();
        journal.commit();
        return true;
    }

    private void retireSpent(ConsumerState consumer) {
        int end = occupancy.slotsEverUsed();
        for (int slot = slots.live().nextSet(0, end);
                slot < end;
                slot = slots.live().nextSet(slot + 1, end)) {
            if (!consumer.table.done().get(slot)) {
                ids.clear();
                consumer.selector.review(slot, ids);
                for (live.of(ids); live.next(); ) {
                    consumer.selector.retire(live.from(), live.to());
                    ledger.freeFinished(live.from(), live.to());
                }
                journal.commit();
            }
        }
        changes.note();
    }

    private void dropStale(ConsumerState consumer) {
        Staleness staleness = consumer.selector.staleness();
        while (staleness != null && staleness.next(ids, MOST_ROWS_PER_COMMIT, staleMembers)) {
            discard(consumer, DropCause.STALE);
        }
    }

    /** An incomplete group goes once nobody would take it whole. Consumers that take samples one by one still get its. */
    private void giveUpStaleGroups() {
        long[] candidates = new long[staleMembers.rows()];
        staleMembers.expand(candidates);
        staleMembers.clear();
        for (long id : candidates) {
            int slot = slots.slotOf(id);
            if (slots.isLive(id)
                    && groups.waitsForMembers(partitions.of(slot), slot)
                    && consumers.allGroupReadersFindStale(partitions.of(slot), slot)) {
                giveUp(partitions.of(slot), groupOf.get(slot));
            }
        }
    }

    private void giveUp(Partition partition, long group) {
        ids.clear();
        groups.addMembers(partition, group, ids);
        groups.dissolve(partition, ids);
        for (ConsumerState consumer : consumers.all()) {
            for (live.of(ids); consumer.spec.groupSize() > 1 && partition.isReadBy(consumer.index) && live.next(); ) {
                if (consumers.dependOn(consumer, partition)) {
                    ledger.discard(live.from(), live.to(), DropCause.STALE);
                } else {
                    ledger.dropFor(consumer, live.from(), live.to(), DropCause.STALE);
                }
            }
        }
        journal.commit();
    }

    private void dropTails(ConsumerState consumer) {
        Selector selector = consumer.selector;
        for (Backlog backlog = selector.nextSpent(); backlog != null; backlog = selector.nextSpent()) {
            if (backlog.ready() > 0
                    && backlog.lent() + backlog.dealt() + backlog.delayed() == 0
                    && selector.dropsTails()) {
                selector.listTail(backlog, ids);
                discard(consumer, DropCause.SHORT_BATCH);
            }
        }
    }

    /**
     * Drops the listed samples for one consumer; or for all, if it is a stage without which another could not finish
     * them. A group that it takes whole goes in one commit.
     */
    private void discard(ConsumerState consumer, DropCause cause) {
        for (live.of(ids); live.next(); ) {
            if (consumer.table.done().get(live.from())) {
                continue;
            }
            if (consumers.dependOn(consumer, partitions.of(live.from()))) {
                drop(live.from(), live.to(), cause);
            } else {
                ledger.dropFor(consumer, live.from(), live.to(), cause);
            }
        }
        journal.commit();
    }

    /** Drops a run for every consumer, and commits. */
    private void drop(int from, int to, DropCause cause) {
        int step = partitions.of(from).hasGroups() ? 1 : MOST_ROWS_PER_COMMIT;
        for (int slot = from; slot < to; slot += step) {
            if (cause == DropCause.AGED || cause == DropCause.REWOUND) {
                ledger.drop(slot, Math.min(to, slot + step), cause);
            } else {
                ledger.discard(slot, Math.min(to, slot + step), cause);
            }
            journal.commit();
        }
    }
}
