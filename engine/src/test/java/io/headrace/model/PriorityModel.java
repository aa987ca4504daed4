package io.headrace.model;

import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Each sample's priority, and the highest that any has had. */
public final class PriorityModel {
    private static final double NONE_SEEN = -1;

    private final boolean areUsed;
    private final Map<Long, Double> byId = new HashMap<>();
    private double highest = NONE_SEEN;

    PriorityModel(StoreSpec spec) {
        areUsed = spec.consumers().stream().anyMatch(each -> each.select() == Select.PRIORITY);
    }

    static boolean areValid(List<Double> priorities) {
        return priorities.stream().allMatch(priority -> priority >= 0 && Double.isFinite(priority));
    }

    public boolean areUsed() {
        return areUsed;
    }

    public double of(long id) {
        return byId.get(id);
    }

    /** With no priorities, each gets the highest so far. For a repeated id only the last is ever seen. */
    void set(List<Long> ids, List<Double> priorities) {
        double usual = highest == NONE_SEEN ? 1 : highest;
        for (int row = 0; row < ids.size(); row++) {
            byId.put(ids.get(row), priorities.isEmpty() ? usual : Math.abs(priorities.get(row)));
        }
        ids.forEach(id -> highest = Math.max(highest, of(id)));
    }

    void copy(PriorityModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> byId.put(newId, saved.of(id)));
        highest = saved.highest;
    }
}
