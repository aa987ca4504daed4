package io.headrace.cli.jsonl;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.cli.console.Console;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.regex.Pattern;

/** The keys with which the commands write, and {@code load} reads, what JSON cannot say. */
public final class Notation {
    public static final String PREFIX = "$hr.";

    // Each of these is the only key of an object, which stands for one value.
    public static final String BYTES = PREFIX + "bytes";
    public static final String TUPLE = PREFIX + "tuple";
    public static final String MAP = PREFIX + "map";
    public static final String ARRAY = PREFIX + "array";
    public static final String SCALAR = PREFIX + "scalar";
    public static final String TENSOR = PREFIX + "tensor";

    // These stand among a line's fields.
    public static final String TYPES = PREFIX + "types";
    public static final String GROUP = PREFIX + "group";
    public static final String ID = PREFIX + "id";
    public static final String KEY = PREFIX + "key";
    public static final String VERSION = PREFIX + "version";
    public static final String PARTITION = PREFIX + "partition";

    // These are columns of Parquet, which has one type in a column and one kind of null.
    public static final String GROUP_TEXT = PREFIX + "group_text";
    public static final String ABSENT = PREFIX + "absent";

    public static final String TOO_DEEP = "a value is nested deeper than the limit of " + Limits.NESTING;

    private static final Pattern TYPE = Pattern.compile("\\w+(\\[(\\?|\\d{1,9})(, ?(\\?|\\d{1,9})){0,31}])?");

    private Notation() {}

    /** Reads a type as {@link Field#toString} writes it. */
    public static Field parseType(String text) {
        if (!TYPE.matcher(text).matches()) {
            throw new BadInputException("`" + TYPES + "` has \"" + Console.excerpt(text)
                    + "\", which is not a type such as \"int32[?, 3]\"");
        }
        String[] words = text.split("[\\[\\], ]+", 0);
        int[] shape = new int[words.length - 1];
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = words[axis + 1].equals("?") ? Field.VARIES : Integer.parseInt(words[axis + 1]);
        }
        return Field.of(DataType.named(words[0]), shape);
    }

    /**
     * Passes over the parser's current value, and tells whether it is plain JSON. The depth of any other is left to its
     * encoder, since these keys add levels of their own.
     *
     * @param outerDepth how many arrays of the same value lie around it
     */
    public static boolean skipPlain(JsonParser parser, int outerDepth) throws IOException {
        boolean isPlain = true;
        int deepest = 0;
        int depth = 0;
        for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
            switch (token) {
                case START_ARRAY, START_OBJECT -> deepest = Math.max(deepest, ++depth);
                case END_ARRAY, END_OBJECT -> depth--;
                case FIELD_NAME -> isPlain &= !parser.currentName().startsWith(PREFIX);
                case VALUE_EMBEDDED_OBJECT -> isPlain = false;
                default -> {}
            }
            if (depth == 0) {
                break;
            }
        }
        if (isPlain && outerDepth + deepest > Limits.NESTING) {
            throw new BadInputException(TOO_DEEP);
        }
        return isPlain;
    }
}
