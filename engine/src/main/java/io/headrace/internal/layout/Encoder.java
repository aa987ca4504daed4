package io.headrace.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Writes a command or a reply from front to back. */
public final class Encoder {
    private final LongFunction<Region> atLeast;
    private final long maxBytes;
    private Region memory;
    private long room;
    private long length;

    public Encoder(Region memory) {
        this(_ -> memory, memory.size());
    }

    /** @param atLeast returns memory of so many bytes or more, which begins with all that has been written */
    public Encoder(LongFunction<Region> atLeast, long maxBytes) {
        this.atLeast = atLeast;
        this.maxBytes = maxBytes;
        memory = atLeast.apply(0);
        room = Math.min(memory.size(), maxBytes);
    }

    /** Valid until more is written or skipped, which may move it. */
    public Region memory() {
        return memory;
    }

    public int length() {
        return (int) length;
    }

    public Encoder reset() {
        length = 0;
        return this;
    }

    /** Leaves room for the caller to fill, and returns where it starts. */
    public long skip(long bytes) {
        long start = length;
        if (bytes > room - start) {
            grow(bytes);
        }
        length = start + bytes;
        return start;
    }

    private void grow(long moreBytes) {
        if (moreBytes > maxBytes - length) {
            throw new BadInputException("one call can describe at most 1 GiB of ids, sizes and keys: split it");
        }
        memory = atLeast.apply(length + moreBytes);
        room = Math.min(memory.size(), maxBytes);
    }

    public Encoder putByte(byte value) {
        long at = skip(Byte.BYTES);
        memory.putByte(at, value);
        return this;
    }

    public Encoder putInt(int value) {
        long at = skip(Integer.BYTES);
        memory.putInt(at, value);
        return this;
    }

    public Encoder putLong(long value) {
        long at = skip(Long.BYTES);
        memory.putLong(at, value);
        return this;
    }

    public Encoder putDouble(double value) {
        long at = skip(Double.BYTES);
        memory.putDouble(at, value);
        return this;
    }

    public Encoder putDoubles(double[] values, int count) {
        long at = skip((long) count * Double.BYTES);
        memory.putDoubles(at, values, count);
        return this;
    }

    public Encoder putInts(int[] values, int count) {
        long at = skip((long) count * Integer.BYTES);
        memory.putInts(at, values, count);
        return this;
    }

    public Encoder putLongs(long[] values, int count) {
        long at = skip((long) count * Long.BYTES);
        memory.putLongs(at, values, count);
        return this;
    }

    public Encoder putBytes(byte[] bytes) {
        putInt(bytes.length);
        long at = skip(bytes.length);
        memory.putBytes(at, bytes);
        return this;
    }

    /** With no count before them. */
    public Encoder putCopy(Region source, long offset, long bytes) {
        long at = skip(bytes);
        memory.copyFrom(at, source, offset, bytes);
        return this;
    }

    public Encoder putText(String text) {
        return putBytes(text.getBytes(UTF_8));
    }

    public Encoder putType(Field field) {
        putInt(FieldTypes.codeOf(field)).putInt(field.rank());
        for (int axis = 0; axis < field.rank(); axis++) {
            putInt(field.dimension(axis));
        }
        return this;
    }

    public Encoder putTypeIfAny(@Nullable Field field) {
        return field == null ? putInt(0) : putType(field);
    }

    public Encoder putIds(IdRuns ids) {
        putInt(ids.runs());
        long at = skip((long) ids.runs() * HoldLayout.RUN_BYTES);
        ids.write(memory, at);
        return this;
    }
}
