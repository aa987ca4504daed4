package io.headrace.model;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** In which partitions a consumer may, and must, be given whatever is ready. Between the two the store may choose. */
final class ShortBatchModel {
    /** Samples that are ready, since when there have been any, and when the last came. */
    private record Waiting(Set<Long> ids, long firstNs, long lastNs) {}

    private final Model store;
    private final ConsumerModel consumer;
    private final Map<String, Waiting> waiting = new HashMap<>();
    /** Where samples have been ready while a put was held back and no consumer had work under way there. */
    private final Set<String> hurried = new HashSet<>();

    ShortBatchModel(Model store, ConsumerModel consumer) {
        this.store = store;
        this.consumer = consumer;
    }

    /** Call after every change. */
    void review() {
        if (consumer.spec.maxWait().isPresent()) {
            noteWhatIsReady();
        }
        if (!hurried.isEmpty()) {
            hurried.retainAll(partitionsWithReady());
        }
        if (isHurriedByPuts() && store.outcomes().mayAPutBeWaiting()) {
            partitionsWithReady().stream().filter(this::hasNothingUnderWay).forEach(hurried::add);
        }
    }

    private boolean hasNothingUnderWay(String partition) {
        return store.essential()
                .flatMap(other -> other.backlogs(null).stream())
                .noneMatch(
                        backlog -> backlog.partition.equals(partition) && (backlog.anyIsLent || backlog.delayed > 0));
    }

    boolean isHurriedByPuts() {
        return !consumer.spec.outputs().isEmpty()
                && consumer.spec.ranks() == 1
                && !consumer.dropsTails()
                && !consumer.replay.isRandom();
    }

    boolean mayBeDue(String partition) {
        return hurried.contains(partition)
                || (waiting.containsKey(partition) && hasWaitedSince(waiting.get(partition).firstNs));
    }

    boolean isDue(String partition) {
        return waiting.containsKey(partition) && hasWaitedSince(waiting.get(partition).lastNs);
    }

    void onBatch(String partition) {
        hurried.remove(partition);
    }

    /** A new host begins each wait again. */
    void restart() {
        waiting.replaceAll((_, was) -> new Waiting(was.ids, was.firstNs, store.nowNs()));
    }

    private void noteWhatIsReady() {
        Map<String, Waiting> before = Map.copyOf(waiting);
        waiting.clear();
        for (Backlog backlog : consumer.backlogs(null)) {
            Set<Long> ids = Backlog.rowsOf(backlog.ready).stream().map(Row::id).collect(Collectors.toSet());
            Waiting was = before.getOrDefault(backlog.partition, new Waiting(Set.of(), store.nowNs(), store.nowNs()));
            if (!ids.isEmpty()) {
                waiting.put(
                        backlog.partition,
                        new Waiting(ids, was.firstNs, was.ids.containsAll(ids) ? was.lastNs : store.nowNs()));
            }
        }
    }

    private List<String> partitionsWithReady() {
        return consumer.backlogs(null).stream()
                .filter(backlog -> !backlog.ready.isEmpty())
                .map(backlog -> backlog.partition)
                .toList();
    }

    private boolean hasWaitedSince(long startNs) {
        return store.nowNs() - startNs >= consumer.spec.maxWait().orElseThrow().toNanos();
    }
}
