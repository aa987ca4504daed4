package io.headrace.model;

import static java.time.Duration.ZERO;

import io.headrace.Amendment;
import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Column;
import io.headrace.ColumnWriter;
import io.headrace.Columns;
import io.headrace.Draft;
import io.headrace.Published;
import io.headrace.Samples;
import io.headrace.Scan;
import io.headrace.Source;
import io.headrace.error.BadInputException;
import io.headrace.error.BatchExpiredException;
import io.headrace.error.HeadraceException;
import io.headrace.error.SampleGoneException;
import io.headrace.error.SealedException;
import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.error.UpstreamLostException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** Makes the model's calls through the public API, without waiting. */
final class ApiClient implements AutoCloseable {
    private final Client client;
    private final Map<Integer, Samples> held = new HashMap<>();
    private final Map<Integer, Published> heldValues = new HashMap<>();

    ApiClient(Client client) {
        this.client = client;
    }

    /** {@code hold} is the number for any rows that the call gets. */
    Reply call(Call call, int hold) {
        try {
            return switch (call) {
                case Call.Put put -> put(put);
                case Call.Amend amend -> done(() -> amend(amend));
                case Call.Take take -> hold(hold, client.take(sourceOf(take), ZERO));
                case Call.Ack ack -> done(() -> ack(ack));
                case Call.Release release ->
                    done(
                            held.containsKey(release.hold())
                                    ? held.remove(release.hold())::close
                                    : heldValues.remove(release.hold())::close);
                case Call.Renew renew -> numbers(((Batch) held.get(renew.hold())).renew() ? 1 : 0);
                case Call.Drop drop -> numbers(client.drop(longs(drop.ids())));
                case Call.Find find -> numbers(client.find(find.keys()));
                case Call.Get get ->
                    hold(hold, client.get(longs(get.ids()), get.fields().toArray(String[]::new)));
                case Call.Seal seal ->
                    done(seal.partition() == null ? client::seal : () -> client.seal(seal.partition()));
                case Call.Clear clear -> done(() -> client.clear(clear.partition()));
                case Call.Advance advance -> done(() -> client.advance(advance.version()));
                case Call.Rewind rewind -> done(() -> client.rewind(rewind.version()));
                case Call.AwaitVersion wanted -> numbers(client.waitForVersion(wanted.version(), ZERO));
                case Call.AwaitChange wanted -> numbers(client.waitForChange(wanted.seen(), ZERO));
                case Call.Present present -> Reply.of(present, client.present(longs(present.ids())));
                case Call.Publish publish -> done(() -> publish(publish));
                case Call.Latest latest -> {
                    heldValues.put(hold, client.latest(latest.name(), latest.newerThan(), ZERO));
                    yield valueOf(hold);
                }
                case Call.AddConsumer add -> done(() -> client.addConsumer(add.spec()));
                case Call.RemoveConsumer remove -> done(() -> client.removeConsumer(remove.name()));
                case Call.Finish finish -> done(() -> client.finish(finish.producer()));
                case Call.Scan scan -> scan(scan);
                case Call.Describe _ -> Reply.of(client.spec(), client.fields());
                case Call.Join _ -> done(() -> client.join(ZERO));
                case Call.Fail _ -> done(() -> client.fail("on purpose"));
                case Call.Prioritize change ->
                    numbers(client.prioritize(longs(change.ids()), doubles(change.priorities())));
                case Call.Snapshot _,
                        Call.Restore _,
                        Call.Listing _,
                        Call.Page _,
                        Call.Pace _,
                        Call.PaceByItself _,
                        Call.Refill _,
                        Call.Abort _ -> throw new UnsupportedOperationException("only a simulation makes " + call);
            };
        } catch (HeadraceException refusal) {
            return Reply.of(statusOf(refusal));
        }
    }

    /** Reads the values afresh. */
    List<Row> rowsOf(int hold) {
        return held.containsKey(hold) ? rowsOf(held.get(hold)) : valueOf(hold).rows();
    }

    private Reply valueOf(int hold) {
        Published value = heldValues.get(hold);
        return Reply.ofPublished(
                hold,
                value.version(),
                value.arrays().values().stream()
                        .map(array -> new Value(List.of(), array.data()))
                        .toList());
    }

    private void publish(Call.Publish call) {
        Map<String, ArrayValue> arrays = new LinkedHashMap<>();
        call.arrays()
                .forEach(array -> arrays.put(
                        "layer" + arrays.size(),
                        new ArrayValue(
                                ArrayValue.Kind.TENSOR, DataType.UINT8, List.of(array.length()), array.bytes())));
        client.publish(call.name(), arrays, call.version(), ZERO);
    }

    private Reply scan(Call.Scan call) {
        List<Row> rows = new ArrayList<>();
        List<String> partitions = new ArrayList<>();
        try (Scan scan = client.scan(call.fields().toArray(String[]::new))
                .lacking(call.lacking().toArray(String[]::new))) {
            for (Samples page : call.partition() == null ? scan : scan.partition(call.partition())) {
                rows.addAll(rowsOf(page));
                IntStream.range(0, page.size())
                        .forEach(row -> partitions.add(Objects.requireNonNullElse(page.partition(row), "")));
            }
        }
        return Reply.of(0, rows, String.join(",", partitions), Row.NONE, List.of());
    }

    private static List<Row> rowsOf(Samples samples) {
        return IntStream.range(0, samples.size())
                .mapToObj(row -> {
                    Map<String, Value> values = new HashMap<>();
                    samples.fields().forEach(field -> addValues(field, samples, row, values));
                    return new Row(
                            samples.id(row),
                            samples.key(row),
                            Forms.groupOf(samples.group(row), samples.groupText(row)),
                            samples.version(row),
                            values);
                })
                .toList();
    }

    private static void addValues(String field, Samples samples, int row, Map<String, Value> values) {
        Column column = samples.column(field);
        if (column.windowSteps() == 1) {
            values.put(field, value(field, column, row));
            return;
        }
        for (int step = 0, at = row * column.windowSteps(); step < column.windowSteps(); step++, at++) {
            values.put(Row.nameOfStep(field, step, column.isInEpisode(at)), value(field, column, at));
        }
    }

    Counts counts() {
        // The host may still be following the last call through. It has finished by the time that it answers another.
        call(new Call.Drop(List.of()), 0);
        return Counts.of(client.stats());
    }

    @Override
    public void close() {
        client.close();
    }

    private Reply put(Call.Put put) {
        try (Draft draft = client.draft(put.size(), ZERO)) {
            write(put, draft);
            if (put.isUpsert() || !put.keys().isEmpty()) {
                draft.keys(put.keys());
            }
            if (!put.births().isEmpty()) {
                draft.births(longs(put.births()));
            }
            if (Forms.areTexts(put.groups())) {
                draft.groups(put.groups().stream().map(Forms::textOf).toList());
            } else if (!put.groups().isEmpty()) {
                draft.groups(longs(put.groups()));
            }
            if (!put.priorities().isEmpty()) {
                draft.priorities(doubles(put.priorities()));
            }
            if (!put.episodes().isEmpty()) {
                boolean[] last = new boolean[put.size()];
                IntStream.range(0, last.length)
                        .forEach(row -> last[row] = put.episodes().get(row).isLast());
                draft.episodes(
                        put.episodes().stream().mapToLong(Call.Step::episode).toArray(), last);
            }
            if (!put.partition().isEmpty()) {
                draft.partition(put.partition());
            }
            return numbers(put.isUpsert() ? draft.upsert() : draft.put());
        }
    }

    private static Source sourceOf(Call.Take take) {
        Source source = Source.of(take.consumer());
        source = take.rank() == Row.NONE ? source : source.rank(take.rank());
        source = take.replica() == Row.NONE ? source : source.replica(take.replica());
        source = take.batch() == Row.NONE ? source : source.batch(take.batch());
        return take.partition() == null ? source : source.partition(take.partition());
    }

    private void amend(Call.Amend amend) {
        try (Amendment amendment = client.amend(longs(amend.ids()), ZERO)) {
            write(amend, amendment);
            if (amend.onlyMissing()) {
                amendment.applyOnlyMissing();
            } else {
                amendment.apply();
            }
        }
    }

    private void ack(Call.Ack ack) {
        Batch batch = (Batch) held.get(ack.hold());
        write(ack, batch.results(ZERO));
        for (int row = 0; row < ack.verdicts().size(); row++) {
            switch (ack.verdicts().get(row)) {
                case AGAIN -> batch.again(row);
                case RETRY -> batch.retry(row);
                case DROP -> batch.drop(row);
                case DONE -> {}
            }
        }
        if (!ack.priorities().isEmpty()) {
            batch.priorities(doubles(ack.priorities()));
        }
        batch.delay(Duration.ofNanos(ack.delayNs()));
        if (ack.sawRetries()) {
            batch.ack();
        } else {
            batch.ackFirst(batch.size());
        }
        held.remove(ack.hold());
    }

    private static void write(Call call, Columns target) {
        if (call.version() != Row.NONE) {
            target.version(call.version());
        }
        call.columns().forEach((name, values) -> {
            Forms.Column written = Forms.written(name, values);
            int[] sizes = written.sizes().stream().mapToInt(Integer::intValue).toArray();
            boolean[] present = new boolean[values.size()];
            IntStream.range(0, present.length)
                    .forEach(row -> present[row] = !values.get(row).isNull());
            ColumnWriter column = written.hasNulls()
                    ? target.column(name, written.type(), sizes, present)
                    : target.column(name, written.type(), sizes);
            for (int row = 0; row < values.size(); row++) {
                column.value(row)
                        .copyFrom(
                                MemorySegment.ofBuffer(written.values().get(row).bytes()));
            }
        });
    }

    private Reply hold(int number, Samples samples) {
        if (samples == null) {
            return Reply.of(Status.ENDED);
        }
        held.put(number, samples);
        for (String field : samples.fields()) {
            Column column = samples.column(field);
            if (column.hasNulls() && column.field().sizesPerValue() == 0) {
                continue;
            }
            ByteBuffer endToEnd = ByteBuffer.allocate((int) column.values().byteSize());
            IntStream.range(0, column.rows()).filter(column::isPresent).forEach(row -> endToEnd.put(column.bytes(row)));
            Expect.same("a whole column", column.values().asByteBuffer(), endToEnd.flip());
        }
        return samples instanceof Batch batch
                ? Reply.of(
                        number,
                        rowsOf(number),
                        Objects.requireNonNullElse(batch.partition(), ""),
                        batch.step(),
                        drawsOf(batch))
                : Reply.of(number, rowsOf(number), "", Row.NONE, List.of());
    }

    private static List<Reply.Draw> drawsOf(Batch batch) {
        return IntStream.range(0, batch.size())
                .mapToObj(row -> new Reply.Draw(batch.probability(row), batch.weight(row, 1), batch.start(row)))
                .toList();
    }

    private static Value value(String name, Column column, int row) {
        if (!column.isPresent(row)) {
            return Value.NULL;
        }
        int[] declared = column.field().shape();
        List<Integer> sizes = !column.field().type().isSized()
                ? IntStream.range(0, declared.length)
                        .filter(dimension -> declared[dimension] == Field.VARIES)
                        .mapToObj(dimension -> column.shape(row)[dimension])
                        .toList()
                : List.of((int) column.byteSize(row));
        return Forms.read(name, column.field(), new Value(sizes, ByteBuffer.wrap(column.bytes(row))));
    }

    private static Status statusOf(HeadraceException refusal) {
        return switch (refusal) {
            case TimedOutException _ -> Status.TIMED_OUT;
            case BadInputException _ -> Status.BAD_INPUT;
            case StoreFullException _ -> Status.STORE_FULL;
            case SampleGoneException _ -> Status.SAMPLE_GONE;
            case BatchExpiredException _ -> Status.BATCH_EXPIRED;
            case SealedException _ -> Status.SEALED;
            case UpstreamLostException _ -> Status.UPSTREAM_LOST;
            default -> throw refusal;
        };
    }

    private static Reply done(Runnable call) {
        call.run();
        return Reply.of(Status.OK);
    }

    private static Reply numbers(long... numbers) {
        return Reply.of(Arrays.stream(numbers).boxed().toList());
    }

    private static double[] doubles(List<Double> numbers) {
        return numbers.stream().mapToDouble(Double::doubleValue).toArray();
    }

    private static long[] longs(List<Long> numbers) {
        return numbers.stream().mapToLong(Long::longValue).toArray();
    }
}
