package io.headrace.model;

import io.headrace.internal.layout.DropCause;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The consumers that a store has, as they come and go. */
public final class LineupModel {
    final List<ConsumerModel> consumers = new ArrayList<>();

    private final Model store;

    LineupModel(Model store) {
        this.store = store;
    }

    public List<ConsumerSpec> specs() {
        return consumers.stream().map(ConsumerModel::spec).toList();
    }

    public Optional<ConsumerModel> find(String name) {
        return consumers.stream()
                .filter(consumer -> consumer.spec.name().equals(name))
                .findAny();
    }

    /** It starts with the samples that are live, less those whose groups can no longer be whole. */
    public void add(ConsumerSpec spec) {
        if (find(spec.name()).isPresent()) {
            return;
        }
        ConsumerModel consumer = new ConsumerModel(store, spec);
        change(() -> consumers.add(consumer));
        for (long id : store.ids()) {
            if (consumer.reads(store.partitionOf(id))
                    && (spec.groupSize() == 1 || store.groups().canBeWhole(id))) {
                consumer.replay.payFor(1);
            } else {
                consumer.done.add(id);
            }
        }
        if (spec.select() == Select.PRIORITY) {
            store.priorities().begin();
        }
    }

    /** Frees what waited only for it, and drops what it has left half done for a later stage. */
    public void remove(String name) {
        ConsumerModel removed = store.consumer(name);
        store.removals()
                .drop(
                        store.ids().stream()
                                .filter(id -> removed.hadTurn.contains(id)
                                        && !removed.isDoneWith(id)
                                        && store.removals().isNeeded(removed, id))
                                .toList(),
                        DropCause.BY_CALLER);
        change(() -> consumers.remove(removed));
        store.loans().disown(removed);
        store.outcomes().onRemoved(name);
        store.missedEnds().onRemoved(name);
        store.ids().forEach(store.removals()::freeIfFinished);
    }

    /** A consumer that now waits for other stages starts as it would under a new host. */
    private void change(Runnable change) {
        Map<ConsumerModel, List<ConsumerModel>> awaited =
                consumers.stream().collect(Collectors.toMap(consumer -> consumer, this::stagesAwaitedBy));
        change.run();
        store.partitions().forEach(partition -> partition.follow(specs()));
        consumers.stream()
                .filter(consumer -> !stagesAwaitedBy(consumer).equals(awaited.get(consumer)))
                .forEach(ConsumerModel::forgetUnsaved);
    }

    private List<ConsumerModel> stagesAwaitedBy(ConsumerModel consumer) {
        return consumers.stream().filter(consumer::awaits).toList();
    }

    Set<Status> ofAdd(ConsumerSpec spec) {
        Optional<ConsumerModel> namesake = find(spec.name());
        if (namesake.isPresent()) {
            return Set.of(namesake.orElseThrow().spec.equals(spec) ? Status.OK : Status.BAD_INPUT);
        }
        List<ConsumerSpec> after =
                Stream.concat(specs().stream(), Stream.of(spec)).toList();
        boolean regroups = store.partitions().stream()
                .filter(partition -> !partition.droppedGroups.isEmpty()
                        || !store.idsIn(partition.name).isEmpty())
                .anyMatch(partition -> partition.groupSizeIn(after) != partition.groupSize);
        if (regroups) {
            return Set.of(Status.BAD_INPUT);
        }
        // Whether a store this small can serve it is for the rules of a spec to say.
        boolean isLarge =
                spec.batch() + spec.minSize() + spec.groupSize() > store.spec().capacity()
                        || store.spec().fields().containsKey("frame");
        return isLarge ? Set.of(Status.OK, Status.BAD_INPUT) : Set.of(Status.OK);
    }

    Status ofRemove(String name) {
        boolean anyKeepsSamples = !store.spec().retain().isEmpty()
                || store.essential().anyMatch(other -> !other.spec.name().equals(name));
        return find(name).isPresent() && anyKeepsSamples ? Status.OK : Status.BAD_INPUT;
    }

    /** Those of a store that is made with this spec and restored: its own, changed as this store's have been. */
    List<ConsumerSpec> restoredUnder(StoreSpec given) {
        return specs().stream()
                .map(spec -> store.spec().consumers().contains(spec)
                        ? given.consumers().get(store.spec().consumers().indexOf(spec))
                        : spec)
                .toList();
    }
}
