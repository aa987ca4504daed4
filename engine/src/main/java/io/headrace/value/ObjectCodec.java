package io.headrace.value;

import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Limits;
import org.jspecify.annotations.Nullable;

/**
 * The value of an object field is one MessagePack value, with these extension types and no others:
 *
 * <pre>
 * 1  tuple    No bytes. It is the first item of an array, whose other items are the tuple's.
 * 2  integer  Two's complement, big-endian, for one that fits neither int64 nor uint64.
 * 3  array    type u8 | rank u8 | each dimension i32 | the elements, in row-major order. All little-endian.
 * 4  scalar   As an array, of rank 0. It is a NumPy scalar to Python.
 * 5  tensor   As an array. It is a PyTorch tensor to Python.
 * </pre>
 *
 * <p>The type is a {@link DataType#code()}. Text is valid UTF-8. A map's key is any value but a list, a map, an array,
 * a tensor, or a tuple that holds one. Lists, tuples and maps nest at most {@link Limits#NESTING} deep.
 *
 * <p>In Java a value is null, a {@code Boolean}, a {@code Long} (or a {@code BigInteger}, if it needs to be), a
 * {@code Double}, a {@code String}, a {@code byte[]}, a {@code List}, a {@code Map} that keeps its order, a
 * {@link Tuple} or an {@link ArrayValue}. Each method throws {@link BadInputException} for what it cannot convert.
 */
public final class ObjectCodec {
    static final byte TUPLE = 1;
    static final byte BIG_INTEGER = 2;
    static final byte ARRAY = 3;
    static final byte SCALAR = 4;
    static final byte TENSOR = 5;

    private ObjectCodec() {}

    /** Also takes a {@code Byte}, a {@code Short}, an {@code Integer} or a {@code Float}, and widens it. */
    public static byte[] encode(@Nullable Object value) {
        return ObjectEncoder.encode(value);
    }

    public static @Nullable Object decode(byte[] bytes) {
        return ObjectDecoder.decode(bytes);
    }

    /** The value of a json field. It may nest to any depth, since the store does not parse what it is given. */
    public static @Nullable Object fromJson(byte[] utf8) {
        return JsonDecoder.decode(utf8);
    }
}
