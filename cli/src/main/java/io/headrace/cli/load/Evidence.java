package io.headrace.cli.load;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.cli.jsonl.Notation;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;

/**
 * What has been seen under one key, and the type that holds all of it: the one that Python gives the same values. An
 * object holds anything.
 */
final class Evidence {
    private static final int UNSEEN = -2;

    /** Of the values that are not arrays, at any depth. */
    private enum Kind {
        TEXT,
        BOOL,
        NUMBER,
        BYTES,
        OTHER,
        /** What JSON cannot say. */
        NOTATION
    }

    private final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
    /** The first dimension always varies, so its place is unused. */
    private final int[] sizes = new int[Limits.DIMENSIONS];

    private final int[] sizesInValue = new int[Limits.DIMENSIONS];

    private int dimensions = UNSEEN;
    private boolean hasArrays;
    private boolean hasFloats;
    private boolean fitsInt64 = true;
    private boolean fitsUint64 = true;
    private boolean fitsFloat64 = true;

    Evidence() {
        Arrays.fill(sizes, UNSEEN);
    }

    /** Passes over the parser's current value. */
    void observe(JsonParser parser) throws IOException {
        if (parser.currentToken() != JsonToken.VALUE_NULL) {
            Arrays.fill(sizesInValue, UNSEEN);
            observe(parser, 0);
        }
    }

    void observeNotation() {
        kinds.add(Kind.NOTATION);
    }

    /** Whether there have been only nulls, and empty lists that this type holds. */
    boolean allows(Field field) {
        return kinds.isEmpty()
                && dimensions == UNSEEN
                && (!hasArrays || field.rank() > 0 || field.equals(Field.JSON) || field.equals(Field.OBJECT));
    }

    void add(Evidence other) {
        kinds.addAll(other.kinds);
        Arrays.setAll(sizes, i -> either(sizes[i], other.sizes[i]));
        dimensions = agree(dimensions, other.dimensions);
        hasArrays |= other.hasArrays;
        hasFloats |= other.hasFloats;
        fitsInt64 &= other.fitsInt64;
        fitsUint64 &= other.fitsUint64;
        fitsFloat64 &= other.fitsFloat64;
    }

    Field verdict() {
        if (kinds.isEmpty() && dimensions == UNSEEN) {
            return hasArrays ? Field.of(DataType.NULL, Field.VARIES) : Field.NULL;
        }
        if (kinds.contains(Kind.NOTATION) || (kinds.contains(Kind.BYTES) && (hasArrays || kinds.size() > 1))) {
            return Field.OBJECT;
        }
        DataType type = kinds.size() > 1 ? DataType.JSON : elementType();
        if (!hasArrays) {
            return Field.of(type);
        }
        if (!type.isArray() || dimensions == 0) {
            return Field.JSON;
        }
        int[] shape = Arrays.copyOf(sizes, Math.max(1, dimensions));
        shape[0] = Field.VARIES;
        return Field.of(type, shape);
    }

    private DataType elementType() {
        return switch (kinds.isEmpty() ? Kind.NUMBER : kinds.iterator().next()) {
            case TEXT -> DataType.TEXT;
            case BOOL -> DataType.BOOL;
            case NUMBER -> numberType();
            case BYTES -> DataType.BYTES;
            case OTHER -> DataType.JSON;
            case NOTATION -> DataType.OBJECT;
        };
    }

    private DataType numberType() {
        if (hasFloats) {
            return fitsFloat64 ? DataType.FLOAT64 : DataType.JSON;
        }
        return fitsInt64 ? DataType.INT64 : fitsUint64 ? DataType.UINT64 : DataType.JSON;
    }

    private void observe(JsonParser parser, int depth) throws IOException {
        if (parser.currentToken() == JsonToken.START_ARRAY && depth < Limits.DIMENSIONS) {
            observeArray(parser, depth);
            return;
        }
        dimensions = agree(dimensions, depth);
        kinds.add(
                switch (parser.currentToken()) {
                    case VALUE_STRING -> depth > 0 || hasUnpairedSurrogate(parser) ? Kind.OTHER : Kind.TEXT;
                    case VALUE_TRUE, VALUE_FALSE -> Kind.BOOL;
                    case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> observeNumber(parser);
                    case VALUE_EMBEDDED_OBJECT -> Kind.BYTES;
                    default -> Notation.skipPlain(parser, depth) ? Kind.OTHER : Kind.NOTATION;
                });
    }

    /** An empty value suits any number of dimensions. */
    private void observeArray(JsonParser parser, int depth) throws IOException {
        hasArrays = true;
        int size = 0;
        for (; parser.nextToken() != JsonToken.END_ARRAY; size++) {
            observe(parser, depth + 1);
        }
        if (depth > 0) {
            sizesInValue[depth] = agree(sizesInValue[depth], size);
            sizes[depth] = either(sizes[depth], size);
            dimensions = size == 0 ? agree(dimensions, depth + 1) : dimensions;
        }
    }

    /** A dimension varies if two values differ in it. */
    private static int either(int seen, int next) {
        return seen == UNSEEN || seen == next ? next : next == UNSEEN ? seen : Field.VARIES;
    }

    /** Two ranks that differ, or two sizes within a value, leave no type but JSON. */
    private int agree(int seen, int next) {
        if (seen != next && seen != UNSEEN && next != UNSEEN) {
            kinds.add(Kind.OTHER);
        }
        return Math.max(seen, next);
    }

    private Kind observeNumber(JsonParser parser) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT) {
            hasFloats = true;
        } else if (Numbers.isLong(parser)) {
            fitsUint64 &= parser.getLongValue() >= 0;
        } else {
            BigInteger number = parser.getBigIntegerValue();
            fitsInt64 = false;
            fitsUint64 &= number.signum() > 0 && number.bitLength() <= Long.SIZE;
        }
        fitsFloat64 = fitsFloat64 && Numbers.mayRoundTo(parser, parser.getDoubleValue());
        return Kind.NUMBER;
    }

    /** JSON can write one as an escape, but UTF-8 cannot hold it. */
    private static boolean hasUnpairedSurrogate(JsonParser parser) throws IOException {
        char[] text = parser.getTextCharacters();
        int end = parser.getTextOffset() + parser.getTextLength();
        for (int i = parser.getTextOffset(); i < end; i++) {
            if (Character.isSurrogate(text[i])
                    && !Character.isSupplementaryCodePoint(Character.codePointAt(text, i++, end))) {
                return true;
            }
        }
        return false;
    }
}
