package io.headrace.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Each sample's priority. */
public final class PriorityModel {
    private final Map<Long, Double> byId = new HashMap<>();
    private final Model store;
    private boolean areUsed;

    PriorityModel(Model store) {
        this.store = store;
    }

    /** A store keeps priorities from the time that it first has a consumer for them. Samples from before count as 1. */
    public void begin() {
        areUsed = true;
    }

    static boolean areValid(List<Double> priorities) {
        return priorities.stream().allMatch(priority -> priority >= 0 && Double.isFinite(priority));
    }

    public boolean areUsed() {
        return areUsed;
    }

    public double of(long id) {
        return byId.getOrDefault(id, 1.0);
    }

    /** With no priorities, each gets the highest among the live samples, or 1 if none is above 0. */
    void set(List<Long> ids, List<Double> priorities) {
        if (!areUsed) {
            return;
        }
        double usual = store.ids().stream()
                .mapToDouble(this::of)
                .filter(priority -> priority > 0)
                .max()
                .orElse(1);
        for (int row = 0; row < ids.size(); row++) {
            byId.put(ids.get(row), priorities.isEmpty() ? usual : Math.abs(priorities.get(row)));
        }
    }

    void copy(PriorityModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> byId.put(newId, saved.of(id)));
        areUsed |= saved.areUsed;
    }
}
