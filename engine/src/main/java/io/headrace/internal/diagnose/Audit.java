package io.headrace.internal.diagnose;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Keys;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Dependencies;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.SampleStates;
import io.headrace.internal.select.Selector;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Works out, a sample at a time and in the plainest way, what the sequencer maintains a run at a time; and compares. */
public final class Audit {
    private final Partitions partitions;
    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Pages pages;
    private final Catalog catalog;
    private final Keys keys;
    private final Tables tables;
    private final Slots slots;
    private final Holds holds;
    private final int[] liveSlots;
    private final long[] weights;
    /** For each consumer and slot, the draws that are lent. */
    private final int[][] lent;

    private final List<BitSet> dealt;
    private final StepAudit steps;

    public Audit(Tables tables, Partitions partitions, Consumers consumers, Occupancy occupancy, Keys keys) {
        this.partitions = partitions;
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.keys = keys;
        this.tables = tables;
        slots = tables.slots();
        steps = new StepAudit(tables, partitions, consumers);
        pages = tables.pages();
        holds = tables.holds();
        catalog = tables.catalog();
        liveSlots =
                IntStream.range(0, slots.capacity()).filter(slots.live()::get).toArray();
        weights = new long[pages.count()];
        int rows = Arrays.stream(consumers.all())
                .mapToInt(consumer -> consumer.index + 1)
                .max()
                .orElse(0);
        lent = new int[rows][occupancy.slotsEverUsed()];
        dealt = Stream.generate(BitSet::new).limit(rows).toList();
    }

    public void run() {
        check(!tables.journal().isOpen(), "the journal is open between commands", 0);
        check(liveSlots.length == occupancy.size(), "the size is not the number of live slots", liveSlots.length);
        auditIds();
        check(steps.areOpenAsListed(), "an open episode has no producer, or has ended", 0);
        for (int slot : liveSlots) {
            check(
                    tables.versions().lowest().get(slot) == tables.versions().lowestOfWrites(slot),
                    "a sample has not the lowest version of its writes",
                    slot);
        }
        for (SlotColumn column : tables.columns().inUse()) {
            auditColumn(column);
        }
        for (FieldTable field : tables.fields().tables()) {
            auditField(field);
        }
        for (int share = holds.first(HoldLayout.SHARE_OWNER); share != NO_HOLD; share = holds.next(share)) {
            auditShare(share);
        }
        for (int place = 0; place <= CatalogLayout.HOST_PLACE; place++) {
            for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
                auditHold(place, hold);
            }
        }
        for (int hold = holds.first(HoldLayout.PUBLICATION_OWNER); hold != NO_HOLD; hold = holds.next(hold)) {
            weigh(hold);
        }
        for (Partition partition : partitions.all()) {
            long live = Arrays.stream(liveSlots)
                    .filter(slot -> partitions.of(slot).equals(partition))
                    .count();
            check(live == partition.size(), "a partition has the wrong size", partition.row);
        }
        for (int page = 0; page < weights.length; page++) {
            check(weights[page] == pages.weight(page), "a page has the wrong weight", page);
            check((weights[page] != 0) == pages.isUsed(page), "a page is wrongly free or used", page);
        }
        for (ConsumerState consumer : consumers.all()) {
            auditConsumer(consumer);
            auditDraws(consumer);
        }
    }

    private void auditIds() {
        for (int slot : liveSlots) {
            long id = slots.id(slot);
            check(slots.slotOf(id) == slot && id < catalog.nextId(), "a slot has a wrong id", slot);
            check(!slots.isLive(id - 1) || slots.birth(slot - 1) <= slots.birth(slot), "a run is out of order", slot);
            boolean finished = !partitions.of(slot).isRetained
                    && !steps.isInAWindow(slot)
                    && Arrays.stream(consumers.essential())
                            .allMatch(consumer -> consumer.table.done().get(slot));
            check(!finished, "a sample that everyone is done with is live", slot);
        }
    }

    private void auditColumn(SlotColumn column) {
        Fact fact = column.name().fact();
        for (int slot : liveSlots) {
            check(fact.isValid(column.get(slot)), "a sample has a wrong " + fact, slot);
        }
    }

    private void auditField(FieldTable field) {
        int[] present = Arrays.stream(liveSlots).filter(field.has()::get).toArray();
        for (int slot : present) {
            long offset = field.offset(slot);
            long bytes = field.valueBytes(slot);
            for (long at = offset, end; at < offset + bytes; at = end) {
                int page = (int) (at >>> pages.shift());
                end = Math.min(offset + bytes, pages.bytes(page + 1));
                weights[page] += end - at;
            }
            if (field.id() == KEY_FIELD && keys.isReady()) {
                long found = keys.find(tables.slab().getBytes(offset, (int) bytes));
                check(found == slots.id(slot), "a key is not indexed", slot);
            }
        }
    }

    private void auditHold(int place, int hold) {
        boolean ownerExists =
                place == CatalogLayout.HOST_PLACE || tables.client(place).isConnected();
        check(ownerExists && holds.isOwnedBy(hold, place), "a hold has the wrong owner", hold);
        weigh(hold);
        if (holds.kind(hold) == HoldLayout.BATCH) {
            ConsumerState consumer = consumers.get(holds.consumer(hold));
            boolean isShared = consumer.selector.sharesSamples();
            liveSlotsOf(hold)
                    .filter(slot -> !(isShared && consumer.table.done().get(slot)))
                    .forEach(slot -> {
                        boolean hasReplicas = consumer.spec.replicas() > 1;
                        check(
                                isShared || hasReplicas || lent[consumer.index][slot] == 0,
                                "two workers hold one sample",
                                slot);
                        lent[consumer.index][slot] = hasReplicas ? 1 : lent[consumer.index][slot] + 1;
                    });
        }
    }

    private void weigh(int hold) {
        for (int range = 0; range < holds.rangeCount(hold); range++) {
            for (int page = holds.firstPage(hold, range); page < holds.endPage(hold, range); page++) {
                weights[page]++;
            }
        }
    }

    private void auditShare(int share) {
        int batch = holds.shareBatch(share);
        ConsumerState consumer = consumers.get(holds.consumer(share));
        if (batch != NO_HOLD) {
            check(
                    holds.kind(batch) == HoldLayout.BATCH && consumer.shares.of(batch) == share,
                    "a share is lent as nothing",
                    share);
        } else if (holds.kind(share) == HoldLayout.SHARE) {
            liveSlotsOf(share).filter(slot -> !consumer.table.done().get(slot)).forEach(slot -> {
                check(
                        consumer.spec.replicas() > 1
                                || !dealt.get(consumer.index).get(slot),
                        "two shares have one sample",
                        slot);
                if (consumer.shares.isUnderWay(share)) {
                    lent[consumer.index][slot] = 1;
                } else {
                    dealt.get(consumer.index).set(slot);
                }
            });
        }
    }

    private IntStream liveSlotsOf(int hold) {
        IdRuns runs = new IdRuns();
        holds.readIds(hold, runs);
        long[] ids = new long[runs.rows()];
        runs.expand(ids);
        return Arrays.stream(ids).filter(slots::isLive).mapToInt(slots::slotOf);
    }

    private void auditConsumer(ConsumerState consumer) {
        int[] lentDraws = lent[consumer.index];
        BitSet lentSlots = allLentOf(consumer);
        BitSet dealtSlots = dealt.get(consumer.index);
        SampleStates states = consumer.selector.states();
        BitSet ready = new BitSet();
        int remaining = 0;
        for (List<Integer> unit : unitsOf(consumer)) {
            if (unit.size() == consumer.spec.groupSize()
                    && unit.stream()
                            .allMatch(slot -> isWanted(consumer, slot)
                                    && hasPassedItsStages(consumer, slot)
                                    && steps.hasWholeWindow(consumer, slot)
                                    && !states.isDelayed(slot)
                                    && !lentSlots.get(slot)
                                    && !dealtSlots.get(slot))) {
                unit.forEach(ready::set);
            }
        }
        for (int slot : liveSlots) {
            check(states.isReady(slot) == ready.get(slot), "a sample is wrongly in or out of a ready queue", slot);
            check(states.isLent(slot) == lentSlots.get(slot), "a sample is wrongly lent or not", slot);
            check(states.isDealt(slot) == dealtSlots.get(slot), "a sample is wrongly dealt or not", slot);
            check(!lentSlots.get(slot) || isWanted(consumer, slot), "a lent sample is done or lacks a field", slot);
            check(consumer.selector.lentDraws(slot) == lentDraws[slot], "a sample has the wrong draws lent", slot);
            remaining += consumer.table.done().get(slot) ? 0 : 1;
        }
        List<Backlog> backlogs = consumer.selector.backlogs();
        check(
                ready.cardinality() + dealtSlots.cardinality() == consumer.ready()
                        && ready.cardinality()
                                == backlogs.stream().mapToInt(Backlog::ready).sum()
                        && remaining == consumer.remaining()
                        && remaining
                                == backlogs.stream()
                                        .mapToInt(Backlog::remaining)
                                        .sum()
                        && Arrays.stream(liveSlots).filter(states::isDelayed).count() == consumer.delayed()
                        && remaining - consumer.ready() - lentSlots.cardinality() - consumer.delayed()
                                == consumer.lacking()
                        && IntStream.of(lentDraws).sum() == consumer.lent(),
                "a consumer has the wrong counts",
                consumer.index);
        check(
                backlogs.stream().anyMatch(consumer.selector::hasBatch) == (consumer.selector.anyWithBatch() != null),
                "a consumer is wrong about having a batch",
                consumer.index);
        int incomplete = backlogs.stream()
                .filter(backlog -> consumer.spec.groupSize() > 1 && backlog.remaining() > 0)
                .mapToInt(backlog -> backlog.partition().incompleteGroups())
                .sum();
        check(incomplete == consumer.incompleteGroups(), "a consumer has miscounted its groups", consumer.index);
        long finished = IntStream.of(ConsumerLayout.ACKED, ConsumerLayout.DROPPED, ConsumerLayout.UNREAD)
                .mapToLong(consumer.table.words()::get)
                .sum();
        check(
                finished - consumer.table.words().get(ConsumerLayout.REUSED) + remaining == catalog.putCount(),
                "a consumer has lost samples",
                consumer.index);
    }

    private BitSet allLentOf(ConsumerState consumer) {
        BitSet allLent = new BitSet();
        for (int slot : liveSlots) {
            int draws = lent[consumer.index][slot];
            boolean hasMore = consumer.selector.sharesSamples()
                    && consumer.table.draws().get(slot) + draws
                            < consumer.table.quota().draws();
            allLent.set(slot, draws > 0 && !hasMore);
        }
        return allLent;
    }

    private void auditDraws(ConsumerState consumer) {
        Selector selector = consumer.selector;
        long used = 0;
        for (int slot : liveSlots) {
            if (!consumer.table.done().get(slot)) {
                used += consumer.table.draws().get(slot);
                boolean hasDraws = consumer.table.draws().get(slot)
                                < consumer.table.quota().draws()
                        || lent[consumer.index][slot] > 0;
                check(hasDraws, "a sample has had its quota and is not finished", slot);
            }
        }
        check(
                selector.quota() == consumer.table.quota().draws()
                        && used == selector.total().used(),
                "a consumer has the wrong draws",
                consumer.index);
        for (Backlog backlog : selector.backlogs()) {
            int[] ready = Arrays.stream(liveSlots)
                    .filter(slot -> selector.states().isReady(slot)
                            && partitions.of(slot).equals(backlog.partition()))
                    .toArray();
            check(selector.hasReady(backlog, ready), "a backlog has the wrong samples ready", consumer.index);
        }
    }

    /** The live slots, in the groups that the consumer takes or else one by one. */
    private Collection<List<Integer>> unitsOf(ConsumerState consumer) {
        SlotColumn partitionOf = tables.columns().of(Fact.PARTITION);
        SlotColumn groupOf = tables.columns().of(Fact.GROUP);
        SlotColumn leftGroup = tables.columns().of(Fact.LEFT_GROUP);
        return Arrays.stream(liveSlots)
                .filter(slot -> consumer.spec.groupSize() == 1 || leftGroup.get(slot) == 0)
                .boxed()
                .collect(Collectors.groupingBy(slot -> consumer.spec.groupSize() == 1
                        ? List.of((long) slot)
                        : List.of(partitionOf.get(slot), groupOf.get(slot))))
                .values();
    }

    private boolean hasPassedItsStages(ConsumerState consumer, int slot) {
        return Dependencies.stagesAwaited(tables, consumer.table).stream()
                .allMatch(stage -> stage.done().get(slot) || stage.draws().get(slot) > 0);
    }

    private boolean isWanted(ConsumerState consumer, int slot) {
        return !consumer.table.done().get(slot)
                && Arrays.stream(consumer.inputs)
                        .mapToObj(tables.fields()::table)
                        .allMatch(field -> field != null && field.has().get(slot));
    }

    private static void check(boolean holds, String fault, long where) {
        if (!holds) {
            throw new IllegalStateException("audit: " + fault + " (" + where + ")");
        }
    }
}
