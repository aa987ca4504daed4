package io.headrace.perf;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Columns;
import io.headrace.Draft;
import io.headrace.Source;
import io.headrace.TakeResult;
import io.headrace.error.BadInputException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * One client's cycle through any store. It puts as many samples as the largest batch, with the fields that are no
 * consumer's outputs. Then each consumer, in the order of the dataflow, takes what it can and acks with its outputs.
 * Nothing waits, since there is nobody to wait for.
 */
final class SpecRelay implements Runnable, AutoCloseable {
    private final Arena arena = Arena.ofConfined();
    private final Draft draft = new Draft();
    private final Batch batch = new Batch();
    private final List<Values> everyWrite = new ArrayList<>();
    private final List<Stage> stages = new ArrayList<>();
    private final Client client;
    private final StoreSpec spec;
    private final int length;
    private final long[] ids;
    private final Optional<String> partition;
    private final int groupSize;
    private final long[] groups;
    private final List<Values> putValues;
    private long samplesPut;

    /** @param length the size of every dimension that varies */
    SpecRelay(Client client, int length) {
        this.client = client;
        this.length = length;
        spec = client.spec();
        List<ConsumerSpec> consumers = spec.consumers();
        ids = new long[consumers.stream().mapToInt(ConsumerSpec::batch).max().orElseThrow()];
        groupSize = consumers.stream().mapToInt(ConsumerSpec::groupSize).max().orElseThrow();
        groups = new long[ids.length];
        // A pattern matches itself.
        partition = consumers.stream()
                .flatMap(consumer -> consumer.partitions().stream())
                .findFirst();
        List<String> putFields = spec.fieldNames().stream()
                .filter(field -> consumers.stream().noneMatch(consumer -> adds(consumer, field)))
                .toList();
        putValues = valuesOf(putFields);
        orderStages(new HashSet<>(putFields), new ArrayList<>(consumers));
    }

    private static boolean adds(ConsumerSpec consumer, String field) {
        return consumer.outputs().contains(field) && !consumer.inputs().contains(field);
    }

    private void orderStages(Set<String> written, List<ConsumerSpec> left) {
        while (!left.isEmpty()) {
            ConsumerSpec next = left.stream()
                    .filter(consumer -> written.containsAll(consumer.inputs()))
                    .findFirst()
                    .orElseThrow(() -> new BadInputException(
                            left.stream().map(ConsumerSpec::name).toList() + " wait for each other's outputs"));
            left.remove(next);
            written.addAll(next.outputs());
            stages.add(new Stage(next));
        }
    }

    private List<Values> valuesOf(List<String> fields) {
        List<Values> values = fields.stream().map(Values::new).toList();
        everyWrite.addAll(values);
        return values;
    }

    int rows() {
        return ids.length;
    }

    @Override
    public void run() {
        write(putValues, client.draft(ids.length, draft, Duration.ZERO));
        if (groupSize > 1) {
            for (int row = 0; row < groups.length; row++) {
                groups[row] = (samplesPut + row) / groupSize;
            }
            draft.groups(groups);
        }
        if (partition.isPresent()) {
            draft.partition(partition.get());
        }
        draft.put(ids);
        samplesPut += ids.length;
        for (int i = 0; i < stages.size(); i++) {
            stages.get(i).catchUp();
        }
    }

    /** The cycle's copies, into the same warm memory each time. */
    Runnable copyFloor() {
        List<MemorySegment> targets = everyWrite.stream()
                .map(values -> arena.allocate(values.bytes.byteSize()))
                .toList();
        return () -> {
            for (int i = 0; i < targets.size(); i++) {
                targets.get(i).copyFrom(everyWrite.get(i).bytes);
            }
        };
    }

    /** Those that have taken nothing: they read another partition, or drop every sample. */
    List<String> idleConsumers() {
        return stages.stream()
                .filter(stage -> stage.taken == 0)
                .map(stage -> stage.consumer.name())
                .toList();
    }

    /** Samples short of a batch may be left over. */
    @Override
    public void close() {
        draft.close();
        partition.ifPresentOrElse(client::clear, () -> client.drop(ids));
        arena.close();
    }

    private static void write(List<Values> fields, Columns columns) {
        for (int i = 0; i < fields.size(); i++) {
            fields.get(i).writeTo(columns);
        }
    }

    /** One field's values for a whole put. */
    private final class Values {
        final String name;
        final Field field;
        final long valueBytes;
        final MemorySegment bytes;
        int[] sizes;

        Values(String name) {
            this.name = name;
            field = spec.fields().getOrDefault(name, Field.BYTES);
            sizes = sizesOf(ids.length);
            valueBytes = field.valueBytes(sizes, 0);
            if (valueBytes * ids.length > spec.memoryBytes()) {
                throw new BadInputException(ids.length + " values of `" + name + "` do not fit the store's memory");
            }
            bytes = arena.allocate(valueBytes * ids.length);
        }

        void writeTo(Columns columns) {
            if (sizes.length != columns.size() * field.sizesPerValue()) {
                sizes = sizesOf(columns.size());
            }
            columns.column(name, field, sizes).copyFrom(bytes.asSlice(0, valueBytes * columns.size()));
        }

        private int[] sizesOf(int rows) {
            int[] all = new int[rows * field.sizesPerValue()];
            Arrays.fill(all, length);
            return all;
        }
    }

    private final class Stage {
        final ConsumerSpec consumer;
        final List<Values> outputs;
        final Source[] ranks;
        /** A budget of tokens can end a batch at any size. */
        final int leastBatch;
        /** One, if nothing limits them. */
        final double drawsPerSample;
        /** A limiter holds back a put that is larger than its slack until the slack has been drawn too. */
        final double drawsAhead;

        long taken;

        Stage(ConsumerSpec consumer) {
            this.consumer = consumer;
            outputs = valuesOf(consumer.outputs());
            Source source = Source.of(consumer.name());
            ranks = IntStream.range(0, consumer.ranks())
                    .mapToObj(rank -> consumer.ranks() == 1 ? source : source.rank(rank))
                    .toArray(Source[]::new);
            leastBatch = consumer.maxTokens().isPresent() ? 1 : consumer.batch();
            drawsPerSample = consumer.samplesPerInsert().orElse(consumer.reuse().orElse(1));
            boolean hasDrawsLeft = drawsPerSample < consumer.reuse().orElse(Integer.MAX_VALUE);
            drawsAhead = hasDrawsLeft ? consumer.slack().orElse(0) : 0;
        }

        void catchUp() {
            while (samplesPut * drawsPerSample + drawsAhead - taken >= leastBatch) {
                for (Source rank : ranks) {
                    if (client.take(rank, batch, Duration.ZERO) != TakeResult.READY) {
                        return;
                    }
                    taken += batch.size();
                    for (int i = 0; i < consumer.inputs().size(); i++) {
                        batch.column(consumer.inputs().get(i));
                    }
                    write(outputs, batch.results(Duration.ZERO));
                    batch.ack();
                }
            }
        }
    }
}
