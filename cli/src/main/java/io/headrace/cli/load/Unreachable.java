package io.headrace.cli.load;

import io.headrace.Stats;
import io.headrace.cli.console.Console;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Counts the samples that no consumer can get, by the fields that they lack. */
final class Unreachable {
    private record Lack(String consumer, String field) {}

    private final Schema schema;
    private final StoreSpec spec;
    private final @Nullable String partition;
    private final Map<@Nullable String, List<ConsumerSpec>> readers = new HashMap<>();
    private final Map<Lack, Long> counts = new LinkedHashMap<>();

    Unreachable(StoreSpec spec, @Nullable String partition, Schema schema) {
        this.schema = schema;
        this.spec = spec;
        this.partition = partition;
    }

    void count(BitSet fields, @Nullable String theirPartition, int samples) {
        List<ConsumerSpec> consumers = readersOf(theirPartition);
        for (ConsumerSpec consumer : consumers) {
            if (consumer.inputs().stream().allMatch(input -> fields.get(schema.indexOf(input)))) {
                return;
            }
        }
        for (ConsumerSpec consumer : consumers) {
            for (String input : consumer.inputs()) {
                if (!fields.get(schema.indexOf(input))
                        && consumers.stream().noneMatch(stage -> stage.outputs().contains(input))) {
                    counts.merge(new Lack(consumer.name(), input), (long) samples, Long::sum);
                }
            }
        }
    }

    /** For the seal. Of the samples that others have put, only the store's counters tell. */
    void warn(Stats stats) {
        counts.forEach((lack, samples) -> Console.warning("no consumer can get " + Console.count(samples, "sample")
                + " without `" + lack.field + "`, which consumer `" + lack.consumer + "` needs"));
        List<ConsumerSpec> consumers = readersOf(partition);
        if (counts.isEmpty() && consumers.size() == 1) {
            ConsumerSpec only = consumers.getFirst();
            long lacking = stats.consumers().keySet().equals(Set.of(only.name()))
                    ? stats.consumer(only.name()).lacking()
                    : 0;
            if (lacking > 0 && only.groupSize() == 1) {
                Console.warning("no consumer can get " + Console.count(lacking, "earlier sample") + " without all of "
                        + only.inputs() + ", which consumer `" + only.name() + "` needs");
            }
        }
    }

    /** None for a partition that is retained, since its samples are there to be scanned too. */
    private List<ConsumerSpec> readersOf(@Nullable String name) {
        return readers.computeIfAbsent(
                name, _ -> Partitions.isRetained(name, spec) ? List.of() : Partitions.readersOf(name, spec));
    }
}
