package io.headrace.cli.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.cli.console.Console;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What {@code take} has written in a row beside its fields: their types, and the sample's group. */
final class RowNotes {
    private static final Pattern TYPE = Pattern.compile("\\w+(\\[(\\?|\\d{1,9})(, ?(\\?|\\d{1,9})){0,31}])?");
    private static final int MOST_REMEMBERED = 1000;

    private final Map<String, Field> types = new HashMap<>();
    private final Map<String, Field> typesByText = new HashMap<>();
    private @Nullable Object group;
    private boolean hasSeenGroups;

    void clear() {
        types.clear();
        group = null;
    }

    /** Reads the parser's current value if its key is a note's, and tells whether it was. */
    boolean read(String key, JsonParser parser) throws IOException {
        switch (key) {
            case Notation.TYPES -> readTypes(parser);
            case Notation.GROUP -> group = readGroup(parser);
            default -> {
                return false;
            }
        }
        return true;
    }

    /** The type that the row or its format states. */
    @Nullable
    Field typeOf(String field, Rows rows) {
        return (types.isEmpty() ? rows.types() : types).get(field);
    }

    /** A {@code Long} or a {@code String}. */
    @Nullable
    Object group() {
        return group;
    }

    boolean hasSeenGroups() {
        return hasSeenGroups;
    }

    private void readTypes(JsonParser parser) throws IOException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            throw new BadInputException("`" + Notation.TYPES + "` must be an object");
        }
        if (typesByText.size() > MOST_REMEMBERED) {
            typesByText.clear();
        }
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            types.put(name, typesByText.computeIfAbsent(parser.getText(), RowNotes::parseType));
        }
    }

    private Object readGroup(JsonParser parser) throws IOException {
        hasSeenGroups = true;
        if (Numbers.isLong(parser) && parser.getLongValue() >= 0) {
            return parser.getLongValue();
        }
        String text = parser.getText();
        if (parser.currentToken() != JsonToken.VALUE_STRING
                || text.isEmpty()
                || text.getBytes(UTF_8).length > Limits.NAME_BYTES
                || !UTF_8.newEncoder().canEncode(text)) {
            throw new BadInputException("`" + Notation.GROUP + "` must be an integer from 0 up, or text of 1 to "
                    + Limits.NAME_BYTES + " bytes");
        }
        return text;
    }

    private static Field parseType(String text) {
        if (!TYPE.matcher(text).matches()) {
            throw new BadInputException("`" + Notation.TYPES + "` has \"" + Console.excerpt(text)
                    + "\", which is not a type such as \"int32[?, 3]\"");
        }
        String[] words = text.split("[\\[\\], ]+", 0);
        int[] shape = new int[words.length - 1];
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = words[axis + 1].equals("?") ? Field.VARIES : Integer.parseInt(words[axis + 1]);
        }
        return Field.of(DataType.named(words[0]), shape);
    }
}
