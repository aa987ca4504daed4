package io.headrace.value;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.headrace.error.BadInputException;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads one JSON value, without recursion, since a stored one may be of any depth. */
final class JsonDecoder {
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER)
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Limits.VALUE_BYTES)
                    .maxNameLength(Limits.VALUE_BYTES)
                    .maxStringLength(Limits.VALUE_BYTES)
                    .maxNumberLength(Limits.VALUE_BYTES)
                    .build())
            .build();

    private JsonDecoder() {}

    static @Nullable Object decode(byte[] utf8) {
        try (JsonParser parser = FACTORY.createParser(utf8)) {
            List<@Nullable Object> values = readAll(parser);
            if (values.size() != 1) {
                throw new BadInputException("this is not one JSON value, but " + values.size());
            }
            return values.getFirst();
        } catch (IOException e) {
            throw new BadInputException("this is not JSON: "
                    + (e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage()));
        }
    }

    private static List<@Nullable Object> readAll(JsonParser parser) throws IOException {
        List<@Nullable Object> values = new ArrayList<>();
        // Each takes a name and a value, for a list or map that has not ended.
        Deque<BiConsumer<String, @Nullable Object>> open = new ArrayDeque<>();
        open.push((_, value) -> values.add(value));
        for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
            switch (token) {
                case FIELD_NAME -> {}
                case END_ARRAY, END_OBJECT -> open.pop();
                case START_ARRAY -> {
                    List<@Nullable Object> list = new ArrayList<>();
                    open.element().accept(parser.currentName(), list);
                    open.push((_, value) -> list.add(value));
                }
                case START_OBJECT -> {
                    Map<String, @Nullable Object> map = new LinkedHashMap<>();
                    open.element().accept(parser.currentName(), map);
                    open.push(map::put);
                }
                default -> open.element().accept(parser.currentName(), scalar(parser, token));
            }
        }
        return values;
    }

    private static @Nullable Object scalar(JsonParser parser, JsonToken token) throws IOException {
        return switch (token) {
            case VALUE_STRING -> parser.getText();
            case VALUE_NUMBER_INT -> ObjectDecoder.narrowed(parser.getBigIntegerValue());
            case VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
    }
}
