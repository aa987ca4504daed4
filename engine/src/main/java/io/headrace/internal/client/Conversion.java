package io.headrace.internal.client;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.Mark;
import io.headrace.spec.DataType;
import io.headrace.value.ObjectCodec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A private copy of a column, some of whose values were written before its field had today's type. All have it here. */
public record Conversion(Extents extents, MemorySegment memory) {
    public static boolean isNeededFor(Extents column) {
        return column.has(Mark.EARLIER) || column.has(Mark.EMPTY_LIST);
    }

    public static Conversion of(Extents column, MemorySegment slab) {
        boolean isSized = column.field().type().isSized();
        Extents extents = new Extents();
        extents.reset(column.field(), column.rows(), true, true);
        System.arraycopy(column.sizes(), 0, extents.sizes(), 0, column.sizeCount());
        MemorySegment[] values = new MemorySegment[column.rows()];
        for (int row = 0; row < values.length; row++) {
            byte mark = column.mark(row);
            values[row] = slab.asSlice(column.offset(row), column.byteSize(row));
            if (isSized && (mark == Mark.EARLIER || mark == Mark.EMPTY_LIST)) {
                values[row] = MemorySegment.ofArray(encodeAgain(column.field().type(), mark, values[row]));
                extents.sizes()[row] = (int) values[row].byteSize();
            }
            extents.setMark(row, mark == Mark.ABSENT || mark == Mark.NULL ? mark : Mark.VALUE);
        }
        extents.measure("");
        MemorySegment memory = Arena.ofAuto().allocate(extents.totalBytes(), Long.BYTES);
        for (int row = 0; row < values.length; row++) {
            MemorySegment target =
                    memory.asSlice(extents.offset(row), extents.byteSize(row)).copyFrom(values[row]);
            for (long at = 0;
                    !isSized && column.mark(row) == Mark.EARLIER && at < target.byteSize();
                    at += Long.BYTES) {
                target.set(JAVA_DOUBLE, at, (double) target.get(JAVA_LONG, at));
            }
        }
        return new Conversion(extents, memory.asReadOnly());
    }

    private static byte[] encodeAgain(DataType type, byte mark, MemorySegment json) {
        if (type == DataType.JSON) {
            return "[]".getBytes(UTF_8);
        }
        return ObjectCodec.encode(mark == Mark.EMPTY_LIST ? List.of() : ObjectCodec.fromJson(json.toArray(JAVA_BYTE)));
    }
}
