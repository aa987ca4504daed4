package io.headrace.internal.snapshot;

import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.layout.Widening;
import io.headrace.internal.select.Partition;
import io.headrace.internal.table.Publications;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whether a store can take a snapshot, and with which consumers. Each refusal names the cause. */
final class RestoreRules {
    private final Snapshot snapshot;

    RestoreRules(Snapshot snapshot) {
        this.snapshot = snapshot;
    }

    /**
     * The spec that a store must have. Given the consumers that the snapshot's store was made with, it makes the same
     * changes to them as that store had.
     */
    StoreSpec specFor(StoreSpec given) {
        StoreSpec then = snapshot.additions().spec();
        StoreSpec made = snapshot.additions().made();
        StoreSpec spec = given;
        if (then != null
                && made != null
                && !made.consumers().equals(then.consumers())
                && namesIn(given).equals(namesIn(made))) {
            spec = given.withConsumers(then.consumers().stream()
                    .map(saved -> made.consumers().contains(saved) ? named(saved.name(), given) : saved)
                    .toList());
        }
        if (!hasConsumersOf(spec)) {
            throw new BadInputException(
                    "the snapshot has the consumers " + savedNames() + ", and the spec has " + namesIn(spec));
        }
        for (Snapshot.Consumer saved : snapshot.consumers()) {
            requireSameSamples(saved, named(saved.name(), spec));
        }
        requireKept(spec);
        requireSameFields(spec);
        requireRoom(spec);
        return spec;
    }

    boolean hasConsumersOf(StoreSpec spec) {
        return namesIn(spec).equals(savedNames());
    }

    private Set<String> savedNames() {
        return snapshot.consumers().stream()
                .map(Snapshot.Consumer::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Set<String> namesIn(StoreSpec spec) {
        return spec.consumers().stream().map(ConsumerSpec::name).collect(Collectors.toCollection(TreeSet::new));
    }

    private static ConsumerSpec named(String name, StoreSpec spec) {
        return spec.consumers().stream()
                .filter(consumer -> consumer.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** Any other setting may differ, but these say which samples are a consumer's, and which go together. */
    private static void requireSameSamples(Snapshot.Consumer saved, ConsumerSpec consumer) {
        if (saved.groupSize() != consumer.groupSize() || !saved.patterns().equals(consumer.partitions())) {
            throw new BadInputException(
                    "consumer `" + consumer.name() + "` was saved with group_size " + saved.groupSize()
                            + " and partitions " + saved.patterns() + ", and must be restored with the same");
        }
    }

    /** Refuses to restore a sample only to free it. */
    private void requireKept(StoreSpec spec) {
        List<String> partitions = Stream.concat(Stream.of(""), snapshot.sealedByPartition().keySet().stream())
                .toList();
        List<Boolean> areRetained = partitions.stream()
                .map(name -> Partition.isRetained(spec, name))
                .toList();
        List<Snapshot.Consumer> essential = snapshot.consumers().stream()
                .filter(saved -> !named(saved.name(), spec).lossy())
                .toList();
        IntToLongFunction partitionOf = snapshot.column(Fact.PARTITION);
        // A finished step stays for the windows of its neighbours.
        boolean hasWindows =
                spec.consumers().stream().anyMatch(each -> !each.windows().isEmpty());
        for (int sample = 0; !hasWindows && sample < snapshot.samples(); sample++) {
            int partition = (int) partitionOf.applyAsLong(sample);
            boolean isKept = areRetained.get(partition);
            for (int i = 0; !isKept && i < essential.size(); i++) {
                isKept = essential.get(i).states().applyAsInt(sample) != SnapshotLayout.DONE;
            }
            if (!isKept) {
                throw new BadInputException(
                        "the snapshot has samples in " + Partition.describe(partitions.get(partition))
                                + " that this spec would free at once: restore it with the same `retain` and `lossy`");
            }
        }
    }

    private void requireSameFields(StoreSpec spec) {
        snapshot.fields().forEach((name, values) -> {
            Field declared = spec.fields().getOrDefault(name, values.field());
            if (!values.field().equals(Field.NULL) && !declared.equals(Widening.join(declared, values.field(), true))) {
                throw new BadInputException(
                        "field `" + name + "` is " + values.field() + " in the snapshot, and declared as " + declared);
            }
            spec.requireUsable(name, declared);
        });
        Set<String> names = new HashSet<>(spec.fieldNames());
        names.addAll(snapshot.fields().keySet());
        names.remove(CommandLayout.KEYS);
        if (names.size() > Limits.FIELDS) {
            throw new BadInputException(
                    "the snapshot and the spec have over " + Limits.FIELDS + " fields between them");
        }
    }

    private void requireRoom(StoreSpec spec) {
        int partitions = snapshot.sealedByPartition().size();
        if (partitions >= new PartitionLayout(spec.capacity()).partitionRows()) {
            throw tooMuch(partitions + " partitions", "capacity", spec.capacity());
        }
        if (snapshot.samples() > spec.capacity()) {
            throw tooMuch(snapshot.samples() + " samples", "capacity", spec.capacity());
        }
        long bytes = snapshot.additions().published().stream()
                .flatMap(value -> value.stretches().stream())
                .mapToLong(Publications.Stretch::bytes)
                .sum();
        for (Snapshot.Values values : snapshot.fields().values()) {
            int alignment = values.field().type().elementBytes();
            bytes = Math.ceilDiv(bytes, alignment) * alignment + values.valueBytes();
        }
        if (bytes > spec.memoryBytes()) {
            throw tooMuch(bytes + " bytes of values", "memory", spec.memoryBytes());
        }
    }

    private static StoreFullException tooMuch(String contents, String option, long setting) {
        return new StoreFullException("the snapshot has " + contents + "; raise `" + option + "` from " + setting);
    }
}
