package io.headrace.cli.jsonl;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.error.BadInputException;
import io.headrace.spec.Limits;
import java.io.IOException;

/** The keys with which {@code take} writes, and {@code load} reads, what JSON cannot say. */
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

    public static final String TOO_DEEP = "a value is nested deeper than the limit of " + Limits.NESTING;

    private Notation() {}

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
