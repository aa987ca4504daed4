package io.headrace.internal.samples;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Priorities;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.internal.table.Versions;
import io.headrace.internal.table.Words;
import io.headrace.spec.WhenFull;
import org.jspecify.annotations.Nullable;

/** Adds samples, changes them and removes them, and keeps the tables and all that derives from them in step. */
public final class Ledger {

    private final Slots slots;
    private final Fields fields;
    private final Pages pages;
    private final Words gauges;
    private final SlotColumn groupOf;
    private final Versions versions;
    private final Partitions partitions;
    private final Groups groups;
    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Keys keys;
    private final Changes changes;
    private final @Nullable ReadyQueue byAge;
    private final ExtentSink removeValues;
    private final IdRuns memberIds = new IdRuns();
    private final LiveRuns members;
    private final PartitionMembers byPartition;
    private final Ages ages;
    private final Retained retained;
    private final Priorities priorities;
    private final StepReview steps;
    private long groupRows;

    public Ledger(
            Tables tables,
            Partitions partitions,
            Groups groups,
            Consumers consumers,
            Occupancy occupancy,
            Keys keys,
            Ages ages,
            Retained retained,
            Changes changes) {
        this.ages = ages;
        this.retained = retained;
        this.partitions = partitions;
        this.groups = groups;
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.keys = keys;
        this.changes = changes;
        slots = tables.slots();
        fields = tables.fields();
        pages = tables.pages();
        gauges = tables.catalog().words();
        changes.resumeAfter(gauges.get(CatalogLayout.CHANGES));
        groupOf = tables.columns().of(Fact.GROUP);
        versions = tables.versions();
        priorities = tables.priorities();
        steps = new StepReview(tables, partitions, consumers, occupancy);
        removeValues = pages::removeValues;
        members = new LiveRuns(slots);
        byPartition = new PartitionMembers(slots, tables.partitions().rows());
        consumers.onChange(() -> groupRows = Tables.samplesInGroupsOf(1, tables.spec()));
        byAge = tables.spec().whenFull() == WhenFull.EVICT ? new ReadyQueue(slots, slots.live()) : null;
    }

    public StepReview steps() {
        return steps;
    }

    public Retained retained() {
        return retained;
    }

    /** Every live sample that is not retained, oldest first, in a store that evicts. */
    public @Nullable ReadyQueue byAge() {
        return byAge;
    }

    PartitionMembers byPartition() {
        return byPartition;
    }

    /** Accounts for the samples that the tables already have. Batches that are lent must be known first. */
    public void rebuild() {
        ages.restart();
        Bitset live = slots.live();
        ExtentSink addValues = pages::addValues;
        int capacity = slots.capacity();
        for (int from = live.nextSet(0, capacity); from < capacity; ) {
            int to = live.nextClear(from, capacity);
            for (FieldTable field : fields.tables()) {
                field.forEachExtent(from, to, addValues);
            }
            while (from < to) {
                int end = slots.runEnd(from, to);
                enter(from, end);
                from = end;
            }
            from = live.nextSet(to, capacity);
        }
        closeFinishedGroups();
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.restoreOrder();
        }
    }

    /** Tells a consumer that has just been made of every live sample. Batches that it has lent must be known first. */
    public void introduce(ConsumerState consumer) {
        int end = occupancy.slotsEverUsed();
        for (int from = slots.live().nextSet(0, end), to;
                from < end;
                from = slots.live().nextSet(to, end)) {
            to = slots.runEnd(from, end);
            priorities.enter(from, to);
            consumer.selector.enter(partitions.of(from), from, to);
            consumer.selector.admit(partitions.of(from), from, to);
        }
        changes.note();
    }

    /** A group that a consumer has finished may have lost members since, and only looks incomplete. */
    private void closeFinishedGroups() {
        for (ConsumerState consumer : consumers.all()) {
            for (int slot = 0; consumer.spec.groupSize() > 1 && slot < occupancy.slotsEverUsed(); slot++) {
                if (slots.live().get(slot) && consumer.table.done().get(slot)) {
                    Partition partition = partitions.of(slot);
                    // In a sealed partition, the sweep that closes it also drops it for any consumer that has not.
                    if (partition.hasGroups()
                            && groups.isMember(slot)
                            && partition.isReadBy(consumer.index)
                            && !partitions.isSealed(partition)) {
                        groups.close(partition, groupOf.get(slot));
                    }
                }
            }
        }
    }

    /** Brings to life a run of samples whose births, facts and fields are staged. */
    public void add(Partition partition, long firstId, int count) {
        int from = slots.slotOf(firstId);
        for (ConsumerState consumer : consumers.all()) {
            consumer.onPut(partition, from, from + count);
        }
        slots.occupy(firstId, count);

        enter(from, from + count);
        if (steps.watches(partition)) {
            admitAround(from, from + count);
            steps.onPut(from, from + count);
        }
    }

    private void enter(int from, int to) {
        occupancy.claim(from, to);
        priorities.enter(from, to);
        Partition partition = partitions.of(from);
        if (partition.isRetained) {
            retained.count(to - from);
            for (FieldTable field : fields.tables()) {
                retained.weigh(field, from, to, true);
            }
        } else {
            ages.onEnter(from, to);
            if (byAge != null) {
                byAge.add(from, to, occupancy.size());
            }
        }
        partitions.count(partition, to - from);
        byPartition.onEnter(partition, from, to);
        if (partition.hasGroups()) {
            groups.enter(partition, from, to);
        }
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.enter(partition, from, to);
        }
        admitOnly(from, to);
    }

    /** Call for a run of samples that has gained fields. */
    public void admit(int from, int to) {
        admitOnly(from, to);
        admitAround(from, to);
    }

    /** For a step that has turned out to be the last. */
    void onEpisodeEnded(int slot) {
        admit(slot, slot + 1);
        steps.lookAround(slot);
    }

    private void admitAround(int from, int to) {
        for (ConsumerState reader : steps.readers()) {
            reader.selector.admitAround(from, to);
        }
    }

    private void admitOnly(int from, int to) {
        changes.note();
        changes.noteSamples();
        Partition partition = partitions.of(from);
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.admit(partition, from, to);
        }
    }

    /** Call for a run of samples that a write has given a version. */
    public void refreshVersions(int from, int to) {
        changes.note();
        versions.refresh(from, to);
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.watchVersions(partitions.of(from), from, to);
        }
    }

    /** Stops the values in a range from keeping their pages. */
    public void releaseValues(FieldTable field, int from, int to) {
        field.forEachExtent(from, to, removeValues);
        if (retained.samples() > 0 && partitions.of(from).isRetained) {
            retained.weigh(field, from, to, false);
        }
    }

    /** Follows {@link #releaseValues}, for live samples that have been given new ones. */
    public void onAmended(FieldTable field, int from, int to) {
        if (retained.samples() > 0 && partitions.of(from).isRetained) {
            retained.weigh(field, from, to, true);
        }
    }

    /** Frees those of a run of live samples that every essential consumer is done with, unless something keeps them. */
    public void freeFinished(int from, int to) {
        if (!steps.watches(partitions.of(from))) {
            freeUnlessRetained(from, to);
            return;
        }
        changes.note();
        for (int slot = from; slot < to; slot++) {
            if (isFinishedByAny(slot)) {
                steps.lookAround(slot);
                changes.noteOpening(); // A join may be over.
            }
        }
    }

    private boolean isFinishedByAny(int slot) {
        for (ConsumerState consumer : consumers.essential()) {
            if (consumer.table.done().get(slot) && partitions.of(slot).isReadBy(consumer.index)) {
                return true;
            }
        }
        return false;
    }

    /** The same, for samples that no window needs. */
    void freeUnlessRetained(int from, int to) {
        if (retained.samples() > 0 && partitions.of(from).isRetained) {
            changes.noteOpening(); // A join may be over.
        } else {
            changes.note();
            freeFinished(consumers.essential(), 0, from, to);
        }
    }

    private void freeFinished(ConsumerState[] all, int next, int from, int to) {
        if (next == all.length) {
            for (ConsumerState consumer : consumers.lossy()) {
                consumer.selector.miss(from, to);
            }
            free(from, to);
            return;
        }
        Bitset done = all[next].table.done();
        for (int start = done.nextSet(from, to); start < to; ) {
            int end = done.nextClear(start, to);
            freeFinished(all, next + 1, start, end);
            start = done.nextSet(end, to);
        }
    }

    /** The most words that dropping so many samples can log. */
    public long journalWordsToDrop(int rows) {
        return groupRows == 1 ? rows : Math.min(rows * groupRows, slots.capacity()) + 4L * rows;
    }

    /** Removes a run for every consumer, with the rest of each group. In groups, some may have gone that way already. */
    public void drop(int from, int to, DropCause cause) {
        drop(from, to, cause, false);
    }

    public void evict(int from, int to) {
        drop(from, to, DropCause.EVICTED);
    }

    /** Like {@link #drop}, for samples that are stale or past their stream's end. No later member follows. */
    void discard(int from, int to, DropCause cause) {
        drop(from, to, cause, true);
    }

    private void drop(int from, int to, DropCause cause, boolean closesGroups) {
        Partition partition = partitions.of(from);
        if (!partition.hasGroups()) {
            remove(from, to, cause);
            return;
        }
        for (int slot = slots.live().nextSet(from, to);
                slot < to;
                slot = slots.live().nextSet(slot, to)) {
            long group = groupOf.get(slot);
            if (!groups.isMember(slot)) {
                remove(slot, slot + 1, cause);
                continue;
            }
            memberIds.clear();
            groups.addMembers(partition, group, memberIds);
            if (closesGroups) {
                groups.close(partition, group);
            } else {
                groups.noteDrop(partition, group);
            }
            for (members.of(memberIds); members.next(); ) {
                remove(members.from(), members.to(), cause);
            }
        }
    }

    /** Drops a run for one consumer, which has finished none of it. */
    void dropFor(ConsumerState consumer, int from, int to, DropCause cause) {
        consumer.selector.giveUp(from, to, cause);
        admit(from, to); // A lossy consumer may have been waiting for this stage.
        freeFinished(from, to);
    }

    private void remove(int from, int to, DropCause cause) {
        if (steps.watches(partitions.of(from))) {
            steps.beforeDrop(from, to);
        }
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.drop(from, to, cause);
        }
        free(from, to);
    }

    private void free(int from, int to) {
        Partition partition = partitions.of(from);
        partitions.count(partition, from - to);
        if (partition.hasGroups()) {
            groups.leave(partition, from, to);
        }
        keys.forget(from, to);
        for (FieldTable field : fields.tables()) {
            releaseValues(field, from, to);
        }
        retained.count(partition.isRetained ? from - to : 0);
        slots.vacate(from, to);
        occupancy.release(from, to);
        changes.noteOpening();
        changes.noteSamples();
    }

    /** Call before the tables are copied for a snapshot. */
    public void saveOrders() {
        for (ConsumerState consumer : consumers.all()) {
            consumer.selector.saveOrder();
        }
    }

    public void showGauges() {
        gauges.show(CatalogLayout.SIZE, occupancy.size());
        gauges.show(CatalogLayout.CHANGES, changes.ofSamples());
        gauges.show(CatalogLayout.UNFINISHED, consumers.unfinished());
        gauges.show(CatalogLayout.USED_BYTES, pages.bytes(pages.usedCount()));
        for (ConsumerState consumer : consumers.all()) {
            consumer.showGauges();
        }
    }
}
