package io.headrace.internal.select;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;

/**
 * Finds the samples that have fallen too far behind the store's version, from a queue of runs by version. A run is
 * checked when it comes up, so nothing is taken out when a sample is acked or gets another version.
 */
public final class Staleness {
    private static final int SLACK = 64;

    private final Slots slots;
    private final SlotColumn groupOf;
    private final SlotColumn versionOf;
    private final Catalog catalog;
    private final Partitions partitions;
    private final Groups groups;
    private final ConsumerTable table;
    private final SampleStates states;
    private final Admission admission;
    private final long maxStaleness;
    private final boolean takesGroups;
    private final RunQueue runs = new RunQueue();
    private final IdRuns unit = new IdRuns();
    private int slotsWatched;
    private long nextId;
    private int idsLeft;

    Staleness(
            Tables tables,
            Partitions partitions,
            Groups groups,
            int consumer,
            SampleStates states,
            Admission admission) {
        this.partitions = partitions;
        this.groups = groups;
        this.states = states;
        this.admission = admission;
        slots = tables.slots();
        groupOf = tables.columns().of(Fact.GROUP);
        versionOf = tables.columns().of(Fact.VERSION);
        catalog = tables.catalog();
        table = tables.consumer(consumer);
        ConsumerSpec spec = table.spec();
        maxStaleness = spec.maxStaleness().orElseThrow();
        takesGroups = spec.groupSize() > 1;
    }

    /** Call for a run of samples that is new, has come back, or has a new version. A group counts once it is whole. */
    void watch(Partition partition, int from, int to) {
        if (!versionOf.isInUse()) {
            return;
        }
        push(from, to);
        for (int start = from, end; takesGroups && start < to; start = end) {
            end = groupOf.stretchEnd(start, to);
            if (end - start < partition.groupSize && groups.isCompletedBy(partition, end - 1)) {
                // The earlier members may have come up while the group was incomplete, and been passed over.
                unit.clear();
                admission.addUnit(partition, end - 1, unit);
                for (int run = 0; run < unit.runs(); run++) {
                    int first = slots.slotOf(unit.firstId(run));
                    push(first, first + unit.count(run));
                }
            }
        }
    }

    /**
     * Finds some stale samples that the consumer has neither finished nor lent out: a run, or a whole group. Returns
     * false if there are none. The caller must finish them before it asks again. Between commands only.
     *
     * @param inIncompleteGroups gains the stale samples that are passed over, since their groups are not whole
     */
    public boolean next(IdRuns stale, int mostRows, IdRuns inIncompleteGroups) {
        if (idsLeft == 0 && runs.size() > 2L * slotsWatched + SLACK) {
            watchAfresh();
        }
        long least = catalog.version() - maxStaleness;
        while (idsLeft > 0 || (runs.size() > 0 && runs.headBirth() < least)) {
            if (idsLeft == 0) {
                nextId = runs.headId();
                idsLeft = runs.headCount();
                runs.removeHead();
            }
            long firstId = nextId;
            int count = 0;
            while (count < Math.min(idsLeft, takesGroups ? 1 : mostRows) && isStale(firstId + count)) {
                count++;
            }
            nextId += Math.max(1, count);
            idsLeft -= Math.max(1, count);
            if (count > 0) {
                stale.clear();
                int slot = slots.slotOf(firstId);
                if (!takesGroups) {
                    stale.add(firstId, count);
                }
                if (!takesGroups || admission.addUnit(partitions.of(slot), slot, stale)) {
                    return true;
                }
                inIncompleteGroups.add(firstId, 1);
            }
        }
        return false;
    }

    /** Whether a live sample is too old for the consumer, whatever has become of it. */
    public boolean isTooOld(int slot) {
        return versionOf.get(slot) != Fact.NONE && versionOf.get(slot) < catalog.version() - maxStaleness;
    }

    private boolean isStale(long id) {
        int slot = slots.slotOf(id);
        return slots.isLive(id) && isTooOld(slot) && !table.done().get(slot) && !states.isLent(slot);
    }

    /** Whether any of a run of live samples is too far behind, lent or not. */
    public boolean anyIsTooOld(int from, int to) {
        for (int slot = from; versionOf.isInUse() && slot < to; slot = versionOf.stretchEnd(slot, to)) {
            if (isTooOld(slot)) {
                return true;
            }
        }
        return false;
    }

    private void push(int from, int to) {
        slotsWatched = Math.max(slotsWatched, to);
        for (int start = from, end; start < to; start = end) {
            end = versionOf.stretchEnd(start, to);
            if (versionOf.get(start) != Fact.NONE) {
                runs.push(versionOf.get(start), slots.id(start), end - start);
            }
        }
    }

    /** Sheds the runs that no longer matter, at a cost that their pushes have paid for. */
    private void watchAfresh() {
        runs.clear();
        for (int slot = slots.live().nextSet(0, slotsWatched);
                slot < slotsWatched;
                slot = slots.live().nextSet(slot + 1, slotsWatched)) {
            if (!table.done().get(slot)) {
                push(slot, slot + 1);
            }
        }
    }
}
