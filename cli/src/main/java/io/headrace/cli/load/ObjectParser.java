package io.headrace.cli.load;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.cli.console.Console;
import io.headrace.cli.jsonl.Notation;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.value.ArrayValue;
import io.headrace.value.Tuple;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads JSON with {@link Notation} as the value of an object field. The parser's limit bounds its recursion. */
final class ObjectParser {
    private final JsonParser parser;

    private ObjectParser(JsonParser parser) {
        this.parser = parser;
    }

    /** Passes over the parser's current value. */
    static @Nullable Object read(JsonParser parser) throws IOException {
        return new ObjectParser(parser).value();
    }

    private @Nullable Object value() throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> object();
            case START_ARRAY -> list();
            case VALUE_STRING -> parser.getText();
            case VALUE_NUMBER_INT ->
                Numbers.isLong(parser) ? (Object) parser.getLongValue() : parser.getBigIntegerValue();
            case VALUE_NUMBER_FLOAT -> {
                if (!Numbers.mayRoundTo(parser, parser.getDoubleValue())) {
                    throw new BadInputException(Console.excerpt(parser.getText()) + " is too large for a float");
                }
                yield parser.getDoubleValue();
            }
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_EMBEDDED_OBJECT -> parser.getEmbeddedObject();
            default -> null;
        };
    }

    private List<@Nullable Object> list() throws IOException {
        List<@Nullable Object> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            items.add(value());
        }
        return items;
    }

    private Object object() throws IOException {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            parser.nextToken();
            if (key.startsWith(Notation.PREFIX)) {
                Object value = notation(key);
                if (!map.isEmpty() || parser.nextToken() != JsonToken.END_OBJECT) {
                    throw new BadInputException("`" + key + "` must be its object's only key");
                }
                return value;
            }
            putNew(map, key, value());
        }
        return map;
    }

    private Object notation(String key) throws IOException {
        return switch (key) {
            case Notation.BYTES -> bytes();
            case Notation.TUPLE -> {
                require(parser.currentToken() == JsonToken.START_ARRAY, key, "an array");
                yield Tuple.of(list().toArray());
            }
            case Notation.MAP -> map();
            case Notation.ARRAY -> array(ArrayValue.Kind.ARRAY, key);
            case Notation.SCALAR -> array(ArrayValue.Kind.SCALAR, key);
            case Notation.TENSOR -> array(ArrayValue.Kind.TENSOR, key);
            default ->
                throw new BadInputException("the key `" + Console.excerpt(key) + "` is unknown, and those that begin `"
                        + Notation.PREFIX + "` are reserved");
        };
    }

    private byte[] bytes() throws IOException {
        require(parser.currentToken() == JsonToken.VALUE_STRING, Notation.BYTES, "a string of base64");
        try {
            return Base64.getDecoder().decode(parser.getText());
        } catch (IllegalArgumentException _) {
            throw refusal(Notation.BYTES, "a string of base64");
        }
    }

    private Map<@Nullable Object, @Nullable Object> map() throws IOException {
        String form = "an array of pairs";
        require(parser.currentToken() == JsonToken.START_ARRAY, Notation.MAP, form);
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (Object item : list()) {
            if (!(item instanceof List<?> pair) || pair.size() != 2) {
                throw refusal(Notation.MAP, form);
            }
            putNew(map, pair.getFirst(), pair.getLast());
        }
        return map;
    }

    private ArrayValue array(ArrayValue.Kind kind, String key) throws IOException {
        String form = "[type, shape, elements], with numbers that suit them";
        require(
                parser.currentToken() == JsonToken.START_ARRAY && parser.nextToken() == JsonToken.VALUE_STRING,
                key,
                form);
        DataType type = DataType.named(parser.getText());
        require(parser.nextToken() == JsonToken.START_ARRAY, key, form);
        List<Integer> shape = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            require(Numbers.isLong(parser) && parser.getNumberType() == JsonParser.NumberType.INT, key, form);
            shape.add(parser.getIntValue());
        }
        require(parser.nextToken() == JsonToken.START_ARRAY, key, form);
        var elements = new ByteArrayOutputStream();
        ByteBuffer element = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            require(Numbers.append(parser, type, element.clear()), key, form);
            elements.write(element.array(), 0, element.position());
        }
        require(parser.nextToken() == JsonToken.END_ARRAY, key, form);
        return new ArrayValue(kind, type, shape, ByteBuffer.wrap(elements.toByteArray()));
    }

    private static void putNew(
            Map<@Nullable Object, @Nullable Object> map, @Nullable Object key, @Nullable Object value) {
        if (map.containsKey(key)) {
            throw new BadInputException("the key `" + Console.excerpt(String.valueOf(key)) + "` comes twice");
        }
        map.put(key, value);
    }

    private static void require(boolean isRight, String key, String form) {
        if (!isRight) {
            throw refusal(key, form);
        }
    }

    private static BadInputException refusal(String key, String form) {
        return new BadInputException("`" + key + "` must have " + form);
    }
}
