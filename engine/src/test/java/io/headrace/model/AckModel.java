package io.headrace.model;

import io.headrace.internal.layout.DropCause;
import io.headrace.model.Call.Verdict;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one ack means for each row of its batch, and whether it must be refused. */
final class AckModel {
    private static final long FIRST_DELAY_NS = 1_000_000_000;
    private static final long LONGEST_DELAY_NS = 60 * FIRST_DELAY_NS;

    private final Model store;
    private final Call.Ack call;
    private final Hold batch;
    private final ConsumerModel consumer;
    private final List<Long> ids;
    private final Optional<Share> share;
    /** False while another replica has yet to ack. */
    private final boolean isLast;

    AckModel(Model store, Call.Ack call) {
        this.store = store;
        this.call = call;
        batch = store.loans().hold(call.hold());
        consumer = batch.consumer();
        ids = batch.ids();
        share = consumer.steps.shareLentAs(call.hold());
        isLast = share.map(lent -> consumer.steps.twinsOf(lent).isEmpty()).orElse(true);
    }

    Set<Status> outcomes() {
        if (!PriorityModel.areValid(call.priorities())) {
            return Set.of(Status.BAD_INPUT);
        }
        if (batch.kind() != Hold.Kind.BATCH) {
            if (batch.kind() == Hold.Kind.DISOWNED && call.columns().isEmpty()) {
                return Set.of(Status.OK);
            }
            // A client need not send columns that have no rows.
            return batch.kind() == Hold.Kind.DISOWNED && ids.isEmpty()
                    ? Set.of(Status.OK, Status.BATCH_EXPIRED)
                    : Set.of(Status.BATCH_EXPIRED);
        }
        boolean hasTurns = !rowsWith(Verdict.AGAIN).isEmpty();
        boolean comesBackTooLate = (hasTurns || !rowsWith(Verdict.RETRY).isEmpty())
                && share.filter(lent -> !consumer.steps.mayRequeue(lent)).isPresent();
        boolean isUneven = Stream.of(Verdict.DONE, Verdict.AGAIN)
                .flatMap(verdict -> rowsWith(verdict).stream())
                .anyMatch(row -> store.outcomes().writes().leavesUneven(call, row, ids.get(row)));
        if (lacksOutputs()
                || comesBackTooLate
                || isUneven
                || (hasTurns && consumer.replay.isRandom())
                || wouldBeReadEarly(liveWith(Verdict.AGAIN))) {
            return Set.of(Status.BAD_INPUT);
        }
        // The store may also mind the readers of the stage's other batches.
        return hasTurns
                        && wouldBeReadEarly(store.ids().stream()
                                .filter(id -> consumer.replay.lentOf(id) > 0)
                                .toList())
                ? Set.of(Status.OK, Status.BAD_INPUT)
                : Set.of(Status.OK);
    }

    void apply(int client) {
        if (batch.kind() == Hold.Kind.DISOWNED) {
            return;
        }
        List<Integer> weighed = IntStream.range(0, call.priorities().size())
                .filter(row -> store.isLive(ids.get(row)))
                .boxed()
                .toList();
        store.priorities()
                .set(
                        weighed.stream().map(ids::get).toList(),
                        weighed.stream().map(call.priorities()::get).toList());
        // A random draw has been of use even if its sample has gone since.
        consumer.acked += consumer.replay.isRandom() ? rowsWith(Verdict.DONE).size() : 0;
        if (store.versions.isVoid(client, call.version())) {
            store.removals().drop(ids, DropCause.REWOUND);
        } else {
            settle();
        }
        consumer.outputs.addAll(ids.isEmpty() ? Set.of() : call.columns().keySet());
        share.ifPresent(lent -> {
            lent.samples.isPartAcked = !isLast;
            consumer.steps.shares.remove(lent);
        });
        consumer.steps.forgetCleared();
    }

    /** Drops come first, since each takes the rest of its group with it. */
    private void settle() {
        List<Verdict> verdicts =
                IntStream.range(0, ids.size()).mapToObj(this::verdictOf).toList();
        store.removals().drop(liveWith(Verdict.DROP), DropCause.BY_CALLER);
        if (isLast) {
            retry(liveWith(Verdict.RETRY));
        }
        for (int row = 0; row < ids.size(); row++) {
            if (store.isLive(ids.get(row))) {
                settle(row, verdicts.get(row));
            }
        }
    }

    private void settle(int row, Verdict verdict) {
        long id = ids.get(row);
        if (verdict == Verdict.AGAIN) {
            store.noteTurn(id, call.version());
            consumer.hadTurn.add(id);
        }
        if (verdict != Verdict.RETRY) {
            store.write(id, call, row);
        }
        consumer.earlierVerdicts.put(id, isLast ? Verdict.DONE : verdict);
        if (!isLast || verdict == Verdict.RETRY) {
            return;
        }
        consumer.returns.remove(id);
        if (verdict == Verdict.AGAIN) {
            consumer.replay.takeBack(id);
            return;
        }
        consumer.acked += consumer.replay.isRandom() ? 0 : 1;
        consumer.replay.ack(id);
        if (consumer.replay.isSpent(id) || consumer.steps.endedIn.contains(store.partitionOf(id))) {
            store.removals().finish(consumer, id);
        }
    }

    private void retry(List<Long> retried) {
        retried.forEach(consumer.replay::takeBack);
        List<Long> seen = call.sawRetries() ? retried : List.of();
        List<Long> outOfTries = consumer.countReturns(seen);
        if (!consumer.replay.isRandom()) {
            seen.forEach(id -> consumer.delayedUntilNs.put(id, store.nowNs() + delayNs(id)));
        }
        store.removals().drop(outOfTries, DropCause.TOO_MANY_DELIVERIES);
    }

    private long delayNs(long id) {
        return call.delayNs() != Row.NONE
                ? call.delayNs()
                : (long) Math.min(LONGEST_DELAY_NS, FIRST_DELAY_NS * Math.pow(2, consumer.returnsOf(id) - 1));
    }

    /** With replicas, it is enough that each output is there by the last ack. */
    private boolean lacksOutputs() {
        List<String> unwritten = consumer.spec.outputs().stream()
                .filter(name -> !call.columns().containsKey(name))
                .toList();
        if (consumer.spec.replicas() == 1) {
            return !unwritten.isEmpty() && !rowsWith(Verdict.DONE).isEmpty();
        }
        return isLast
                && liveWith(Verdict.DONE).stream()
                        .anyMatch(id -> !store.sample(id).has(unwritten));
    }

    /** Whether another consumer would take what this turn writes to these samples for finished. */
    private boolean wouldBeReadEarly(List<Long> samples) {
        return store.consumers().stream()
                .filter(other -> !other.equals(consumer) && !other.awaits(consumer) && !consumer.awaits(other))
                .filter(other -> other.spec.inputs().stream().anyMatch(call.columns()::containsKey))
                .anyMatch(other -> samples.stream().map(store::partitionOf).anyMatch(other::reads));
    }

    private List<Long> liveWith(Verdict verdict) {
        return rowsWith(verdict).stream().map(ids::get).filter(store::isLive).toList();
    }

    private List<Integer> rowsWith(Verdict verdict) {
        return IntStream.range(0, ids.size())
                .filter(row -> verdictOf(row) == verdict)
                .boxed()
                .toList();
    }

    /** The gravest that any replica has given to any member of a group that was taken whole. */
    private Verdict verdictOf(int row) {
        int first = row - row % consumer.spec.groupSize();
        return IntStream.range(first, first + consumer.spec.groupSize())
                .boxed()
                .flatMap(member -> Stream.of(
                        call.verdicts().isEmpty()
                                ? Verdict.DONE
                                : call.verdicts().get(member),
                        consumer.earlierVerdicts.getOrDefault(ids.get(member), Verdict.DONE)))
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }
}
