package io.headrace.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Each sample's priority, and the highest that any has had. */
public final class PriorityModel {
    private static final double NONE_SEEN = -1;

    private final Map<Long, Double> byId = new HashMap<>();
    private double highest = NONE_SEEN;
    private boolean areUsed;

    /** A store keeps priorities from the time that it first has a consumer for them. Samples from before count as 1. */
    public void begin() {
        areUsed = true;
    }

    /** Call when a consumer has been added to samples that are live, or they have been restored. */
    void noteDefault() {
        if (areUsed && highest == NONE_SEEN) {
            highest = 1;
        }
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

    /** With no priorities, each gets the highest so far. For a repeated id only the last is ever seen. */
    void set(List<Long> ids, List<Double> priorities) {
        if (!areUsed) {
            return;
        }
        double usual = highest == NONE_SEEN ? 1 : highest;
        for (int row = 0; row < ids.size(); row++) {
            byId.put(ids.get(row), priorities.isEmpty() ? usual : Math.abs(priorities.get(row)));
        }
        ids.forEach(id -> highest = Math.max(highest, of(id)));
    }

    void copy(PriorityModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> byId.put(newId, saved.of(id)));
        highest = saved.highest;
        areUsed |= saved.areUsed;
        if (!newIds.isEmpty()) {
            noteDefault();
        }
    }
}
