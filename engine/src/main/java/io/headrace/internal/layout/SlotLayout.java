package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;

/**
 * The tables that have a row for each slot. Each is a stamp, then arrays that start on cache lines at byte 64.
 *
 * <pre>
 * slots       live: bit        id: i64            birth: i64
 * field-N     has: bit         offset: i64        sizes: i32 × the field's sizes per value
 * consumer-N  done: bit        came back: bit
 * column-N    one {@link Fact}: i64, exclusive-ored with its absent value
 * </pre>
 *
 * Only the live bit means anything in a free slot, and an offset and sizes only where the has bit is set. Bit n of a
 * bitset is bit n % 64 of its i64 number n / 64.
 *
 * <p>An offset's top byte is 0 for a value in the field's first type of number, JSON or the like, and is otherwise its
 * {@link Mark}. The sizes of a mark with no bytes mean nothing. A field whose shape is loose has a size for every
 * dimension. So a field's type can widen with no change to the rows that it has.
 *
 * <p>The low bits of an id are its slot, as many as the capacity needs. The rest number the put that made it. A put
 * gives its samples slots in order of birth, so ids break ties by arrival, and consecutive ids are in order of birth.
 */
public record SlotLayout(int capacity) {
    public static final FileStamp SLOTS_STAMP = new FileStamp("HRSO", 1);
    public static final FileStamp FIELD_STAMP = new FileStamp("HRFI", 1);
    public static final FileStamp CONSUMER_STAMP = new FileStamp("HRCO", 1);

    public static final FileStamp COLUMN_STAMP = new FileStamp("HRCL", 1);
    public static final long FIRST_ARRAY = 64;

    public static final int MARK_SHIFT = 56;
    /** In {@link CatalogLayout#FIELD_TAGS}: some offset has had a mark, or has come to stand for one. */
    public static final int HAS_MARKS = 1;
    /** In the same: the field has left its first type, so an offset with no mark is {@link Mark#EARLIER}. */
    public static final int HAS_GROWN = 2;

    /** At least one value of these bits is no slot, so the ids of two puts are never consecutive. */
    public int slotBits() {
        return Integer.SIZE - Integer.numberOfLeadingZeros(capacity);
    }

    public int bitsetBytes() {
        return Math.ceilDiv(capacity, 512) * 64;
    }

    public long secondArray() {
        return FIRST_ARRAY + bitsetBytes();
    }

    /** Where births and sizes begin. */
    public long thirdArray() {
        return secondArray() + arrayBytes(Long.BYTES);
    }

    public long slotsFileBytes() {
        return thirdArray() + arrayBytes(Long.BYTES);
    }

    public long fieldFileBytes(int sizesPerValue) {
        return thirdArray() + arrayBytes(sizesPerValue * Integer.BYTES);
    }

    public long consumerFileBytes() {
        return secondArray() + bitsetBytes();
    }

    public long columnFileBytes() {
        return FIRST_ARRAY + arrayBytes(Long.BYTES);
    }

    private long arrayBytes(int rowBytes) {
        return Math.ceilDiv((long) capacity * rowBytes, 64) * 64;
    }
}
