package io.headrace.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a consumer with a mix could draw from each of its partitions at one moment. */
final class MixModel {
    private final Model store;
    private final ConsumerModel consumer;
    private final Map<String, Backlog> backlogs = new HashMap<>();
    /** Those that have not run out. */
    private final List<String> partitions;

    MixModel(Model store, ConsumerModel consumer) {
        this.store = store;
        this.consumer = consumer;
        consumer.backlogs(null).forEach(backlog -> backlogs.put(backlog.partition, backlog));
        partitions = consumer.spec.partitions().stream()
                .filter(name -> !isFinal(name) || supplyOf(name) > 0)
                .toList();
    }

    boolean canFill(int size) {
        int ready =
                backlogs.values().stream().mapToInt(each -> each.ready.size()).sum();
        return partitions.stream().allMatch(name -> isFinal(name) || supplyOf(name) >= shareOf(name) * size - 1e-9)
                && (ready >= consumer.spec.minSize() || partitions.stream().allMatch(this::isFinal))
                && (consumer.isSealed(null) || !consumer.replay.wouldOverdraw(consumer.spec.batch()));
    }

    List<Backlog> sources() {
        return partitions.stream().map(backlogs::get).toList();
    }

    double shareOf(String name) {
        Map<String, Double> mix = consumer.spec.mix();
        return mix.get(name) / partitions.stream().mapToDouble(mix::get).sum();
    }

    private long supplyOf(String name) {
        return backlogs.containsKey(name) ? backlogs.get(name).drawsReady() : 0;
    }

    private boolean isFinal(String name) {
        return store.isSealed(name) && (!backlogs.containsKey(name) || backlogs.get(name).lacking == 0);
    }
}
