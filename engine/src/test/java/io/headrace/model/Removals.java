package io.headrace.model;

import io.headrace.internal.layout.DropCause;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** How samples leave the store: finished by its consumers, or dropped. */
public final class Removals {
    /** The samples that were evicted or aged, or that a lossy consumer missed. */
    final Set<Long> grownOld = new HashSet<>();

    private final Model store;

    Removals(Model store) {
        this.store = store;
    }

    public void finish(ConsumerModel consumer, long id) {
        consumer.leave(id);
        freeIfFinished(id);
    }

    public void drop(long id, DropCause cause) {
        remove(id, cause, true);
    }

    /** Drops a sample for one consumer; or for all, if that is a stage without which another could not finish it. */
    public void discard(ConsumerModel consumer, long id, DropCause cause) {
        if (consumer.isDoneWith(id)) {
            return;
        }
        if (isNeeded(consumer, id)) {
            remove(id, cause, false);
            return;
        }
        consumer.giveUp(id, cause, !consumer.replay.isRandom());
        freeIfFinished(id);
    }

    public boolean isNeeded(ConsumerModel stage, long id) {
        return store.essential().anyMatch(other -> stage.feeds(other) && other.reads(store.partitionOf(id)));
    }

    /** The oldest sample that is not retained. Those that are lent oldest first, or being amended, go last. */
    public long nextToEvict(Set<String> keysAmended) {
        List<Long> evictable =
                store.ids().stream().filter(id -> !store.isRetained(id)).toList();
        return evictable.stream()
                .filter(id -> !keysAmended.contains(store.sample(id).key()))
                .filter(id -> store.essential()
                        .allMatch(consumer -> consumer.replay.isRandom() || consumer.replay.lentOf(id) == 0))
                .findFirst()
                .orElseGet(evictable::getFirst);
    }

    long drop(List<Long> ids, DropCause cause) {
        int before = store.samples().size();
        ids.forEach(id -> drop(id, cause));
        return (long) before - store.samples().size();
    }

    /** Where windows are read, a sweep does it. */
    void freeIfFinished(long id) {
        if (!store.isRetained(id)
                && !store.episodes().isWatched(store.partitionOf(id))
                && store.essential().allMatch(consumer -> consumer.isDoneWith(id))) {
            freeFinished(id);
        }
    }

    /** A lossy consumer keeps nothing alive. What it holds then has been of use, and the rest it has missed. */
    public void freeFinished(long id) {
        for (ConsumerModel lossy : store.consumers()) {
            if (!lossy.isDoneWith(id)) {
                grownOld.add(id);
                if (!lossy.replay.isRandom() && lossy.replay.lentOf(id) > 0) {
                    lossy.acked++;
                } else {
                    lossy.dropped.merge(DropCause.MISSED, 1L, Long::sum);
                }
                lossy.leave(id);
            }
        }
        free(id);
    }

    /** For every consumer, and with its group. A sample that has only grown old gets no refund. */
    private void remove(long id, DropCause cause, boolean takesLaterMembers) {
        if (!store.isLive(id)) {
            return;
        }
        PartitionModel partition = store.partition(store.partitionOf(id));
        long group = store.sample(id).group();
        boolean isMember = partition.groupSize > 1 && !store.groups().dissolved.contains(id);
        if (isMember && takesLaterMembers && partition.roomIn(group) > 0) {
            partition.droppedGroups.add(group);
        } else if (isMember) {
            partition.droppedGroups.remove(group);
        }
        boolean hasGrownOld = cause == DropCause.EVICTED || cause == DropCause.AGED;
        for (long member : isMember ? store.membersOf(partition, group) : List.of(id)) {
            store.consumers().stream()
                    .filter(consumer -> !consumer.isDoneWith(member))
                    .forEach(consumer -> consumer.giveUp(member, cause, !hasGrownOld));
            if (hasGrownOld) {
                grownOld.add(member);
            }
            free(member);
        }
    }

    private void free(long id) {
        Row freed = store.forget(id);
        PartitionModel partition = store.partition(store.partitionOf(id));
        if (partition.groupSize > 1
                && !store.groups().dissolved.contains(id)
                && !partition.droppedGroups.contains(freed.group())
                && store.membersOf(partition, freed.group()).isEmpty()) {
            partition.membersPut.remove(freed.group());
        }
    }
}
