package io.headrace.gpu;

import io.headrace.Column;
import java.lang.foreign.MemorySegment;
import java.util.function.ObjLongConsumer;

/** The stretches of a column that lie end to end in the store. */
final class Runs {
    private Runs() {}

    /** Gives each run, in row order, with its offset in the buffer. */
    static void forEach(Column column, PackedColumn place, int rows, ObjLongConsumer<MemorySegment> action) {
        if (column.isPacked()) {
            action.accept(column.values(), place.start);
            return;
        }
        for (int first = 0, next = 0; first < rows; first = next) {
            long start = column.offset(first);
            long end = start;
            while (next < rows && column.offset(next) == end) {
                end += column.byteSize(next++);
            }
            action.accept(column.memory().asSlice(start, end - start), place.offset(first));
        }
    }
}
