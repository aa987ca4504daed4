package io.headrace;

import io.headrace.internal.client.Conversion;
import io.headrace.internal.client.Extents;
import io.headrace.internal.layout.Mark;
import io.headrace.spec.Field;
import java.lang.foreign.MemorySegment;

/** One field of some {@link SavedSamples}. Each method is as in {@link Column}, but values may not be aligned. */
public final class SavedColumn {
    private final Extents extents;
    private final MemorySegment memory;

    SavedColumn(Extents saved, MemorySegment file) {
        Conversion converted = Conversion.isNeededFor(saved) ? Conversion.of(saved, file) : null;
        extents = converted == null ? saved : converted.extents();
        memory = converted == null ? file : converted.memory();
    }

    public Field field() {
        return extents.field();
    }

    public boolean isPresent(int row) {
        return extents.mark(row) == Mark.VALUE;
    }

    public boolean isAbsent(int row) {
        return extents.mark(row) == Mark.ABSENT;
    }

    public MemorySegment memory() {
        return memory;
    }

    public long offset(int row) {
        return extents.offset(row);
    }

    public long byteSize(int row) {
        return extents.byteSize(row);
    }

    public int[] shape(int row) {
        return extents.shape(row);
    }
}
