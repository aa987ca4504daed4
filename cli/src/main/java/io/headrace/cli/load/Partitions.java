package io.headrace.cli.load;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

final class Partitions {
    private Partitions() {}

    static List<ConsumerSpec> readersOf(@Nullable String partition, StoreSpec spec) {
        return spec.consumers().stream()
                .filter(consumer -> reads(consumer, partition == null ? "" : partition))
                .toList();
    }

    private static boolean reads(ConsumerSpec consumer, String partition) {
        return consumer.partitions().isEmpty()
                || consumer.partitions().stream()
                        .map(glob ->
                                Pattern.quote(glob).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))
                        .anyMatch(regex -> partition.matches("(?s)" + regex));
    }
}
