package io.headrace.cli.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.Draft;
import io.headrace.cli.console.Console;
import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import io.headrace.value.ObjectCodec;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.stream.IntStream;

/** A queue of one field's values, in the store's form, from being parsed until they are put. */
final class Values {
    private static final int MAX_BYTES_PER_CHAR = 3;

    private final String name;
    private final Field field;
    private final boolean isStated;
    private final int[] fieldShape;
    private final int[] valueShape;
    private final CharsetEncoder utf8 = UTF_8.newEncoder();
    private ByteBuffer bytes = ByteBuffer.allocate(0);
    /** Where each value starts in the bytes, and then where the last ends. */
    private int[] starts = {0};

    private int[] sizes = {};
    private boolean[] present = {};
    private int count;
    private int sent;

    /** @param isStated whether the input gave the type, which later writes then cannot widen */
    Values(String name, Field field, boolean isStated) {
        this.isStated = isStated;
        this.name = name;
        this.field = field;
        fieldShape = field.shape();
        valueShape = field.shape();
    }

    Field field() {
        return field;
    }

    boolean isStated() {
        return isStated;
    }

    /**
     * Adds the parser's current value, and returns how many bytes it takes. A nested field's leaves are left to the
     * caller. After a refusal, add no more.
     */
    int add(Rows rows, JsonParser parser) throws IOException {
        if (count + 1 == starts.length) {
            starts = Arrays.copyOf(starts, 2 * starts.length);
            sizes = Arrays.copyOf(sizes, starts.length * field.sizesPerValue());
            present = Arrays.copyOf(present, starts.length);
        }
        Arrays.fill(sizes, count * field.sizesPerValue(), (count + 1) * field.sizesPerValue(), 0);
        present[count] = parser.currentToken() != JsonToken.VALUE_NULL;
        if (present[count] || field.type() == DataType.NESTED) {
            append(rows, parser);
        }
        int length = bytes.position() - starts[count];
        if (field.type().isSized()) {
            sizes[count] = length;
        }
        starts[++count] = bytes.position();
        return length;
    }

    /** Writes the oldest values as a column of the draft. */
    void writeTo(Draft draft) {
        if (field.type() == DataType.NESTED) {
            draft.nested(name);
            return;
        }
        int end = sent + draft.size();
        int[] rowSizes = Arrays.copyOfRange(sizes, sent * field.sizesPerValue(), end * field.sizesPerValue());
        draft.column(name, writtenType(end), rowSizes, Arrays.copyOfRange(present, sent, end))
                .copyFrom(MemorySegment.ofArray(bytes.array()).asSlice(starts[sent], starts[end] - starts[sent]));
    }

    void removeOldest(int values) {
        sent += values;
    }

    void clear() {
        bytes.clear();
        count = 0;
        sent = 0;
    }

    private Field writtenType(int end) {
        if (isStated) {
            return field;
        }
        boolean areExact = field.type() == DataType.INT64;
        for (int at = starts[sent]; areExact && at < starts[end]; at += Long.BYTES) {
            areExact = Numbers.isSafeInteger(bytes.getLong(at));
        }
        return (areExact ? field.withLooseNumbers() : field).withLooseShape();
    }

    private void append(Rows rows, JsonParser parser) throws IOException {
        switch (field.type()) {
            case TEXT -> appendText(stringOf(parser));
            case JSON -> {
                CharBuffer source = rows.source(parser);
                if (source == null) {
                    throw misfit("a value that JSON cannot say");
                }
                appendText(source);
            }
            case OBJECT -> appendBytes(ByteBuffer.wrap(ObjectCodec.encode(ObjectParser.read(parser))));
            case BYTES -> appendBytes(ByteBuffer.wrap(bytesOf(parser)));
            case NESTED -> {
                if (parser.currentToken() != JsonToken.START_OBJECT) {
                    throw misfit(parser);
                }
            }
            default -> appendArray(parser);
        }
    }

    private CharBuffer stringOf(JsonParser parser) throws IOException {
        if (parser.currentToken() != JsonToken.VALUE_STRING) {
            throw misfit(parser);
        }
        return CharBuffer.wrap(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength());
    }

    private void appendText(CharBuffer text) {
        makeRoom(MAX_BYTES_PER_CHAR * text.length());
        if (utf8.reset().encode(text, bytes, true).isError()) {
            throw misfit("an unpaired surrogate");
        }
    }

    private byte[] bytesOf(JsonParser parser) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_STRING) {
            try {
                return Base64.getDecoder().decode(parser.getText());
            } catch (IllegalArgumentException _) {
                throw misfit("a string that is not base64");
            }
        }
        String value = describe(parser);
        if (ObjectParser.read(parser) instanceof byte[] read) {
            return read;
        }
        throw misfit(value);
    }

    private void appendBytes(ByteBuffer value) {
        makeRoom(value.remaining());
        bytes.put(value);
    }

    private void appendArray(JsonParser parser) throws IOException {
        System.arraycopy(fieldShape, 0, valueShape, 0, fieldShape.length);
        if (parser.currentToken() == JsonToken.START_OBJECT) {
            appendNotation(parser);
        } else {
            appendDimension(parser, 0);
        }
        for (int dimension = 0, at = count * field.sizesPerValue(); dimension < fieldShape.length; dimension++) {
            if (fieldShape[dimension] == Field.VARIES) {
                // A dimension inside an empty one was never reached.
                sizes[at++] = Math.max(0, valueShape[dimension]);
            }
        }
    }

    private void appendNotation(JsonParser parser) throws IOException {
        if (!(ObjectParser.read(parser) instanceof ArrayValue array)) {
            throw misfit("an object");
        }
        if (array.type() != field.type()
                || array.shape().size() != fieldShape.length
                || IntStream.range(0, fieldShape.length)
                        .anyMatch(axis -> fieldShape[axis] != Field.VARIES
                                && fieldShape[axis] != array.shape().get(axis))) {
            throw misfit("an array of " + array.type() + array.shape());
        }
        Arrays.setAll(valueShape, array.shape()::get);
        appendBytes(array.data());
    }

    private void appendDimension(JsonParser parser, int dimension) throws IOException {
        if (dimension == fieldShape.length) {
            appendElement(parser);
            return;
        }
        if (parser.currentToken() != JsonToken.START_ARRAY) {
            throw misfit(parser);
        }
        int length = 0;
        for (; parser.nextToken() != JsonToken.END_ARRAY; length++) {
            appendDimension(parser, dimension + 1);
        }
        if (valueShape[dimension] != Field.VARIES && valueShape[dimension] != length) {
            throw misfit("an array of " + length + " where one of " + valueShape[dimension] + " belongs");
        }
        valueShape[dimension] = length;
    }

    private void appendElement(JsonParser parser) throws IOException {
        makeRoom(Long.BYTES);
        if (!Numbers.append(parser, field.type(), bytes)) {
            throw misfit(parser);
        }
    }

    private void makeRoom(int length) {
        if (bytes.remaining() < length) {
            bytes = ByteBuffer.allocate(2 * bytes.position() + length)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(bytes.flip());
        }
    }

    private BadInputException misfit(JsonParser parser) throws IOException {
        return misfit(describe(parser));
    }

    private static String describe(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> "an object";
            case START_ARRAY -> "an array";
            case VALUE_EMBEDDED_OBJECT -> "bytes";
            case VALUE_STRING -> "the string \"" + Console.excerpt(parser.getText()) + "\"";
            default -> Console.excerpt(parser.getText());
        };
    }

    private BadInputException misfit(String value) {
        return new BadInputException("field `" + name + "` is " + field + ", which cannot hold " + value
                + "; to allow it, declare the field's type in the store's spec (object holds anything)");
    }
}
