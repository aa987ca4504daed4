package io.headrace.cli.jsonl;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import io.headrace.error.BadInputException;
import io.headrace.spec.Field;
import java.io.Closeable;
import java.io.IOException;
import java.nio.CharBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of an input, whatever its format. Each is read as the tokens of one JSON object, as often as need be. */
public interface Rows extends Closeable {
    /** Reads an object from its opening brace to its closing one. */
    interface ObjectReader<T> {
        T read(JsonParser parser) throws IOException;
    }

    /** False at the end of the input. */
    boolean next() throws IOException;

    /** Reads the current row. A {@link BadInputException} from the reader gains the row's place. */
    <T> T parse(ObjectReader<T> reader) throws IOException;

    /** Within {@link #parse}: passes over the parser's current value, and returns its text; null if JSON cannot say it. */
    @Nullable
    CharBuffer source(JsonParser parser) throws IOException;

    /** The types that the format gives its columns. */
    default Map<String, Field> types() {
        return Map.of();
    }

    /** Of the current row, from 1 up. Blank lines count. */
    long number();

    /** About the bytes up to the end of the current row. It grows with each, and is the same at every reading. */
    long position();

    /** No value of the current row takes more than four times this in a store. */
    long rowBytes() throws IOException;

    /** The bytes of the file that have been passed since the last call. */
    long newFileBytes();

    /** Such as "data.jsonl, line 3". */
    String place(long number);

    /** An error that names the file and the current row. */
    default BadInputException refusal(String cause) {
        return new BadInputException(place(number()) + ": " + cause);
    }

    /** What the current row has under one key: a JSON null if nothing. */
    default JsonNode value(String key) throws IOException {
        return parse(parser -> {
            JsonNode value = NullNode.getInstance();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                parser.nextToken();
                if (name.equals(key)) {
                    value = Trees.MAPPER.readTree(parser);
                } else {
                    parser.skipChildren();
                }
            }
            return value;
        });
    }
}
