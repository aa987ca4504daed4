package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Extents;
import io.headrace.internal.client.PendingWrite;
import io.headrace.spec.DataType;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * The store's memory for one column: its values end to end, in row order. Fill it in place or from an array;
 * whatever is left unwritten is zero. Once the samples are sent or given up, its views throw.
 *
 * <p>An array holds every row's elements, and nothing is cast: an {@code int[]} fills int32 or uint32, a
 * {@code short[]} any 16-bit type with its bits, and so on.
 */
public final class ColumnWriter {
    private final PendingWrite write;
    private String name = "";
    private Extents extents = new Extents();

    ColumnWriter(PendingWrite write) {
        this.write = write;
    }

    ColumnWriter pointAt(String name, Extents extents) {
        this.name = name;
        this.extents = extents;
        return this;
    }

    /** The whole column, to write in place. */
    public synchronized MemorySegment values() {
        extents.clean(memory(), extents.rows());
        return write.view(extents, extents.firstOffset(), extents.totalBytes());
    }

    /** One row's value, to write in place. */
    public synchronized MemorySegment value(int row) {
        extents.clean(memory(), Objects.checkIndex(row, extents.rows()) + 1);
        return write.view(extents, extents.offset(row), extents.byteSize(row));
    }

    /** Copies bytes as they are, whatever the field's type. */
    public void copyFrom(MemorySegment source) {
        if (source.byteSize() != extents.totalBytes()) {
            throw wrongLength(extents.totalBytes(), source.byteSize(), "bytes");
        }
        MemorySegment.copy(source, 0, memory(), extents.firstOffset(), source.byteSize());
        extents.markFilled();
    }

    public void copyFrom(boolean[] source) {
        long offset = start(source.length, type() == DataType.BOOL, "boolean");
        for (int i = 0; i < source.length; i++) {
            memory().set(JAVA_BOOLEAN, offset + i, source[i]);
        }
    }

    public void copyFrom(byte[] source) {
        long offset = start(source.length, type().elementBytes() == 1, "byte");
        MemorySegment.copy(source, 0, memory(), JAVA_BYTE, offset, source.length);
    }

    public void copyFrom(short[] source) {
        long offset = start(source.length, type().elementBytes() == 2, "short");
        MemorySegment.copy(source, 0, memory(), JAVA_SHORT, offset, source.length);
    }

    public void copyFrom(int[] source) {
        long offset = start(source.length, type() == DataType.INT32 || type() == DataType.UINT32, "int");
        MemorySegment.copy(source, 0, memory(), JAVA_INT, offset, source.length);
    }

    public void copyFrom(long[] source) {
        long offset = start(source.length, type() == DataType.INT64 || type() == DataType.UINT64, "long");
        MemorySegment.copy(source, 0, memory(), JAVA_LONG, offset, source.length);
    }

    public void copyFrom(float[] source) {
        long offset = start(source.length, type() == DataType.FLOAT32, "float");
        MemorySegment.copy(source, 0, memory(), JAVA_FLOAT, offset, source.length);
    }

    public void copyFrom(double[] source) {
        long offset = start(source.length, type() == DataType.FLOAT64, "double");
        MemorySegment.copy(source, 0, memory(), JAVA_DOUBLE, offset, source.length);
    }

    private long start(int elements, boolean typeMatches, String javaType) {
        if (!typeMatches) {
            throw new BadInputException(
                    "field `" + name + "` is " + extents.field() + ", and cannot be filled from " + javaType + "[]");
        }
        if ((long) elements * type().elementBytes() != extents.totalBytes()) {
            throw wrongLength(extents.totalBytes() / type().elementBytes(), elements, "elements");
        }
        extents.markFilled();
        return extents.firstOffset();
    }

    private BadInputException wrongLength(long needed, long given, String unit) {
        return new BadInputException("field `" + name + "`: " + extents.rows() + " values of " + extents.field()
                + " have " + needed + " " + unit + ", not " + given);
    }

    private DataType type() {
        return extents.field().type();
    }

    private MemorySegment memory() {
        return extents.memory(write.attachment().slab());
    }
}
