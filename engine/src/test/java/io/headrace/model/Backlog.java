package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What one consumer has yet to finish in one partition at one moment, and the rule by which its batches are chosen. */
final class Backlog {
    final String partition;
    /** Oldest first. A unit is a sample; or a group, which is as old as its oldest member. */
    final List<List<Row>> ready = new ArrayList<>();

    final List<Row> stale = new ArrayList<>();
    int lacking;
    int delayed;
    boolean anyIsLent;
    boolean anyIsDealt;
    /** Whether any that is lent or dealt, oldest first, will be ready again after its ack. */
    boolean anyComesAgain;

    private final ConsumerModel consumer;
    private final ConsumerSpec spec;
    private final ReplayModel replay;
    private final boolean sealed;

    Backlog(Model store, ConsumerModel consumer, String partition, List<Row> oldestFirst) {
        this.consumer = consumer;
        this.partition = partition;
        spec = consumer.spec;
        replay = consumer.replay;
        sealed = store.isSealed(partition);
        Map<Long, List<Row>> units = new LinkedHashMap<>();
        for (Row sample : oldestFirst) {
            units.computeIfAbsent(spec.groupSize() > 1 ? sample.group() : sample.id(), _ -> new ArrayList<>())
                    .add(sample);
        }
        units.values().forEach(unit -> sort(unit, store.version()));
    }

    private void sort(List<Row> unit, long version) {
        boolean isWhole = unit.size() == spec.groupSize();
        long id = unit.getFirst().id();
        boolean comesAgain = replay.outlastsAnAck(id) && !consumer.steps.endedIn.contains(partition);
        if (replay.lentOf(id) > 0) {
            anyIsLent = true;
            anyComesAgain |= !replay.isRandom() && comesAgain;
            if (!replay.isRandom() || replay.drawsLeftOf(id) <= 0) {
                return;
            }
        }
        if (consumer.steps.dealt.contains(id)) {
            anyIsDealt = true;
            anyComesAgain |= comesAgain;
        } else if (consumer.isDelayed(id)) {
            delayed += unit.size();
        } else if (isWhole && unit.stream().allMatch(consumer::hasInputs)) {
            ready.add(unit);
        } else {
            lacking += unit.size();
        }
        long least = version - spec.maxStaleness().orElse(version);
        if (isWhole && least > 0 && unit.stream().anyMatch(row -> row.version() != Row.NONE && row.version() < least)) {
            stale.addAll(unit);
        }
    }

    /**
     * The units of the next batch or step, or none; in a random order, those that it is drawn from. Those on their last
     * try go one to a rank.
     */
    List<List<Row>> next() {
        return next(spec.batch(), false);
    }

    /** The same for a take, which may ask for another size, and must be given what has waited long enough. */
    List<List<Row>> next(Call.Take take) {
        return next(consumer.sizeOf(take), consumer.shortBatches.isDue(partition));
    }

    /** What the take gets if the store lets it have a short batch. */
    List<List<Row>> nextAtAnySize(Call.Take take) {
        return next(consumer.sizeOf(take), true);
    }

    /** A batch that is larger than usual need not be full while puts wait. */
    boolean mayGoShort(Call.Take take, boolean doPutsWait) {
        return !nextAtAnySize(take).isEmpty()
                && (consumer.shortBatches.mayBeDue(partition)
                        || (doPutsWait && consumer.sizeOf(take) > spec.batch() && !next().isEmpty()));
    }

    long drawsReady() {
        return spec.select() == Select.SHUFFLED
                ? ready.size()
                : ready.stream()
                        .mapToLong(unit -> replay.drawsLeftOf(unit.getFirst().id()))
                        .sum();
    }

    private List<List<Row>> next(int size, boolean mayBeShort) {
        if (!spec.mix().isEmpty()) {
            return consumer.mix().canFill(mayBeShort ? Math.min(size, spec.batch()) : size) ? ready : List.of();
        }
        if (!sealed && replay.wouldOverdraw((long) spec.batch() + consumer.steps.dealt.size())) {
            return List.of();
        }
        List<List<Row>> suspects = ready.stream()
                .filter(unit -> consumer.isOnItsLastTry(unit.getFirst().id()))
                .limit(spec.ranks())
                .toList();
        if (!suspects.isEmpty()) {
            return suspects;
        }
        if (ready.size() * spec.groupSize() < replay.spec.minSize() && !hasAllItWillGet()) {
            return List.of();
        }
        if (!replay.isRandom()) {
            return oldest(size, mayBeShort);
        }
        if (hasAllItWillGet() && !consumer.dropsTails()) {
            return ready;
        }
        return drawsReady() >= (mayBeShort || hasAllItWillGet() ? Math.min(size, spec.batch()) : size)
                ? ready
                : List.of();
    }

    private List<List<Row>> oldest(int size, boolean mayBeShort) {
        long budget = spec.maxTokens().orElse(Long.MAX_VALUE);
        List<List<Row>> batch = new ArrayList<>();
        long tokens = 0;
        for (List<Row> unit : ready) {
            tokens += spec.maxTokens().isPresent()
                    ? unit.stream().mapToLong(this::lengthOf).sum()
                    : 0;
            if (tokens <= budget || batch.isEmpty()) {
                batch.add(unit);
            }
            if (tokens > budget || batch.size() * spec.groupSize() == size || isAtMaxPending(batch)) {
                return batch;
            }
        }
        return tokens == budget || mayBeShort || (hasAllItWillGet() && !spec.dropLast() && !anyComesAgain)
                ? batch
                : List.of();
    }

    /** The short last batch that should be dropped now, or nothing. */
    List<Row> tail() {
        return consumer.dropsTails()
                        && hasAllItWillGet()
                        && !anyIsLent
                        && !anyIsDealt
                        && delayed == 0
                        && next().isEmpty()
                ? rowsOf(ready)
                : List.of();
    }

    /** A group's members come in order of id. */
    static List<Row> rowsOf(List<List<Row>> units) {
        return units.stream()
                .flatMap(unit -> unit.stream().sorted(Comparator.comparingLong(Row::id)))
                .toList();
    }

    /** Under a budget of tokens, a batch closes there, since no more could come. */
    private boolean isAtMaxPending(List<List<Row>> batch) {
        return spec.maxTokens().isPresent()
                && batch.size() * spec.groupSize() >= spec.maxPending().orElse(Integer.MAX_VALUE);
    }

    private boolean hasAllItWillGet() {
        return sealed && lacking == 0;
    }

    private long lengthOf(Row sample) {
        String name = spec.lengthField().orElseThrow();
        Value value = sample.values().get(name);
        if (value.isNull()) {
            return 0;
        }
        if (!value.sizes().isEmpty()) {
            return value.sizes().getFirst();
        }
        Field field = Workload.FIELDS.get(name);
        return field.equals(Field.of(DataType.INT16))
                ? Math.max(
                        0,
                        value.bytes().duplicate().order(ByteOrder.LITTLE_ENDIAN).getShort(0))
                : field.shape()[0];
    }
}
