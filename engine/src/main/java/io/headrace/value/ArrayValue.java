package io.headrace.value;

import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Limits;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;

/**
 * Typed numbers inside an object.
 *
 * @param data the elements, little-endian and in row-major order, from the buffer's position to its limit. They are
 *     not copied.
 */
public record ArrayValue(Kind kind, DataType type, List<Integer> shape, ByteBuffer data) {
    /** As many as every release of NumPy allows. */
    static final int MAX_RANK = 32;

    /** What Python reads it as. */
    public enum Kind {
        /** A NumPy array. */
        ARRAY,
        /** A NumPy scalar, which has no dimensions. */
        SCALAR,
        /** A PyTorch tensor. */
        TENSOR
    }

    public ArrayValue {
        shape = List.copyOf(shape);
        data = data.slice().asReadOnlyBuffer();
        if (type.code() > DataType.FLOAT64.code()) {
            throw new BadInputException("an array holds numbers, not " + type);
        }
        if (kind == Kind.SCALAR && !shape.isEmpty()) {
            throw new BadInputException("a scalar has no dimensions");
        }
        if (bytesOf(type, shape) != data.remaining()) {
            throw new BadInputException(
                    "an array of " + type + " and shape " + shape + " cannot have " + data.remaining() + " bytes");
        }
    }

    /** A read-only, little-endian view with a position of its own. */
    @Override
    public ByteBuffer data() {
        return data.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The number of elements. */
    public int size() {
        return data.remaining() / type.elementBytes();
    }

    /** Counting in row-major order. A {@code Boolean}, a {@code Long}, a {@code BigInteger} or a {@code Double}. */
    public Object element(int index) {
        int at = Objects.checkIndex(index, size()) * type.elementBytes();
        ByteBuffer bytes = data();
        return switch (type) {
            case BOOL -> bytes.get(at) != 0;
            case INT8 -> (long) bytes.get(at);
            case INT16 -> (long) bytes.getShort(at);
            case INT32 -> (long) bytes.getInt(at);
            case INT64 -> bytes.getLong(at);
            case UINT8 -> Byte.toUnsignedLong(bytes.get(at));
            case UINT16 -> Short.toUnsignedLong(bytes.getShort(at));
            case UINT32 -> Integer.toUnsignedLong(bytes.getInt(at));
            case UINT64 -> ObjectDecoder.narrowed(new BigInteger(Long.toUnsignedString(bytes.getLong(at))));
            case FLOAT16 -> (double) Float.float16ToFloat(bytes.getShort(at));
            case BFLOAT16 -> (double) Float.intBitsToFloat(bytes.getShort(at) << 16);
            case FLOAT32 -> (double) bytes.getFloat(at);
            default -> bytes.getDouble(at);
        };
    }

    /** The other dimensions of an empty array are bounded too, or NumPy could not make it. */
    private static long bytesOf(DataType type, List<Integer> shape) {
        if (shape.size() > MAX_RANK) {
            throw new BadInputException("an array can have at most " + MAX_RANK + " dimensions");
        }
        long bytes = type.elementBytes();
        for (int size : shape) {
            bytes *= Math.max(size, 1);
            if (size < 0 || bytes > Limits.VALUE_BYTES) {
                throw new BadInputException("an array's shape must be within the limit of 1 GiB, and is " + shape);
            }
        }
        return shape.contains(0) ? 0 : bytes;
    }
}
