package io.headrace;

import static io.headrace.internal.warmup.ScratchSpec.BATCH;
import static io.headrace.internal.warmup.ScratchSpec.EXTRA;
import static io.headrace.internal.warmup.ScratchSpec.GROUP_SIZE;
import static io.headrace.internal.warmup.ScratchSpec.INPUT;
import static io.headrace.internal.warmup.ScratchSpec.OUTPUT;
import static io.headrace.internal.warmup.ScratchSpec.SCORER;

import io.headrace.internal.host.Host;
import io.headrace.internal.host.Opening;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.warmup.Round;
import io.headrace.internal.warmup.Round.Values;
import io.headrace.internal.warmup.ScratchSpec;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The warm-up's job: puts batches into a scratch store, and passes each through all of its consumers. */
final class WarmUpCalls {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    /** Its columns share a run of pages, and those of the next each need a grant. */
    private static final Field NARROW = Field.of(DataType.INT32, 16);

    private static final Field WIDE = Field.of(DataType.INT32, 128);
    private static final Field RAGGED = Field.of(DataType.INT32, Field.VARIES);
    private static final int[] LENGTHS =
            IntStream.range(0, BATCH).map(row -> 2 + row * 37 % 100).toArray();
    private static final int[] WHOLE = {BATCH};
    private static final int[] IN_PARTS = {1, 70, BATCH - 71};
    private static final int RARE_CALLS_EVERY = 16;

    private final Client client;
    private final Values values;
    private final boolean hasGroups;
    private final Draft draft = new Draft();
    private final Batch batch = new Batch();
    private final long[] ids = new long[BATCH];
    private final double[] priorities = new double[BATCH];
    private long samples;

    private WarmUpCalls(Client client, Values values) {
        this.client = client;
        this.values = values;
        hasGroups = values == Values.KEYED
                || client.spec().consumers().stream().anyMatch(consumer -> consumer.groupSize() > 1);
        Arrays.setAll(priorities, row -> 1 + row % 3);
    }

    /** For {@code scripts/archive-classes}: loads the classes of every kind of call, in a store of this name. */
    static void main(String[] arguments) throws IOException {
        StoreSpec spec = ScratchSpec.like(StoreSpec.builder().consumer("any", 1).build());
        for (Values values : Values.values()) {
            try (Host host = new Host(StoreDirectory.of(arguments[0]), new Opening(spec, null, true))) {
                play(host, new Round(values, 4, values == Values.KEYED), () -> true);
            }
        }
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
                    calls.putBatch(cycle);
                    calls.readAll(cycle);
                    scored.join();
                } else {
                    calls.putBatch(cycle);
                    calls.score();
                    calls.readAll(cycle);
                }
            }
        }
    }

    private static Client connect(Host scratch, Round round) {
        return round.usesThreadLane()
                ? Store.clientOf(scratch)
                : Client.attach(scratch.directory().toString(), TIMEOUT);
    }

    private void putBatch(int cycle) {
        for (int rows : cycle % 4 == 3 ? IN_PARTS : WHOLE) {
            put(rows, cycle);
        }
        if (values != Values.DENSE && cycle % RARE_CALLS_EVERY == 1) {
            client.get(ids, INPUT).close();
            Amendment amendment = client.amend(ids, TIMEOUT);
            amendment.text(EXTRA, Collections.nCopies(BATCH, "amended"));
            amendment.apply();
        }
    }

    private void put(int rows, int cycle) {
        long first = samples;
        samples += rows;
        fill(client.draft(rows, draft, TIMEOUT), INPUT, NARROW);
        if (hasGroups) {
            long[] groups = new long[rows];
            Arrays.setAll(groups, row -> (first + row) / GROUP_SIZE);
            draft.groups(groups);
        }
        if (values != Values.DENSE) {
            draft.text(EXTRA, Collections.nCopies(rows, cycle % 4 == 2 ? null : "text"));
        }
        if (values == Values.RAGGED && cycle % 4 == 1) {
            draft.partition("partition");
        }
        if (values == Values.KEYED) {
            List<String> keys =
                    LongStream.range(first, samples).mapToObj(Long::toString).toList();
            var _ = client.find(keys.subList(0, 1));
            client.advance(cycle);
            draft.keys(keys);
            draft.version(cycle);
        }
        draft.put(ids);
    }

    private void score() {
        take(Source.of(SCORER));
        fill(batch.results(TIMEOUT), OUTPUT, WIDE);
        batch.ack();
    }

    private void readAll(int cycle) {
        List<ConsumerSpec> consumers = client.spec().consumers();
        for (ConsumerSpec reader : consumers.subList(1, consumers.size())) {
            Source whole = Source.of(reader.name());
            for (int share = 0; share < reader.reuse().orElse(1) * reader.ranks(); share++) {
                Source source = reader.ranks() == 1 ? whole : whole.rank(share % reader.ranks());
                take(source);
                if (reader.select() == Select.PRIORITY) {
                    prioritize(cycle);
                }
                ack(source, cycle);
            }
        }
    }

    private void prioritize(int cycle) {
        double[] values = Arrays.copyOf(priorities, batch.size());
        if (cycle % 2 == 0) {
            client.prioritize(batch.ids(), values);
        } else {
            batch.priorities(values);
        }
    }

    private void ack(Source source, int cycle) {
        if (cycle % 3 == 0) {
            batch.ackAndEndView();
        } else if (cycle % 3 == 1) {
            batch.ack();
        } else {
            Batch next = batch.ackAndTake(source);
            if (next != null) {
                next.releaseUnused();
            }
        }
    }

    private void take(Source source) {
        if (client.take(source, batch, TIMEOUT) != TakeResult.READY) {
            throw new IllegalStateException(source + " got no batch");
        }
    }

    /** The values are left as zeroes, since the host never looks at them. */
    private void fill(Columns columns, String name, Field dense) {
        if (values == Values.DENSE) {
            columns.column(name, dense);
        } else {
            columns.column(name, RAGGED, Arrays.copyOf(LENGTHS, columns.size()));
        }
    }
}
