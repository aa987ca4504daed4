package io.headrace.internal.samples;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Staleness;
import io.headrace.internal.table.Tables;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The store's consumers, and what is true of them together. Every other part asks here, and keeps no list of its own. */
public final class Consumers {
    private final ConsumerState[] all;
    private final int[] neededFields;
    private final boolean declareOutputs;

    public Consumers(Tables tables, Partitions partitions, Groups groups, Occupancy occupancy) {
        all = IntStream.range(0, tables.spec().consumers().size())
                .mapToObj(index -> new ConsumerState(index, tables, partitions, groups, occupancy))
                .toArray(ConsumerState[]::new);
        FieldSet needed = new FieldSet();
        for (ConsumerState consumer : all) {
            IntStream.of(consumer.inputs).forEach(needed::add);
            needed.addAll(consumer.declaredOutputs);
        }
        neededFields = IntStream.range(0, tables.fields().count())
                .filter(needed::contains)
                .toArray();
        declareOutputs = any(consumer -> !consumer.spec.outputs().isEmpty());
    }

    /** Read only. */
    public ConsumerState[] all() {
        return all;
    }

    public ConsumerState get(int index) {
        return all[index];
    }

    /** Reads a consumer's number from a command. */
    public ConsumerState decode(Decoder in) {
        return all[in.getCount(all.length - 1)];
    }

    public boolean any(Predicate<ConsumerState> test) {
        for (ConsumerState consumer : all) {
            if (test.test(consumer)) {
                return true;
            }
        }
        return false;
    }

    public boolean anyHasLent() {
        return any(consumer -> consumer.lent() > 0);
    }

    /** The fields that a finished sample has: every consumer's inputs and declared outputs. Read only. */
    public int[] neededFields() {
        return neededFields;
    }

    public boolean declareOutputs() {
        return declareOutputs;
    }

    /** Whether any is known to write the field with its acks. */
    public boolean output(int field) {
        for (ConsumerState stage : all) {
            if (stage.outputs(field)) {
                return true;
            }
        }
        return false;
    }

    /** Whether samples with these fields have every input of the partition's readers. */
    public boolean areSatisfiedBy(Partition partition, FieldSet given) {
        for (ConsumerState consumer : all) {
            for (int input : consumer.inputs) {
                if (!given.contains(input) && partition.isReadBy(consumer.index)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Whether every consumer that takes this partition in groups finds the sample too old. */
    boolean allGroupReadersFindStale(Partition partition, int slot) {
        return !any(consumer -> {
            Staleness staleness = consumer.selector.staleness();
            return consumer.spec.groupSize() > 1
                    && partition.isReadBy(consumer.index)
                    && (staleness == null || !staleness.isTooOld(slot));
        });
    }

    /** Whether another reader of the partition needs what this stage writes. */
    boolean dependOn(ConsumerState stage, Partition partition) {
        for (ConsumerState other : all) {
            for (int input : other.inputs) {
                if (other.index != stage.index && partition.isReadBy(other.index) && stage.outputs(input)) {
                    return true;
                }
            }
        }
        return false;
    }
}
