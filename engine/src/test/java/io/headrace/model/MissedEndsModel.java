package io.headrace.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Who is owed the end of a sealed partition that has been cleared. A new host owes nothing. */
public final class MissedEndsModel {
    private record Reading(int client, String consumer, String partition) {}

    private record Progress(PartitionModel of, boolean hadBatch, boolean hadEnd) {}

    private final Model store;
    private final Map<String, PartitionModel> cleared = new HashMap<>();
    private final Map<Integer, Set<PartitionModel>> clearedBeforeItCame = new HashMap<>();
    private final Map<Reading, Progress> progress = new HashMap<>();

    MissedEndsModel(Model store) {
        this.store = store;
    }

    public void onConnect(int client) {
        clearedBeforeItCame.put(client, Set.copyOf(cleared.values()));
        progress.keySet().removeIf(reading -> reading.client == client);
    }

    void forget() {
        cleared.clear();
        progress.clear();
    }

    void onRemoved(String consumer) {
        progress.keySet().removeIf(reading -> reading.consumer.equals(consumer));
    }

    void onClear(int client, String name) {
        PartitionModel partition = store.partition(name);
        if (partition.exists) {
            cleared.put(name, partition);
            progress.entrySet()
                    .removeIf(entry -> entry.getKey().client == client
                            && entry.getKey().partition.equals(name)
                            && !(entry.getValue().of.equals(partition) && entry.getValue().hadEnd));
        }
    }

    void onBatch(int client, Call.Take take) {
        if (take.partition() != null) {
            note(
                    new Reading(client, take.consumer(), take.partition()),
                    clearedStepFor(take).orElse(store.partition(take.partition())),
                    false);
        }
    }

    void onEnd(int client, Call.Take take) {
        for (String name : namesOf(take)) {
            Reading reading = new Reading(client, take.consumer(), name);
            if (hasMissed(reading) || store.partition(name).exists) {
                note(reading, hasMissed(reading) ? cleared.get(name) : store.partition(name), true);
            }
        }
    }

    private Optional<PartitionModel> clearedStepFor(Call.Take take) {
        return store.consumer(take.consumer()).steps.shareFor(take).map(share -> share.cleared);
    }

    boolean owes(int client, Call.Take take) {
        if (clearedStepFor(take).isPresent()) {
            return false;
        }
        if (take.partition() != null) {
            return hasMissed(new Reading(client, take.consumer(), take.partition()));
        }
        ConsumerModel consumer = store.consumer(take.consumer());
        return namesOf(take).stream().anyMatch(name -> !store.partition(name).exists)
                && namesOf(take).stream()
                        .allMatch(name -> store.partition(name).exists
                                ? store.isSealed(name)
                                : hasMissed(new Reading(client, take.consumer(), name)))
                && consumer.remaining() == 0
                && consumer.steps.shares.stream().allMatch(share -> share.cleared != null);
    }

    private List<String> namesOf(Call.Take take) {
        return take.partition() == null ? store.consumer(take.consumer()).spec.partitions() : List.of(take.partition());
    }

    /** A client's progress through one partition of a name ends that of all its consumers through another. */
    private void note(Reading reading, PartitionModel partition, boolean isEnd) {
        progress.entrySet()
                .removeIf(entry -> entry.getKey().client == reading.client
                        && entry.getKey().partition.equals(reading.partition)
                        && !entry.getValue().of.equals(partition));
        progress.merge(
                reading,
                new Progress(partition, !isEnd, isEnd),
                (before, _) -> new Progress(partition, before.hadBatch || !isEnd, before.hadEnd || isEnd));
    }

    private boolean hasMissed(Reading reading) {
        PartitionModel partition = cleared.get(reading.partition);
        if (partition == null
                || clearedBeforeItCame.getOrDefault(reading.client, Set.of()).contains(partition)) {
            return false;
        }
        Progress made = progress.get(reading);
        boolean knewIt = made != null && made.of.equals(partition);
        return knewIt ? !made.hadEnd : !store.partition(reading.partition).exists;
    }
}
