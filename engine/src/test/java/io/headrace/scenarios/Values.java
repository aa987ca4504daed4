package io.headrace.scenarios;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.headrace.Column;
import io.headrace.ColumnWriter;
import io.headrace.Columns;
import io.headrace.Published;
import io.headrace.Samples;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The scenarios' columns, to and from a store. A value has at most one dimension. */
final class Values {
    static final ObjectMapper JSON = new ObjectMapper();

    private Values() {}

    /** Writes the step's columns and its version. */
    static void write(JsonNode step, Columns target) {
        step.path("columns").forEachEntry((name, column) -> {
            List<JsonNode> rows = column.get(1).valueStream().toList();
            switch (column.get(0).asText()) {
                case "text" ->
                    target.text(name, rows.stream().map(JsonNode::asText).toList());
                case "json" ->
                    target.json(name, rows.stream().map(JsonNode::toString).toList());
                case "bytes" ->
                    target.bytes(
                            name,
                            rows.stream()
                                    .map(row -> row.asText().getBytes(UTF_8))
                                    .toList());
                case String type -> writeNumbers(name, typeOf(type), rows, target);
            }
        });
        if (step.has("version")) {
            target.version(step.get("version").asLong());
        }
    }

    static Map<String, List<Object>> read(Samples samples) throws IOException {
        Map<String, List<Object>> columns = new HashMap<>();
        for (String field : samples.fields()) {
            List<Object> rows = new ArrayList<>();
            for (int row = 0; row < samples.size(); row++) {
                Column column = samples.column(field);
                rows.add(column.isPresent(row) ? value(column, row) : null);
            }
            columns.put(field, rows);
        }
        return columns;
    }

    /** What is published is lists of int32. */
    static Map<String, ArrayValue> arraysOf(JsonNode lists) {
        Map<String, ArrayValue> arrays = new HashMap<>();
        lists.forEachEntry((name, numbers) -> {
            ByteBuffer data =
                    ByteBuffer.allocate(Integer.BYTES * numbers.size()).order(ByteOrder.LITTLE_ENDIAN);
            numbers.forEach(number -> data.putInt(number.asInt()));
            arrays.put(
                    name, new ArrayValue(ArrayValue.Kind.ARRAY, DataType.INT32, List.of(numbers.size()), data.flip()));
        });
        return arrays;
    }

    static Map<String, List<Object>> read(Published value) {
        Map<String, List<Object>> lists = new HashMap<>();
        value.arrays()
                .forEach((name, array) -> lists.put(
                        name,
                        IntStream.range(0, array.size())
                                .mapToObj(array::element)
                                .toList()));
        return lists;
    }

    private static Field typeOf(String text) {
        String[] words = text.replace("?", "-1").split("[\\[\\]]", -1);
        DataType type = DataType.named(words[0]);
        return words.length == 1 ? Field.of(type) : Field.of(type, Integer.parseInt(words[1]));
    }

    private static void writeNumbers(String name, Field field, List<JsonNode> rows, Columns target) {
        int[] sizes = field.sizesPerValue() == 0
                ? new int[0]
                : rows.stream().mapToInt(JsonNode::size).toArray();
        ColumnWriter column = target.column(name, field, sizes);
        List<JsonNode> numbers = rows.stream()
                .flatMap(row -> row.isArray() ? row.valueStream() : Stream.of(row))
                .toList();
        switch (field.type()) {
            case INT32 -> column.copyFrom(JSON.convertValue(numbers, int[].class));
            case INT64 -> column.copyFrom(JSON.convertValue(numbers, long[].class));
            default -> column.copyFrom(JSON.convertValue(numbers, float[].class));
        }
    }

    private static Object value(Column column, int row) throws IOException {
        MemorySegment memory = column.value(row);
        Object value = switch (column.field().type()) {
            case TEXT, BYTES -> new String(column.bytes(row), UTF_8);
            case JSON -> JSON.readTree(column.bytes(row));
            case INT32 -> memory.toArray(ValueLayout.JAVA_INT);
            case INT64 -> memory.toArray(ValueLayout.JAVA_LONG);
            default -> memory.toArray(ValueLayout.JAVA_FLOAT);
        };
        return value.getClass().isArray() && column.field().shape().length == 0 ? Array.get(value, 0) : value;
    }
}
