package io.headrace.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The samples' ages. Time with no host does not count, so each has an upper and a lower bound. */
public final class AgeModel {
    private final Model store;
    private final Map<Long, Long> putNs = new HashMap<>();
    private final Map<Long, Long> hostedNs = new HashMap<>();

    AgeModel(Model store) {
        this.store = store;
    }

    public List<Long> mayBeTooOld() {
        return tooOld(id -> store.nowNs() - putNs.get(id));
    }

    public List<Long> tooOld() {
        return tooOld(id -> hostedNs.getOrDefault(id, 0L));
    }

    /** Call once a host has seen this time pass, with the samples from before it. */
    public void countHosted(List<Long> ids, long durationNs) {
        ids.forEach(id -> hostedNs.merge(id, durationNs, Long::sum));
    }

    void onPut(long id) {
        putNs.put(id, store.nowNs());
    }

    void copy(AgeModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> {
            putNs.put(newId, saved.putNs.get(id) + store.nowNs() - saved.store.nowNs());
            hostedNs.put(newId, saved.hostedNs.getOrDefault(id, 0L));
        });
    }

    private List<Long> tooOld(Function<Long, Long> ageNs) {
        return store.spec().maxAge().stream()
                .flatMap(limit ->
                        store.ids().stream().filter(id -> !store.isRetained(id) && ageNs.apply(id) >= limit.toNanos()))
                .toList();
    }
}
