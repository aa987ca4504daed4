package io.headrace.simulation;

import io.headrace.internal.layout.DropCause;
import io.headrace.model.Call;
import io.headrace.model.ConsumerModel;
import io.headrace.model.Expect;
import io.headrace.model.Hold;
import io.headrace.model.Model;
import io.headrace.model.PlanModel;
import io.headrace.model.Row;
import io.headrace.spec.ConsumerSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Holds a store to the model in all that no reply shows. */
record Referee(Model model, Map<Integer, SimulatedClient> clients, Tally tally) {
    /**
     * Call at a commit that answers nobody. When the host does such work is up to it, so the model follows; but only
     * where the work is due.
     */
    void followHousekeeping(TableReader tables) {
        followRestore(tables);
        new StepReferee(model, clients, tally, tables).follow();
        followEvictions(tables);
        followAges(tables);
        for (Hold hold : model.holds()) {
            Hold.Kind kind = tables.kindOf(hold);
            SimulatedClient client = clients.get(hold.client());
            if (kind == null) {
                Expect.that(client.line.isGone(), "a living client has lost a hold", hold);
                tally.count("hold taken back");
                model.loans().release(hold, true);
            } else if (kind != hold.kind()) {
                Expect.that(
                        model.loans().isOverdue(hold) || client.hasSentGarbage(), "a batch has expired early", hold);
                tally.count("batch expired");
                model.loans().expire(hold);
            }
        }
        for (ConsumerModel consumer : model.consumers()) {
            int index = tables.rowOf(consumer);
            PlanModel plan = consumer.replay().plan();
            if (plan != null && !plan.equals(tables.planOf(index))) {
                tally.count(plan.follow(tables.planOf(index), consumer));
            }
            for (Row sample : consumer.spent()) {
                if (tables.isDoneWith(index, sample.id())) {
                    tally.count("sample past a new quota");
                    model.removals().finish(consumer, sample.id());
                }
            }
            followDrops(tables, consumer, consumer.stale(), DropCause.STALE);
            followDrops(tables, consumer, consumer.tails(), DropCause.SHORT_BATCH);
            if (tables.stepsOf(index) != consumer.steps().count()) {
                followStep(
                        consumer,
                        tables.partitionOfNewestShare(),
                        tables.rowsInStep(index, consumer.steps().count()));
            }
            followRepeatedSteps(tables, index, consumer);
        }
        followGroups(tables);

        model.review();
    }

    /** Before its samples come, a restore changes the consumers to the snapshot's, and clears the empty partitions. */
    private void followRestore(TableReader tables) {
        Optional<Integer> restorer = clients.values().stream()
                .filter(client -> client.sent() instanceof Call.Restore)
                .map(client -> client.line.place)
                .findFirst();
        if (restorer.isEmpty() || model.opened() == null || !model.samples().isEmpty()) {
            return;
        }
        List<ConsumerSpec> now = tables.lineup().spec().consumers();
        for (ConsumerSpec consumer : now) {
            if (model.lineup().find(consumer.name()).isEmpty()
                    && model.opened().lineup().specs().contains(consumer)) {
                tally.count("consumer added by a restore");
                model.lineup().add(consumer);
            }
        }
        for (ConsumerSpec consumer : model.lineup().specs()) {
            if (!now.contains(consumer) && !model.opened().lineup().specs().contains(consumer)) {
                tally.count("consumer removed by a restore");
                model.lineup().remove(consumer.name());
            }
        }
        for (String partition : model.counts().partitions().keySet()) {
            if (!partition.isEmpty() && !tables.partitions().containsKey(partition)) {
                model.clear(restorer.orElseThrow(), partition);
            }
        }
    }

    /** A store may begin to keep them for a consumer whose adding then fails. */
    void followPriorities(TableReader tables) {
        if (tables.keepsPriorities()) {
            model.priorities().begin();
        }
    }

    private void followAges(TableReader tables) {
        for (long id : model.ages().mayBeTooOld()) {
            if (model.dropped(DropCause.AGED) < tables.dropped(DropCause.AGED) && tables.sample(id) == null) {
                model.removals().drop(id, DropCause.AGED);
            }
        }
    }

    private void followGroups(TableReader tables) {
        for (List<Long> members : model.groups().stale()) {
            if (tables.hasLeftItsGroup(members.getFirst())) {
                tally.count("stale group given up");
                model.groups().giveUp(members);
            }
        }
        for (List<Long> members : model.groups().orphaned()) {
            if (tables.sample(members.getFirst()) == null) {
                tally.count("orphaned group dropped");
                model.groups().drop(members);
            }
        }
    }

    /** Only a take of that rank can bring a step back. */
    private void followRepeatedSteps(TableReader tables, int index, ConsumerModel consumer) {
        for (SimulatedClient client : clients.values()) {
            Call.Take take = client.takeOf(consumer);
            if (take != null) {
                int seat = consumer.steps().seatOf(take);
                for (long step : consumer.steps().openStepsAckedBy(seat)) {
                    if (tables.hasShare(index, seat, step)) {
                        tally.count("step repeated");
                        consumer.steps().repeat(seat, step);
                    }
                }
            }
        }
    }

    private void followEvictions(TableReader tables) {
        while (model.dropped(DropCause.EVICTED) < tables.dropped(DropCause.EVICTED)) {
            Expect.that(
                    clients.values().stream().anyMatch(SimulatedClient::wantsRoom),
                    "more was evicted than any write needed",
                    tables.dropped(DropCause.EVICTED));
            boolean isForMemory = clients.values().stream().anyMatch(SimulatedClient::isEvictingForPages);
            tally.count(isForMemory ? "evicted for memory" : "evicted for a slot");
            long id = model.removals().nextToEvict(keysAmended(tables));
            if (isForMemory && tables.sample(id) != null) {
                tally.count("neighbour evicted");
                id = model.samples().stream()
                        .map(Row::id)
                        .filter(each -> tables.sample(each) == null)
                        .findFirst()
                        .orElse(id);
            }
            Expect.same("what is left of the sample to evict", tables.sample(id), null);
            Expect.that(!model.isRetained(id), "a retained sample was evicted", id);
            model.removals().drop(id, DropCause.EVICTED);
        }
    }

    /** Those of the upserts that want room, less any that are gone already: another write need not spare them. */
    private Set<String> keysAmended(TableReader tables) {
        List<SimulatedClient> evicting =
                clients.values().stream().filter(SimulatedClient::wantsRoom).toList();
        Set<String> keys = new HashSet<>();
        evicting.forEach(client -> keys.addAll(client.keysUpserted()));
        if (evicting.size() > 1 || evicting.getFirst().isEvictingForPages()) {
            model.samples().stream()
                    .filter(sample -> tables.sample(sample.id()) == null)
                    .map(Row::key)
                    .forEach(keys::remove);
        }
        return keys;
    }

    private void followDrops(TableReader tables, ConsumerModel consumer, List<Row> due, DropCause cause) {
        for (Row sample : due) {
            if (tables.isDoneWith(tables.rowOf(consumer), sample.id())) {
                model.removals().discard(consumer, sample.id(), cause);
            }
        }
    }

    /** A step is committed before the take that starts it. */
    private void followStep(ConsumerModel consumer, String partition, int rows) {
        Call.Take take = clients.values().stream()
                .map(client -> client.takeOf(consumer))
                .filter(each -> each != null && consumer.steps().mayStart(each, partition, rows))
                .findAny()
                .orElseThrow(() ->
                        new AssertionError("no take would have started a step of " + rows + " in `" + partition + "`"));
        tally.count("step dealt");
        consumer.steps().deal(take, partition);
    }

    /** Holds between any two commands, and straight after recovery. */
    void compare(TableReader tables) {
        Expect.same("the stats", tables.counts(), model.counts());
        Expect.same("the open episodes", tables.openEpisodes(), model.episodes().producers());
        Expect.same(
                "the samples, oldest first",
                tables.idsOldestFirst(),
                model.samples().stream().map(Row::id).toList());
        Expect.same(
                "the published values", tables.published(), model.published().all());
        for (ConsumerModel consumer : model.consumers()) {
            Expect.same(
                    "the limits",
                    tables.limitsOf(tables.rowOf(consumer)),
                    consumer.replay().limits());
            Expect.same(
                    "the plan",
                    tables.planOf(tables.rowOf(consumer)),
                    consumer.replay().plan());
        }
        for (Row sample : model.samples()) {
            if (model.priorities().areUsed()) {
                Expect.same(
                        "a priority",
                        tables.priorityOf(sample.id()),
                        model.priorities().of(sample.id()));
            }
            Expect.same("a sample", tables.sample(sample.id()), sample);
            Expect.same("a sample's partition", tables.partitionOf(sample.id()), model.partitionOf(sample.id()));
            for (ConsumerModel consumer : model.consumers()) {
                compareProgress(tables, consumer, sample.id());
            }
        }
        for (Hold hold : model.holds()) {
            Expect.same("a hold", tables.kindOf(hold), hold.kind());
            List<Row> read = hold.within(clients.get(hold.client()).view(hold.number()));
            Expect.same("the rows held", read, hold.rows());
            if (hold.kind() == Hold.Kind.VIEW && read.stream().allMatch(row -> row.key() == null)) {
                Expect.same("the pages of a view", tables.pagesOf(hold), tables.pagesUnder(read));
            }
        }
    }

    private void compareProgress(TableReader tables, ConsumerModel consumer, long id) {
        int index = tables.rowOf(consumer);
        Expect.same("whether a sample is done", tables.isDoneWith(index, id), consumer.isDoneWith(id));
        if (!consumer.isDoneWith(id)) {
            Expect.same(
                    "a sample's draws",
                    tables.usedOf(index, id),
                    consumer.replay().usedOf(id));
        }
        if (consumer.spec().maxDeliveries().isPresent() && !consumer.isDoneWith(id)) {
            Expect.same("a sample's returns", tables.returnsOf(index, id), consumer.returnsOf(id));
        }
    }

    /** Tells the model who is known to be in line for slots, and who is free to finish a batch. */
    void noteTurns(boolean isSettled) {
        List<SimulatedClient> known = clients.values().stream()
                .filter(client -> isSettled && !client.hasSentGarbage())
                .toList();
        model.outcomes()
                .setTurns(
                        known.stream()
                                .filter(client -> client.lacksSlots() && !client.line.isIdle())
                                .map(client -> client.line.place)
                                .toList(),
                        known.stream()
                                .filter(client -> client.line.isIdle())
                                .map(client -> client.line.place)
                                .toList());
    }

    /** Holds once the host has heard everything and has no chore running: nothing that is due may be left undone. */
    void requireSettled() {
        for (Hold hold : model.holds()) {
            SimulatedClient client = clients.get(hold.client());
            boolean isForfeit =
                    model.loans().isOverdue(hold) || (client.hasSentGarbage() && hold.kind() == Hold.Kind.BATCH);
            Expect.that(!isForfeit, "a batch should have been taken back", hold);
        }
        for (ConsumerModel consumer : model.consumers()) {
            Expect.same("the spent samples left", consumer.spent(), List.of());
            Expect.same("the tails left", consumer.tails(), List.of());
            Expect.same("the stale samples left", consumer.stale(), List.of());
            Expect.same("the steps left with broken windows", model.episodes().broken(consumer), List.of());
        }
        Expect.same("the aged samples left", model.ages().tooOld(), List.of());
        Expect.same("the stale groups left", model.groups().stale(), List.of());
        for (SimulatedClient client : clients.values()) {
            Expect.same("whether a client is dropped", client.line.mailbox.dismissed, client.hasSentGarbage());
            boolean waits = !client.line.isIdle() && !client.hasSentGarbage();
            Expect.that(!waits || client.mayBeKeptWaiting(), "a call should have been answered", client.sent());
        }
    }
}
