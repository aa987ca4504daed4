package io.headrace.model;

import io.headrace.internal.layout.DropCause;
import io.headrace.model.Hold.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the clients hold: how each came by it, and how it ends. */
public final class LoanModel {
    private final Model store;
    private final Map<Integer, Hold> holds = new LinkedHashMap<>();

    LoanModel(Model store) {
        this.store = store;
    }

    public List<Hold> holds() {
        return new ArrayList<>(holds.values());
    }

    public void release(Hold hold, boolean seen) {
        holds.remove(hold.number());
        if (hold.kind() == Kind.BATCH) {
            giveBack(hold, seen);
        }
    }

    public void expire(Hold batch) {
        release(batch, true);
        holds.put(batch.number(), batch.as(Kind.EXPIRED, store.nowNs()));
    }

    public boolean isOverdue(Hold hold) {
        return hold.kind() == Kind.BATCH
                && hold.consumer()
                        .spec
                        .ackTimeout()
                        .filter(timeout -> store.nowNs() - hold.sinceNs() >= timeout.toNanos())
                        .isPresent();
    }

    Hold hold(int number) {
        return holds.get(number);
    }

    void take(int client, Call.Take take, Reply reply) {
        ConsumerModel consumer = store.consumer(take.consumer());
        if (consumer.replay.isRandom()) {
            List<Long> ids = new RandomBatch(store, consumer).check(take, reply);
            give(client, consumer, ids, reply);
            consumer.replay.lend(ids);
            return;
        }
        Optional<Share> waiting = consumer.steps.shareFor(take);
        if (waiting.isEmpty()) {
            Backlog backlog = consumer.choicesFor(take).stream()
                    .filter(choice -> choice.partition.equals(reply.partition()))
                    .findAny()
                    .orElseThrow(
                            () -> new AssertionError("the next batch is not in partition `" + reply.partition() + "`"));
            if (!consumer.steps.needsAStep(take)) {
                List<Long> ids = Backlog.rowsOf(backlog.nextAtAnySize(take)).stream()
                        .map(Row::id)
                        .toList();
                Expect.same("the step", reply.step(), (long) Row.NONE);
                give(client, consumer, ids, reply);
                consumer.shortBatches.onBatch(backlog.partition);
                lend(consumer, ids);
                return;
            }
            consumer.steps.deal(take, backlog.partition);
        }
        takeShare(client, consumer, consumer.steps.shareFor(take).orElseThrow(), reply);
    }

    private void takeShare(int client, ConsumerModel consumer, Share share, Reply reply) {
        Expect.same("the partition", reply.partition(), share.partition);
        Expect.same("the step", reply.step(), share.step);
        List<Long> ids = consumer.steps.idsIn(share, reply.rows());
        Hold first = share.samples.first;
        Hold given = first == null
                ? give(client, consumer, ids, reply)
                : add(client, consumer, first.fields(), first.rows(), reply);
        if (!consumer.steps.isUnderWay(share)) {
            lend(consumer, ids);
        }
        if (!consumer.steps.twinsOf(share).isEmpty()) {
            share.samples.first = given;
        }
        share.batch = reply.hold();
    }

    private static void lend(ConsumerModel consumer, List<Long> ids) {
        consumer.replay.lend(ids);
        for (long id : ids) {
            consumer.steps.dealt.remove(id);
            consumer.redelivered += consumer.returnsOf(id) > 0 ? 1 : 0;
        }
    }

    private Hold give(int client, ConsumerModel consumer, List<Long> ids, Reply reply) {
        Expect.same("the ids lent", reply.rows().stream().map(Row::id).toList(), ids);
        List<String> fields = withLeaves(ids, consumer.spec.reads());
        List<Row> rows = IntStream.range(0, ids.size())
                .mapToObj(row -> Chunks.cut(
                        store.sample(ids.get(row)).seenAs(fields),
                        consumer.spec,
                        reply.draws().get(row).start()))
                .map(row -> store.episodes().withWindows(row, consumer))
                .toList();
        return add(client, consumer, fields, rows, reply);
    }

    void view(int client, List<Long> ids, List<String> fields, Reply reply) {
        add(client, null, withLeaves(ids, fields), read(ids, fields), reply);
    }

    List<Row> read(List<Long> ids, List<String> fields) {
        List<String> all = withLeaves(ids, fields);
        return ids.stream().map(id -> store.sample(id).seenAs(all)).toList();
    }

    private List<String> withLeaves(List<Long> ids, List<String> fields) {
        boolean addsLeaf = fields.contains("obs")
                && store.fixed.contains("obs")
                && !fields.contains("obs.pos")
                && ids.stream().anyMatch(id -> store.sample(id).has(List.of("obs.pos")));
        return addsLeaf ? Stream.concat(fields.stream(), Stream.of("obs.pos")).toList() : fields;
    }

    Hold add(int client, ConsumerModel consumer, List<String> fields, List<Row> rows, Reply reply) {
        Expect.same("the rows read", reply.rows(), rows);
        Hold hold = new Hold(
                client, reply.hold(), consumer == null ? Kind.VIEW : Kind.BATCH, consumer, fields, rows, store.nowNs());
        Expect.that(holds.put(hold.number(), hold) == null, "a hold's number was given out twice", hold);
        return hold;
    }

    void ack(int client, Call.Ack call) {
        new AckModel(store, call).apply(client);
        keep(holds.remove(call.hold()), call.kept());
    }

    void release(Call.Release call) {
        Hold hold = hold(call.hold());
        release(hold, call.seen());
        keep(hold, call.kept());
    }

    private void keep(Hold hold, Set<Integer> columns) {
        if (!columns.isEmpty()) {
            holds.put(hold.number(), hold.viewOf(columns));
        }
    }

    /** The store may hold a sample that has only grown old against the batch, or not. Replicas must all go on alike. */
    void renew(Hold batch, boolean isRenewed) {
        boolean isFixed = batch.consumer().spec.replicas() > 1;
        boolean isUnfit = batch.kind() != Kind.BATCH
                || (!isFixed && batch.ids().stream().anyMatch(id -> isUnfit(batch.consumer(), id)));
        if (isUnfit || isFixed || batch.ids().stream().allMatch(store::isLive)) {
            Expect.same("whether " + batch + " is renewed", isRenewed, !isUnfit);
        }
        if (isRenewed) {
            holds.put(batch.number(), batch.as(Kind.BATCH, store.nowNs()));
        }
    }

    private boolean isUnfit(ConsumerModel consumer, long id) {
        if (!store.isLive(id)) {
            return !store.removals().grownOld.contains(id)
                    || consumer.spec.maxStaleness().isPresent();
        }
        long made = store.sample(id).version();
        return made != Row.NONE
                && consumer.spec.maxStaleness().isPresent()
                && made < store.version() - consumer.spec.maxStaleness().orElseThrow();
    }

    /** A sample is dropped for coming back only when it could not be tried apart from the others. */
    private void giveBack(Hold batch, boolean seen) {
        ConsumerModel consumer = batch.consumer();
        Steps steps = consumer.steps;
        Optional<Share> share = steps.shareLentAs(batch.number());
        share.ifPresent(waiting -> waiting.batch = null);
        if (share.filter(steps::isUnderWay).isPresent()) {
            steps.forgetCleared();
            return;
        }
        List<Long> ids = batch.ids().stream().filter(store::isLive).toList();
        boolean canTryApart = batch.rows().size() > consumer.spec.groupSize()
                && share.filter(lent -> !steps.mayRequeue(lent)).isEmpty();
        ids.forEach(consumer.replay::takeBack);
        List<Long> outOfTries = consumer.countReturns(seen ? ids : List.of());
        share.ifPresent(waiting -> {
            waiting.samples.first = null;
            if (seen && canTryApart && ids.stream().anyMatch(consumer::isOnItsLastTry)) {
                waiting.samples.ids.clear();
            } else {
                steps.dealt.addAll(ids);
            }
        });
        steps.forgetCleared();
        store.removals().drop(canTryApart ? List.of() : outOfTries, DropCause.TOO_MANY_DELIVERIES);
    }

    void disown(ConsumerModel removed) {
        holds.replaceAll((_, hold) -> hold.kind() != Kind.VIEW && removed.equals(hold.consumer())
                ? hold.as(Kind.DISOWNED, hold.sinceNs())
                : hold);
    }

    void restartTimeouts(ConsumerModel consumer) {
        holds.replaceAll((_, hold) -> consumer.equals(hold.consumer()) ? hold.as(hold.kind(), store.nowNs()) : hold);
    }
}
