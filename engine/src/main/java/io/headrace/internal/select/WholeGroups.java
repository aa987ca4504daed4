package io.headrace.internal.select;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;

/** Admits a group once all its members are there with their inputs. It is as old as its oldest member. */
final class WholeGroups implements Admission {
    private final Slots slots;
    private final SlotColumn groupOf;
    private final Groups groups;
    private final SampleStates states;
    private final LastTry lastTry;
    private final IdRuns scratch = new IdRuns();

    WholeGroups(Tables tables, Groups groups, SampleStates states, LastTry lastTry) {
        this.groups = groups;
        this.states = states;
        this.lastTry = lastTry;
        slots = tables.slots();
        groupOf = tables.columns().of(Fact.GROUP);
    }

    @Override
    public void offer(Backlog backlog, int from, int to) {
        for (int slot = from, end; slot < to; slot = end) {
            end = groupOf.stretchEnd(slot, to);
            scratch.clear();
            if (end - slot == backlog.partition.groupSize) {
                // All its members lie together, and so none need be looked up.
                scratch.add(slots.id(slot), end - slot);
                queue(backlog, scratch);
            } else if (!states.isReady(slot) && addUnit(backlog.partition, slot, scratch) && areComplete(scratch)) {
                queue(backlog, scratch);
            }
        }
    }

    @Override
    public void take(Backlog backlog, ReadyQueue queue, int units, IdRuns taken) {
        scratch.clear();
        queue.take(units, scratch);
        for (int run = 0; run < scratch.runs(); run++) {
            for (int i = 0; i < scratch.count(run); i++) {
                addUnit(backlog.partition, slots.slotOf(scratch.firstId(run)) + i, taken);
            }
        }
    }

    @Override
    public boolean addUnit(Partition partition, int slot, IdRuns ids) {
        return groups.addMembers(partition, groupOf.get(slot), ids);
    }

    private boolean areComplete(IdRuns members) {
        for (int run = members.runs() - 1; run >= 0; run--) {
            int from = slots.slotOf(members.firstId(run));
            if (!states.areComplete(from, from + members.count(run))) {
                return false;
            }
        }
        return true;
    }

    private void queue(Backlog backlog, IdRuns members) {
        int oldest = slots.slotOf(members.firstId(0));
        boolean isSuspect = lastTry.isDue(oldest);
        for (int run = 0; run < members.runs(); run++) {
            int from = slots.slotOf(members.firstId(run));
            oldest = slots.birth(from) < slots.birth(oldest) ? from : oldest;
            states.setReady(backlog, from, from + members.count(run), isSuspect);
        }
        (isSuspect ? backlog.suspectQueue : backlog.queue).add(oldest, oldest + 1, backlog.ready);
    }
}
