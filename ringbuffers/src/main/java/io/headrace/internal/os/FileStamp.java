package io.headrace.internal.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The first eight bytes of every file: four ASCII letters, then a 32-bit version. The stamp is written last, so a file
 * that has one is whole.
 */
public record FileStamp(String magic, int version) {
    public static final int BYTES = Long.BYTES;

    public long word() {
        return ByteBuffer.allocate(BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(magic.getBytes(US_ASCII))
                .putInt(version)
                .getLong(0);
    }

    public void write(Region file) {
        file.putLongRelease(0, word());
    }

    public static boolean isBlank(Region file) {
        return file.size() < BYTES || file.getLongVolatile(0) == 0;
    }

    /** 0 for a blank file. */
    public static int versionOf(Region file) {
        return isBlank(file) ? 0 : (int) (file.getLongVolatile(0) >>> Integer.SIZE);
    }

    /** Checks that a file has this stamp, and is no shorter than its layout. */
    public void check(Region file, long leastBytes, Object name) throws IOException {
        check(isBlank(file) ? 0 : file.getLongVolatile(0), name);
        if (file.size() < leastBytes) {
            throw new IOException(name + " is truncated: it has " + file.size() + " of " + leastBytes + " bytes");
        }
    }

    public FileStamp withVersion(int other) {
        return new FileStamp(magic, other);
    }

    public boolean isOn(Region file) {
        return !isBlank(file) && file.getLongVolatile(0) == word();
    }

    public boolean hasMagic(long found) {
        return (int) found == (int) word();
    }

    public void check(long found, Object name) throws IOException {
        if (!hasMagic(found)) {
            throw new IOException(name + " is not a Headrace file of this kind: it does not begin with " + magic);
        }
        if (found != word()) {
            throw new IOException(
                    name + " has format version " + (found >>> Integer.SIZE) + ", and this release reads version "
                            + version + ": use the release that wrote it, or a later one");
        }
    }
}
