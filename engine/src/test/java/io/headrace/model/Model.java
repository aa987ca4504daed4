package io.headrace.model;

import io.headrace.PartitionStats;
import io.headrace.internal.layout.DropCause;
import io.headrace.spec.ConsumerSpec;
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
import java.util.Set;
import java.util.TreeMap;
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

    /** The version of a sample's earliest turn is kept among those of its fields, under a name that none has. */
    private static final String FIRST_TURN = "first turn";

    final RewindModel versions = new RewindModel();
    /** The fields that are declared, or have been written. */
    final Set<String> fixed;

    private final StoreSpec spec;
    private final Outcomes outcomes = new Outcomes(this);
    private final LineupModel lineup = new LineupModel(this);
    private final List<ConsumerModel> consumers = lineup.consumers;
    private final LoanModel loans = new LoanModel(this);
    /** Of every sample that there has been. */
    private final Map<Long, Origin> origins = new LinkedHashMap<>();

    private final Map<Origin, Row> samples = new TreeMap<>();
    private final Map<String, PartitionModel> partitions = new TreeMap<>();
    private final PriorityModel priorities = new PriorityModel(this);
    private final EpisodeModel episodes = new EpisodeModel(this);
    private final PublishedModel published = new PublishedModel(versions);
    private final AgeModel ages = new AgeModel(this);
    private final Set<Integer> finishedProducers = new HashSet<>();

    /** By sample, the version of the write of each field, and under the empty name of the last write of none. */
    private final Map<Long, Map<String, Long>> writeVersions = new HashMap<>();

    final ChangesModel changes = new ChangesModel(this);
    private final Removals removals = new Removals(this);
    private final GroupFates groups = new GroupFates(this);
    private final MissedEndsModel missedEnds = new MissedEndsModel(this);
    private long put;

    private boolean sealed;
    private boolean failed;
    private long nowNs;
    private Model opened;

    public Model(StoreSpec spec) {
        this(spec, spec.consumers());
    }

    private Model(StoreSpec made, List<ConsumerSpec> now) {
        spec = made;
        fixed = new HashSet<>(spec.fields().keySet());
        now.forEach(lineup::add);
    }

    public void check(int client, Call call, Reply reply) {
        if (!outcomes.of(client, call).contains(reply.status())) {
            Expect.same("the status of " + call, reply.status(), outcomes.of(client, call));
        }
        if (reply.status() == Status.OK) {
            fixed.addAll(call.columns().keySet());
            apply(client, call, reply);
        } else if (reply.status() == Status.ENDED
                && call instanceof Call.Take take
                && !outcomes.namesOneRemoved(client)) {
            ConsumerModel consumer = consumer(take.consumer());
            boolean wasOwed = missedEnds.owes(client, take);
            missedEnds.onEnd(client, take);
            if (consumer.steps.seats() > 1 && !wasOwed) {
                consumer.backlogs(take.partition()).forEach(backlog -> consumer.steps.endedIn.add(backlog.partition));
            }
        }
        review();
    }

    /** Call after any change, and when time has passed or a put has begun to wait. */
    public void review() {
        consumers.forEach(consumer -> consumer.shortBatches.review());
    }

    private void apply(int client, Call call, Reply reply) {
        switch (call) {
            case Call.Put add -> {
                upsert(client, add, reply.numbers());
                episodes.put(client, add, reply.numbers());
                dropIfVoid(client, add, reply.numbers());
            }
            case Call.Amend amend -> {
                IntStream.range(0, amend.ids().size())
                        .forEach(row -> write(amend.ids().get(row), amend, row));
                dropIfVoid(client, amend, amend.ids());
            }
            case Call.Take take -> {
                missedEnds.onBatch(client, take);
                loans.take(client, take, reply);
            }
            case Call.Ack ack -> {
                loans.ack(client, ack);
                if (reply.hold() != 0) {
                    review();
                    check(client, ack.then(), reply);
                }
            }
            case Call.Release release -> loans.release(release);
            case Call.Renew renew ->
                loans.renew(loans.hold(renew.hold()), reply.numbers().equals(List.of(1L)));
            case Call.Drop drop ->
                Expect.same(
                        "the count dropped", reply.numbers(), List.of(removals.drop(drop.ids(), DropCause.BY_CALLER)));
            case Call.Find find ->
                Expect.same(
                        "the ids found",
                        reply.numbers(),
                        find.keys().stream().map(this::idOf).toList());
            case Call.Get get -> loans.view(client, get.ids(), get.fields(), reply);
            case Call.Listing listing ->
                Expect.same("the ids listed", reply.numbers(), lacking(idsIn(listing.partition()), listing.lacking()));
            case Call.Page page -> loans.view(client, scanned(page.ids(), page.lacking(), reply), page.fields(), reply);
            case Call.Scan scan ->
                Expect.same(
                        "the rows scanned",
                        reply.rows(),
                        loans.read(scanned(idsIn(scan.partition()), scan.lacking(), reply), scan.fields()));
            case Call.Seal seal -> seal(seal.partition());
            case Call.Clear clear -> clear(client, clear.partition());
            case Call.Advance advance -> versions.advance(advance.version());
            case Call.Rewind rewind -> rewind(rewind.version());
            case Call.AwaitVersion _ -> Expect.same("the version awaited", reply.numbers(), List.of(version()));
            case Call.AwaitChange wanted ->
                changes.check(wanted, reply.numbers().getFirst());
            case Call.Present present ->
                Expect.same(
                        "the values present",
                        reply.numbers(),
                        present.fields().stream()
                                .flatMap(field -> present.ids().stream()
                                        .map(id -> sample(id).hasValue(field) ? 1L : 0L))
                                .toList());
            case Call.Publish publish -> published.publish(client, publish);
            case Call.Latest latest ->
                loans.add(
                        client,
                        null,
                        List.of(PublishedModel.COLUMN),
                        published.checkLatest(client, latest, reply),
                        reply);
            case Call.AddConsumer add -> lineup.add(add.spec());
            case Call.RemoveConsumer remove -> lineup.remove(remove.name());
            case Call.Finish finish -> finishProducer(finish.producer());
            case Call.Restore _ -> restoreInPlace(client, reply.numbers());
            case Call.Fail _ -> failed = true;
            case Call.Prioritize prioritize -> prioritize(prioritize, reply);
            case Call.Pace plan ->
                consumer(plan.consumer()).replay.plan = PlanModel.after(plan, consumer(plan.consumer()));
            case Call.PaceByItself range ->
                consumer(range.consumer()).replay.plan = PlanModel.after(range, consumer(range.consumer()));
            case Call.Describe _ -> checkDescription(reply.described());
            case Call.Abort _ -> {
                versions.forget(client);
                episodes.endThoseOf(client);
            }
            case Call.Join _, Call.Refill _, Call.Snapshot _ -> {}
        }
    }

    /** A write that was refused, or never sent, fixes no type. */
    private void checkDescription(Reply.Described described) {
        Expect.same("the options described", described.spec().withConsumers(spec.consumers()), spec);
        Expect.same("the consumers described", Set.copyOf(described.spec().consumers()), Set.copyOf(lineup.specs()));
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

    /** The rows that make samples: all, but for those of an upsert whose keys are live. */
    public List<Integer> newRowsOf(Call.Put call) {
        return IntStream.range(0, call.size())
                .filter(row -> !call.isUpsert() || idOf(call.keys().get(row)) < 0)
                .boxed()
                .toList();
    }

    private void upsert(int client, Call.Put call, List<Long> ids) {
        Expect.same("the number of ids", ids.size(), call.size());
        List<Integer> newRows = newRowsOf(call);
        for (int row = 0; row < call.size(); row++) {
            if (newRows.contains(row)) {
                groups.putBy.put(ids.get(row), client);
            } else {
                Expect.same(
                        "the id of a live key", ids.get(row), idOf(call.keys().get(row)));
                write(ids.get(row), call, row);
            }
        }
        put(call.only(newRows), newRows.stream().map(ids::get).toList());
    }

    private void put(Call.Put call, List<Long> ids) {
        Expect.that(samples.size() + call.size() <= spec.capacity(), "a put has passed the capacity", ids);
        PartitionModel partition = partition(call.partition());
        partition.exists = true;
        partition.put += call.size();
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
            ages.onPut(id);
            write(id, call, row);
            consumers.stream()
                    .filter(consumer -> !consumer.reads(partition.name))
                    .forEach(consumer -> consumer.done.add(id));
            if (partition.groupSize > 1) {
                partition.membersPut.merge(group, 1, Integer::sum);
            }
            if (partition.droppedGroups.contains(group)) {
                removals.drop(id, DropCause.INCOMPLETE_GROUP);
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

    void write(long id, Call call, int row) {
        Map<String, List<Value>> columns = call.columnsFor(sample(id));
        Map<String, Long> ofWrites = writeVersions.computeIfAbsent(id, _ -> new HashMap<>());
        if (call.version() != Row.NONE) {
            (call.columns().isEmpty() ? Set.of("") : columns.keySet())
                    .forEach(name -> ofWrites.put(name, call.version()));
        }
        long lowest = ofWrites.values().stream().min(Long::compare).orElse((long) Row.NONE);
        samples.put(originOf(id), sample(id).with(columns, row, lowest));
    }

    /** Only {@link Removals} calls this. */
    Row forget(long id) {
        return samples.remove(originOf(id));
    }

    void noteTurn(long id, long version) {
        if (version != Row.NONE) {
            writeVersions.get(id).merge(FIRST_TURN, version, Math::min);
        }
    }

    private void dropIfVoid(int client, Call write, List<Long> ids) {
        if (versions.isVoid(client, write.version())) {
            removals.drop(ids, DropCause.REWOUND);
        }
    }

    private void rewind(long version) {
        published.rewind(version);
        removals.drop(
                ids().stream()
                        .filter(id -> writeVersions.get(id).values().stream().anyMatch(written -> written > version))
                        .toList(),
                DropCause.REWOUND);
    }

    /** Those that a scan must have given, once their partitions have been checked. */
    private List<Long> scanned(List<Long> candidates, List<String> lacking, Reply reply) {
        List<Long> ids = lacking(candidates, lacking);
        Expect.same(
                "the partitions scanned",
                reply.partition(),
                String.join(",", ids.stream().map(this::partitionOf).toList()));
        return ids;
    }

    private List<Long> lacking(List<Long> ids, List<String> fields) {
        return ids.stream()
                .filter(id -> isLive(id) && (fields.isEmpty() || !sample(id).has(fields)))
                .toList();
    }

    private void finishProducer(int producer) {
        finishedProducers.add(producer);
        if (finishedProducers.size() == spec.producers().orElseThrow()) {
            seal(null);
        }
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
        episodes.end(episode -> isSealed(episode.partition()));
        for (PartitionModel partition : partitions.values()) {
            for (long group : isSealed(partition.name) ? List.copyOf(partition.membersPut.keySet()) : List.<Long>of()) {
                if (partition.isIncomplete(group)) {
                    partition.membersPut.put(group, partition.groupSize);
                    List<Long> members = membersOf(partition, group);
                    consumers.stream()
                            .filter(consumer -> consumer.spec.groupSize() > 1)
                            .forEach(consumer ->
                                    members.forEach(id -> removals.discard(consumer, id, DropCause.INCOMPLETE_GROUP)));
                }
            }
        }
    }

    public void clear(int client, String name) {
        if (isSealed(name)) {
            missedEnds.onClear(client, name);
        }
        episodes.end(episode -> episode.partition().equals(name));
        removals.drop(idsIn(name), DropCause.CLEARED);
        PartitionModel cleared = partitions.remove(name);
        consumers.forEach(consumer -> consumer.steps.onClear(cleared));
    }

    // What happens to a store unasked.

    public void onConnect(int client, long process) {
        missedEnds.onConnect(client);
        published.onConnect(client);
        versions.onConnect(client, process);
        episodes.onConnect(client, process);
        outcomes.setCalling(client, null);
    }

    /** Call when a client dies, sends garbage or gives up. */
    public void lose(int client) {
        outcomes.startGrace();
        groups.lose(client);
        versions.forget(client);
    }

    public void passTime(long durationNs) {
        nowNs += durationNs;
        review();
    }

    public void changeHost() {
        missedEnds.forget();
        consumers.forEach(ConsumerModel::forgetUnsaved);
        review();
    }

    /** What a snapshot taken now would keep. */
    public Model snapshot() {
        return new Model(spec, lineup.specs()).fill(this, ids());
    }

    /** The store that a restore makes of this one, given its ids in order of birth. */
    public Model restore(StoreSpec newSpec, List<Long> ids) {
        Expect.that(ids.stream().noneMatch(origins::containsKey), "a restore gave out an old id", ids);
        return new Model(newSpec, lineup.restoredUnder(newSpec)).fill(this, ids);
    }

    /** Call when the store reads a snapshot to restore in place. */
    public void onOpened(Model snapshot) {
        opened = snapshot;
    }

    /** The snapshot that the store has read last, or null. */
    public Model opened() {
        return opened;
    }

    /** To the clients that stay, it is a rewind. */
    private void restoreInPlace(int client, List<Long> ids) {
        Expect.same(
                "the consumers restored",
                counts().consumers().keySet(),
                opened.counts().consumers().keySet());
        partitions().stream()
                .filter(partition -> !partition.name.isEmpty())
                .forEach(partition -> clear(client, partition.name));
        partitions.clear();
        published.rewind(opened.version());
        fill(opened, ids);
    }

    private Model fill(Model saved, List<Long> ids) {
        Expect.same("the samples restored", ids.size(), saved.samples.size());
        nowNs = Math.max(nowNs, saved.nowNs);
        Map<Long, Long> newIds = new HashMap<>();
        saved.samples.forEach((origin, old) -> {
            Row sample = new Row(ids.get(newIds.size()), old.key(), old.group(), old.version(), old.values());
            newIds.put(old.id(), sample.id());
            add(sample, origin.birth, origin.partition);
            writeVersions.put(sample.id(), new HashMap<>(saved.writeVersions.get(old.id())));
        });
        saved.origins.keySet().forEach(id -> origins.putIfAbsent(id, new Origin(0, -1, "")));
        saved.partitions.forEach((name, partition) -> partition(name).copy(partition));
        consumers.forEach(consumer -> consumer.copy(saved.consumer(consumer.spec.name()), newIds));
        priorities.copy(saved.priorities, newIds);
        groups.copy(saved.groups, newIds);
        ages.copy(saved.ages, newIds);
        episodes.copy(saved.episodes, newIds);
        versions.advance(saved.version());
        saved.published.all().forEach(published::put);
        finishedProducers.clear();
        finishedProducers.addAll(saved.finishedProducers);
        fixed.addAll(saved.fixed);
        put = saved.put;
        sealed = saved.sealed;
        if (sealed || partitions.values().stream().anyMatch(partition -> partition.sealed)) {
            outcomes.startGrace();
        }
        return this;
    }

    // What there is to see.

    public LineupModel lineup() {
        return lineup;
    }

    public Removals removals() {
        return removals;
    }

    public LoanModel loans() {
        return loans;
    }

    public PublishedModel published() {
        return published;
    }

    public EpisodeModel episodes() {
        return episodes;
    }

    public AgeModel ages() {
        return ages;
    }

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
    public long dropped(DropCause cause) {
        return consumers.stream()
                .mapToLong(consumer -> consumer.dropped.getOrDefault(cause, 0L))
                .sum();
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
        return loans.holds();
    }

    public long nowNs() {
        return nowNs;
    }

    public Counts counts() {
        Map<String, PartitionStats> byPartition = new TreeMap<>();
        partitions.forEach((name, partition) -> {
            if (name.isEmpty() ? partition.put > 0 : partition.exists) {
                byPartition.put(name, new PartitionStats(idsIn(name).size(), partition.put, isSealed(name)));
            }
        });
        Map<String, Counts.OfConsumer> byConsumer = new TreeMap<>();
        consumers.forEach(consumer -> byConsumer.put(consumer.spec.name(), consumer.counts()));
        return new Counts(samples.size(), put, sealed, version(), byPartition, byConsumer);
    }

    /** Of the live samples, oldest first. */
    public List<Long> ids() {
        return samples().stream().map(Row::id).toList();
    }

    /** The same in one partition, or with null in all. */
    List<Long> idsIn(String partition) {
        return samples.entrySet().stream()
                .filter(entry -> partition == null || entry.getKey().partition.equals(partition))
                .map(entry -> entry.getValue().id())
                .toList();
    }

    /** The consumers that keep samples alive. */
    Stream<ConsumerModel> essential() {
        return consumers.stream().filter(consumer -> !consumer.spec.lossy());
    }

    public boolean isRetained(long id) {
        return partition(partitionOf(id)).isRetained;
    }

    /** Whether the field is sure to be known by name. */
    boolean knows(String field) {
        return fixed.contains(field)
                || spec.withConsumers(lineup.specs()).fieldNames().contains(field);
    }

    List<PartitionModel> partitions() {
        return List.copyOf(partitions.values());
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
        return versions.version;
    }

    PartitionModel partition(String name) {
        return partitions.computeIfAbsent(name, _ -> new PartitionModel(name, spec.retain(), lineup.specs()));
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

    ConsumerModel consumer(String name) {
        return lineup.find(name).orElseThrow();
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
