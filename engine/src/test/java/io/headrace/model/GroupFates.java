package io.headrace.model;

import io.headrace.internal.layout.DropCause;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The incomplete groups that a store may give up unasked. Each is a list of its members. */
public final class GroupFates {
    /** The samples whose groups have been given up. */
    final Set<Long> dissolved = new HashSet<>();

    final Map<Long, Integer> putBy = new HashMap<>();
    private final Map<Long, Long> producerLostNs = new HashMap<>();
    private final Model store;

    GroupFates(Model store) {
        this.store = store;
    }

    /** Those with a member that is too old for every consumer that takes them in groups. */
    public List<List<Long>> stale() {
        return incomplete()
                .filter(members -> members.stream().anyMatch(this::isStaleForAll))
                .toList();
    }

    /** Those whose latest member's producer has been lost for the grace period. */
    public List<List<Long>> orphaned() {
        long dueNs = store.nowNs() - store.spec().grace().toNanos();
        return incomplete()
                .filter(members -> producerLostNs.getOrDefault(Collections.max(members), Long.MAX_VALUE) <= dueNs)
                .toList();
    }

    /** Its number is free again, and those who take samples one by one still get its members. */
    public void giveUp(List<Long> members) {
        long first = members.getFirst();
        List<ConsumerModel> readers = groupReadersOf(first).toList();
        store.partition(store.partitionOf(first))
                .membersPut
                .remove(store.sample(first).group());
        dissolved.addAll(members);
        readers.forEach(consumer -> members.forEach(id -> store.removals().discard(consumer, id, DropCause.STALE)));
    }

    public void drop(List<Long> members) {
        store.removals().drop(members.getFirst(), DropCause.INCOMPLETE_GROUP);
    }

    /** Whether a new consumer could still get the sample's whole group. */
    boolean canBeWhole(long id) {
        PartitionModel partition = store.partition(store.partitionOf(id));
        long group = store.sample(id).group();
        return !dissolved.contains(id)
                && (partition.isIncomplete(group)
                        || store.membersOf(partition, group).size() == partition.groupSize);
    }

    void lose(int client) {
        putBy.forEach((id, producer) -> {
            if (producer == client) {
                producerLostNs.putIfAbsent(id, store.nowNs());
            }
        });
    }

    void copy(GroupFates saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> {
            producerLostNs.compute(newId, (_, _) -> saved.producerLostNs.get(id));
            if (saved.dissolved.contains(id)) {
                dissolved.add(newId);
            }
        });
    }

    private Stream<List<Long>> incomplete() {
        return store.samples().stream()
                .map(sample -> store.partition(store.partitionOf(sample.id())))
                .distinct()
                .flatMap(partition -> partition.membersPut.keySet().stream()
                        .filter(partition::isIncomplete)
                        .map(group -> store.membersOf(partition, group)));
    }

    private boolean isStaleForAll(long id) {
        long version = store.sample(id).version();
        return version != Row.NONE
                && groupReadersOf(id)
                        .allMatch(consumer -> version
                                < store.version() - consumer.spec.maxStaleness().orElse(store.version()));
    }

    private Stream<ConsumerModel> groupReadersOf(long id) {
        return store.consumers().stream()
                .filter(consumer -> consumer.spec.groupSize() > 1 && consumer.reads(store.partitionOf(id)));
    }
}
