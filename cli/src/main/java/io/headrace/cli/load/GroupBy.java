package io.headrace.cli.load;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.cli.jsonl.Rows;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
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
                Partitions.readersOf(partition, spec).stream()
                        .mapToInt(ConsumerSpec::groupSize)
                        .reduce(1, Math::max));
    }

    boolean hasSize() {
        return size > 1;
    }

    /** Refuses a line that lacks the field. */
    JsonNode valueOf(Rows lines) throws IOException {
        JsonNode value = lines.value(field);
        if (value.isNull()) {
            throw lines.refusal("--group-by names `" + field + "`, which this line lacks");
        }
        return value;
    }
}
