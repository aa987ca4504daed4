package io.headrace.model;

import java.nio.ByteBuffer;
import java.util.List;

/** One sample's value in one field: the size of each dimension that varies, and the bytes. */
public record Value(List<Integer> sizes, ByteBuffer bytes) {
    public static final Value NULL = new Value(List.of(-1), ByteBuffer.allocate(0));

    public boolean isNull() {
        return equals(NULL);
    }

    public int length() {
        return bytes.remaining();
    }

    @Override
    public String toString() {
        return sizes + "#" + Integer.toHexString(bytes.hashCode());
    }
}
