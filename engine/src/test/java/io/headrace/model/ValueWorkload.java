package io.headrace.model;

import static io.headrace.spec.Field.VARIES;

import io.headrace.spec.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/** Makes up the values of writes, for a {@link Workload}. */
final class ValueWorkload extends Chooser {
    private static final int SHORT_SIZE = 12;
    /** Within a page or two, and across many. */
    private static final List<Integer> LONG_SIZES = List.of(2000, 2000, 2000, 12_000);

    private final boolean usesNulls;
    private final boolean isShortOfMemory;

    ValueWorkload(RandomGenerator random, boolean isShortOfMemory) {
        super(random);
        this.isShortOfMemory = isShortOfMemory;
        usesNulls = chance(40);
    }

    Map<String, List<Value>> columns(Model model, List<String> names, List<Long> ids) {
        boolean areEven = model.consumers().stream()
                        .anyMatch(each -> each.replay.spec.chunkFields().size() > 1)
                && chance(93);
        List<Integer> steps =
                ids.stream().map(id -> areEven ? stepsOf(model, id) : VARIES).toList();
        Map<String, List<Value>> columns = new LinkedHashMap<>();
        for (String name : names) {
            boolean hasSteps = ReplayWorkload.EPISODE.contains(name);
            int nullPercent = usesNulls && !name.equals("obs") ? oneOf(List.of(0, 0, 30, 100)) : 0;
            boolean isNarrow = chance(60);
            columns.put(
                    name,
                    steps.stream()
                            .map(each ->
                                    chance(nullPercent) ? Value.NULL : value(name, hasSteps ? each : VARIES, isNarrow))
                            .toList());
        }
        return columns;
    }

    /** As many as the sample has already, if it has any. */
    private int stepsOf(Model model, long id) {
        Map<String, Value> values = model.isLive(id) ? model.sample(id).values() : Map.of();
        return ReplayWorkload.EPISODE.stream()
                .filter(field -> !values.getOrDefault(field, Value.NULL).isNull())
                .map(field -> Chunks.stepsOf(field, values.get(field)))
                .filter(steps -> steps < SHORT_SIZE)
                .findFirst()
                .orElseGet(() -> random.nextInt(SHORT_SIZE));
    }

    /** A narrow value suits a narrower type than its field's. */
    private Value value(String name, int steps, boolean isNarrow) {
        if (name.equals("score")) {
            return Forms.score(random.nextInt(-9, 9) + (isNarrow ? 0 : 0.5));
        }
        Field field = Workload.FIELDS.get(name);
        int largest = field.sizesPerValue() == 1 && chance(isShortOfMemory ? 90 : 10) ? oneOf(LONG_SIZES) : SHORT_SIZE;
        List<Integer> sizes = new ArrayList<>(listOf(field.sizesPerValue(), () -> random.nextInt(largest)));
        if (steps != VARIES) {
            sizes.set(0, steps);
        }
        if (isNarrow && name.equals("image")) {
            sizes.set(1, 2);
        }
        byte[] bytes = new byte[sizes.stream().reduce((int) field.unitBytes(), Math::multiplyExact)];
        random.nextBytes(bytes);
        return new Value(sizes, ByteBuffer.wrap(bytes));
    }
}
