package io.headrace.cli.export;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.hardwood.writer.ListBuilder;
import dev.hardwood.writer.StructBuilder;
import io.headrace.cli.page.Cells;
import io.headrace.spec.DataType;
import java.lang.foreign.MemorySegment;

/** Writes one number, or one array of them as lists within lists. */
final class ParquetNumbers {
    private final DataType type;
    private final MemorySegment memory;
    private final int[] shape;
    private long at;

    ParquetNumbers(Cells cells, int row) {
        type = cells.field().type();
        memory = cells.memory();
        shape = cells.shapes().apply(row);
        at = cells.offsets().applyAsLong(row);
    }

    void writeTo(StructBuilder struct, int member) {
        if (shape.length > 0) {
            struct.setList(member, list -> fill(list, 0));
            return;
        }
        switch (type) {
            case BOOL -> struct.setBoolean(member, integer() != 0);
            case INT64, UINT64 -> struct.setLong(member, memory.get(JAVA_LONG_UNALIGNED, at));
            case FLOAT16 -> struct.setBinary(member, half());
            case BFLOAT16, FLOAT32 -> struct.setFloat(member, single());
            case FLOAT64 -> struct.setDouble(member, memory.get(JAVA_DOUBLE_UNALIGNED, at));
            default -> struct.setInt(member, integer());
        }
    }

    private void fill(ListBuilder list, int dimension) {
        for (int i = 0; i < shape[dimension]; i++) {
            if (dimension + 1 < shape.length) {
                list.addList(inner -> fill(inner, dimension + 1));
            } else {
                add(list);
                at += type.elementBytes();
            }
        }
    }

    private void add(ListBuilder list) {
        switch (type) {
            case BOOL -> list.addBoolean(integer() != 0);
            case INT64, UINT64 -> list.addLong(memory.get(JAVA_LONG_UNALIGNED, at));
            case FLOAT16 -> list.addBinary(half());
            case BFLOAT16, FLOAT32 -> list.addFloat(single());
            case FLOAT64 -> list.addDouble(memory.get(JAVA_DOUBLE_UNALIGNED, at));
            default -> list.addInt(integer());
        }
    }

    private int integer() {
        return switch (type) {
            case BOOL, INT8 -> memory.get(JAVA_BYTE, at);
            case UINT8 -> Byte.toUnsignedInt(memory.get(JAVA_BYTE, at));
            case INT16 -> memory.get(JAVA_SHORT_UNALIGNED, at);
            case UINT16 -> Short.toUnsignedInt(memory.get(JAVA_SHORT_UNALIGNED, at));
            case INT32, UINT32 -> memory.get(JAVA_INT_UNALIGNED, at);
            default -> throw new IllegalStateException(type + " does not go in an int");
        };
    }

    private byte[] half() {
        return memory.asSlice(at, Short.BYTES).toArray(JAVA_BYTE);
    }

    private float single() {
        return type == DataType.BFLOAT16
                ? Float.intBitsToFloat(memory.get(JAVA_SHORT_UNALIGNED, at) << Short.SIZE)
                : memory.get(JAVA_FLOAT_UNALIGNED, at);
    }
}
