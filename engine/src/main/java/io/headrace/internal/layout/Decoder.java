package io.headrace.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a command or a reply from front to back. Throws {@link MalformedException} at anything out of bounds. */
public final class Decoder {
    private Region memory;
    private long position;
    private long length;

    public Decoder(Region memory) {
        this.memory = memory;
    }

    public Decoder wrap(Region memory, long lengthBytes) {
        this.memory = memory;
        position = 0;
        length = lengthBytes;
        return this;
    }

    public Region memory() {
        return memory;
    }

    /** Passes over bytes that the caller will read in place, and returns where they start. */
    public long skip(long bytes) {
        long start = position;
        if (bytes > length - start) {
            throw new MalformedException("a length that runs past the end");
        }
        position = start + bytes;
        return start;
    }

    public long position() {
        return position;
    }

    public long remaining() {
        return length - position;
    }

    public boolean isAtEnd() {
        return position == length;
    }

    public void expectEnd() {
        if (!isAtEnd()) {
            throw new MalformedException((length - position) + " bytes too many");
        }
    }

    public int getInt() {
        return memory.getInt(skip(Integer.BYTES));
    }

    /** The next i32, which is left to be read. */
    public int peekInt() {
        int value = getInt();
        position -= Integer.BYTES;
        return value;
    }

    public long getLong() {
        return memory.getLong(skip(Long.BYTES));
    }

    public double getDouble() {
        return memory.getDouble(skip(Double.BYTES));
    }

    /** An i32 from 0 to {@code max}. */
    public int getCount(int max) {
        int count = getInt();
        if (count < 0 || count > max) {
            throw new MalformedException("the number " + count + " where the most is " + max);
        }
        return count;
    }

    public void getInts(int[] target, int count) {
        memory.getInts(skip((long) count * Integer.BYTES), target, count);
    }

    public void getBytes(byte[] target, int count) {
        MemorySegment.copy(memory.asSegment(), ValueLayout.JAVA_BYTE, skip(count), target, 0, count);
    }

    public void getLongs(long[] target, int count) {
        memory.getLongs(skip((long) count * Long.BYTES), target, count);
    }

    public void getDoubles(double[] target, int count) {
        memory.getDoubles(skip((long) count * Double.BYTES), target, count);
    }

    public byte[] getBytes(int maxBytes) {
        int count = getCount(maxBytes);
        return memory.getBytes(skip(count), count);
    }

    /** Passes over a list of bytes if it is this one, and says whether it was. */
    boolean skipIfNext(byte[] bytes) {
        long start = position;
        boolean matches = getInt() == bytes.length && bytes.length <= length - position;
        for (int i = 0; matches && i < bytes.length; i++) {
            matches = memory.getByte(position++) == bytes[i];
        }
        position = matches ? position : start;
        return matches;
    }

    public String getText(int maxBytes) {
        return textOf(getBytes(maxBytes));
    }

    static String textOf(byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException _) {
            throw new MalformedException("text that is not UTF-8");
        }
    }

    /** A list of at most {@code max} names. */
    public List<String> getTexts(int max) {
        String[] texts = new String[getCount(max)];
        Arrays.setAll(texts, _ -> getText(Limits.NAME_BYTES));
        return List.of(texts);
    }

    public Field getType() {
        int code = getInt();
        int[] shape = new int[getCount(Limits.DIMENSIONS)];
        getInts(shape, shape.length);
        try {
            return FieldTypes.of(code, shape);
        } catch (BadInputException e) {
            throw new MalformedException("a wrong type: " + e.getMessage());
        }
    }

    /** Allocates nothing if it is the likely one. */
    public Field getType(@Nullable Field likely) {
        long start = position;
        boolean matches = likely != null && getInt() == FieldTypes.codeOf(likely) && getInt() == likely.rank();
        for (int axis = 0; matches && likely != null && axis < likely.rank(); axis++) {
            matches = getInt() == likely.dimension(axis);
        }
        if (matches && likely != null) {
            return likely;
        }
        position = start;
        return getType();
    }

    public @Nullable Field getTypeIfAny() {
        if (peekInt() != 0) {
            return getType();
        }
        skip(Integer.BYTES);
        return null;
    }

    public void getIds(IdRuns ids) {
        int runs = getCount(Limits.BATCH);
        if (!ids.read(memory, skip((long) runs * HoldLayout.RUN_BYTES), runs, Limits.BATCH)) {
            throw new MalformedException("a run of no ids, or more ids than one call can name");
        }
    }
}
