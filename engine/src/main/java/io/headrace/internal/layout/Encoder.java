package io.headrace.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import org.jspecify.annotations.Nullable;

/** Writes a command or a reply from front to back. */
public final class Encoder {
    private final Region memory;
    private long length;

    public Encoder(Region memory) {
        this.memory = memory;
    }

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
        if (bytes > memory.size() - start) {
            throw new BadInputException("one call can describe at most 1 GiB of ids, sizes and keys: split it");
        }
        length = start + bytes;
        return start;
    }

    public Encoder putInt(int value) {
        memory.putInt(skip(Integer.BYTES), value);
        return this;
    }

    public Encoder putLong(long value) {
        memory.putLong(skip(Long.BYTES), value);
        return this;
    }

    public Encoder putDouble(double value) {
        memory.putDouble(skip(Double.BYTES), value);
        return this;
    }

    public Encoder putDoubles(double[] values, int count) {
        memory.putDoubles(skip((long) count * Double.BYTES), values, count);
        return this;
    }

    public Encoder putInts(int[] values, int count) {
        memory.putInts(skip((long) count * Integer.BYTES), values, count);
        return this;
    }

    public Encoder putLongs(long[] values, int count) {
        memory.putLongs(skip((long) count * Long.BYTES), values, count);
        return this;
    }

    public Encoder putBytes(byte[] bytes) {
        putInt(bytes.length);
        memory.putBytes(skip(bytes.length), bytes);
        return this;
    }

    public Encoder putText(String text) {
        return putBytes(text.getBytes(UTF_8));
    }

    public Encoder putType(Field field) {
        int[] shape = field.shape();
        return putInt(field.type().code()).putInt(shape.length).putInts(shape, shape.length);
    }

    public Encoder putTypeIfFixed(@Nullable Field field) {
        return field == null ? putInt(0) : putType(field);
    }

    public Encoder putIds(IdRuns ids) {
        putInt(ids.runs());
        ids.write(memory, skip((long) ids.runs() * HoldLayout.RUN_BYTES));
        return this;
    }
}
