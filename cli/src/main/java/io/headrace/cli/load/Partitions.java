package io.headrace.cli.load;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

final class Partitions {
    private Partitions() {}

    /** Those that its samples wait for, which a lossy one is not. */
    static List<ConsumerSpec> readersOf(@Nullable String partition, StoreSpec spec) {
        return spec.consumers().stream()
                .filter(consumer -> !consumer.lossy())
                .filter(consumer -> consumer.partitions().isEmpty() || matches(consumer.partitions(), partition))
                .toList();
    }

    static boolean isRetained(@Nullable String partition, StoreSpec spec) {
        return matches(spec.retain(), partition);
    }

    private static boolean matches(List<String> globs, @Nullable String partition) {
        return globs.stream()
                .map(glob -> Pattern.quote(glob).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))
                .anyMatch(regex -> (partition == null ? "" : partition).matches("(?s)" + regex));
    }
}
