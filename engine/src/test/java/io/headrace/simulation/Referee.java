package io.headrace.simulation;

import io.headrace.model.Call;
import io.headrace.model.ConsumerModel;
import io.headrace.model.Expect;
import io.headrace.model.Hold;
import io.headrace.model.Model;
import io.headrace.model.Row;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Holds a store to the model in all that no reply shows. */
record Referee(Model model, Map<Integer, SimulatedClient> clients, Tally tally) {
    /**
     * Call at a commit that answers nobody. When the host does such work is up to it, so the model follows; but only
     * where the work is due.
     */
    void followHousekeeping(TableReader tables) {
        followEvictions(tables);
        for (Hold hold : model.holds()) {
            Hold.Kind kind = tables.kindOf(hold);
            SimulatedClient client = clients.get(hold.client());
            if (kind == null) {
                Expect.that(client.line.isGone(), "a living client has lost a hold", hold);
                tally.count("hold taken back");
                model.release(hold, true);
            } else if (kind != hold.kind()) {
                Expect.that(model.isOverdue(hold) || client.hasSentGarbage(), "a batch has expired early", hold);
                tally.count("batch expired");
                model.expire(hold);
            }
        }
        for (ConsumerModel consumer : model.consumers()) {
            int index = model.consumers().indexOf(consumer);
            for (Row sample : consumer.spent()) {
                if (tables.isDoneWith(index, sample.id())) {
                    tally.count("sample past a new quota");
                    model.finish(consumer, sample.id());
                }
            }
            followDrops(tables, index, consumer.stale(), "stale sample dropped");
            followDrops(tables, index, consumer.tails(), "sample of a tail dropped");
            if (tables.stepsOf(index) != consumer.steps()) {
                followStep(consumer, tables.partitionOfNewestShare());
            }
            followRepeatedSteps(tables, index, consumer);
        }
        followGroups(tables);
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
            if (client.sent() instanceof Call.Take take
                    && take.consumer().equals(consumer.spec().name())) {
                for (long step : consumer.openStepsAckedBy(take.rank())) {
                    if (tables.hasShare(index, take.rank(), step)) {
                        tally.count("step repeated");
                        consumer.repeatStep(take.rank(), step);
                    }
                }
            }
        }
    }

    private void followEvictions(TableReader tables) {
        while (model.evicted() < tables.evicted()) {
            Expect.that(
                    clients.values().stream().anyMatch(SimulatedClient::wantsRoom),
                    "more was evicted than any write needed",
                    tables.evicted());
            boolean isForMemory = clients.values().stream().anyMatch(SimulatedClient::isEvictingForPages);
            tally.count(isForMemory ? "evicted for memory" : "evicted for a slot");
            long id = model.nextToEvict();
            if (isForMemory && tables.sample(id) != null) {
                tally.count("neighbour evicted");
                id = model.samples().stream()
                        .map(Row::id)
                        .filter(each -> tables.sample(each) == null)
                        .findFirst()
                        .orElse(id);
            }
            Expect.same("what is left of the sample to evict", tables.sample(id), null);
            model.evict(id);
        }
    }

    private void followDrops(TableReader tables, int consumer, List<Row> due, String event) {
        for (Row sample : due) {
            if (tables.isDoneWith(consumer, sample.id())) {
                tally.count(event);
                model.discard(model.consumers().get(consumer), sample.id());
            }
        }
    }

    /** A step is committed before the take that starts it. */
    private void followStep(ConsumerModel consumer, String partition) {
        boolean isAskedFor = clients.values().stream()
                .anyMatch(client -> client.sent() instanceof Call.Take take
                        && take.consumer().equals(consumer.spec().name())
                        && consumer.stepFor(take).equals(Optional.of(partition)));
        Expect.that(isAskedFor, "no take would have started a step in this partition", partition);
        tally.count("step dealt");
        consumer.deal(partition);
    }

    /** Holds between any two commands, and straight after recovery. */
    void compare(TableReader tables) {
        Expect.same("the stats", tables.counts(), model.counts());
        Expect.same(
                "the samples, oldest first",
                tables.idsOldestFirst(),
                model.samples().stream().map(Row::id).toList());
        Expect.same(
                "the limits",
                tables.limits(),
                model.consumers().stream().map(each -> each.replay().limits()).toList());
        for (Row sample : model.samples()) {
            if (model.priorities().areUsed()) {
                Expect.same(
                        "a priority",
                        tables.priorityOf(sample.id()),
                        model.priorities().of(sample.id()));
            }
            Expect.same("a sample", tables.sample(sample.id()), sample);
            Expect.same("a sample's partition", tables.partitionOf(sample.id()), model.partitionOf(sample.id()));
            for (int index = 0; index < model.consumers().size(); index++) {
                compareProgress(tables, index, sample.id());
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

    private void compareProgress(TableReader tables, int index, long id) {
        ConsumerModel consumer = model.consumers().get(index);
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
            boolean isForfeit = model.isOverdue(hold) || (client.hasSentGarbage() && hold.kind() == Hold.Kind.BATCH);
            Expect.that(!isForfeit, "a batch should have been taken back", hold);
        }
        for (ConsumerModel consumer : model.consumers()) {
            Expect.same("the spent samples left", consumer.spent(), List.of());
            Expect.same("the tails left", consumer.tails(), List.of());
            Expect.same("the stale samples left", consumer.stale(), List.of());
        }
        Expect.same("the stale groups left", model.groups().stale(), List.of());
        for (SimulatedClient client : clients.values()) {
            Expect.same("whether a client is dropped", client.line.mailbox.dismissed, client.hasSentGarbage());
            boolean waits = !client.line.isIdle() && !client.hasSentGarbage();
            Expect.that(!waits || client.mayBeKeptWaiting(), "a call should have been answered", client.sent());
        }
    }
}
