package io.headrace.internal.samples;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Staleness;
import io.headrace.internal.select.StepWindows;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The store's consumers, and what is true of them together. Every other part asks here, and keeps no list of its own. */
public final class Consumers {
    private final Tables tables;
    private final Function<ConsumerTable, ConsumerState> maker;
    private final @Nullable ConsumerState[] byRow = new ConsumerState[Limits.CONSUMERS];
    private final List<Runnable> listeners = new ArrayList<>();
    private ConsumerState[] all = {};
    private ConsumerState[] essential = {};
    private ConsumerState[] lossy = {};
    private int[] neededFields = {};
    private int[] awaitedFields = {};
    private boolean declareOutputs;

    public Consumers(Tables tables, Partitions partitions, Groups groups, Occupancy occupancy, Clock clock) {
        this.tables = tables;
        maker = table -> new ConsumerState(table, tables, partitions, groups, occupancy, clock);
        follow(true);
    }

    /** At most so many steps are unready, for any consumer, because windows reach for steps that have yet to be put. */
    public long stepsAwaitingPuts() {
        long reach = 0;
        for (ConsumerState consumer : essential) {
            StepWindows windows = consumer.selector.windows();
            reach += windows == null ? 0 : windows.after;
        }
        return reach * tables.openEpisodes().count();
    }

    /**
     * Catches up with the tables' lineup. Returns the consumers that know of no sample yet: any new one, and any that
     * has been made afresh, as one must be that waits for other stages than it did.
     */
    public List<ConsumerState> follow(boolean renewsAll) {
        for (ConsumerState consumer : all) {
            if (renewsAll || !tables.consumers().contains(consumer.table) || !consumer.isUpToDate(tables)) {
                consumer.selector.discard();
                byRow[consumer.index] = null;
            } else {
                consumer.findSupplied(tables.spec());
            }
        }
        List<ConsumerState> made = tables.consumers().stream()
                .filter(table -> byRow[table.row()] == null)
                .map(maker)
                .toList();
        made.forEach(consumer -> byRow[consumer.index] = consumer);
        all = tables.consumers().stream().map(table -> get(table.row())).toArray(ConsumerState[]::new);
        essential =
                Arrays.stream(all).filter(consumer -> !consumer.spec.lossy()).toArray(ConsumerState[]::new);
        lossy = Arrays.stream(all).filter(consumer -> consumer.spec.lossy()).toArray(ConsumerState[]::new);
        neededFields = fieldsOf(essential);
        awaitedFields = fieldsOf(all);
        declareOutputs = any(consumer -> !consumer.spec.outputs().isEmpty());
        listeners.forEach(Runnable::run);
        return made;
    }

    /** For a part that keeps something for each consumer. It is run now, and whenever they change. */
    public void onChange(Runnable listener) {
        listeners.add(listener);
        listener.run();
    }

    private int[] fieldsOf(ConsumerState[] some) {
        FieldSet needed = new FieldSet();
        for (ConsumerState consumer : some) {
            IntStream.of(consumer.inputs).forEach(needed::add);
            needed.addAll(consumer.declaredOutputs);
        }
        return IntStream.range(0, tables.fields().count())
                .filter(needed::contains)
                .toArray();
    }

    /** Those that are not lossy: they keep samples alive, and the job waits for them. Read only. */
    public ConsumerState[] essential() {
        return essential;
    }

    /** Read only. */
    ConsumerState[] lossy() {
        return lossy;
    }

    /** The samples that the essential ones have yet to finish, each counted for each. */
    public long unfinished() {
        long unfinished = 0;
        for (ConsumerState consumer : essential) {
            unfinished += consumer.remaining();
        }
        return unfinished;
    }

    /** {@link #neededFields}, and the lossy consumers' inputs. Read only. */
    public int[] awaitedFields() {
        return awaitedFields;
    }

    /** Read only. */
    public ConsumerState[] all() {
        return all;
    }

    public ConsumerState get(int row) {
        return Objects.requireNonNull(byRow[row]);
    }

    /** Reads a consumer's number from a command. Null if it has been removed. */
    public @Nullable ConsumerState decodeIfAny(Decoder in) {
        int number = in.getCount(Integer.MAX_VALUE);
        ConsumerState consumer = byRow[Lineup.rowOf(number)];
        if (consumer != null && consumer.table.number() == number) {
            return consumer;
        }
        MalformedException.require(tables.lineupSerial() > 0, "a consumer that the store has never had");
        return null;
    }

    public ConsumerState decode(Decoder in) {
        ConsumerState consumer = decodeIfAny(in);
        if (consumer == null) {
            throw RefusalException.badInput("this consumer has been removed");
        }
        return consumer;
    }

    public boolean anyEssential(Predicate<ConsumerState> test) {
        for (ConsumerState consumer : essential) {
            if (test.test(consumer)) {
                return true;
            }
        }
        return false;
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

    /** The fields that a finished sample has: the essential consumers' inputs and declared outputs. Read only. */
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
        for (ConsumerState consumer : essential) {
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
    public boolean dependOn(ConsumerState stage, Partition partition) {
        for (ConsumerState other : essential) {
            for (int input : other.inputs) {
                if (other.index != stage.index && partition.isReadBy(other.index) && stage.outputs(input)) {
                    return true;
                }
            }
        }
        return false;
    }
}
