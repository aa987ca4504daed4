package io.headrace.model;

import static io.headrace.spec.Field.VARIES;

import io.headrace.model.Call.Verdict;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes up a job and its calls. It looks at the model so that most calls do something, and lets a few be refused. */
public final class Workload extends Chooser {
    public static final Map<String, Field> FIELDS = Map.of(
            "reward",
            Field.of(DataType.FLOAT32),
            "frame",
            Field.of(DataType.UINT8, 1500),
            "nothing",
            Field.of(DataType.FLOAT64, 0),
            "tokens",
            Field.of(DataType.INT32, VARIES),
            "image",
            Field.of(DataType.INT16, VARIES, VARIES, 3),
            "length",
            Field.of(DataType.INT16),
            "blob",
            Field.BYTES,
            "score",
            Field.of(DataType.FLOAT64),
            "obs",
            Field.NESTED,
            "obs.pos",
            Field.of(DataType.FLOAT32, 2));

    private static final List<String> PARTITIONS = List.of("a", "a", "b", "ab");
    private static final List<String> PATTERNS = List.of("a", "a b", "a*", "?", "*", "*b a");

    /** Null in a job that gives each sample once, oldest first. */
    private final ReplayWorkload replay;

    private final OpenWorkload open;
    private final ValueWorkload values;
    private final boolean overTheWire;
    private final List<String> fields = new ArrayList<>(FIELDS.keySet());
    private final int mostRows;
    private final boolean usesKeys;

    private final boolean usesBirths;
    private final boolean usesVersions;
    private final boolean usesPartitions;
    private final int groupSize;
    /** Whether its values are large enough to be evicted for memory, and not only for slots. */
    private final boolean isShortOfMemory;
    /** Each with the most ranks that it may have. */
    private final Map<ConsumerSpec.Builder, Integer> consumers = new LinkedHashMap<>();

    /** Those that the store is not made with, but may gain. */
    private final List<ConsumerSpec> spares = new ArrayList<>();

    private final boolean usesTurns;
    private final boolean usesDelays;
    private final boolean usesSizes;
    private long nextGroup;
    private int leastWorkableCapacity;

    /**
     * @param mostRows in a batch or a call
     * @param overTheWire whether to use what only a simulation can: ack timeouts, kept views, unseen releases,
     *     eviction, rate caps and plans
     */
    public Workload(RandomGenerator random, int mostRows, boolean overTheWire, boolean replays) {
        super(random);
        replay = replays ? new ReplayWorkload(random, mostRows, overTheWire) : null;
        this.mostRows = mostRows;
        this.overTheWire = overTheWire;
        Collections.sort(fields);
        Collections.shuffle(fields, random);
        fields.subList(random.nextInt(2, 5), fields.size()).clear();
        if (replays && chance(30)) {
            fields.removeAll(ReplayWorkload.EPISODE);
            fields.addAll(0, ReplayWorkload.EPISODE);
        }
        isShortOfMemory = replay != null && replay.evicts && chance(50);
        if (isShortOfMemory && !fields.contains("tokens")) {
            fields.add("tokens");
        }
        if (fields.contains("obs") && !fields.contains("obs.pos")) {
            fields.add("obs.pos");
        }
        values = new ValueWorkload(random, isShortOfMemory);
        nextGroup = chance(40) ? Forms.FIRST_TEXT_GROUP + 10 : -2;
        usesKeys = random.nextBoolean();
        usesBirths = random.nextBoolean();
        usesVersions = chance(40);
        usesPartitions = chance(40);
        groupSize = !hasSteps() && chance(replays ? 30 : 45) ? random.nextInt(2, 4) : 1;
        usesTurns = chance(50);
        usesDelays = chance(50);
        usesSizes = chance(35);
        open = new OpenWorkload(random, overTheWire, usesVersions, usesPartitions);
        for (int count = random.nextInt(open.retains() ? 0 : 1, 4); consumers.size() < count; ) {
            ConsumerSpec.Builder consumer = consumer("c" + consumers.size(), open.retains() || !consumers.isEmpty());
            consumers.put(consumer, consumer.build().ranks());
        }
        while (open.changesLineup && spares.size() < 2) {
            spares.add(consumer("spare" + spares.size(), true).build());
        }
    }

    private boolean hasSteps() {
        return replay != null && replay.hasSteps;
    }

    public boolean isShortOfMemory() {
        return isShortOfMemory;
    }

    /** The same consumers each time, but for their ranks; with room for at least this many samples. */
    public StoreSpec.Builder spec(int leastCapacity) {
        boolean evicts = replay != null && replay.evicts;
        int spare = random.nextInt(1, (chance(25) ? 2 : evicts ? 4 : 8) * mostRows * groupSize);
        StoreSpec.Builder spec = StoreSpec.builder()
                .capacity(Math.max(leastCapacity + spare, leastWorkableCapacity))
                .whenFull(evicts ? WhenFull.EVICT : WhenFull.BLOCK);
        open.configure(spec);
        someOf(fields, 25).forEach(name -> spec.field(name, FIELDS.get(name)));
        consumers.forEach((consumer, ranks) ->
                spec.consumer(consumer.ranks(chance(80) ? ranks : 1).build()));
        return spec;
    }

    private ConsumerSpec.Builder consumer(String name, boolean mayBeLossy) {
        boolean isLossy = mayBeLossy && chance(20);
        int split = random.nextInt(1, fields.size() + 1);
        List<String> inputs = someOf(fields.subList(0, split), 75);
        // At times it rewrites its own inputs, or those of an earlier stage.
        int firstOutput = chance(15) ? 0 : split;
        Select order = replay == null ? Select.OLDEST : replay.order();
        List<String> windowed = hasSteps() && !isLossy
                ? someOf(
                        inputs.stream()
                                .filter(input -> !input.startsWith("obs"))
                                .toList(),
                        70)
                : List.of();
        boolean mayShare = !isLossy && !order.isRandom() && windowed.isEmpty();
        boolean mixes = order.isRandom() && usesPartitions && chance(40);
        int unit = !isLossy && !order.isRandom() && chance(70) ? groupSize : 1;
        int replicas = mayShare && chance(15) ? 2 : 1;
        int ranks = mayShare && chance(30) ? random.nextInt(2, 4) : 1;
        int batch = Math.ceilDiv(rows(), unit * ranks) * unit * ranks;
        ConsumerSpec.Builder consumer = ConsumerSpec.builder(name, batch, inputs.toArray(String[]::new))
                .outputs(someOf(fields.subList(firstOutput, fields.size()), isLossy ? 0 : 50)
                        .toArray(String[]::new))
                .groupSize(unit)
                .ranks(ranks)
                .replicas(replicas)
                .lossy(isLossy);
        consumer.optional(someOf(fields, 20).stream()
                .filter(field -> !inputs.contains(field) && !field.equals("obs"))
                .toArray(String[]::new));
        boolean dropsLast = !mixes && chance(30);
        consumer.dropLast(dropsLast);
        if (overTheWire && !dropsLast && !order.isRandom() && chance(35)) {
            consumer.maxWait(Duration.ofMillis(oneOf(List.of(50, 50, 1500))));
        }
        if (!overTheWire) {
            // The simulation also runs stores that create now refuses, since an earlier version may have kept them.
            leastWorkableCapacity = Math.max(leastWorkableCapacity, dropsLast ? batch : unit);
        }
        int leastPending = batch;
        if (replay != null) {
            leastPending = Math.max(batch, replay.configure(consumer, order, batch, isLossy));
            leastWorkableCapacity = Math.max(leastWorkableCapacity, leastPending);
        }
        if (!windowed.isEmpty()) {
            leastWorkableCapacity = Math.max(leastWorkableCapacity, replay.addWindows(consumer, windowed));
        }
        boolean hasChunks = replay != null && windowed.isEmpty() && replay.mayChunk(consumer, inputs);
        if (!isLossy && replicas == 1 && !order.isRandom() && chance(40)) {
            consumer.maxDeliveries(random.nextInt(1, 5));
        }
        if (overTheWire && chance(40)) {
            consumer.ackTimeout(Duration.ofSeconds(1));
        }
        if (usesVersions && chance(70)) {
            consumer.maxStaleness(random.nextInt(3));
        }
        if (mixes) {
            replay.addMix(consumer);
        } else if (usesPartitions && chance(50)) {
            consumer.partitions(oneOf(PATTERNS).split(" ", -1));
        }
        if (!isLossy && chance(15)) {
            consumer.maxPending(leastPending * random.nextInt(1, 4));
        }
        List<String> lengths = inputs.stream()
                .filter(input -> !Set.of("reward", "score", "obs").contains(input))
                .toList();
        if (!lengths.isEmpty() && !order.isRandom() && !hasChunks && windowed.isEmpty() && chance(50)) {
            consumer.lengthField(oneOf(lengths));
            if (ranks == 1) {
                consumer.maxTokens(oneOf(List.of(8, 25, 3000, 40_000)));
            }
        }
        return consumer;
    }

    /** The client's next call. Only a job that is {@code ending} may be sealed or fail. */
    public Call next(Model model, int client, boolean ending) {
        List<Hold> holds =
                model.holds().stream().filter(hold -> hold.client() == client).toList();
        // The host plans only once it has seen both sides work steadily for a while.
        if (!model.isSealed() && model.consumers().stream().anyMatch(ConsumerModel::awaitsFirstPlan) && chance(90)) {
            return !holds.isEmpty() ? end(model, oneOf(holds)) : chance(40) ? put(model, client) : take(model);
        }
        Call special =
                replay == null || model.consumers().isEmpty() ? null : replay.next(model, ids(model, model.samples()));
        special = special != null
                ? special
                : open.next(
                        model,
                        Stream.concat(model.spec().consumers().stream(), spares.stream())
                                .toList(),
                        ending);
        if (special != null) {
            return special;
        } else if (chance(Math.min(80, 45 * holds.size()))) {
            return end(model, oneOf(holds));
        } else if (ending && !model.isSealed() && chance(25)) {
            return chance(5) ? new Call.Fail() : new Call.Seal(null);
        } else if (usesVersions && chance(6)) {
            return new Call.Advance(model.version() + random.nextInt(-1, 3));
        } else if (usesPartitions && chance(7)) {
            String partition = oneOf(PARTITIONS);
            return chance(model.isSealed(partition) ? 70 : 20) ? new Call.Clear(partition) : new Call.Seal(partition);
        } else if (model.isSealed() && chance(50) && !model.samples().stream().allMatch(sample -> sample.has(fields))) {
            return amend(model);
        }
        int roll = random.nextInt(100);
        boolean hasRoom = !model.isSealed()
                && (model.samples().size() < model.spec().capacity()
                        || model.spec().whenFull() == WhenFull.EVICT);
        if (roll < (hasRoom ? 30 : 8)) {
            return put(model, client);
        } else if (roll < 65 && !model.consumers().isEmpty()) {
            return take(model);
        } else if (roll < 78) {
            return amend(model);
        } else if (roll < 83) {
            return open.scan(
                    ids(model, model.samples()), fields, usesPartitions && chance(40) ? oneOf(PARTITIONS) : null);
        } else if (roll < 89) {
            return new Call.Drop(ids(model, model.samples()));
        } else if (roll < 95) {
            return new Call.Get(ids(model, model.samples()), someOf(fields, 40));
        } else if (roll < 98) {
            return roll == 97
                    ? new Call.Present(ids(model, model.samples()), fields)
                    : new Call.Find(listOf(rows(), this::key));
        }
        if (overTheWire && chance(25)) {
            return new Call.Abort();
        }
        return roll == 99 ? new Call.Describe() : new Call.Join();
    }

    private Call put(Model model, int client) {
        int size = chance(2) ? 0 : rows();
        List<String> written = chance(60) ? fields : someOf(fields, 70);
        String partition = usesPartitions && chance(85) ? oneOf(PARTITIONS) : "";
        boolean isUpsert = usesKeys && chance(hasSteps() ? 5 : 35);
        return new Call.Put(
                size,
                values.columns(model, written, Collections.nCopies(size, (long) Row.NONE)),
                version(model),
                isUpsert ? upsertKeys(model, size) : usesKeys && chance(60) ? listOf(size, this::key) : List.of(),
                !isUpsert && usesBirths && chance(80) ? listOf(size, this::birth) : List.of(),
                groupSize > 1 && chance(97) ? groups(model.partition(partition), size) : List.of(),
                replay != null && chance(60) ? replay.priorities(size) : List.of(),
                partition,
                isUpsert,
                hasSteps() && !isUpsert && chance(97) ? replay.steps(client, size) : List.of());
    }

    /** About half are live. */
    private List<String> upsertKeys(Model model, int size) {
        List<String> live = new ArrayList<>(
                model.samples().stream().map(Row::key).filter(Objects::nonNull).toList());
        return listOf(
                size,
                () -> !live.isEmpty() && chance(50)
                        ? live.remove(chance(50) ? 0 : random.nextInt(live.size()))
                        : key());
    }

    /** Mostly members for groups that have begun, interleaved; at times for one that is whole, or was. */
    private List<Long> groups(PartitionModel partition, int size) {
        List<Long> wanted = new ArrayList<>();
        partition
                .membersPut
                .keySet()
                .forEach(group -> wanted.addAll(Collections.nCopies(partition.roomIn(group), group)));
        while (wanted.size() < size || chance(30)) {
            wanted.addAll(Collections.nCopies(groupSize, nextGroup++));
        }
        if (chance(50)) {
            Collections.shuffle(wanted, random);
        }
        if (chance(6)) {
            wanted.addFirst(nextGroup - random.nextInt(1, 6));
        }
        return List.copyOf(wanted.subList(0, size));
    }

    private long version(Model model) {
        return usesVersions && chance(60) ? Math.max(0, model.version() + random.nextInt(-2, 3)) : Row.NONE;
    }

    /** Tries a few times for one that has a batch. */
    private Call take(Model model) {
        for (int tries = chance(15) ? 1 : 6; ; tries--) {
            ConsumerModel consumer = oneOf(model.consumers());
            Call.Take take = new Call.Take(
                    consumer.spec.name(),
                    index(consumer.spec.ranks(), 20),
                    usesPartitions && chance(consumer.spec.mix().isEmpty() ? 40 : 3) ? oneOf(PARTITIONS) : null,
                    index(consumer.spec.replicas(), 3),
                    usesSizes && chance(40) ? size(consumer.spec) : Row.NONE);
            if (tries == 1
                    || consumer.hasBatchFor(take)
                    || !consumer.choicesFor(take).isEmpty()) {
                return take;
            }
        }
    }

    /** Of a rank or a replica. */
    private int index(int count, int percentIfNeedless) {
        return chance(count > 1 ? 98 : percentIfNeedless) ? random.nextInt(count) : chance(2) ? count : Row.NONE;
    }

    private int size(ConsumerSpec consumer) {
        int unit = chance(95) ? consumer.ranks() * consumer.groupSize() : 1;
        return unit * random.nextInt(chance(3) ? 0 : 1, 2 * consumer.batch() / unit + 1);
    }

    private Call amend(Model model) {
        List<Row> lacking =
                model.samples().stream().filter(sample -> !sample.has(fields)).toList();
        List<Long> ids = ids(model, chance(70) && !lacking.isEmpty() ? lacking : model.samples());
        return new Call.Amend(ids, values.columns(model, someOf(fields, 70), ids), version(model), chance(30));
    }

    private Call end(Model model, Hold hold) {
        if (hold.kind() != Hold.Kind.VIEW && chance(15)) {
            return new Call.Renew(hold.number());
        }
        if (hold.kind() == Hold.Kind.VIEW || chance(hold.kind() == Hold.Kind.EXPIRED ? 60 : 20)) {
            return new Call.Release(hold.number(), !overTheWire || chance(80), kept(hold, 15));
        }
        int size = hold.rows().size();
        List<String> results = chance(85) ? hold.consumer().spec.outputs() : someOf(fields, 40);
        return new Call.Ack(
                hold.number(),
                chance(35) ? listOf(size, this::verdict) : List.of(),
                values.columns(model, results, hold.rows().stream().map(Row::id).toList()),
                version(model),
                kept(hold, 20),
                replay != null && chance(30) ? replay.priorities(size) : List.of(),
                overTheWire && chance(50)
                        ? new Call.Take(
                                hold.consumer().spec.name(),
                                Row.NONE,
                                usesPartitions && chance(40) ? oneOf(PARTITIONS) : null)
                        : null,
                chance(80),
                delayNs(hold));
    }

    /** A store need not count a sample's returns until one is to wait for them, unless it has a limit. */
    private long delayNs(Hold batch) {
        ConsumerModel consumer = batch.consumer();
        if (!usesDelays || chance(overTheWire ? 30 : 90)) {
            return 0;
        }
        if (!overTheWire) {
            return Duration.ofDays(1).toNanos();
        }
        boolean areCounted = consumer.spec.maxDeliveries().isPresent()
                || batch.ids().stream().allMatch(id -> consumer.returnsOf(id) < 2);
        return areCounted && chance(60)
                ? Row.NONE
                : Duration.ofMillis(oneOf(List.of(1, 50, 2000))).toNanos();
    }

    private Set<Integer> kept(Hold hold, int percent) {
        return overTheWire && chance(hold.kind() == Hold.Kind.VIEW ? 40 : percent)
                ? IntStream.range(0, hold.fields().size())
                        .filter(_ -> chance(70))
                        .boxed()
                        .collect(Collectors.toSet())
                : Set.of();
    }

    /** Mostly neighbours; at times with repeats, or with one that is gone. Never none. */
    private List<Long> ids(Model model, Collection<Row> candidates) {
        List<Long> ids = new ArrayList<>(candidates.stream()
                .skip(candidates.isEmpty() || chance(50) ? 0 : random.nextInt(candidates.size()))
                .limit(rows())
                .map(Row::id)
                .toList());
        if (ids.isEmpty() || chance(10)) {
            List<Long> given = model.idsEverGiven();
            ids.add(given.isEmpty() ? Long.valueOf(0) : oneOf(given));
        }
        if (chance(25)) {
            ids.add(oneOf(ids));
            Collections.shuffle(ids, random);
        }
        return ids;
    }

    private String key() {
        return "é" + random.nextInt(4 * mostRows * mostRows + 20);
    }

    private long birth() {
        return switch (random.nextInt(20)) {
            case 0 -> Long.MIN_VALUE + random.nextInt(2);
            case 1 -> Long.MAX_VALUE - random.nextInt(2);
            case 2, 3, 4 -> random.nextLong(-1L << 40, 1L << 40);
            default -> random.nextLong(12);
        };
    }

    private Verdict verdict() {
        return chance(50)
                ? Verdict.DONE
                : usesTurns && chance(50) ? Verdict.AGAIN : chance(75) ? Verdict.RETRY : Verdict.DROP;
    }

    private int rows() {
        return random.nextInt(1, mostRows + 1);
    }
}
