package io.headrace.internal.slab;

import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.Region;
import io.headrace.spec.Limits;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How long each value of a column is. It reads the sizes where they lie, in a command. Reusable. */
public final class ValueSizes {
    private @Nullable Region sizes;
    private long sizesAt;
    private int sizesPerValue;
    private int rows;
    private long totalBytes;
    private long unitBytes;

    /** A value's length goes with the product of its sizes. Follow with {@link #measure} to ask about single rows. */
    public void wrap(int rows, long totalBytes, Region sizes, long sizesAt, int sizesPerValue) {
        this.rows = rows;
        this.totalBytes = totalBytes;
        this.sizes = sizes;
        this.sizesAt = sizesAt;
        this.sizesPerValue = sizesPerValue;
    }

    /** Throws {@link MalformedException} if the sizes cannot add up to the total. */
    public void measure() {
        long units = sizesPerValue == 0 ? rows : 0;
        for (int row = 0; sizesPerValue != 0 && row < rows; row++) {
            units += unitsOf(row);
        }
        if (units == 0 || totalBytes % units != 0) {
            throw new MalformedException("sizes that do not add up to " + totalBytes + " bytes");
        }
        unitBytes = totalBytes / units;
    }

    public int rows() {
        return rows;
    }

    public long totalBytes() {
        return totalBytes;
    }

    public long bytesOf(int row) {
        return unitsOf(row) * unitBytes;
    }

    /** The first row, from this one on, that no longer fits if they are laid end to end in so many bytes. */
    public int endWithin(int from, long roomBytes) {
        if (sizesPerValue == 0) {
            return (int) Math.min(rows, from + roomBytes / unitBytes);
        }
        int to = from;
        for (long left = roomBytes; to < rows && bytesOf(to) <= left; to++) {
            left -= bytesOf(to);
        }
        return to;
    }

    public long bytesOf(int from, int to) {
        long units = sizesPerValue == 0 ? to - from : 0;
        for (int row = from; sizesPerValue != 0 && row < to; row++) {
            units += unitsOf(row);
        }
        return units * unitBytes;
    }

    private long unitsOf(int row) {
        long units = 1;
        for (int i = 0; i < sizesPerValue; i++) {
            int size = Objects.requireNonNull(sizes).getInt(sizesAt + ((long) row * sizesPerValue + i) * Integer.BYTES);
            units = Math.min(units * Integer.toUnsignedLong(size), Limits.VALUE_BYTES + 1L);
        }
        return units;
    }
}
