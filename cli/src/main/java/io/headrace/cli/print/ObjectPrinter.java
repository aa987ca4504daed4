package io.headrace.cli.print;

import com.fasterxml.jackson.core.JsonGenerator;
import io.headrace.cli.jsonl.Notation;
import io.headrace.value.ArrayValue;
import io.headrace.value.Tuple;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the value of an object field as JSON, with {@link Notation} for what that lacks. */
final class ObjectPrinter {
    private final JsonGenerator json;

    ObjectPrinter(JsonGenerator json) {
        this.json = json;
    }

    void print(@Nullable Object value) throws IOException {
        switch (value) {
            case null -> json.writeNull();
            case String text -> json.writeString(text);
            case Boolean flag -> json.writeBoolean(flag);
            case Long integer -> json.writeNumber(integer);
            case BigInteger integer -> json.writeNumber(integer);
            case Double real -> json.writeNumber(real);
            case List<?> list -> printList(list);
            case Map<?, ?> map when map.keySet().stream().allMatch(ObjectPrinter::isPlainKey) -> printMap(map);
            default -> {
                json.writeStartObject();
                printNotation(value);
                json.writeEndObject();
            }
        }
    }

    private static boolean isPlainKey(@Nullable Object key) {
        return key instanceof String text && !text.startsWith(Notation.PREFIX);
    }

    private void printList(List<?> items) throws IOException {
        json.writeStartArray();
        for (Object item : items) {
            print(item);
        }
        json.writeEndArray();
    }

    private void printMap(Map<?, ?> map) throws IOException {
        json.writeStartObject();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            json.writeFieldName(String.valueOf(entry.getKey()));
            print(entry.getValue());
        }
        json.writeEndObject();
    }

    private void printNotation(Object value) throws IOException {
        switch (value) {
            case byte[] bytes -> json.writeBinaryField(Notation.BYTES, bytes);
            case Tuple tuple -> {
                json.writeFieldName(Notation.TUPLE);
                printList(tuple.items());
            }
            case Map<?, ?> map -> {
                json.writeArrayFieldStart(Notation.MAP);
                for (Map.Entry<?, ?> entry : map.entrySet()) {
                    printList(Arrays.asList(entry.getKey(), entry.getValue()));
                }
                json.writeEndArray();
            }
            case ArrayValue array -> printArray(array);
            default -> throw new IllegalStateException("an object cannot hold " + value.getClass());
        }
    }

    private void printArray(ArrayValue array) throws IOException {
        json.writeArrayFieldStart(
                switch (array.kind()) {
                    case ARRAY -> Notation.ARRAY;
                    case SCALAR -> Notation.SCALAR;
                    case TENSOR -> Notation.TENSOR;
                });
        json.writeString(array.type().toString());
        printList(array.shape().stream().map(Integer::longValue).toList());
        json.writeStartArray();
        for (int index = 0; index < array.size(); index++) {
            print(array.element(index));
        }
        json.writeEndArray();
        json.writeEndArray();
    }
}
