package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where in the slab each value of one column lies, and its shape. Reusable. */
public final class Extents {
    private Field field = Field.BYTES;
    private int rows;
    private int[] sizes = {};
    /** Unused for a dense column that is packed. */
    private long[] offsets = {};

    private byte[] marks = {};
    private boolean isMarked;
    /** The values that each sample has, if it has a window of them; otherwise 0. Each value then counts as a row here. */
    private int windowSteps;

    private byte[] isInside = {};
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

    public int windowSteps() {
        return windowSteps;
    }

    /** False for a step of a window that lies past an end of its episode. */
    public boolean isInside(int row) {
        return windowSteps == 0 || isInside[Objects.checkIndex(row, rows)] != 0;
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
        return firstOffset + (isEven() ? row * field.unitBytes() : offsets[row]);
    }

    public long byteSize(int row) {
        if (isPublished()) {
            return sizes[Objects.checkIndex(row, rows)] * field.unitBytes();
        }
        return Mark.hasBytes(mark(row)) ? field.valueBytes(sizes, row) : 0;
    }

    public byte mark(int row) {
        Objects.checkIndex(row, rows);
        return isMarked ? marks[row] : Mark.VALUE;
    }

    public boolean has(byte mark) {
        for (int row = 0; isMarked && row < rows; row++) {
            if (marks[row] == mark) {
                return true;
            }
        }
        return false;
    }

    public boolean isMarked() {
        return isMarked;
    }

    /** A stretch of a published value may be longer than any sample's value. */
    @SuppressWarnings("ReferenceEquality") // A field of the same type is held to the limit.
    private boolean isPublished() {
        return field == PublicationLayout.TYPE;
    }

    /** Whether every row has the same bytes. */
    private boolean isEven() {
        return field.sizesPerValue() == 0 && !isMarked;
    }

    public int[] shape(int row) {
        int next = Objects.checkIndex(row, rows) * field.sizesPerValue();
        int[] shape = field.shape();
        for (int i = 0; i < shape.length; i++) {
            shape[i] = shape[i] == Field.VARIES ? sizes[next++] : shape[i];
        }
        return shape;
    }

    /** These samples' values in a column that was read, where they lie. */
    Extents select(int[] samples) {
        int steps = Math.max(1, windowSteps);
        int[] chosen = new int[samples.length * steps];
        Arrays.setAll(chosen, row -> samples[row / steps] * steps + row % steps);
        Extents part = new Extents();
        part.reset(field, chosen.length, false, isMarked);
        part.windowSteps = windowSteps;
        part.isInside = new byte[chosen.length];
        int width = field.sizesPerValue();
        for (int row = 0; row < chosen.length; row++) {
            part.offsets[row] = offset(chosen[row]);
            part.isInside[row] = (byte) (isInside(chosen[row]) ? 1 : 0);
            System.arraycopy(sizes, chosen[row] * width, part.sizes, row * width, width);
            if (isMarked) {
                part.marks[row] = marks[chosen[row]];
            }
        }
        part.measure("");
        return part;
    }

    /** Copies the values end to end. */
    public void gather(MemorySegment slab, MemorySegment target) {
        long at = 0;
        for (int row = 0; row < rows; row++) {
            long bytes = byteSize(row);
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

    /** The rows that the store must find room for, as RESERVE counts them. */
    int placedRows() {
        return isMarked && field.sizesPerValue() == 0 ? (int) (totalBytes / field.unitBytes()) : rows;
    }

    /** Reads all that follows the type in a manifest's column. */
    public void decode(int head, Field type, int rowCount, Decoder in) {
        int steps = (head & ManifestLayout.WINDOWED) == 0 ? 0 : in.getInt();
        reset(
                (head & ManifestLayout.TAG_MASK) == PublicationLayout.FIELD ? PublicationLayout.TYPE : type,
                rowCount * Math.max(1, steps),
                (head & ManifestLayout.PACKED) != 0,
                (head & ManifestLayout.MARKED) != 0);
        windowSteps = steps;
        if (steps > 0) {
            isInside = isInside.length < rows ? new byte[rows] : isInside;
            in.getBytes(isInside, rows);
        }
        if (packed) {
            firstOffset = in.getLong();
        } else {
            in.getLongs(offsets, rows);
        }
        if (isMarked) {
            in.getBytes(marks, rows);
        }
        if (sizeCount() > 0) {
            in.getInts(sizes, sizeCount());
        }
        measure("");
    }

    /** Reads all that follows the type in a column that a remote client writes. */
    void decodeWritten(Field type, int rowCount, boolean hasNulls, Decoder in) {
        reset(type, rowCount, true, hasNulls);
        firstOffset = 0;
        if (hasNulls) {
            in.getBytes(marks, rows);
        }
        for (int row = 0; hasNulls && row < rows; row++) {
            MalformedException.require(
                    marks[row] == Mark.VALUE || marks[row] == Mark.ABSENT, "a wrong flag for a null");
        }
        in.getInts(sizes, sizeCount());
        measure("");
    }

    /** Follow by filling {@link #sizes} and any marks, and then {@link #measure}. */
    void reset(Field field, int rows, boolean packed, boolean isMarked) {
        this.field = field;
        this.rows = rows;
        this.packed = packed;
        this.isMarked = isMarked;
        cleanRows = 0;
        windowSteps = 0;
        staging = null;
        if (sizes.length < sizeCount()) {
            sizes = new int[sizeCount()];
        }
        if (offsets.length < rows && (!packed || !isEven())) {
            offsets = new long[rows];
        }
        if (isMarked && marks.length < rows) {
            marks = new byte[rows];
        }
    }

    void setMark(int row, byte mark) {
        marks[row] = mark;
    }

    void placeAt(long offset) {
        firstOffset = offset;
    }

    /** Adds up the sizes, and refuses any that are impossible. */
    void measure(String name) {
        if (isEven()) {
            totalBytes = rows * field.unitBytes();
            return;
        }
        for (int i = 0; i < sizeCount(); i++) {
            if (sizes[i] < 0) {
                throw new BadInputException("field `" + name + "`: a size cannot be " + sizes[i]);
            }
            if (sizes[i] > 0 && (field.type() == DataType.NULL || !Mark.hasBytes(mark(i / field.sizesPerValue())))) {
                throw new BadInputException(
                        "field `" + name + "`: row " + i / field.sizesPerValue() + " is null, so its sizes must be 0");
            }
        }
        totalBytes = 0;
        for (int row = 0; row < rows; row++) {
            long bytes = byteSize(row);
            if (bytes > Limits.VALUE_BYTES && !isPublished()) {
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
