package io.headrace.spec;

import io.headrace.error.BadInputException;
import java.util.Arrays;
import java.util.Locale;

/** The type of a field's elements. Numbers are little-endian, and a bool is one byte, 0 or 1. */
public enum DataType {
    BOOL(1, 1),
    INT8(2, 1),
    INT16(3, 2),
    INT32(4, 4),
    INT64(5, 8),
    UINT8(6, 1),
    UINT16(7, 2),
    UINT32(8, 4),
    UINT64(9, 8),
    FLOAT16(10, 2),
    BFLOAT16(11, 2),
    FLOAT32(12, 4),
    FLOAT64(13, 8),
    /** UTF-8. */
    TEXT(14, 1),
    BYTES(15, 1),
    /** One JSON value in UTF-8. The store does not parse it. */
    JSON(16, 1),
    /** Of a field that has had only nulls, or with one varying dimension only nulls and empty lists. It can become any other. */
    NULL(17, 1),
    /** One MessagePack value. A JSON field that is not declared becomes this at the first such write. */
    OBJECT(18, 1),
    /** It has no bytes: the fields whose names begin with its own and a dot are its leaves, and are read with it. */
    NESTED(19, 1);

    private final int code;
    private final int elementBytes;

    DataType(int code, int elementBytes) {
        this.code = code;
        this.elementBytes = elementBytes;
    }

    /** The type with this name, such as {@code "int32"}. */
    public static DataType named(String name) {
        return Arrays.stream(values())
                .filter(type -> type.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> new BadInputException(
                        "`" + name + "` is not a type; the types are " + Arrays.toString(values())));
    }

    /** The number that stands for this type in files. It never changes. */
    public int code() {
        return code;
    }

    public int elementBytes() {
        return elementBytes;
    }

    /** Whether it is a type of number, so that its values have a shape. */
    public boolean isArray() {
        return code <= FLOAT64.code;
    }

    /** True for text, bytes, JSON and objects, whose values have a length and no shape. */
    public boolean isSized() {
        return this == TEXT || this == BYTES || this == JSON || this == OBJECT;
    }

    public boolean isInteger() {
        return code >= INT8.code && code <= UINT64.code;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
