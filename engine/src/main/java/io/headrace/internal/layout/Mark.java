package io.headrace.internal.layout;

/** What one sample has in one field, as manifests and snapshots give it. Only the last and a value have bytes. */
public final class Mark {
    public static final byte ABSENT = 0;
    public static final byte VALUE = 1;
    public static final byte NULL = 2;
    /** In a field of JSON or objects. In one of arrays it is a value whose sizes are 0. */
    public static final byte EMPTY_LIST = 3;
    /** A value in the type that the field's has grown out of: int64 in a field of float64, or JSON in one of objects. */
    public static final byte EARLIER = 4;

    private Mark() {}

    public static boolean hasBytes(byte mark) {
        return mark == VALUE || mark == EARLIER;
    }
}
