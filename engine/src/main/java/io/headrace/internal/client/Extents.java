package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where in the slab each value of one column lies, and its shape. Reusable. */
public final class Extents {
    private Field field = Field.BYTES;
    private int rows;
    private int[] sizes = {};
    /** Unused for a dense column that is packed. */
    private long[] offsets = {};

    private boolean packed;
    private long firstOffset;
    private long totalBytes;
    /** Of a column being written: the rows from here on still have whatever was in their pages. */
    private int cleanRows;
    /** Of a column being written: the buffer that its offsets refer to, if not the slab. */
    private Stagings.@Nullable Staging staging;

    public Field field() {
        return field;
    }

    public int rows() {
        return rows;
    }

    public boolean isPacked() {
        return packed;
    }

    /** Of a packed column. */
    public long firstOffset() {
        return firstOffset;
    }

    public long totalBytes() {
        return totalBytes;
    }

    public long offset(int row) {
        Objects.checkIndex(row, rows);
        if (!packed) {
            return offsets[row];
        }
        return firstOffset + (field.sizesPerValue() == 0 ? row * field.unitBytes() : offsets[row]);
    }

    public long byteSize(int row) {
        return field.valueBytes(sizes, Objects.checkIndex(row, rows));
    }

    public int[] shape(int row) {
        int next = Objects.checkIndex(row, rows) * field.sizesPerValue();
        int[] shape = field.shape();
        for (int i = 0; i < shape.length; i++) {
            shape[i] = shape[i] == Field.VARIES ? sizes[next++] : shape[i];
        }
        return shape;
    }

    /** Copies the values end to end. */
    public void gather(MemorySegment slab, MemorySegment target) {
        long at = 0;
        for (int row = 0; row < rows; row++) {
            long bytes = field.valueBytes(sizes, row);
            MemorySegment.copy(slab, offset(row), target, at, bytes);
            at += bytes;
        }
    }

    /** The memory that the offsets refer to. */
    public MemorySegment memory(MemorySegment slab) {
        return staging == null ? slab : staging.memory();
    }

    Stagings.@Nullable Staging staging() {
        return staging;
    }

    /** Puts the values at the start of a private buffer. */
    void stageIn(Stagings.Staging staging) {
        this.staging = staging;
        firstOffset = 0;
    }

    /** Zeroes those of the first {@code rowCount} values that have been neither filled nor zeroed yet. */
    public void clean(MemorySegment slab, int rowCount) {
        while (cleanRows < rowCount) {
            long start = offset(cleanRows);
            long end = start;
            while (cleanRows < rowCount && offset(cleanRows) == end) {
                end += byteSize(cleanRows++);
            }
            slab.asSlice(start, end - start).fill((byte) 0);
        }
    }

    /** Every value has been written whole. */
    public void markFilled() {
        cleanRows = rows;
    }

    int[] sizes() {
        return sizes;
    }

    int sizeCount() {
        return rows * field.sizesPerValue();
    }

    /** Follow by filling {@link #sizes}, and {@link #offsets} unless packed, and then {@link #measure}. */
    void reset(Field field, int rows, boolean packed) {
        this.field = field;
        this.rows = rows;
        this.packed = packed;
        cleanRows = 0;
        staging = null;
        if (sizes.length < sizeCount()) {
            sizes = new int[sizeCount()];
        }
        if (offsets.length < rows && (!packed || field.sizesPerValue() != 0)) {
            offsets = new long[rows];
        }
    }

    long[] offsets() {
        return offsets;
    }

    void placeAt(long offset) {
        firstOffset = offset;
    }

    /** Adds up the sizes, and refuses any that are impossible. */
    void measure(String name) {
        if (field.sizesPerValue() == 0) {
            totalBytes = rows * field.unitBytes();
            return;
        }
        for (int i = 0; i < sizeCount(); i++) {
            if (sizes[i] < 0) {
                throw new BadInputException("field `" + name + "`: a size cannot be " + sizes[i]);
            }
        }
        totalBytes = 0;
        for (int row = 0; row < rows; row++) {
            long bytes = field.valueBytes(sizes, row);
            if (bytes > Limits.VALUE_BYTES) {
                throw new BadInputException(
                        "field `" + name + "`: row " + row + " is past the limit of 1 GiB in a value");
            }
            if (packed) {
                offsets[row] = totalBytes;
            }
            totalBytes += bytes;
        }
    }
}
