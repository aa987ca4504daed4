package io.headrace.internal.layout;

/** Bytes that nothing in this release would write. A client that sends them is dropped, and a file is refused. */
public final class MalformedException extends RuntimeException {
    public MalformedException(String message) {
        super(message);
    }

    public static MalformedException ofLaterRelease(String kind, String name) {
        return new MalformedException(
                kind + " `" + name + "`, which this release does not know: use the release that wrote it");
    }

    public static void require(boolean condition, String fault) {
        if (!condition) {
            throw new MalformedException(fault);
        }
    }
}
