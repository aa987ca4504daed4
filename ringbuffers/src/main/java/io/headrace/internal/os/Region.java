package io.headrace.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Native memory with 64-bit, bounds-checked offsets. Agrona's buffers stop at 2 GiB, and each {@link MemorySegment}
 * access uses up so much of the JIT's inlining budget that the sequencer's paths would not compile whole.
 *
 * <p>A region does not know when its {@link Mapping} closes: whoever owns the mapping ends its use first.
 */
public final class Region {
    private static final long BYTE_ARRAY = UnsafeApi.arrayBaseOffset(byte[].class);
    private static final long INT_ARRAY = UnsafeApi.arrayBaseOffset(int[].class);
    private static final long LONG_ARRAY = UnsafeApi.arrayBaseOffset(long[].class);
    private static final long DOUBLE_ARRAY = UnsafeApi.arrayBaseOffset(double[].class);

    private final long address;
    private final long size;
    // One past the last offset of a word, so that checking one takes a single unsigned comparison.
    private final long intLimit;
    private final long longLimit;

    @SuppressWarnings("unused") // Memory that the collector owns must last as long as the region.
    private final @Nullable Object owner;

    @SuppressWarnings("unused") // The JIT drops loads whose values go nowhere.
    private int prefetched;

    Region(long address, long size) {
        this(address, size, null);
    }

    private Region(long address, long size, @Nullable Object owner) {
        this.owner = owner;
        this.address = address;
        this.size = size;
        intLimit = Math.max(0, size - Integer.BYTES + 1);
        longLimit = Math.max(0, size - Long.BYTES + 1);
    }

    /** The segment must be native, and its arena must stay open. */
    public static Region of(MemorySegment segment) {
        if (!segment.isNative()) {
            throw new IllegalArgumentException("a region is native memory");
        }
        return new Region(segment.address(), segment.byteSize(), segment);
    }

    public long size() {
        return size;
    }

    /** The address of a range, having checked that the range lies inside. */
    public long addressOf(long offset, long lengthBytes) {
        if ((offset | lengthBytes) < 0 || offset > size - lengthBytes) {
            throw outside(offset, lengthBytes);
        }
        return address + offset;
    }

    public Region slice(long offset, long lengthBytes) {
        return new Region(addressOf(offset, lengthBytes), lengthBytes, owner);
    }

    public AtomicBuffer asBuffer(long offset, int lengthBytes) {
        return new UnsafeBuffer(addressOf(offset, lengthBytes), lengthBytes);
    }

    public MemorySegment asSegment() {
        return MemorySegment.ofAddress(address).reinterpret(size);
    }

    public byte getByte(long offset) {
        return UnsafeApi.getByte(addressOf(offset, Byte.BYTES));
    }

    public void putByte(long offset, byte value) {
        UnsafeApi.putByte(addressOf(offset, Byte.BYTES), value);
    }

    public int getInt(long offset) {
        return UnsafeApi.getInt(intAt(offset));
    }

    public void putInt(long offset, int value) {
        UnsafeApi.putInt(intAt(offset), value);
    }

    public long getLong(long offset) {
        return UnsafeApi.getLong(longAt(offset));
    }

    public void putLong(long offset, long value) {
        UnsafeApi.putLong(longAt(offset), value);
    }

    public double getDouble(long offset) {
        return UnsafeApi.getDouble(longAt(offset));
    }

    public void putDouble(long offset, double value) {
        UnsafeApi.putDouble(longAt(offset), value);
    }

    public int getIntVolatile(long offset) {
        return UnsafeApi.getIntVolatile(null, intAt(offset));
    }

    public void putIntRelease(long offset, int value) {
        UnsafeApi.putIntRelease(null, intAt(offset), value);
    }

    public long getLongVolatile(long offset) {
        return UnsafeApi.getLongVolatile(null, longAt(offset));
    }

    public void putLongVolatile(long offset, long value) {
        UnsafeApi.putLongVolatile(null, longAt(offset), value);
    }

    /** Sets some bits atomically, with a full fence. */
    public void orLong(long offset, long bits) {
        UnsafeApi.getAndBitwiseOrLong(null, longAt(offset), bits);
    }

    public long getAndSetLong(long offset, long value) {
        return UnsafeApi.getAndSetLong(null, longAt(offset), value);
    }

    public void putLongRelease(long offset, long value) {
        UnsafeApi.putLongRelease(null, longAt(offset), value);
    }

    /**
     * Loads the cache lines of some rows of an array. In a loop this short the misses overlap, and cost about an eighth
     * of what they would one by one. Rows that lie outside are passed over.
     */
    public void prefetch(long array, int rowBits, int[] rows, int count) {
        int loaded = 0;
        for (int i = 0; i < count; i++) {
            long offset = array + (((long) rows[i] * rowBits) >> 3);
            if (Long.compareUnsigned(offset, size) < 0) {
                loaded += UnsafeApi.getByte(address + offset);
            }
        }
        prefetched = loaded;
    }

    /** Writes the longs {@code first}, {@code first + step} and so on. */
    public void putProgression(long offset, int count, long first, long step) {
        long start = addressOf(offset, (long) count * Long.BYTES);
        if (count == 1) {
            // Apart from the loop, whose set-up would be most of the cost.
            UnsafeApi.putLong(start, first);
            return;
        }
        long value = first;
        for (int i = 0; i < count; i++) {
            UnsafeApi.putLong(start + (long) i * Long.BYTES, value);
            value += step;
        }
    }

    /** How many of the next {@code count} longs go {@code first}, {@code first + step} and so on without a break. */
    public int matchProgression(long offset, int count, long first, long step) {
        long start = addressOf(offset, (long) count * Long.BYTES);
        long value = first;
        for (int i = 0; i < count; i++) {
            if (UnsafeApi.getLong(start + (long) i * Long.BYTES) != value) {
                return i;
            }
            value += step;
        }
        return count;
    }

    /** Adds to each of {@code count} longs, none of which may fall below zero, and returns how many are then zero. */
    public int addToEach(long offset, int count, long amount) {
        long start = addressOf(offset, (long) count * Long.BYTES);
        long zeroes = 0;
        // No branch, so that the JIT vectorises it.
        for (int i = 0; i < count; i++) {
            long sum = UnsafeApi.getLong(start + (long) i * Long.BYTES) + amount;
            UnsafeApi.putLong(start + (long) i * Long.BYTES, sum);
            zeroes += (sum - 1) >>> 63;
        }
        return (int) zeroes;
    }

    public void zero(long offset, long lengthBytes) {
        UnsafeApi.setMemory(addressOf(offset, lengthBytes), lengthBytes, (byte) 0);
    }

    /** The ranges may overlap. */
    public void copyFrom(long offset, Region source, long sourceOffset, long lengthBytes) {
        UnsafeApi.copyMemory(source.addressOf(sourceOffset, lengthBytes), addressOf(offset, lengthBytes), lengthBytes);
    }

    public byte[] getBytes(long offset, int lengthBytes) {
        long start = addressOf(offset, lengthBytes);
        byte[] bytes = new byte[lengthBytes];
        UnsafeApi.copyMemory(null, start, bytes, BYTE_ARRAY, lengthBytes);
        return bytes;
    }

    public void putBytes(long offset, byte[] bytes) {
        UnsafeApi.copyMemory(bytes, BYTE_ARRAY, null, addressOf(offset, bytes.length), bytes.length);
    }

    public void getInts(long offset, int[] target, int count) {
        long bytes = (long) Objects.checkIndex(count, target.length + 1) * Integer.BYTES;
        UnsafeApi.copyMemory(null, addressOf(offset, bytes), target, INT_ARRAY, bytes);
    }

    public void putInts(long offset, int[] source, int count) {
        long bytes = (long) Objects.checkIndex(count, source.length + 1) * Integer.BYTES;
        UnsafeApi.copyMemory(source, INT_ARRAY, null, addressOf(offset, bytes), bytes);
    }

    public void getLongs(long offset, long[] target, int count) {
        long bytes = (long) Objects.checkIndex(count, target.length + 1) * Long.BYTES;
        UnsafeApi.copyMemory(null, addressOf(offset, bytes), target, LONG_ARRAY, bytes);
    }

    public void putLongs(long offset, long[] source, int count) {
        long bytes = (long) Objects.checkIndex(count, source.length + 1) * Long.BYTES;
        UnsafeApi.copyMemory(source, LONG_ARRAY, null, addressOf(offset, bytes), bytes);
    }

    public void getDoubles(long offset, double[] target, int count) {
        long bytes = (long) Objects.checkIndex(count, target.length + 1) * Double.BYTES;
        UnsafeApi.copyMemory(null, addressOf(offset, bytes), target, DOUBLE_ARRAY, bytes);
    }

    public void putDoubles(long offset, double[] source, int count) {
        long bytes = (long) Objects.checkIndex(count, source.length + 1) * Double.BYTES;
        UnsafeApi.copyMemory(source, DOUBLE_ARRAY, null, addressOf(offset, bytes), bytes);
    }

    /** Reads a 32-bit length and that much UTF-8, from a space of {@code spaceBytes}. */
    public String getText(long offset, int spaceBytes) {
        int length = Math.clamp(getInt(offset), 0, spaceBytes - Integer.BYTES);
        return new String(getBytes(offset + Integer.BYTES, length), UTF_8);
    }

    /** Writes what {@link #getText} reads, cut to fit. */
    public void putText(long offset, int spaceBytes, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, spaceBytes - Integer.BYTES);
        putInt(offset, length);
        putBytes(offset + Integer.BYTES, Arrays.copyOf(bytes, length));
    }

    private long intAt(long offset) {
        if (Long.compareUnsigned(offset, intLimit) >= 0) {
            throw outside(offset, Integer.BYTES);
        }
        return address + offset;
    }

    private long longAt(long offset) {
        if (Long.compareUnsigned(offset, longLimit) >= 0) {
            throw outside(offset, Long.BYTES);
        }
        return address + offset;
    }

    private IndexOutOfBoundsException outside(long offset, long lengthBytes) {
        return new IndexOutOfBoundsException(lengthBytes + " bytes at " + offset + " of " + size);
    }
}
