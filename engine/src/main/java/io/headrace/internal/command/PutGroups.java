package io.headrace.internal.command;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The groups that a put gives its samples: checked against those that are live, and then entered. */
public final class PutGroups {
    private final Slots slots;
    private final SlotColumn groupOf;
    private final SlotColumn[] ofMembers;
    private final Groups groups;
    private final Ledger ledger;
    private final TableRoom room;
    private final Tables tables;
    private final GroupNumbers numbers;
    private final LiveRuns live;
    private long[] byRow = {};
    private long[] sorted = {};
    private int count;

    public PutGroups(Tables tables, Groups groups, Ledger ledger, TableRoom room, GroupNumbers numbers) {
        this.tables = tables;
        this.numbers = numbers;
        this.groups = groups;
        this.ledger = ledger;
        this.room = room;
        slots = tables.slots();
        groupOf = tables.columns().of(Fact.GROUP);
        ofMembers = Fact.OF_MEMBERS.stream().map(tables.columns()::of).toArray(SlotColumn[]::new);
        live = new LiveRuns(slots);
    }

    /** Returns the wait for room for their texts, or null. */
    @Nullable
    Outcome decode(Session session, Decoder in, int rows) {
        boolean areTexts = session.has(CommandLayout.HAS_GROUP_TEXTS);
        count = areTexts || session.has(CommandLayout.HAS_GROUPS) ? rows : 0;
        if (byRow.length < count) {
            byRow = new long[count];
            sorted = new long[count];
        }
        if (count > 0 && areTexts) {
            return numbers.decode(session, in, byRow, count);
        }
        if (count > 0) {
            in.getLongs(byRow, count);
            numbers.requireUnreserved(byRow, count);
        }
        return null;
    }

    /**
     * Refuses a member too many. Returns whether every sample joins a group that has begun.
     *
     * @param chosen the rows that make samples, if not all do
     */
    boolean check(Partition partition, int rows, int @Nullable [] chosen) {
        if (partition.groupSize == 1) {
            return false;
        }
        if (partition.groupSize == Partition.SIZES_DIFFER) {
            throw RefusalException.badInput("the consumers that read " + partition + " have different group sizes");
        }
        if (count < rows) {
            throw RefusalException.badInput(
                    "a put to " + partition + " needs `groups`: it is read in groups of " + partition.groupSize);
        }
        for (int i = 0; i < rows; i++) {
            sorted[i] = byRow[chosen == null ? i : chosen[i]];
        }
        Arrays.sort(sorted, 0, rows);
        boolean allHaveBegun = true;
        for (int from = 0, to = 0; from < rows; from = to) {
            while (to < rows && sorted[to] == sorted[from]) {
                to++;
            }
            int before = groups.membersPut(partition, sorted[from]);
            if (before + to - from > partition.groupSize) {
                throw RefusalException.badInput("group " + tables.groupTexts().describe(sorted[from]) + " would have "
                        + (before + to - from) + " members, and group_size is " + partition.groupSize);
            }
            allHaveBegun &= before > 0;
        }
        return allHaveBegun;
    }

    @Nullable
    Outcome makeRoom(Session session, Partition partition) {
        Outcome obstacle = count == 0 ? null : room.inColumn(session, groupOf);
        for (int i = 0; obstacle == null && count > 0 && partition.hasGroups() && i < ofMembers.length; i++) {
            obstacle = room.inColumn(session, ofMembers[i]);
        }
        return obstacle;
    }

    /** The most words that {@link #followDrops} can log, if the put evicts first or if it does not. */
    long journalWords(Partition partition, boolean evicts) {
        return evicts || groups.hasDropped(partition) ? 2L * count : 0;
    }

    /** For the put's slots from this place on. */
    void stage(int from, int to, int place, int @Nullable [] order) {
        if (count > 0 && order == null) {
            groupOf.stage(from, to, byRow, place);
        }
        for (int slot = from; count > 0 && order != null && slot < to; slot++) {
            groupOf.stage(slot, slot + 1, byRow[order[place + slot - from]]);
        }
    }

    /** Drops the new samples whose groups have been dropped. */
    void followDrops(Partition partition, IdRuns ids) {
        for (live.of(ids); groups.hasDropped(partition) && live.next(); ) {
            for (int slot = live.from(); slot < live.to(); slot++) {
                if (slots.live().get(slot) && groups.isDropped(partition, groupOf.get(slot))) {
                    ledger.drop(slot, slot + 1, DropCause.INCOMPLETE_GROUP);
                }
            }
        }
    }
}
