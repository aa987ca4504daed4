package io.headrace.internal.select;

import io.headrace.internal.table.Slots;

/** The samples that wait before their retry. Only this host knows of them, so the next has them ready at once. */
final class Delays {
    private static final long FIRST_NS = 1_000_000_000;
    private static final long LONGEST_NS = 60 * FIRST_NS;

    private final Slots slots;
    private final SampleStates states;
    private final RunQueue byDueTime = new RunQueue();

    Delays(Slots slots, SampleStates states) {
        this.slots = slots;
        this.states = states;
    }

    /** For a sample that has come back so many times. */
    static long usualNs(int returns) {
        return Math.min(LONGEST_NS, FIRST_NS << Math.clamp(returns - 1L, 0, 16));
    }

    void add(Backlog backlog, int from, int to, long dueNs) {
        if (states.total.delayed == 0) {
            byDueTime.clear();
        }
        states.setDelayed(backlog, from, to, true);
        byDueTime.push(dueNs, slots.id(from), to - from);
    }

    /** Ends the delays that are over, and returns when the next will be, or {@link Selector#NEVER}. */
    long endDue(long nowNs, Selector selector) {

        while (byDueTime.size() > 0 && byDueTime.headBirth() <= nowNs) {
            long firstId = byDueTime.headId();
            long endId = firstId + byDueTime.headCount();
            byDueTime.removeHead();
            for (long id = firstId; id < endId; id++) {
                int slot = slots.slotOf(id);
                if (slots.isLive(id) && states.isDelayed(slot)) {
                    Backlog backlog = selector.backlogOf(slot);
                    states.setDelayed(backlog, slot, slot + 1, false);
                    selector.admit(backlog.partition, slot, slot + 1);
                }
            }
        }
        return byDueTime.size() == 0 ? Selector.NEVER : byDueTime.headBirth();
    }
}
