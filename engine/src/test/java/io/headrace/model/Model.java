package io.headrace.model;

import io.headrace.model.Call.Verdict;
import io.headrace.model.Hold.Kind;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A store made of lists and maps. It is told each call and the real store's reply, refuses a reply that it would not
 * have given, and does what the call does. It takes ids and hold numbers from the replies, and knows nothing of memory.
 */
public final class Model {
    /** Stands for the time of a put. Clocks never go back, so arrival orders those, and given births keep clear. */
    private static final long BIRTH_BY_CLOCK = 1L << 60;

    /** What never changes about a sample. The older is the less. */
    record Origin(long birth, int arrival, String partition) implements Comparable<Origin> {
        private static final Comparator<Origin> BY_AGE =
                Comparator.comparingLong(Origin::birth).thenComparingInt(Origin::arrival);

        @Override
        public int compareTo(Origin other) {
            return BY_AGE.compare(this, other);
        }
    }

    private final StoreSpec spec;
    private final Outcomes outcomes = new Outcomes(this);
    private final List<ConsumerModel> consumers;
    /** Of every sample that there has been. */
    private final Map<Long, Origin> origins = new LinkedHashMap<>();

    private final Map<Origin, Row> samples = new TreeMap<>();
    private final Map<String, PartitionModel> partitions = new TreeMap<>();
    private final Map<Integer, Hold> holds = new LinkedHashMap<>();
    private final Set<Long> evictedIds = new HashSet<>();
    private final PriorityModel priorities;
    private final Set<String> fixed;
    /** By sample, the version of the write of each field, and under the empty name of the last write of none. */
    private final Map<Long, Map<String, Long>> versions = new HashMap<>();

    private final GroupFates groups = new GroupFates(this);
    private final MissedEndsModel missedEnds = new MissedEndsModel(this);
    private long put;
    private long version;
    private boolean sealed;
    private boolean failed;
    private long nowNs;

    public Model(StoreSpec spec) {
        this.spec = spec;
        priorities = new PriorityModel(spec);
        fixed = new HashSet<>(spec.fields().keySet());
        consumers = spec.consumers().stream()
                .map(consumer -> new ConsumerModel(this, consumer))
                .toList();
    }

    public void check(int client, Call call, Reply reply) {
        if (!outcomes.of(client, call).contains(reply.status())) {
            Expect.same("the status of " + call, reply.status(), outcomes.of(client, call));
        }
        if (reply.status() == Status.OK) {
            fixed.addAll(call.columns().keySet());
            apply(client, call, reply);
        } else if (reply.status() == Status.ENDED && call instanceof Call.Take take) {
            ConsumerModel consumer = consumer(take.consumer());
            boolean wasOwed = missedEnds.owes(client, take);
            missedEnds.onEnd(client, take);
            if (consumer.spec.ranks() > 1 && !wasOwed) {
                consumer.backlogs(take.partition()).forEach(backlog -> consumer.endedIn.add(backlog.partition));
            }
        }
    }

    private void apply(int client, Call call, Reply reply) {
        switch (call) {
            case Call.Put add -> {
                reply.numbers().forEach(id -> groups.putBy.put(id, client));
                put(add, reply.numbers());
            }
            case Call.Amend amend ->
                IntStream.range(0, amend.ids().size())
                        .forEach(row -> write(amend.ids().get(row), amend, row));
            case Call.Take take -> {
                missedEnds.onBatch(client, take);
                take(client, take, reply);
            }
            case Call.Ack ack -> {
                List<Row> rows = hold(ack.hold()).rows();
                IntStream.range(0, ack.priorities().size())
                        .filter(row -> isLive(rows.get(row).id()))
                        .forEach(row -> prioritize(
                                new Call.Prioritize(
                                        List.of(rows.get(row).id()),
                                        ack.priorities().subList(row, row + 1)),
                                Reply.of(List.of(1L))));
                ack(ack);
                if (reply.hold() != 0) {
                    check(client, ack.then(), reply);
                }
            }
            case Call.Release release -> release(release);
            case Call.Renew renew -> renew(hold(renew.hold()), reply.numbers().equals(List.of(1L)));

            case Call.Drop drop -> Expect.same("the count dropped", reply.numbers(), List.of(drop(drop.ids())));
            case Call.Find find ->
                Expect.same(
                        "the ids found",
                        reply.numbers(),
                        find.keys().stream().map(this::idOf).toList());
            case Call.Get get ->
                hold(client, null, withLeaves(get.ids(), get.fields()), read(get.ids(), get.fields()), reply);
            case Call.Seal seal -> seal(seal.partition());
            case Call.Clear clear -> clear(client, clear.partition());
            case Call.Advance advance -> version = Math.max(version, advance.version());
            case Call.Fail _ -> failed = true;
            case Call.Prioritize prioritize -> prioritize(prioritize, reply);
            case Call.Pace plan -> consumer(plan.consumer()).replay.plan = plan;
            case Call.Describe _ -> checkDescription(reply.described());
            case Call.Abort _, Call.Join _, Call.Refill _, Call.Snapshot _ -> {}
        }
    }

    /** A write that was refused, or never sent, fixes no type. */
    private void checkDescription(Reply.Described described) {
        Expect.same("the spec described", described.spec(), spec);
        Map<String, Field> fields = described.fields();
        Expect.that(fixed.containsAll(fields.keySet()), "a type was fixed by no write", fields);
        fields.forEach((name, type) -> Expect.that(Forms.mayBeTypeOf(name, type), "a field has a wrong type", fields));
        Expect.that(fields.keySet().containsAll(spec.fields().keySet()), "a declared field is not described", fields);
        for (Row sample : samples()) {
            sample.values()
                    .forEach((name, value) -> Expect.that(
                            fields.containsKey(name)
                                    || Forms.written(name, List.of(value))
                                                    .type()
                                                    .type()
                                            == DataType.NULL,
                            "a field is not described",
                            fields));
        }
    }

    private void put(Call.Put call, List<Long> ids) {
        Expect.same("the number of ids", ids.size(), call.size());
        Expect.that(samples.size() + call.size() <= spec.capacity(), "a put has passed the capacity", ids);
        PartitionModel partition = partition(call.partition());
        partition.exists = true;
        priorities.set(ids, call.priorities());
        consumers.stream()
                .filter(consumer -> consumer.reads(partition.name))
                .forEach(consumer -> consumer.replay.payFor(call.size()));
        for (int row = 0; row < call.size(); row++) {
            long id = ids.get(row);
            String key = call.keys().isEmpty() ? null : call.keys().get(row);
            long group = call.groups().isEmpty() ? Row.NONE : call.groups().get(row);
            long birth =
                    call.births().isEmpty() ? BIRTH_BY_CLOCK : call.births().get(row);
            add(new Row(id, key, group, Row.NONE, Map.of()), birth, partition.name);
            write(id, call, row);
            consumers.stream()
                    .filter(consumer -> !consumer.reads(partition.name))
                    .forEach(consumer -> consumer.done.add(id));
            if (partition.groupSize > 1) {
                partition.membersPut.merge(group, 1, Integer::sum);
            }
            if (partition.droppedGroups.contains(group)) {
                drop(id);
            }
        }
        put += call.size();
    }

    private void prioritize(Call.Prioritize call, Reply reply) {
        List<Integer> live = IntStream.range(0, call.ids().size())
                .filter(row -> isLive(call.ids().get(row)))
                .boxed()
                .toList();
        Expect.same("the count prioritized", reply.numbers(), List.of((long) live.size()));
        priorities.set(
                live.stream().map(call.ids()::get).toList(),
                live.stream().map(call.priorities()::get).toList());
    }

    private void add(Row sample, long birth, String partition) {
        Origin origin = new Origin(birth, origins.size(), partition);
        Expect.that(origins.put(sample.id(), origin) == null, "an id was given out twice", sample.id());
        samples.put(origin, sample);
    }

    private void write(long id, Call call, int row) {
        Map<String, Long> ofWrites = versions.computeIfAbsent(id, _ -> new HashMap<>());
        if (call.version() != Row.NONE) {
            (call.columns().isEmpty() ? Set.of("") : call.columns().keySet())
                    .forEach(name -> ofWrites.put(name, call.version()));
        }
        long lowest = ofWrites.values().stream().min(Long::compare).orElse((long) Row.NONE);
        samples.put(originOf(id), sample(id).with(call.columns(), row, lowest));
    }

    private void take(int client, Call.Take take, Reply reply) {
        ConsumerModel consumer = consumer(take.consumer());
        if (consumer.replay.isRandom()) {
            lend(client, consumer, new RandomBatch(this, consumer).check(take, reply), reply);
            return;
        }
        consumer.stepFor(take).ifPresent(consumer::deal);
        Share share = consumer.shareFor(take).orElse(null);
        Backlog backlog = share == null ? consumer.backlogFor(take).orElseThrow() : null;
        List<Long> ids = share == null
                ? Backlog.rowsOf(backlog.next()).stream().map(Row::id).toList()
                : consumer.idsIn(share, reply.rows());
        Expect.same("the partition", reply.partition(), share == null ? backlog.partition : share.partition);
        Expect.same("the step", reply.step(), share == null ? Row.NONE : share.step);
        lend(client, consumer, ids, reply);
        if (share != null) {
            share.batch = reply.hold();
        }
        for (long id : ids) {
            consumer.dealt.remove(id);
            consumer.redelivered += consumer.returnsOf(id) > 0 ? 1 : 0;
        }
    }

    private void lend(int client, ConsumerModel consumer, List<Long> ids, Reply reply) {
        List<Row> whole = read(ids, consumer.spec.reads());
        Expect.same("the ids lent", reply.rows().stream().map(Row::id).toList(), ids);
        List<Row> rows = IntStream.range(0, ids.size())
                .mapToObj(row -> Chunks.cut(
                        whole.get(row),
                        consumer.replay.spec,
                        reply.draws().get(row).start()))
                .toList();
        hold(client, consumer, withLeaves(ids, consumer.spec.reads()), rows, reply);
        consumer.replay.lend(ids);
    }

    private List<Row> read(List<Long> ids, List<String> fields) {
        List<String> all = withLeaves(ids, fields);
        return ids.stream().map(id -> sample(id).seenAs(all)).toList();
    }

    private List<String> withLeaves(List<Long> ids, List<String> fields) {
        boolean addsLeaf = fields.contains("obs")
                && !fields.contains("obs.pos")
                && ids.stream().anyMatch(id -> sample(id).has(List.of("obs.pos")));
        return addsLeaf ? Stream.concat(fields.stream(), Stream.of("obs.pos")).toList() : fields;
    }

    private void hold(int client, ConsumerModel consumer, List<String> fields, List<Row> rows, Reply reply) {
        Expect.same("the rows read", reply.rows(), rows);
        Hold hold = new Hold(
                client, reply.hold(), consumer == null ? Kind.VIEW : Kind.BATCH, consumer, fields, rows, nowNs);
        Expect.that(holds.put(hold.number(), hold) == null, "a hold's number was given out twice", hold);
    }

    /** Drops come first, since each takes the rest of its group with it. */
    private void ack(Call.Ack call) {
        Hold batch = holds.remove(call.hold());
        ConsumerModel consumer = batch.consumer();
        List<Long> ids = batch.rows().stream().map(Row::id).toList();
        drop(call.rowsWith(Verdict.DROP, batch).stream().map(ids::get).toList());
        List<Long> retried = call.rowsWith(Verdict.RETRY, batch).stream()
                .map(ids::get)
                .filter(this::isLive)
                .toList();
        retried.forEach(consumer.replay::takeBack);
        drop(countReturns(consumer, call.sawRetries() ? retried : List.of()));
        for (int row : call.rowsWith(Verdict.DONE, batch)) {
            long id = ids.get(row);
            // A random draw has been of use even if its sample has gone since.
            consumer.acked += isLive(id) || consumer.replay.isRandom() ? 1 : 0;
            if (isLive(id)) {
                write(id, call, row);
                consumer.returns.remove(id);
                consumer.replay.ack(id);
                if (consumer.replay.isSpent(id) || consumer.endedIn.contains(partitionOf(id))) {
                    finish(consumer, id);
                }
            }
        }
        consumer.outputs.addAll(call.columns().keySet());
        consumer.shareLentAs(call.hold()).ifPresent(consumer.shares::remove);
        consumer.forgetClearedSteps();
        if (!call.kept().isEmpty()) {
            holds.put(batch.number(), batch.viewOf(call.kept()));
        }
    }

    private void release(Call.Release call) {
        Hold hold = hold(call.hold());
        release(hold, call.seen());
        if (!call.kept().isEmpty()) {
            holds.put(hold.number(), hold.viewOf(call.kept()));
        }
    }

    /** The store may hold an evicted sample against the batch, or not. */
    private void renew(Hold batch, boolean isRenewed) {
        ConsumerModel consumer = batch.consumer();
        List<Long> ids = batch.rows().stream().map(Row::id).toList();
        boolean isUnfit = batch.kind() == Kind.EXPIRED || ids.stream().anyMatch(id -> isUnfit(consumer, id));
        if (isUnfit || ids.stream().allMatch(this::isLive)) {
            Expect.same("whether " + batch + " is renewed", isRenewed, !isUnfit);
        }
        if (isRenewed) {
            holds.put(batch.number(), batch.as(Kind.BATCH, nowNs));
        }
    }

    private boolean isUnfit(ConsumerModel consumer, long id) {
        if (!isLive(id)) {
            return !evictedIds.contains(id) || consumer.spec.maxStaleness().isPresent();
        }
        long made = sample(id).version();
        return made != Row.NONE
                && consumer.spec.maxStaleness().isPresent()
                && made < version - consumer.spec.maxStaleness().orElseThrow();
    }

    /** A sample is dropped for coming back only when it could not be tried apart from the others. */
    private void giveBack(Hold batch, boolean seen) {
        ConsumerModel consumer = batch.consumer();
        Optional<Share> share = consumer.shareLentAs(batch.number());
        List<Long> ids = batch.rows().stream().map(Row::id).filter(this::isLive).toList();
        boolean canTryApart = batch.rows().size() > consumer.spec.groupSize()
                && share.filter(lent -> !consumer.mayRequeue(lent)).isEmpty();
        ids.forEach(consumer.replay::takeBack);
        List<Long> outOfTries = countReturns(consumer, seen ? ids : List.of());
        share.ifPresent(waiting -> {
            waiting.batch = null;
            if (seen && canTryApart && ids.stream().anyMatch(consumer::isOnItsLastTry)) {
                waiting.ids.clear();
            } else {
                consumer.dealt.addAll(ids);
            }
        });
        consumer.forgetClearedSteps();
        drop(canTryApart ? List.of() : outOfTries);
    }

    /** Returns those that are out of tries. */
    private List<Long> countReturns(ConsumerModel consumer, List<Long> ids) {
        consumer.redelivered += consumer.replay.isRandom() ? ids.size() : 0;
        ids.forEach(id -> consumer.returns.merge(id, 1, Integer::sum));
        return ids.stream().filter(consumer::isOutOfTries).toList();
    }

    public void finish(ConsumerModel consumer, long id) {
        consumer.replay.forget(id);
        consumer.dealt.remove(id);
        consumer.done.add(id);
        if (consumers.stream().allMatch(each -> each.isDoneWith(id))) {
            Row freed = samples.remove(originOf(id));
            PartitionModel partition = partition(partitionOf(id));
            if (partition.groupSize > 1
                    && !groups.dissolved.contains(id)
                    && !partition.droppedGroups.contains(freed.group())
                    && membersOf(partition, freed.group()).isEmpty()) {
                partition.membersPut.remove(freed.group());
            }
        }
    }

    private long drop(List<Long> ids) {
        int before = samples.size();
        ids.forEach(this::drop);
        return (long) before - samples.size();
    }

    void drop(long id) {
        drop(id, true);
    }

    private void drop(long id, boolean takesLaterMembers) {
        remove(id, takesLaterMembers, (consumer, member) -> consumer.replay.refund(member));
    }

    /** For every consumer, and with its group. */
    private void remove(long id, boolean takesLaterMembers, BiConsumer<ConsumerModel, Long> ifUnfinished) {
        if (!isLive(id)) {
            return;
        }
        PartitionModel partition = partition(partitionOf(id));
        long group = sample(id).group();
        boolean isMember = partition.groupSize > 1 && !groups.dissolved.contains(id);
        if (isMember && takesLaterMembers && partition.roomIn(group) > 0) {
            partition.droppedGroups.add(group);
        } else if (isMember) {
            partition.droppedGroups.remove(group);
        }
        for (long member : isMember ? membersOf(partition, group) : List.of(id)) {
            for (ConsumerModel consumer : consumers) {
                if (!consumer.isDoneWith(member)) {
                    ifUnfinished.accept(consumer, member);
                    dropFor(consumer, member);
                }
            }
        }
    }

    private void dropFor(ConsumerModel consumer, long id) {
        consumer.dropped++;
        finish(consumer, id);
    }

    /** Null seals the store. Groups that are incomplete now will stay so. */
    private void seal(String name) {
        if (name == null) {
            sealed = true;
        } else {
            partition(name).sealed = true;
            partition(name).exists = true;
        }
        outcomes.startGrace();
        for (PartitionModel partition : partitions.values()) {
            for (long group : isSealed(partition.name) ? List.copyOf(partition.membersPut.keySet()) : List.<Long>of()) {
                if (partition.isIncomplete(group)) {
                    partition.membersPut.put(group, partition.groupSize);
                    List<Long> members = membersOf(partition, group);
                    consumers.stream()
                            .filter(consumer -> consumer.spec.groupSize() > 1)
                            .forEach(consumer -> members.forEach(id -> discard(consumer, id)));
                }
            }
        }
    }

    private void clear(int client, String name) {
        if (isSealed(name)) {
            missedEnds.onClear(client, name);
        }
        drop(samples().stream()
                .map(Row::id)
                .filter(id -> partitionOf(id).equals(name))
                .toList());
        PartitionModel cleared = partitions.remove(name);
        for (ConsumerModel consumer : consumers) {
            consumer.shares.stream()
                    .filter(share -> share.partition.equals(name) && share.cleared == null)
                    .forEach(share -> share.cleared = cleared);
            consumer.forgetClearedSteps();
            consumer.endedIn.remove(name);
        }
    }

    // What a store does unasked.

    public void release(Hold hold, boolean seen) {
        holds.remove(hold.number());
        if (hold.kind() == Kind.BATCH) {
            giveBack(hold, seen);
        }
    }

    public void expire(Hold batch) {
        release(batch, true);
        holds.put(batch.number(), batch.as(Kind.EXPIRED, nowNs));
    }

    /** Drops a sample for one consumer; or for all, if that is a stage without which another could not finish it. */
    public void discard(ConsumerModel consumer, long id) {
        if (consumer.isDoneWith(id)) {
            return;
        }
        if (consumers.stream().anyMatch(other -> consumer.feeds(other) && other.reads(partitionOf(id)))) {
            drop(id, false);
            return;
        }
        if (!consumer.replay.isRandom()) {
            consumer.replay.refund(id);
        }
        dropFor(consumer, id);
    }

    /** The oldest sample. Those that are lent oldest first go last. */
    public long nextToEvict() {
        return samples().stream()
                .map(Row::id)
                .filter(each -> consumers.stream()
                        .allMatch(consumer -> consumer.replay.isRandom() || consumer.replay.lentOf(each) == 0))
                .findFirst()
                .orElseGet(() -> samples().iterator().next().id());
    }

    public void evict(long id) {
        remove(id, true, (consumer, member) -> {
            consumer.evicted++;
            evictedIds.add(member);
        });
    }

    /** Call when a client dies, sends garbage or gives up. */
    public void lose(int client) {
        outcomes.startGrace();
        groups.lose(client);
    }

    public void passTime(long durationNs) {
        nowNs += durationNs;
    }

    /** A new host gives every batch its whole ack timeout again. */
    public void changeHost() {
        missedEnds.forget();
        holds.replaceAll((_, hold) -> hold.as(hold.kind(), nowNs));
    }

    /** What a snapshot taken now would keep. */
    public Model snapshot() {
        return copy(spec, samples().stream().map(Row::id).toList());
    }

    /** The store that a restore makes of this one, given its ids in order of birth. */
    public Model restore(StoreSpec newSpec, List<Long> ids) {
        Expect.same("the samples restored", ids.size(), samples.size());
        Expect.that(ids.stream().noneMatch(origins::containsKey), "a restore gave out an old id", ids);
        return copy(newSpec, ids);
    }

    private Model copy(StoreSpec newSpec, List<Long> ids) {
        Model restored = new Model(newSpec);
        Map<Long, Long> newIds = new HashMap<>();
        samples.forEach((origin, old) -> {
            Row sample = new Row(ids.get(newIds.size()), old.key(), old.group(), old.version(), old.values());
            newIds.put(old.id(), sample.id());
            restored.add(sample, origin.birth, origin.partition);
            restored.versions.put(sample.id(), new HashMap<>(versions.get(old.id())));
        });
        origins.keySet().forEach(id -> restored.origins.putIfAbsent(id, new Origin(0, -1, "")));
        partitions.forEach((name, partition) -> restored.partition(name).copy(partition));
        restored.consumers.forEach(consumer -> consumer.copy(consumer(consumer.spec.name()), newIds));
        restored.priorities.copy(priorities, newIds);
        restored.groups.copy(groups, newIds);
        restored.fixed.addAll(fixed);
        restored.put = put;
        restored.version = version;
        restored.nowNs = nowNs;
        restored.sealed = sealed;
        if (sealed || partitions.values().stream().anyMatch(partition -> partition.sealed)) {
            restored.outcomes.startGrace();
        }
        return restored;
    }

    // What there is to see.

    public StoreSpec spec() {
        return spec;
    }

    public Outcomes outcomes() {
        return outcomes;
    }

    public GroupFates groups() {
        return groups;
    }

    public MissedEndsModel missedEnds() {
        return missedEnds;
    }

    public PriorityModel priorities() {
        return priorities;
    }

    /** Counting a sample once for each consumer that had not finished it. */
    public long evicted() {
        return consumers.stream().mapToLong(consumer -> consumer.evicted).sum();
    }

    public List<ConsumerModel> consumers() {
        return consumers;
    }

    /** The live ones, oldest first. */
    public Collection<Row> samples() {
        return samples.values();
    }

    public String partitionOf(long id) {
        return originOf(id).partition;
    }

    public List<Hold> holds() {
        return new ArrayList<>(holds.values());
    }

    public long nowNs() {
        return nowNs;
    }

    public boolean isOverdue(Hold hold) {
        return hold.kind() == Kind.BATCH
                && hold.consumer()
                        .spec
                        .ackTimeout()
                        .filter(timeout -> nowNs - hold.sinceNs() >= timeout.toNanos())
                        .isPresent();
    }

    public Counts counts() {
        return new Counts(
                samples.size(),
                put,
                sealed,
                consumers.stream().map(ConsumerModel::counts).toList());
    }

    public boolean hasFailed() {
        return failed;
    }

    public boolean isSealed() {
        return sealed;
    }

    boolean isSealed(String partition) {
        return sealed || partition(partition).sealed;
    }

    long version() {
        return version;
    }

    PartitionModel partition(String name) {
        return partitions.computeIfAbsent(name, _ -> new PartitionModel(name, spec));
    }

    boolean isLive(long id) {
        return origins.containsKey(id) && sample(id) != null;
    }

    Row sample(long id) {
        return samples.get(originOf(id));
    }

    Origin originOf(long id) {
        return origins.get(id);
    }

    List<Long> idsEverGiven() {
        return new ArrayList<>(origins.keySet());
    }

    long idOf(String key) {
        return samples().stream()
                .filter(sample -> key.equals(sample.key()))
                .mapToLong(Row::id)
                .findAny()
                .orElse(-1);
    }

    Hold hold(int number) {
        return holds.get(number);
    }

    ConsumerModel consumer(String name) {
        return consumers.stream()
                .filter(consumer -> consumer.spec.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    List<Long> membersOf(PartitionModel partition, long group) {
        return samples().stream()
                .filter(sample -> !groups.dissolved.contains(sample.id()))
                .filter(sample ->
                        sample.group() == group && partitionOf(sample.id()).equals(partition.name))
                .map(Row::id)
                .toList();
    }
}
