package io.headrace.cli.print;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.page.Cells;
import io.headrace.cli.page.FieldTree;
import io.headrace.cli.page.Page;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import io.headrace.value.ObjectCodec;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Writes one field of a page's samples. */
final class ColumnPrinter {
    private final JsonGenerator json;
    private final SerializedString name;
    private final Page page;
    private final FieldTree field;
    private final Cells cells;
    private final DataType type;
    private final MemorySegment memory;
    private final boolean isExact;
    private final boolean isInObject;
    private final ObjectPrinter objects;
    private final List<ColumnPrinter> leaves;

    /** @param isLeaf whether it is printed within an object, where only its notation and digits can show its type */
    ColumnPrinter(JsonGenerator json, Page page, FieldTree field, boolean isExact, boolean isLeaf) {
        isInObject = isLeaf && !isExact;
        this.isExact = isExact;
        objects = new ObjectPrinter(json);
        this.json = json;
        this.page = page;
        this.field = field;
        name = new SerializedString(field.key());
        cells = page.cells(field.name());
        type = field.field().type();
        memory = cells.memory();
        leaves = field.leaves().stream()
                .map(leaf -> new ColumnPrinter(json, page, leaf, isExact, true))
                .toList();
    }

    /** Its key and its value, or nothing if the sample lacks the field. */
    void print(int row) throws IOException {
        if (!cells.absent().test(row) || !page.lacks(field.name(), row)) {
            json.writeFieldName(name);
            printValue(row);
        }
    }

    void printValue(int row) throws IOException {
        if (!cells.present().test(row) && type != DataType.NESTED) {
            json.writeNull();
            return;
        }
        switch (type) {
            case TEXT -> {
                byte[] text = cells.bytes(row);
                json.writeUTF8String(text, 0, text.length);
            }
            case BYTES -> {
                if (isInObject) {
                    objects.print(cells.bytes(row));
                } else {
                    json.writeBinary(cells.bytes(row));
                }
            }
            case JSON -> printJson(row);
            case OBJECT -> objects.print(ObjectCodec.decode(cells.bytes(row)));
            case NESTED -> {
                json.writeStartObject();
                for (ColumnPrinter leaf : leaves) {
                    leaf.print(row);
                }
                json.writeEndObject();
            }
            default -> {
                int[] shape = cells.shapes().apply(row);
                if (isExact && hidesASize(shape)) {
                    objects.print(new ArrayValue(
                            ArrayValue.Kind.ARRAY,
                            type,
                            Arrays.stream(shape).boxed().toList(),
                            ByteBuffer.allocate(0)));
                } else {
                    printArray(shape, 0, cells.offsets().applyAsLong(row));
                }
            }
        }
    }

    private void printJson(int row) throws IOException {
        String text = new String(cells.bytes(row), UTF_8);
        if (text.contains('"' + Notation.PREFIX)) {
            objects.print(ObjectCodec.fromJson(cells.bytes(row)));
        } else {
            // In JSON a line break can only be white space.
            json.writeRawValue(text.replace('\n', ' ').replace('\r', ' '));
        }
    }

    /** Whether a dimension that varies has a size, but lies inside an empty one. */
    private boolean hidesASize(int[] shape) {
        for (int axis = 1; axis < shape.length; axis++) {
            if (cells.field().dimension(axis) == Field.VARIES
                    && shape[axis] > 0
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
