package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The steps of a sample's values, and windows of them. */
final class Chunks {
    private Chunks() {}

    static int stepsOf(String field, Value value) {
        int declared = Workload.FIELDS.get(field).shape()[0];
        return declared == Field.VARIES ? value.sizes().getFirst() : declared;
    }

    static boolean areEquallyLong(Row sample, List<String> fields) {
        return fields.stream()
                        .filter(field ->
                                !sample.values().getOrDefault(field, Value.NULL).isNull())
                        .map(field -> stepsOf(field, sample.values().get(field)))
                        .distinct()
                        .count()
                <= 1;
    }

    /** The sample as a batch shows it from that step, which must leave room for a whole window. */
    static Row cut(Row sample, ConsumerSpec spec, int start) {
        Map<String, Value> values = new HashMap<>(sample.values());
        // Those that were put before the consumer was added may be uneven.
        int shortest = spec.chunkFields().stream()
                .filter(field -> !values.get(field).isNull())
                .mapToInt(field -> stepsOf(field, values.get(field)))
                .min()
                .orElse(0);
        for (String field : spec.chunkFields()) {
            Value whole = values.get(field);
            if (whole.isNull()) {
                continue;
            }
            int length = stepsOf(field, whole);
            int steps = Math.min(shortest, spec.chunk().orElseThrow());
            Expect.that(start >= 0 && start + steps <= shortest, "a window leaves its episode", start);
            List<Integer> sizes = new ArrayList<>(whole.sizes().isEmpty() ? List.of(length) : whole.sizes());
            sizes.set(0, steps);
            int stepBytes = whole.length() / Math.max(1, length);
            values.put(field, new Value(sizes, whole.bytes().slice(start * stepBytes, steps * stepBytes)));
        }
        return new Row(sample.id(), sample.key(), sample.group(), sample.version(), values);
    }
}
