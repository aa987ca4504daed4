package io.headrace.internal.table;

import static io.headrace.internal.layout.SlotLayout.FIRST_ARRAY;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.util.Arrays;
import java.util.function.LongFunction;

/** Which samples have one field, and where their values lie in the slab. */
public final class FieldTable {
    private static final long OFFSET_MASK = (1L << SlotLayout.MARK_SHIFT) - 1;

    private final int id;
    private final Table table;
    private final Bitset has;
    private final long offsets;
    private final Progressions denseRuns;
    private final long sizes;
    private Region memory;
    private Field type = Field.NULL;
    private Field field = type;
    /** What the sizes in the file describe. */
    private Field stored = type;

    private int storedRowBytes;
    private int tags;

    FieldTable(int id, Field type, int tags, Table table, SlotLayout layout, LongFunction<Region> zeroes) {
        this.id = id;
        this.table = table;
        has = new Bitset(table.memory(), FIRST_ARRAY, layout.capacity());
        offsets = layout.secondArray();
        denseRuns = new Progressions(offsets, layout.capacity(), zeroes);
        sizes = layout.thirdArray();
        memory = table.memory();
        become(type, tags, memory);
    }

    void become(Field newType, int newTags, Region file) {
        type = newType;
        tags = newTags;
        field = type.firm();
        stored = storedAs(type);
        storedRowBytes = stored.sizesPerValue() * Integer.BYTES;
        memory = file;
        table.grewTo(file);
    }

    /** The type whose sizes the file of a field of this type has. */
    public static Field storedAs(Field type) {
        if (!type.hasLooseShape()) {
            return type;
        }
        int[] shape = type.shape();
        Arrays.fill(shape, Field.VARIES);
        return Field.of(type.type(), shape);
    }

    /** The bytes of the value whose sizes are at {@code offset}; past the limit if they are negative or too large. */
    public static long valueBytes(Field field, Region sizes, long offset) {
        long bytes = field.unitBytes();
        for (int i = 0; i < field.sizesPerValue(); i++) {
            int size = sizes.getInt(offset + (long) i * Integer.BYTES);
            if (size < 0) {
                return Limits.VALUE_BYTES + 1L;
            }
            bytes = Math.min(bytes * size, Limits.VALUE_BYTES + 1L);
        }
        return bytes;
    }

    public int id() {
        return id;
    }

    /** As readers see it. */
    public Field field() {
        return field;
    }

    /** With what is still loose. */
    public Field type() {
        return type;
    }

    int tags() {
        return tags;
    }

    /** Read only. */
    public Bitset has() {
        return has;
    }

    /** The bytes of one row's sizes, as readers get them. */
    public int sizeRowBytes() {
        return field.sizesPerValue() * Integer.BYTES;
    }

    public long offset(int slot) {
        return memory.getLong(offsetAt(slot)) & OFFSET_MASK;
    }

    public byte mark(int slot) {
        if (!has.get(slot)) {
            return Mark.ABSENT;
        }
        byte mark = tags == 0 ? 0 : storedMark(slot);
        if (mark == 0) {
            return (tags & SlotLayout.HAS_GROWN) == 0 ? Mark.VALUE : Mark.EARLIER;
        }
        return mark == Mark.EMPTY_LIST && !field.type().isSized() ? Mark.VALUE : mark;
    }

    /** Whether every slot in a range has a {@link Mark#VALUE}. */
    public boolean areValues(int from, int to) {
        for (int slot = from; tags != 0 && slot < to; slot++) {
            if (mark(slot) != Mark.VALUE) {
                return false;
            }
        }
        return has.nextClear(from, to) == to;
    }

    /** Whether any value has ever been other than a {@link Mark#VALUE}. */
    public boolean hasMarks() {
        return tags != 0;
    }

    /** Call before looking at the values of many scattered slots. */
    public void prefetch(int[] slots, int count) {
        memory.prefetch(offsets, Long.SIZE, slots, count);
        memory.prefetch(sizes, storedRowBytes * Byte.SIZE, slots, storedRowBytes == 0 ? 0 : count);
    }

    public long valueBytes(int slot) {
        return isHollow(slot) ? 0 : valueBytes(stored, memory, sizesAt(slot));
    }

    /** An array's first dimension, or a sized value's bytes. */
    public int steps(int slot) {
        return isHollow(slot) ? 0 : steps(stored, memory, sizesAt(slot));
    }

    /** The same, for the value whose sizes are at {@code offset}. */
    public static int steps(Field field, Region sizes, long offset) {
        return field.rank() > 0 && field.dimension(0) != Field.VARIES ? field.dimension(0) : sizes.getInt(offset);
    }

    public void copyOffsets(int slot, int count, Region target, long targetOffset) {
        target.copyFrom(targetOffset, memory, offsetAt(slot), (long) count * Long.BYTES);
        for (int i = 0; tags != 0 && i < count; i++) {
            target.putLong(targetOffset + (long) i * Long.BYTES, offset(slot + i));
        }
    }

    public void copySizes(int slot, int count, Region target, long targetOffset) {
        if (tags == 0 && storedRowBytes == sizeRowBytes()) {
            target.copyFrom(targetOffset, memory, sizesAt(slot), (long) count * storedRowBytes);
            return;
        }
        for (int i = 0; i < count; i++) {
            long at = targetOffset + (long) i * sizeRowBytes();
            if (isHollow(slot + i)) {
                target.zero(at, sizeRowBytes());
            } else {
                convertSizes(stored, memory, sizesAt(slot + i), field, target, at);
            }
        }
    }

    /** Gives one value's sizes as another type has them, whose dimensions it fits. */
    private static void convertSizes(Field from, Region source, long sourceAt, Field to, Region target, long targetAt) {
        if (to.type().isSized()) {
            target.putInt(targetAt, source.getInt(sourceAt));
        }
        for (int axis = 0, read = 0, written = 0; axis < to.rank(); axis++) {
            int size = from.dimension(axis);
            size = size == Field.VARIES ? source.getInt(sourceAt + (long) read++ * Integer.BYTES) : size;
            if (to.dimension(axis) == Field.VARIES) {
                target.putInt(targetAt + (long) written++ * Integer.BYTES, size);
            }
        }
    }

    /** Reports the values in a range of slots, in slot order, joining those that lie end to end. */
    public void forEachExtent(int from, int to, ExtentSink sink) {
        int slot = has.nextSet(from, to);
        while (slot < to) {
            int end = has.nextClear(slot, to);
            if (storedRowBytes != 0 || tags != 0) {
                raggedExtents(slot, end, sink);
            } else if (field.unitBytes() != 0) {
                denseExtents(slot, end, sink);
            }
            slot = has.nextSet(end, to);
        }
    }

    /**
     * For a dense field that all the slots have: if their values are out of order but fill one stretch of the slab, as
     * those of a put with shuffled births do, reports that stretch and returns true.
     */
    public boolean reportIfShuffled(int from, int to, ExtentSink sink) {
        long valueBytes = field.unitBytes();
        if (storedRowBytes != 0
                || tags != 0
                || valueBytes == 0
                || to - from < 2
                || offset(from + 1) == offset(from) + valueBytes) {
            return false;
        }
        long least = Long.MAX_VALUE;
        long most = 0;
        for (int slot = from; slot < to; slot++) {
            least = Math.min(least, offset(slot));
            most = Math.max(most, offset(slot));
        }
        if (most - least >= (to - from) * valueBytes) {
            return false;
        }
        sink.accept(least, most - least + valueBytes);
        return true;
    }

    private void denseExtents(int from, int to, ExtentSink sink) {
        long valueBytes = field.unitBytes();
        int slot = from;
        while (slot < to) {
            long offset = offset(slot);
            int count = 1;
            if (slot + 1 < to && offset(slot + 1) == offset + valueBytes) {
                count = denseRuns.match(memory, slot, to - slot, valueBytes);
            }
            sink.accept(offset, count * valueBytes);
            slot += count;
        }
    }

    private void raggedExtents(int from, int to, ExtentSink sink) {
        int slot = from;
        while (slot < to) {
            long start = offset(slot);
            long end = start;
            do {
                end += valueBytes(slot++);
            } while (slot < to && offset(slot) == end);
            if (end > start) {
                sink.accept(start, end - start);
            }
        }
    }

    /** Makes way for new values in live slots. Only those that replace a value need logging. */
    public void prepareToAmend(int from, int to) {
        if (has.nextSet(from, to) < to) {
            table.save(offsetAt(from), (long) (to - from) * Long.BYTES);
            table.save(sizesAt(from), (long) (to - from) * storedRowBytes);
        }
        table.saveBits(FIRST_ARRAY, from, to);
    }

    /** Whether values of this type, if none is null, can be entered as they are written, and not one by one. */
    public boolean takesAsWritten(Field written) {
        return written.type() == field.type()
                && field.type() != DataType.NULL
                && written.sizesPerValue() == stored.sizesPerValue()
                && (tags & SlotLayout.HAS_GROWN) == 0;
    }

    /** For free slots, or after {@link #prepareToAmend}. */
    public void writeDense(int slot, int count, long firstOffset) {
        denseRuns.put(memory, slot, count, firstOffset, field.unitBytes());
        has.set(slot, slot + count);
    }

    /** Like {@link #writeDense}, for values that lie anywhere. */
    public void write(int slot, int count, Region newOffsets, long offsetsFrom, Region newSizes, long sizesFrom) {
        denseRuns.forget(slot, count);
        memory.copyFrom(offsetAt(slot), newOffsets, offsetsFrom, (long) count * Long.BYTES);
        memory.copyFrom(sizesAt(slot), newSizes, sizesFrom, (long) count * storedRowBytes);
        has.set(slot, slot + count);
    }

    /** Like {@link #write}, for one value of any type that the field can take. It must have been given marks if need be. */
    public void writeOne(int slot, byte mark, Field written, long offset, Region newSizes, long sizesFrom) {
        byte kept = mark;
        if (mark == Mark.VALUE && written.type() == DataType.NULL) {
            kept = written.rank() == 0 ? Mark.NULL : Mark.EMPTY_LIST;
        } else if (mark == Mark.VALUE && written.type() != field.type()) {
            kept = Mark.EARLIER;
        }
        long tag = kept == Mark.VALUE && (tags & SlotLayout.HAS_GROWN) == 0 ? 0 : kept;
        denseRuns.forget(slot, 1);
        memory.putLong(offsetAt(slot), tag << SlotLayout.MARK_SHIFT | (Mark.hasBytes(kept) ? offset : 0));
        if (Mark.hasBytes(kept)) {
            convertSizes(written, newSizes, sizesFrom, stored, memory, sizesAt(slot));
        }
        has.set(slot, slot + 1);
    }

    /** For free slots. The keys' sizes are zeroed because a batch shows a missing key as an empty one. */
    public void stageAbsent(int from, int to) {
        has.clear(from, to);
        if (id == CatalogLayout.KEY_FIELD) {
            memory.zero(sizesAt(from), (long) (to - from) * storedRowBytes);
        }
    }

    void copyTo(Region copy, int slotCount) {
        copy.copyFrom(FIRST_ARRAY, memory, FIRST_ARRAY, Bitset.bytesFor(slotCount));
        copy.copyFrom(offsets, memory, offsets, (long) slotCount * Long.BYTES);
        copy.copyFrom(sizes, memory, sizes, (long) slotCount * storedRowBytes);
    }

    private byte storedMark(int slot) {
        return (byte) (memory.getLong(offsetAt(slot)) >>> SlotLayout.MARK_SHIFT);
    }

    /** Whether it is a null or an empty list, whose sizes were never written. */
    private boolean isHollow(int slot) {
        return tags != 0 && (storedMark(slot) == Mark.NULL || storedMark(slot) == Mark.EMPTY_LIST);
    }

    private long offsetAt(int slot) {
        return offsets + (long) slot * Long.BYTES;
    }

    private long sizesAt(int slot) {
        return sizes + (long) slot * storedRowBytes;
    }
}
