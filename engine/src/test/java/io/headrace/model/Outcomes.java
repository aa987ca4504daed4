package io.headrace.model;

import static io.headrace.model.Status.BAD_INPUT;
import static io.headrace.model.Status.BATCH_EXPIRED;
import static io.headrace.model.Status.ENDED;
import static io.headrace.model.Status.OK;
import static io.headrace.model.Status.SAMPLE_GONE;
import static io.headrace.model.Status.SEALED;
import static io.headrace.model.Status.STORE_FULL;
import static io.headrace.model.Status.TIMED_OUT;
import static io.headrace.model.Status.UPSTREAM_LOST;

import io.headrace.spec.WhenFull;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The statuses with which a call may end now. One that would wait gets the status of a wait that has run out. */
public final class Outcomes {
    private final Model store;
    private final PacingOutcomes pacing;
    private final Map<Integer, Call> calling = new HashMap<>();
    private List<Integer> awaitingSlots = List.of();
    private List<Integer> idle = List.of();
    private long graceStartNs = Long.MAX_VALUE;

    Outcomes(Model store) {
        this.store = store;
        pacing = new PacingOutcomes(store);
    }

    /** Null once the client's call has been answered. */
    public void setCalling(int client, Call call) {
        calling.put(client, call);
    }

    /** Call when a client is lost. A wait may end in UPSTREAM_LOST only a whole grace after that, or after the seal. */
    void startGrace() {
        graceStartNs = Math.min(graceStartNs, store.nowNs());
    }

    /** The clients whose puts the host knows to lack slots, and those with no call under way, before the next call. */
    public void setTurns(List<Integer> awaitingSlots, List<Integer> idle) {
        this.awaitingSlots = awaitingSlots;
        this.idle = idle;
    }

    public boolean allows(int client, Call call, Status status) {
        return of(client, call).contains(status);
    }

    public boolean mayWait(int client, Call call) {
        Set<Status> outcomes = of(client, call);
        return switch (call) {
            case Call.Put put ->
                outcomes.contains(STORE_FULL) && put.size() <= store.spec().capacity();
            // A take that waits for its own ack is refused: at once, or at the next tick if the store is not sealed.
            case Call.Take take
            when outcomes.contains(BAD_INPUT) && store.isSealed() ->
                outcomes.contains(TIMED_OUT)
                        && holdersOf(store.consumer(take.consumer())).size() > 1;
            default -> outcomes.contains(TIMED_OUT);
        };
    }

    Set<Status> of(int client, Call call) {
        if (store.hasFailed()
                && !(call instanceof Call.Release || call instanceof Call.Fail || call instanceof Call.Describe)) {
            return Set.of(UPSTREAM_LOST);
        }
        return switch (call) {
            case Call.Put put -> orLost(ofPut(client, put), STORE_FULL);
            case Call.Amend amend -> Set.of(ofAmend(amend));
            case Call.Take take -> ofTake(client, take);
            case Call.Seal seal -> Set.of(seal.partition() == null || isRead(seal.partition()) ? OK : BAD_INPUT);
            case Call.Ack ack -> Set.of(ofAck(ack));
            case Call.Get get -> Set.of(ofGet(get));
            case Call.Prioritize prioritize -> Set.of(PriorityModel.areValid(prioritize.priorities()) ? OK : BAD_INPUT);
            case Call.Pace plan -> Set.of(pacing.ofPace(plan));
            case Call.Refill refill -> orLost(pacing.ofRefill(store.consumer(refill.consumer())), TIMED_OUT);
            case Call.Join _ -> store.samples().isEmpty() ? Set.of(OK) : ofWait();
            case Call.Advance advance -> Set.of(advance.version() < 0 ? BAD_INPUT : OK);
            case Call.Release _,
                    Call.Renew _,
                    Call.Abort _,
                    Call.Drop _,
                    Call.Find _,
                    Call.Describe _,
                    Call.Clear _,
                    Call.Fail _,
                    Call.Snapshot _ -> Set.of(OK);
        };
    }

    private Set<Status> ofPut(int client, Call.Put put) {
        if (!store.isSealed() && !PriorityModel.areValid(put.priorities())) {
            return Set.of(BAD_INPUT);
        }
        if (store.isSealed(put.partition())) {
            return Set.of(SEALED);
        }
        PartitionModel partition = store.partition(put.partition());
        boolean hasGroups = partition.groupSize > 1;
        boolean overfillsAGroup = put.groups().stream()
                .anyMatch(group -> Collections.frequency(put.groups(), group) > partition.roomIn(group));
        if (!isRead(partition.name) || (hasGroups && put.groups().size() < put.size())) {
            return Set.of(BAD_INPUT);
        }
        boolean onlyAddsToGroups = hasGroups && partition.membersPut.keySet().containsAll(put.groups());
        // A put that waits for room need not notice at once that another has taken its key or filled its group.
        Set<Status> refusals = EnumSet.noneOf(Status.class);
        Set<Status> atTheGate = put.size() == 0 || onlyAddsToGroups
                ? Set.of(OK)
                : inTurn(client, pacing.ofPut(put, anotherPuts(client)));
        int staying =
                store.spec().whenFull() == WhenFull.EVICT ? 0 : store.samples().size();
        if (staying + put.size() > store.spec().capacity() || !atTheGate.contains(OK)) {
            refusals.add(STORE_FULL);
        }
        Row blank = new Row(Row.NONE, null, Row.NONE, Row.NONE, Map.of());
        if ((hasGroups && overfillsAGroup)
                || IntStream.range(0, put.size()).anyMatch(row -> leavesUneven(put, row, blank, partition.name))
                || Set.copyOf(put.keys()).size() < put.keys().size()
                || put.keys().stream().anyMatch(key -> store.idOf(key) >= 0)) {
            refusals.add(BAD_INPUT);
        }
        if (refusals.isEmpty() || atTheGate.contains(STORE_FULL)) {
            refusals.addAll(refusals.isEmpty() ? atTheGate : Set.of(STORE_FULL));
        }
        return refusals;
    }

    /**
     * A put must leave free slots to an earlier one while another client has a batch to finish, and must not once no
     * consumer can go on without more samples.
     */
    private Set<Status> inTurn(int client, Set<Status> atTheGate) {
        if (store.spec().whenFull() == WhenFull.EVICT || !anotherPuts(client)) {
            return atTheGate;
        }
        boolean isBehind = idle.contains(client)
                && awaitingSlots.stream()
                        .anyMatch(other -> calling.get(other) instanceof Call.Put first
                                && pacing.ofPut(first, true).equals(Set.of(OK)));
        boolean isBatchUnderWay = store.holds().stream()
                .anyMatch(hold ->
                        hold.kind() == Hold.Kind.BATCH && hold.client() != client && idle.contains(hold.client()));
        if (isBehind && isBatchUnderWay) {
            return Set.of(STORE_FULL);
        }
        Set<Status> outcomes = EnumSet.copyOf(atTheGate);
        if (store.holds().stream().anyMatch(hold -> hold.kind() == Hold.Kind.BATCH)
                || store.consumers().stream().anyMatch(consumer -> consumer.hasBatch() || consumer.lacking() > 0)) {
            outcomes.add(STORE_FULL);
        }
        return outcomes;
    }

    private boolean anotherPuts(int client) {
        return calling.entrySet().stream()
                .anyMatch(other -> other.getKey() != client && other.getValue() instanceof Call.Put);
    }

    private Status ofAmend(Call.Amend amend) {
        if (!areLive(amend.ids())) {
            return SAMPLE_GONE;
        }
        return IntStream.range(0, amend.ids().size())
                        .anyMatch(row -> leavesUneven(amend, row, amend.ids().get(row)))
                ? BAD_INPUT
                : OK;
    }

    private boolean leavesUneven(Call write, int row, long id) {
        return store.isLive(id) && leavesUneven(write, row, store.sample(id), store.partitionOf(id));
    }

    /** Whether some reader's chunk fields would differ in length. */
    private boolean leavesUneven(Call write, int row, Row sample, String partition) {
        return store.consumers().stream()
                .anyMatch(consumer -> consumer.replay.spec.chunkFields().size() > 1
                        && consumer.reads(partition)
                        && !Chunks.areEquallyLong(
                                sample.with(write.columns(), row, Row.NONE), consumer.replay.spec.chunkFields()));
    }

    private Set<Status> ofTake(int client, Call.Take take) {
        ConsumerModel consumer = store.consumer(take.consumer());
        int ranks = consumer.spec.ranks();
        if (take.rank() >= ranks
                || (take.rank() == Row.NONE && ranks > 1)
                || (take.partition() != null && !consumer.reads(take.partition()))) {
            return Set.of(BAD_INPUT);
        }
        if (store.missedEnds().owes(client, take)) {
            return Set.of(ENDED);
        }
        if (consumer.hasBatchFor(take)) {
            return Set.of(consumer.replay.isCapped() ? TIMED_OUT : OK);
        }
        List<Backlog> left = consumer.backlogs(take.partition());
        if (!consumer.isSealed(take.partition()) || left.stream().anyMatch(backlog -> backlog.lacking > 0)) {
            return ofWait();
        }
        if (left.stream().anyMatch(backlog -> backlog.anyComesAgain)) {
            Set<Status> outcomes = ofWait();
            if (ranks == 1 && consumer.lacking() == 0 && allHoldersWait(client, consumer)) {
                outcomes.add(BAD_INPUT);
            }
            return outcomes;
        }
        return left.stream().anyMatch(backlog -> backlog.anyIsLent) ? ofLastWait(client, consumer) : Set.of(ENDED);
    }

    /** The stream goes on while a batch may come back, except for a rank that holds one, or if all holders wait. */
    private Set<Status> ofLastWait(int client, ConsumerModel consumer) {
        Set<Integer> holders = holdersOf(consumer);
        if (holders.contains(client) && (holders.size() == 1 || consumer.spec.ranks() > 1)) {
            return Set.of(ENDED);
        }
        Set<Status> outcomes = ofWait();
        if (allHoldersWait(client, consumer)) {
            outcomes.add(ENDED);
        }
        return outcomes;
    }

    /** Whether the client holds a batch, and all others that do are taking too. */
    private boolean allHoldersWait(int client, ConsumerModel consumer) {
        Set<Integer> others = holdersOf(consumer);
        return others.remove(client)
                && others.stream()
                        .allMatch(holder -> calling.get(holder) instanceof Call.Take take
                                && take.consumer().equals(consumer.spec.name()));
    }

    private Set<Integer> holdersOf(ConsumerModel consumer) {
        return store.holds().stream()
                .filter(hold -> hold.kind() == Hold.Kind.BATCH && consumer.equals(hold.consumer()))
                .map(Hold::client)
                .collect(Collectors.toCollection(HashSet::new));
    }

    private Status ofAck(Call.Ack ack) {
        Hold batch = store.hold(ack.hold());
        if (!PriorityModel.areValid(ack.priorities())) {
            return BAD_INPUT;
        }
        if (batch.kind() == Hold.Kind.EXPIRED) {
            return BATCH_EXPIRED;
        }
        ConsumerModel consumer = batch.consumer();
        boolean lacksOutputs = !ack.rowsWith(Call.Verdict.DONE, batch).isEmpty()
                && !ack.columns().keySet().containsAll(consumer.spec.outputs());
        boolean retriesTooLate = !ack.rowsWith(Call.Verdict.RETRY, batch).isEmpty()
                && consumer.shareLentAs(ack.hold())
                        .filter(share -> !consumer.mayRequeue(share))
                        .isPresent();
        boolean isUneven = ack.rowsWith(Call.Verdict.DONE, batch).stream()
                .anyMatch(row -> leavesUneven(ack, row, batch.rows().get(row).id()));
        return lacksOutputs || retriesTooLate || isUneven ? BAD_INPUT : OK;
    }

    private boolean isRead(String partition) {
        return store.consumers().stream().anyMatch(consumer -> consumer.reads(partition));
    }

    private Status ofGet(Call.Get get) {
        if (!areLive(get.ids())) {
            return SAMPLE_GONE;
        }
        return get.ids().stream().allMatch(id -> store.sample(id).has(get.fields())) ? OK : BAD_INPUT;
    }

    private Set<Status> ofWait() {
        return orLost(Set.of(TIMED_OUT), TIMED_OUT);
    }

    /** A call that would wait may be told instead that it waits in vain. */
    private Set<Status> orLost(Set<Status> outcomes, Status ofAWait) {
        Set<Status> all = EnumSet.copyOf(outcomes);
        if (outcomes.contains(ofAWait) && hasGracePassed()) {
            all.add(UPSTREAM_LOST);
        }
        return all;
    }

    public boolean hasGracePassed() {
        return store.nowNs() - store.spec().grace().toNanos() >= graceStartNs;
    }

    private boolean areLive(List<Long> ids) {
        return ids.stream().allMatch(store::isLive);
    }
}
