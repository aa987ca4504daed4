package io.headrace.cli.load;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What {@code --group-by} means in one partition of one store.
 *
 * @param size 1 if no consumer takes the partition in groups. A group is then only a label, and never full
 */
record GroupBy(String field, int size) {
    static GroupBy of(String field, StoreSpec spec, @Nullable String partition) {
        return new GroupBy(
                field,
                spec.consumers().stream()
                        .filter(consumer -> reads(consumer, partition == null ? "" : partition))
                        .mapToInt(ConsumerSpec::groupSize)
                        .reduce(1, Math::max));
    }

    boolean hasSize() {
        return size > 1;
    }

    /** Refuses a line that lacks the field. */
    JsonNode valueOf(JsonLines lines) throws IOException {
        JsonNode value = lines.value(field);
        if (value.isNull()) {
            throw lines.refusal("--group-by names `" + field + "`, which this line lacks");
        }
        return value;
    }

    private static boolean reads(ConsumerSpec consumer, String partition) {
        return consumer.partitions().isEmpty()
                || consumer.partitions().stream()
                        .map(glob ->
                                Pattern.quote(glob).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))
                        .anyMatch(regex -> partition.matches("(?s)" + regex));
    }
}
