package io.headrace.cli.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.jsonl.Rows;
import io.headrace.cli.page.Labels;
import io.headrace.error.BadInputException;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the commands have written in a row beside its fields: their types, and the sample's labels. */
final class RowNotes {
    static final String NAME_RULE = "text of 1 to " + Limits.NAME_BYTES + " bytes";

    private static final int MOST_REMEMBERED = 1000;

    private final Map<String, Field> types = new HashMap<>();
    private final Map<String, Field> typesByText = new HashMap<>();
    private @Nullable Object group;
    private @Nullable String key;
    private @Nullable Long version;
    private @Nullable String partition;
    private boolean hasSeenGroups;

    void clear() {
        types.clear();
        group = null;
        key = null;
        version = null;
        partition = null;
    }

    /** Reads the parser's current value if its key is a note's, and tells whether it was. */
    boolean read(String note, JsonParser parser) throws IOException {
        switch (note) {
            case Notation.TYPES -> readTypes(parser);
            case Notation.GROUP, Notation.GROUP_TEXT -> readGroup(note, parser);
            case Notation.KEY -> key = readName(note, parser, "");
            case Notation.VERSION -> version = readVersion(parser);
            case Notation.PARTITION -> partition = readName(note, parser, "");
            // An id means nothing in another store.
            case Notation.ID -> parser.skipChildren();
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

    Labels labels() {
        return new Labels(null, key, group, version, partition);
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
            types.put(name, typesByText.computeIfAbsent(parser.getText(), Notation::parseType));
        }
    }

    /** Parquet has a column for each kind, so a null leaves the other's value. */
    private void readGroup(String note, JsonParser parser) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_NULL) {
            return;
        }
        hasSeenGroups = true;
        if (Numbers.isLong(parser)) {
            group = parser.getLongValue();
        } else {
            group = readName(note, parser, "an integer, or ");
        }
    }

    private static @Nullable Long readVersion(JsonParser parser) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_NULL) {
            return null;
        }
        if (!Numbers.isLong(parser) || parser.getLongValue() < 0) {
            throw new BadInputException("`" + Notation.VERSION + "` must be an integer from 0 up");
        }
        return parser.getLongValue();
    }

    private static @Nullable String readName(String note, JsonParser parser, String otherwise) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_NULL) {
            return null;
        }
        if (parser.currentToken() != JsonToken.VALUE_STRING || !isName(parser.getText())) {
            throw new BadInputException("`" + note + "` must be " + otherwise + NAME_RULE);
        }
        return parser.getText();
    }

    static boolean isName(String text) {
        return !text.isEmpty()
                && text.getBytes(UTF_8).length <= Limits.NAME_BYTES
                && UTF_8.newEncoder().canEncode(text);
    }
}
