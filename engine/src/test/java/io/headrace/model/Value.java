package io.headrace.model;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * One sample's value in one field: the size of each dimension that varies, and the bytes.
 *
 * @param isInteger whether the bytes are an int64 that stands for a double. They stay a view, to show any later change
 */
public record Value(List<Integer> sizes, ByteBuffer bytes, boolean isInteger) {
    public static final Value NULL = new Value(List.of(-1), ByteBuffer.allocate(0));

    public Value(List<Integer> sizes, ByteBuffer bytes) {
        this(sizes, bytes, false);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Value value && sizes.equals(value.sizes) && meant().equals(value.meant());
    }

    @Override
    public int hashCode() {
        return meant().hashCode();
    }

    private ByteBuffer meant() {
        return isInteger
                ? Forms.score((double)
                                bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN).getLong())
                        .bytes
                : bytes;
    }

    public boolean isNull() {
        return equals(NULL);
    }

    public int length() {
        return bytes.remaining();
    }

    @Override
    public String toString() {
        return sizes + "#" + Integer.toHexString(hashCode());
    }
}
