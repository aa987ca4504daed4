package io.headrace.cli.page;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.headrace.Column;
import io.headrace.SavedColumn;
import io.headrace.spec.Field;
import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;

/** One field of a page, by row. See {@link Column}. */
public record Cells(
        Field field,
        MemorySegment memory,
        IntPredicate absent,
        IntPredicate present,
        IntToLongFunction offsets,
        IntToLongFunction byteSizes,
        IntFunction<int[]> shapes) {
    static Cells of(Column column) {
        return new Cells(
                column.field(),
                column.memory(),
                column::isAbsent,
                column::isPresent,
                column::offset,
                column::byteSize,
                column::shape);
    }

    static Cells of(SavedColumn column) {
        return new Cells(
                column.field(),
                column.memory(),
                column::isAbsent,
                column::isPresent,
                column::offset,
                column::byteSize,
                column::shape);
    }

    /** Of a row that is present. */
    public byte[] bytes(int row) {
        return memory.asSlice(offsets.applyAsLong(row), byteSizes.applyAsLong(row))
                .toArray(JAVA_BYTE);
    }
}
