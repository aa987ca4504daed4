package io.headrace.model;

import static io.headrace.model.Status.BAD_INPUT;
import static io.headrace.model.Status.OK;
import static io.headrace.model.Status.SEALED;
import static io.headrace.model.Status.STORE_FULL;

import io.headrace.spec.WhenFull;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The statuses with which a put or an amend may end.
 *
 * @param calling each client's call that has yet to be answered
 * @param awaitingSlots the clients whose puts the host knows to lack slots
 * @param idle those with no call under way
 */
record WriteOutcomes(
        Model store,
        PacingOutcomes pacing,
        Map<Integer, Call> calling,
        List<Integer> awaitingSlots,
        List<Integer> idle,
        boolean hasChore) {
    Set<Status> ofPut(int client, Call.Put put) {
        if (!store.isSealed() && !PriorityModel.areValid(put.priorities())) {
            return Set.of(BAD_INPUT);
        }
        if (store.isSealed(put.partition())) {
            return store.isSealed() || isKept(put.partition()) ? Set.of(SEALED) : Set.of(SEALED, BAD_INPUT);
        }
        if (!put.isUpsert()) {
            return ofNewSamples(client, put);
        }
        List<Integer> newRows = store.newRowsOf(put);
        Set<Status> outcomes = EnumSet.copyOf(
                newRows.isEmpty() && put.partition().isEmpty() ? Set.of(OK) : ofNewSamples(client, put.only(newRows)));
        if (Set.copyOf(put.keys()).size() < put.size()
                || IntStream.range(0, put.size()).anyMatch(row -> !newRows.contains(row) && cannotAmend(put, row))) {
            outcomes.remove(OK);
            outcomes.add(BAD_INPUT);
        }
        return outcomes;
    }

    private boolean cannotAmend(Call.Put upsert, int row) {
        long id = store.idOf(upsert.keys().get(row));
        return leavesUneven(upsert, row, id)
                || !(upsert.partition().isEmpty() || upsert.partition().equals(store.partitionOf(id)));
    }

    private Set<Status> ofNewSamples(int client, Call.Put put) {
        PartitionModel partition = store.partition(put.partition());
        boolean hasGroups = partition.groupSize > 1;
        boolean overfillsAGroup = put.groups().stream()
                .anyMatch(group -> Collections.frequency(put.groups(), group) > partition.roomIn(group));
        if (!isKept(partition.name) || (hasGroups && put.groups().size() < put.size())) {
            return Set.of(BAD_INPUT);
        }
        boolean onlyAddsToGroups = hasGroups && partition.membersPut.keySet().containsAll(put.groups());
        // A put that waits for room need not notice at once that another has taken its key or filled its group.
        Set<Status> refusals = EnumSet.noneOf(Status.class);
        Set<Status> atTheGate = put.size() == 0 || onlyAddsToGroups
                ? Set.of(OK)
                : inTurn(client, pacing.ofPut(put, anotherPuts(client), anotherPuts(client) && hasChore));
        long staying = store.ids().stream()
                .filter(id -> store.spec().whenFull() == WhenFull.BLOCK || store.isRetained(id))
                .count();
        if (staying + put.size() > store.spec().capacity() || !atTheGate.contains(OK)) {
            refusals.add(STORE_FULL);
        }
        Row blank = new Row(Row.NONE, null, Row.NONE, Row.NONE, Map.of());
        if ((hasGroups && overfillsAGroup)
                || store.episodes().refuses(client, put)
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
                                && pacing.ofPut(first.only(store.newRowsOf(first)), true, false)
                                        .equals(Set.of(OK)));
        boolean isBatchUnderWay = store.holds().stream()
                .anyMatch(hold -> hold.kind() == Hold.Kind.BATCH
                        && !hold.consumer().spec.lossy()
                        && hold.client() != client
                        && idle.contains(hold.client()));
        if (isBehind && isBatchUnderWay) {
            return Set.of(STORE_FULL);
        }
        Set<Status> outcomes = EnumSet.copyOf(atTheGate);
        if (store.holds().stream().anyMatch(hold -> hold.kind() == Hold.Kind.BATCH)
                || store.consumers().stream()
                        .anyMatch(consumer -> consumer.hasBatch() || PacingOutcomes.maySoonHaveABatch(consumer))) {
            outcomes.add(STORE_FULL);
        }
        return outcomes;
    }

    private boolean anotherPuts(int client) {
        return calling.entrySet().stream()
                .anyMatch(other -> other.getKey() != client && other.getValue() instanceof Call.Put);
    }

    /** Its samples must be live. */
    Status ofAmend(Call.Amend amend) {

        return IntStream.range(0, amend.ids().size())
                        .anyMatch(row -> leavesUneven(amend, row, amend.ids().get(row)))
                ? BAD_INPUT
                : OK;
    }

    boolean leavesUneven(Call write, int row, long id) {
        return store.isLive(id)
                && !write.columns().isEmpty()
                && leavesUneven(write, row, store.sample(id), store.partitionOf(id));
    }

    /** Whether some reader's chunk fields would differ in length. */
    private boolean leavesUneven(Call write, int row, Row sample, String partition) {
        return store.consumers().stream()
                .anyMatch(consumer -> consumer.replay.spec.chunkFields().size() > 1
                        && consumer.reads(partition)
                        && !Chunks.areEquallyLong(
                                sample.with(write.columnsFor(sample), row, Row.NONE),
                                consumer.replay.spec.chunkFields()));
    }

    boolean isKept(String partition) {
        return store.partition(partition).isRetained
                || store.essential().anyMatch(consumer -> consumer.reads(partition));
    }
}
