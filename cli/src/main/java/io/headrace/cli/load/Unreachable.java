package io.headrace.cli.load;

import io.headrace.Stats;
import io.headrace.cli.console.Console;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Counts the samples that no consumer can get, by the fields that they lack. */
final class Unreachable {
    private record Lack(String consumer, String field) {}

    private final Schema schema;
    private final List<ConsumerSpec> consumers;
    private final Set<String> outputs;
    private final Map<Lack, Long> counts = new LinkedHashMap<>();

    Unreachable(StoreSpec spec, @Nullable String partition, Schema schema) {
        this.schema = schema;
        consumers = Partitions.readersOf(partition, spec);
        outputs = consumers.stream().flatMap(stage -> stage.outputs().stream()).collect(Collectors.toSet());
    }

    void count(BitSet fields, int samples) {
        for (ConsumerSpec consumer : consumers) {
            if (consumer.inputs().stream().allMatch(input -> fields.get(schema.indexOf(input)))) {
                return;
            }
        }
        for (ConsumerSpec consumer : consumers) {
            for (String input : consumer.inputs()) {
                if (!fields.get(schema.indexOf(input)) && !outputs.contains(input)) {
                    counts.merge(new Lack(consumer.name(), input), (long) samples, Long::sum);
                }
            }
        }
    }

    /** For the seal. Of the samples that others have put, only the store's counters tell. */
    void warn(Stats stats) {
        counts.forEach((lack, samples) -> Console.warning("no consumer can get " + Console.count(samples, "sample")
                + " without `" + lack.field + "`, which consumer `" + lack.consumer + "` needs"));
        if (counts.isEmpty() && consumers.size() == 1) {
            ConsumerSpec only = consumers.getFirst();
            long lacking = stats.consumer(only.name()).lacking();
            if (lacking > 0 && only.groupSize() == 1 && stats.consumers().size() == 1) {
                Console.warning("no consumer can get " + Console.count(lacking, "earlier sample") + " without all of "
                        + only.inputs() + ", which consumer `" + only.name() + "` needs");
            }
        }
    }
}
