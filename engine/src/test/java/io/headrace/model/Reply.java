package io.headrace.model;

import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What a store answered.
 *
 * @param numbers the ids from a put, a find, a listing or a restore; a count; or a version
 * @param hold names the rows of a take or a get in later calls
 * @param partition of a batch; or of each row of a scan, with commas between
 * @param draws one for each row of a take
 */
public record Reply(
        Status status,
        List<Long> numbers,
        int hold,
        List<Row> rows,
        String partition,
        long step,
        List<Draw> draws,
        Described described) {
    /** The fields are those whose types are fixed. */
    public record Described(StoreSpec spec, Map<String, Field> fields) {}

    /** Without a random order the probability is 1, and without chunks the start is 0. */
    public record Draw(double probability, double weight, int start) {}

    public static Reply of(Status status) {
        return new Reply(status, List.of(), 0, List.of(), "", Row.NONE, List.of(), null);
    }

    public static Reply of(List<Long> numbers) {
        return new Reply(Status.OK, numbers, 0, List.of(), "", Row.NONE, List.of(), null);
    }

    public static Reply of(int hold, List<Row> rows, String partition, long step, List<Draw> draws) {
        return new Reply(Status.OK, List.of(), hold, rows, partition, step, draws, null);
    }

    public static Reply of(Call.Present call, Map<String, BitSet> present) {
        Expect.same("whether a field with no values is named", present.containsValue(new BitSet()), false);
        return of(call.fields().stream()
                .map(field -> present.getOrDefault(field, new BitSet()))
                .flatMap(rows -> IntStream.range(0, call.ids().size()).mapToObj(row -> rows.get(row) ? 1L : 0L))
                .toList());
    }

    public static Reply ofPublished(int hold, long version, List<Value> parts) {
        List<Row> rows = parts.stream()
                .map(part -> new Row(0, null, Row.NONE, Row.NONE, Map.of(PublishedModel.COLUMN, part)))
                .toList();
        return new Reply(Status.OK, List.of(version), hold, rows, "", Row.NONE, List.of(), null);
    }

    public static Reply of(StoreSpec spec, Map<String, Field> fields) {
        return new Reply(Status.OK, List.of(), 0, List.of(), "", Row.NONE, List.of(), new Described(spec, fields));
    }
}
