package io.headrace;

import static io.headrace.internal.warmup.ScratchSpec.BATCH;
import static io.headrace.internal.warmup.ScratchSpec.EXTRA;
import static io.headrace.internal.warmup.ScratchSpec.GROUP_SIZE;
import static io.headrace.internal.warmup.ScratchSpec.INPUT;
import static io.headrace.internal.warmup.ScratchSpec.OUTPUT;
import static io.headrace.internal.warmup.ScratchSpec.SCORER;

import io.headrace.internal.host.Host;
import io.headrace.internal.warmup.Round;
import io.headrace.internal.warmup.Round.Values;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** The warm-up's job: puts batches into a scratch store, and passes each through all of its consumers. */
final class WarmUpCalls {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final Field DENSE = Field.of(DataType.INT32, 64);
    private static final Field RAGGED = Field.of(DataType.INT32, Field.VARIES);
    private static final int[] LENGTHS =
            IntStream.range(0, BATCH).map(row -> 2 + row * 37 % 100).toArray();
    private static final List<String> KEYS =
            IntStream.range(0, BATCH).mapToObj(row -> "key-" + row).toList();
    private static final int RARE_CALLS_EVERY = 16;

    private final Client client;
    private final Values values;
    private final boolean hasGroups;
    private final Draft draft = new Draft();
    private final Batch batch = new Batch();
    private final long[] ids = new long[BATCH];
    private final long[] numbers = new long[BATCH];
    private final double[] priorities = new double[BATCH];
    private final int[] elements;

    private WarmUpCalls(Client client, Values values) {
        this.client = client;
        this.values = values;
        hasGroups = values == Values.KEYED
                || client.spec().consumers().stream().anyMatch(consumer -> consumer.groupSize() > 1);
        elements = new int
                [values == Values.DENSE
                        ? BATCH * DENSE.dimension(0)
                        : IntStream.of(LENGTHS).sum()];
        Arrays.setAll(priorities, row -> 1 + row % 3);
    }

    static void play(Host scratch, Round round, BooleanSupplier mayGoOn) {
        try (ExecutorService worker = Executors.newSingleThreadExecutor(
                        Thread.ofPlatform().daemon().factory());
                Client client = connect(scratch, round);
                Client scorer = connect(scratch, round)) {
            WarmUpCalls calls = new WarmUpCalls(client, round.values());
            WarmUpCalls scorers = new WarmUpCalls(scorer, round.values());
            for (int cycle = 0; cycle < round.cycles() && mayGoOn.getAsBoolean(); cycle++) {
                if (round.values() == Values.RAGGED && cycle % 2 == 0) {
                    var scored = CompletableFuture.runAsync(scorers::score, worker);
                    calls.put(cycle);
                    calls.readAll();
                    scored.join();
                } else {
                    calls.put(cycle);
                    calls.score();
                    calls.readAll();
                }
            }
        }
    }

    private static Client connect(Host scratch, Round round) {
        return round.usesThreadLane()
                ? Store.clientOf(scratch)
                : Client.attach(scratch.directory().toString(), TIMEOUT);
    }

    private void put(int cycle) {
        fill(client.draft(BATCH, draft, TIMEOUT), INPUT);
        if (hasGroups) {
            Arrays.setAll(numbers, row -> ((long) cycle * BATCH + row) / GROUP_SIZE);
            draft.groups(numbers);
        }
        if (values == Values.KEYED) {
            draft.keys(keysOf(cycle));
            draft.version(cycle);
        }
        if (values != Values.DENSE) {
            List<String> texts = Collections.nCopies(BATCH, cycle % 4 == 1 ? null : "text");
            draft.text(EXTRA, texts);
        }
        if (values == Values.RAGGED && cycle % 4 == 1) {
            draft.partition("partition");
        }
        draft.put(ids);
        if (values != Values.DENSE && cycle % RARE_CALLS_EVERY == 1) {
            makeRareCalls(cycle);
        }
    }

    private void makeRareCalls(int cycle) {
        if (values == Values.KEYED) {
            var _ = client.find(keysOf(cycle));
            client.advance(cycle);
        }
        client.get(ids, INPUT).close();
        Amendment amendment = client.amend(ids, TIMEOUT);
        amendment.text(EXTRA, KEYS);
        amendment.apply();
    }

    private static List<String> keysOf(int cycle) {
        return KEYS.stream().map(key -> key + "-" + cycle).toList();
    }

    private void score() {
        take(Source.of(SCORER));
        fill(batch.results(TIMEOUT), OUTPUT);
        batch.ack();
    }

    private void readAll() {
        List<ConsumerSpec> consumers = client.spec().consumers();
        for (ConsumerSpec reader : consumers.subList(1, consumers.size())) {
            Source source = Source.of(reader.name());
            for (int share = 0; share < reader.reuse().orElse(1) * reader.ranks(); share++) {
                take(reader.ranks() == 1 ? source : source.rank(share % reader.ranks()));
                if (reader.select() == Select.PRIORITY) {
                    client.prioritize(batch.ids(), Arrays.copyOf(priorities, batch.size()));
                }
                batch.ack();
            }
        }
    }

    private void take(Source source) {
        if (client.take(source, batch, TIMEOUT) != TakeResult.READY) {
            throw new IllegalStateException(source + " got no batch");
        }
    }

    private void fill(Columns columns, String name) {
        (values == Values.DENSE ? columns.column(name, DENSE) : columns.column(name, RAGGED, LENGTHS))
                .copyFrom(elements);
    }
}
