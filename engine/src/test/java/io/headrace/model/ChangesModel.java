package io.headrace.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The count of changes may rise at any time, and must have once the samples differ from those that it stood for. */
final class ChangesModel {
    private final Model store;
    private final Map<Long, List<Row>> samplesByCount = new HashMap<>();
    private long latest = -1;

    ChangesModel(Model store) {
        this.store = store;
    }

    long latest() {
        return latest;
    }

    boolean mustHavePassed(long count) {
        return count < latest || !samples().equals(samplesByCount.getOrDefault(count, samples()));
    }

    void check(Call.AwaitChange call, long count) {
        Expect.same("whether the count of changes has risen", count > call.seen() && count >= latest, true);
        latest = count;
        samplesByCount.putIfAbsent(count, samples());
    }

    private List<Row> samples() {
        return List.copyOf(store.samples());
    }
}
