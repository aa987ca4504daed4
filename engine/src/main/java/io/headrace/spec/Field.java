package io.headrace.spec;

import io.headrace.error.BadInputException;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The type and shape of one sample's value in a field.
 *
 * {@snippet :
 * Field.of(FLOAT32)                      // one number
 * Field.of(INT32, 1024)                  // dense
 * Field.of(INT32, VARIES)                // ragged
 * Field.of(UINT8, VARIES, VARIES, 3)     // images of any size
 * }
 */
public final class Field {
    /** A dimension whose size each value has for itself. */
    public static final int VARIES = -1;

    public static final Field TEXT = of(DataType.TEXT);
    public static final Field BYTES = of(DataType.BYTES);
    public static final Field JSON = of(DataType.JSON);
    public static final Field OBJECT = of(DataType.OBJECT);
    public static final Field NESTED = of(DataType.NESTED);
    public static final Field NULL = of(DataType.NULL);

    private final DataType type;
    private final int[] shape;
    private final boolean hasLooseNumbers;
    private final boolean hasLooseShape;
    private final int sizesPerValue;
    private final long unitBytes;

    private Field(DataType type, int[] shape, boolean hasLooseNumbers, boolean hasLooseShape) {
        this.type = type;
        this.shape = shape;
        this.hasLooseNumbers = hasLooseNumbers && type == DataType.INT64;
        this.hasLooseShape = hasLooseShape && type.isArray() && shape.length > 1 && shape[0] == VARIES;
        if (shape.length > Limits.DIMENSIONS) {
            throw new BadInputException(
                    "a field can have at most " + Limits.DIMENSIONS + " dimensions, not " + shape.length);
        }
        boolean isOfEmptyLists = type == DataType.NULL && shape.length == 1 && shape[0] == VARIES;
        if (!type.isArray() && shape.length > 0 && !isOfEmptyLists) {
            throw new BadInputException("a " + type + " field has no shape");
        }
        int varying = type.isSized() ? 1 : 0;
        long bytes = type.isArray() || type.isSized() ? type.elementBytes() : 0;
        for (int size : shape) {
            if (size < VARIES) {
                throw new BadInputException("a dimension cannot have the size " + size);
            }
            varying += size == VARIES ? 1 : 0;
            bytes = size == VARIES ? bytes : cappedProduct(bytes, size);
        }
        if (bytes > Limits.VALUE_BYTES) {
            throw new BadInputException("a value of " + this + " is past the limit of 1 GiB");
        }
        sizesPerValue = varying;
        unitBytes = bytes;
    }

    public static Field of(DataType type, int... shape) {
        return new Field(type, shape.clone(), false, false);
    }

    /**
     * For a write of int64 numbers that came with no type, and are each exact as a double. While every write to a field
     * is such, a write of float64 turns it into float64.
     */
    public Field withLooseNumbers() {
        return new Field(type, shape, true, hasLooseShape);
    }

    /**
     * For a write whose first dimension varies, and whose others are only what its rows happen to share. If it is a
     * field's first, a later write can make those vary too.
     */
    public Field withLooseShape() {
        return new Field(type, shape, hasLooseNumbers, true);
    }

    /** The same type and shape, with nothing loose. */
    public Field firm() {
        return hasLooseNumbers || hasLooseShape ? new Field(type, shape, false, false) : this;
    }

    public boolean hasLooseNumbers() {
        return hasLooseNumbers;
    }

    public boolean hasLooseShape() {
        return hasLooseShape;
    }

    public DataType type() {
        return type;
    }

    public int[] shape() {
        return shape.clone();
    }

    public int rank() {
        return shape.length;
    }

    public int dimension(int axis) {
        return shape[axis];
    }

    /** How many sizes describe one value: one for each varying dimension, or the byte count of a sized type. */
    public int sizesPerValue() {
        return sizesPerValue;
    }

    /** The bytes of a value whose sizes are all 1. For a dense field, the bytes of every value. */
    public long unitBytes() {
        return unitBytes;
    }

    /** The bytes of row {@code row}, given every row's sizes end to end. Past the limit, any number past it. */
    public long valueBytes(int[] sizes, int row) {
        long bytes = unitBytes;
        for (int i = row * sizesPerValue; i < (row + 1) * sizesPerValue; i++) {
            bytes = cappedProduct(bytes, sizes[i]);
        }
        return bytes;
    }

    private static long cappedProduct(long bytes, int size) {
        return Math.min(bytes * size, Limits.VALUE_BYTES + 1L);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Field field
                        && type == field.type
                        && Arrays.equals(shape, field.shape)
                        && hasLooseNumbers == field.hasLooseNumbers
                        && hasLooseShape == field.hasLooseShape);
    }

    @Override
    public int hashCode() {
        return 31 * type.code() + Arrays.hashCode(shape);
    }

    /** Such as {@code int32[?, 3]}. */
    @Override
    public String toString() {
        return shape.length == 0
                ? type.toString()
                : Arrays.stream(shape)
                        .mapToObj(size -> size == VARIES ? "?" : Integer.toString(size))
                        .collect(Collectors.joining(", ", type + "[", "]"));
    }
}
