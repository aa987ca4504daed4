package io.headrace.internal.select;

import static io.headrace.internal.select.GroupIndex.ABSENT;
import static io.headrace.internal.select.GroupIndex.DROPPED_ROW;
import static io.headrace.internal.select.GroupIndex.FIRST_RUN;
import static io.headrace.internal.select.GroupIndex.LAST_RUN;
import static io.headrace.internal.select.GroupIndex.MEMBERS_LIVE;
import static io.headrace.internal.select.GroupIndex.MEMBERS_PUT;
import static io.headrace.internal.select.RunLists.NO_NODE;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.DroppedGroups;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.Arrays;
import java.util.stream.LongStream;

/**
 * The members of each group, in the partitions that some consumer takes in groups.
 *
 * <p>Nearly all of it derives from the samples' facts. Members leave an incomplete group only all together: by a drop,
 * when it is dissolved, or once its partition is sealed. So the one thing to be saved is how many a dropped group has had.
 */
public final class Groups {
    private final Slots slots;
    private final SlotColumn groupOf;
    private final SlotColumn leftGroup;
    private final Partitions partitions;
    private final DroppedGroups dropped;
    private final GroupIndex index = new GroupIndex();
    private final RunLists runs = new RunLists();
    private final int[] incompleteByConsumer = new int[Limits.CONSUMERS];
    private long begun;

    public Groups(Tables tables, Partitions partitions) {
        this.partitions = partitions;
        slots = tables.slots();
        groupOf = tables.columns().of(Fact.GROUP);
        leftGroup = tables.columns().of(Fact.LEFT_GROUP);
        dropped = tables.droppedGroups();
        loadDropped();
    }

    /** Enters the table's dropped groups, of which it must know none. */
    public void loadDropped() {
        for (int row : dropped.usedRows()) {
            Partition partition = partitions.atRow(dropped.partitionRow(row));
            long entry = index.findOrAdd(partition.row, dropped.group(row));
            index.set(entry, MEMBERS_PUT, dropped.membersPut(row));
            index.set(entry, DROPPED_ROW, row + 1);
            partition.droppedGroups++;
        }
    }

    /** Logs a word for each dropped group. */
    public void closeAll(Partition partition) {
        LongStream.of(unfinished(partition).toArray()).forEach(group -> close(partition, group));
    }

    /** For a partition that is no longer read in groups, and has no dropped ones. */
    public void forget(Partition partition) {
        long[] known = index.all()
                .filter(entry -> index.partitionRow(entry) == partition.row)
                .map(index::group)
                .toArray();
        for (long group : known) {
            long entry = index.find(partition.row, group);
            runs.free(index.get(entry, FIRST_RUN), index.get(entry, LAST_RUN));
            index.remove(entry);
        }
        partition.incompleteGroups = 0;
    }

    /** Call when the partitions have other readers. */
    public void recount() {
        Arrays.fill(incompleteByConsumer, 0);
        partitions.all().forEach(partition -> tellReaders(partition, partition.incompleteGroups));
    }

    /** Whether a live sample's group is whole, or may yet be. */
    public boolean mayBeTaken(Partition partition, int slot) {
        return isMember(slot)
                && (waitsForMembers(partition, slot)
                        || index.get(index.find(partition.row, groupOf.get(slot)), MEMBERS_LIVE)
                                == partition.groupSize);
    }

    /** 0 for a group that is not live. */
    public int membersPut(Partition partition, long group) {
        long entry = index.find(partition.row, group);
        return entry == ABSENT ? 0 : index.get(entry, MEMBERS_PUT);
    }

    /** Goes up when a put begins a group and leaves it incomplete: a put that waits may be one that adds to it. */
    public long begun() {
        return begun;
    }

    /** Those that wait for more members, in all the partitions that a consumer reads. */
    public int incompleteCount(int consumer) {
        return incompleteByConsumer[consumer];
    }

    public boolean hasDropped(Partition partition) {
        return partition.droppedGroups > 0;
    }

    /** The partition's groups that could take more members, dropped or not. Slow unless there are none. */
    public LongStream unfinished(Partition partition) {
        return partition.incompleteGroups + partition.droppedGroups == 0
                ? LongStream.empty()
                : index.all()
                        .filter(entry -> index.partitionRow(entry) == partition.row
                                && index.get(entry, MEMBERS_PUT) < partition.groupSize)
                        .map(index::group);
    }

    /** The id of the last to have arrived in each group that waits for more members. Slow unless there are none. */
    public LongStream latestOfIncomplete() {
        return Arrays.stream(incompleteByConsumer).allMatch(count -> count == 0)
                ? LongStream.empty()
                : index.all()
                        .filter(entry -> isIncomplete(partitions.atRow(index.partitionRow(entry)), entry))
                        .map(this::latestMember);
    }

    public boolean isDropped(Partition partition, long group) {
        return index.get(index.find(partition.row, group), DROPPED_ROW) != 0;
    }

    /** For a live sample of a partition that has groups: false once its group has been dissolved. */
    public boolean isMember(int slot) {
        return leftGroup.get(slot) == 0;
    }

    /** Whether a live sample is in a group that has room for more. */
    public boolean waitsForMembers(Partition partition, int slot) {
        return isMember(slot) && membersPut(partition, groupOf.get(slot)) < partition.groupSize;
    }

    /** The id of the last to have arrived, in a group that has live members. */
    public long latestMember(Partition partition, long group) {
        return latestMember(index.find(partition.row, group));
    }

    private long latestMember(long entry) {
        int last = index.get(entry, LAST_RUN);
        return runs.firstId(last) + runs.count(last) - 1;
    }

    /** Adds a run of live samples to their groups. */
    public void enter(Partition partition, int from, int to) {
        for (int start = from, end; start < to; start = end) {
            end = leftGroup.stretchEnd(start, to);
            if (isMember(start)) {
                enterMembers(partition, start, end);
            }
        }
    }

    private void enterMembers(Partition partition, int from, int to) {
        for (int start = from, end; start < to; start = end) {
            end = groupOf.stretchEnd(start, to);
            long entry = index.findOrAdd(partition.row, groupOf.get(start));
            tally(partition, entry, -1);
            begun += index.get(entry, MEMBERS_PUT) == 0 && end - start < partition.groupSize ? 1 : 0;
            index.set(entry, MEMBERS_PUT, index.get(entry, MEMBERS_PUT) + end - start);
            index.set(entry, MEMBERS_LIVE, index.get(entry, MEMBERS_LIVE) + end - start);
            addRun(entry, slots.id(start), end - start);
            tally(partition, entry, 1);
        }
    }

    /** Call for a run of samples that is being freed. */
    public void leave(Partition partition, int from, int to) {
        for (int start = from, end; start < to; start = end) {
            end = leftGroup.stretchEnd(start, to);
            if (isMember(start)) {
                removeMembers(partition, start, end);
            }
        }
    }

    /** Frees the number of an incomplete group for other samples. Its members, listed here, are then in no group. */
    public void dissolve(Partition partition, IdRuns members) {
        for (int run = 0; run < members.runs(); run++) {
            int from = slots.slotOf(members.firstId(run));
            removeMembers(partition, from, from + members.count(run));
            leftGroup.set(from, from + members.count(run), 1);
        }
    }

    private void removeMembers(Partition partition, int from, int to) {
        for (int start = from, end; start < to; start = end) {
            end = groupOf.stretchEnd(start, to);
            long entry = index.find(partition.row, groupOf.get(start));
            tally(partition, entry, -1);
            index.set(entry, MEMBERS_LIVE, index.get(entry, MEMBERS_LIVE) - (end - start));
            tally(partition, entry, 1);
            if (index.get(entry, MEMBERS_LIVE) == 0) {
                runs.free(index.get(entry, FIRST_RUN), index.get(entry, LAST_RUN));
                index.set(entry, FIRST_RUN, NO_NODE);
                removeIfUnused(entry);
            }
        }
    }

    /**
     * Adds a known group's ids to a list, in order of arrival. Some may be gone, unless the group is whole.
     *
     * @return whether it is whole: all its members have been put, and none has been freed
     */
    public boolean addMembers(Partition partition, long group, IdRuns members) {
        long entry = index.find(partition.row, group);
        for (int node = index.get(entry, FIRST_RUN); node != NO_NODE; node = runs.next(node)) {
            members.add(runs.firstId(node), runs.count(node));
        }
        return index.get(entry, MEMBERS_LIVE) == partition.groupSize;
    }

    /** Whether a live sample's group is whole, and it is the last of the members to have arrived. */
    boolean isCompletedBy(Partition partition, int slot) {
        long group = groupOf.get(slot);
        return isMember(slot)
                && index.get(index.find(partition.row, group), MEMBERS_LIVE) == partition.groupSize
                && latestMember(partition, group) == slots.id(slot);
    }

    /** Call before a group's live members are dropped, so that those still to be put follow them. */
    public void noteDrop(Partition partition, long group) {
        long entry = index.find(partition.row, group);
        int membersPut = index.get(entry, MEMBERS_PUT);
        int row = index.get(entry, DROPPED_ROW) - 1;
        if (membersPut >= partition.groupSize || partitions.isSealed(partition)) {
            close(partition, group);
        } else if (row >= 0) {
            dropped.update(row, partition.row, membersPut);
        } else {
            row = dropped.nextRow();
            if (dropped.membersPut(row) > 0) {
                close(partitions.atRow(dropped.partitionRow(row)), dropped.group(row));
            }
            dropped.add(partition.row, group, membersPut);
            entry = index.find(partition.row, group);
            tally(partition, entry, -1);
            index.set(entry, DROPPED_ROW, row + 1);
            partition.droppedGroups++;
        }
    }

    /** A known group will get no more members. It is forgotten once none is live. */
    public void close(Partition partition, long group) {
        long entry = index.find(partition.row, group);
        tally(partition, entry, -1);
        index.set(entry, MEMBERS_PUT, partition.groupSize);
        if (index.get(entry, DROPPED_ROW) != 0) {
            dropped.update(index.get(entry, DROPPED_ROW) - 1, 0, 0);
            index.set(entry, DROPPED_ROW, 0);
            partition.droppedGroups--;
        }
        removeIfUnused(entry);
    }

    private void removeIfUnused(long entry) {
        if (index.get(entry, MEMBERS_LIVE) == 0 && index.get(entry, DROPPED_ROW) == 0) {
            index.remove(entry);
        }
    }

    private boolean isIncomplete(Partition partition, long entry) {
        return index.get(entry, MEMBERS_LIVE) > 0
                && index.get(entry, MEMBERS_PUT) < partition.groupSize
                && index.get(entry, DROPPED_ROW) == 0;
    }

    /** Called with -1 before an entry changes, and with 1 after. */
    private void tally(Partition partition, long entry, int sign) {
        if (isIncomplete(partition, entry)) {
            partition.incompleteGroups += sign;
            tellReaders(partition, sign);
        }
    }

    private void tellReaders(Partition partition, int incomplete) {
        for (long readers = partition.readers(); readers != 0; readers &= readers - 1) {
            incompleteByConsumer[Long.numberOfTrailingZeros(readers)] += incomplete;
        }
    }

    /** Keeps the runs in order of id. Only a new host, which goes by slot, finds them in any other. */
    private void addRun(long entry, long firstId, int count) {
        int first = index.get(entry, FIRST_RUN);
        int before = NO_NODE;
        int after = first;
        if (first != NO_NODE && runs.firstId(index.get(entry, LAST_RUN)) < firstId) {
            before = index.get(entry, LAST_RUN);
            after = NO_NODE;
        }
        while (after != NO_NODE && runs.firstId(after) < firstId) {
            before = after;
            after = runs.next(after);
        }
        int node = runs.newNode(firstId, count, after);
        if (before == NO_NODE) {
            index.set(entry, FIRST_RUN, node);
        } else {
            runs.link(before, node);
        }
        if (after == NO_NODE) {
            index.set(entry, LAST_RUN, node);
        }
    }
}
