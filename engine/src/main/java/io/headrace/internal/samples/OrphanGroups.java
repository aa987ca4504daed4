package io.headrace.internal.samples;

import io.headrace.internal.env.Clock;
import io.headrace.internal.env.Environment;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.stream.LongStream;

/** Drops an incomplete group once the client that put its latest member has been lost for {@code grace}. */
public final class OrphanGroups {
    /** In place of a producer. */
    private static final long LOST = -1;

    private record Orphan(long latestId, long sinceNs) {}

    private final Slots slots;
    private final Journal journal;
    private final SlotColumn producerOf;
    private final SlotColumn groupOf;
    private final Partitions partitions;
    private final Groups groups;
    private final Ledger ledger;
    private final Clock clock;
    private final Environment environment;
    private final long graceNs;
    private final Queue<Orphan> orphans = new ArrayDeque<>();

    public OrphanGroups(
            Tables tables, Partitions partitions, Groups groups, Ledger ledger, Clock clock, Environment environment) {
        this.partitions = partitions;
        this.groups = groups;
        this.ledger = ledger;
        this.clock = clock;
        this.environment = environment;
        slots = tables.slots();
        journal = tables.journal();
        producerOf = tables.columns().of(Fact.PRODUCER);
        groupOf = tables.columns().of(Fact.GROUP);
        graceNs = tables.spec().grace().toNanos();
    }

    /** What a put by the client in this place gives as {@link Fact#PRODUCER}. */
    public static long producer(int place) {
        return place + 1L;
    }

    /** Finds those that a dead host was timing, and starts their grace again. */
    public void rebuild() {
        latestMembersPutBy(LOST).forEach(id -> orphans.add(new Orphan(id, clock.nowNs())));
    }

    /** Commits a group at a time. A client that has closed leaves its groups for others to finish, whenever. */
    public void onGone(int place, boolean isLost) {
        for (long id : latestMembersPutBy(producer(place)).toArray()) {
            producerOf.set(slots.slotOf(id), isLost ? LOST : Fact.PRODUCER.absent());
            journal.commit();
            if (isLost) {
                orphans.add(new Orphan(id, clock.nowNs()));
            }
        }
    }

    /** Call at every tick. */
    public void dropOverdue() {
        int dropped = 0;
        while (!orphans.isEmpty() && clock.hasPassed(graceNs, orphans.element().sinceNs)) {
            long id = orphans.remove().latestId;
            int slot = slots.slotOf(id);
            if (slots.isLive(id)
                    && groups.waitsForMembers(partitions.of(slot), slot)
                    && groups.latestMember(partitions.of(slot), groupOf.get(slot)) == id) {
                ledger.drop(slot, slot + 1, DropCause.INCOMPLETE_GROUP);
                journal.commit();
                dropped++;
            }
        }
        if (dropped > 0) {
            environment.warn("dropped the incomplete groups of a lost producer, " + dropped + " in all, since nobody"
                    + " had added to them in " + graceNs / 1e9 + " s (`grace`)");
        }
    }

    private LongStream latestMembersPutBy(long producer) {
        return groups.latestOfIncomplete()
                .filter(id -> slots.isLive(id) && producerOf.get(slots.slotOf(id)) == producer);
    }
}
