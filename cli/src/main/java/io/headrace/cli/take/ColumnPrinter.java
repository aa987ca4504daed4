package io.headrace.cli.take;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import io.headrace.Column;
import io.headrace.cli.jsonl.Notation;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Writes one field of a batch's samples, as a key and a value. A sample that lacks the field gets no key. */
final class ColumnPrinter {
    private final JsonGenerator json;
    private final SerializedString name;
    private final Column column;
    private final DataType type;
    private final MemorySegment memory;
    private final boolean isExact;
    private final boolean isInObject;
    private final ObjectPrinter objects;
    private final List<ColumnPrinter> leaves = new ArrayList<>();

    /** @param isLeaf whether it is printed within an object, where only its notation and digits can show its type */
    ColumnPrinter(JsonGenerator json, String name, Column column, boolean isExact, boolean isLeaf) {
        isInObject = isLeaf && !isExact;
        this.isExact = isExact;
        objects = new ObjectPrinter(json);
        this.json = json;
        this.name = new SerializedString(name);
        this.column = column;
        type = column.field().type();
        memory = column.memory();
    }

    void addLeaf(ColumnPrinter leaf) {
        leaves.add(leaf);
    }

    void print(int row) throws IOException {
        if (column.isAbsent(row)) {
            return;
        }
        json.writeFieldName(name);
        if (!column.isPresent(row)) {
            json.writeNull();
            return;
        }
        switch (type) {
            case TEXT -> {
                byte[] text = Objects.requireNonNull(column.bytes(row));
                json.writeUTF8String(text, 0, text.length);
            }
            case BYTES -> {
                if (isInObject) {
                    objects.print(column.bytes(row));
                } else {
                    json.writeBinary(column.bytes(row));
                }
            }
            case JSON -> printJson(row);
            case OBJECT -> objects.print(column.object(row));
            case NESTED -> {
                json.writeStartObject();
                for (ColumnPrinter leaf : leaves) {
                    leaf.print(row);
                }
                json.writeEndObject();
            }
            default -> {
                int[] shape = column.shape(row);
                if (isExact && hidesASize(shape)) {
                    objects.print(new ArrayValue(
                            ArrayValue.Kind.ARRAY,
                            type,
                            Arrays.stream(shape).boxed().toList(),
                            ByteBuffer.allocate(0)));
                } else {
                    printArray(shape, 0, column.offset(row));
                }
            }
        }
    }

    private void printJson(int row) throws IOException {
        String text = Objects.requireNonNull(column.text(row));
        if (text.contains('"' + Notation.PREFIX)) {
            objects.print(column.object(row));
        } else {
            // In JSON a line break can only be white space.
            json.writeRawValue(text.replace('\n', ' ').replace('\r', ' '));
        }
    }

    /** Whether a dimension that varies lies inside an empty one. */
    private boolean hidesASize(int[] shape) {
        for (int axis = 1; axis < shape.length; axis++) {
            if (column.field().dimension(axis) == Field.VARIES
                    && Arrays.stream(shape, 0, axis).anyMatch(size -> size == 0)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the offset after the last element. */
    private long printArray(int[] shape, int dimension, long start) throws IOException {
        if (dimension == shape.length) {
            printElement(start);
            return start + type.elementBytes();
        }
        long offset = start;
        json.writeStartArray();
        for (int i = 0; i < shape[dimension]; i++) {
            offset = printArray(shape, dimension + 1, offset);
        }
        json.writeEndArray();
        return offset;
    }

    private void printElement(long at) throws IOException {
        switch (type) {
            case BOOL -> json.writeBoolean(memory.get(JAVA_BYTE, at) != 0);
            case INT8 -> json.writeNumber(memory.get(JAVA_BYTE, at));
            case INT16 -> json.writeNumber(memory.get(JAVA_SHORT_UNALIGNED, at));
            case INT32 -> json.writeNumber(memory.get(JAVA_INT_UNALIGNED, at));
            case INT64 -> json.writeNumber(memory.get(JAVA_LONG_UNALIGNED, at));
            case UINT8 -> json.writeNumber(Byte.toUnsignedInt(memory.get(JAVA_BYTE, at)));
            case UINT16 -> json.writeNumber(Short.toUnsignedInt(memory.get(JAVA_SHORT_UNALIGNED, at)));
            case UINT32 -> json.writeNumber(Integer.toUnsignedLong(memory.get(JAVA_INT_UNALIGNED, at)));
            case UINT64 -> json.writeNumber(Long.toUnsignedString(memory.get(JAVA_LONG_UNALIGNED, at)));
            case FLOAT16 -> printFloat(Float.float16ToFloat(memory.get(JAVA_SHORT_UNALIGNED, at)));
            case BFLOAT16 -> printFloat(Float.intBitsToFloat(memory.get(JAVA_SHORT_UNALIGNED, at) << 16));
            case FLOAT32 -> printFloat(memory.get(JAVA_FLOAT_UNALIGNED, at));
            case FLOAT64 -> json.writeNumber(memory.get(JAVA_DOUBLE_UNALIGNED, at));
            default -> throw new IllegalStateException(type + " has no elements");
        }
    }

    private void printFloat(float number) throws IOException {
        if (isInObject) {
            json.writeNumber((double) number);
        } else {
            json.writeNumber(number);
        }
    }
}
