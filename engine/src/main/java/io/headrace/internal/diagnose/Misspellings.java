package io.headrace.internal.diagnose;

import io.headrace.internal.select.Partition;
import io.headrace.spec.Names;
import io.headrace.spec.StoreSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Points out the names that are likely to be slips, with the name that was probably meant. */
public final class Misspellings {
    private static final int MOST_COMPARED = 16;

    private Misspellings() {}

    /** The partitions are oldest first. */
    public static List<String> among(StoreSpec spec, List<String> partitions, List<String> writtenFields) {
        List<String> found = new ArrayList<>();
        for (int i = 0; i < partitions.size(); i++) {
            String name = partitions.get(i);
            nearestPartition(spec, name, partitions.subList(0, i).stream())
                    .ifPresent(nearest -> found.add(ofPartition(name, nearest)));
        }
        List<String> unread = writtenFields.stream()
                .filter(name -> !spec.fieldNames().contains(name))
                .toList();
        spec.consumers().stream()
                .flatMap(consumer -> consumer.reads().stream())
                .distinct()
                .filter(name -> !writtenFields.contains(name))
                .forEach(name -> Names.nearest(name, isOutput(spec, name) ? unread : writtenFields)
                        .ifPresent(nearest -> found.add("nobody has written the field `" + name + "`"
                                + (unread.contains(nearest)
                                        ? ", and nobody reads `" + nearest + "`"
                                        : "; did you mean `" + nearest + "`?"))));
        return found;
    }

    /** For a partition that no pattern names outright, and so only a wildcard reads. It looks at the spec's names, and the first few others. */
    public static Optional<String> nearestPartition(StoreSpec spec, String name, Stream<String> earlier) {
        List<String> named = Stream.concat(
                        spec.consumers().stream().flatMap(consumer -> consumer.partitions().stream()),
                        spec.retain().stream())
                .filter(Partition::isName)
                .toList();
        return name.isEmpty() || named.contains(name)
                ? Optional.empty()
                : Names.nearest(name, named)
                        .or(() -> Names.nearest(
                                name,
                                earlier.filter(other -> !other.isEmpty())
                                        .limit(MOST_COMPARED)
                                        .toList()));
    }

    public static String ofPartition(String name, String nearest) {
        return "only a wildcard reads partition `" + name + "`; did you mean `" + nearest + "`?";
    }

    /** Empty if no name is near. */
    public static String hint(String name, List<String> others) {
        return Names.nearest(name, others)
                .map(nearest -> "; did you mean `" + nearest + "`?")
                .orElse("");
    }

    private static boolean isOutput(StoreSpec spec, String field) {
        return spec.consumers().stream().anyMatch(consumer -> consumer.supplies(field));
    }
}
