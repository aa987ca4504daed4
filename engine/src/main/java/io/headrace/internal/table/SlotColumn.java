package io.headrace.internal.table;

import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;

/** One {@link Fact} of every slot. Until it has a file, every sample has the fact's absent value, and staging is free. */
public final class SlotColumn {
    private final ColumnName name;
    /** Words are stored exclusive-ored with this, so that a new file of zeroes says "absent" of every sample. */
    private final long absent;

    private Table table;
    private Region memory;
    private boolean isInUse;

    SlotColumn(ColumnName name, Table noFile) {
        this.name = name;
        absent = name.fact().absent();
        table = noFile;
        memory = noFile.memory();
    }

    void keepIn(Table file) {
        table = file;
        memory = file.memory();
        isInUse = true;
    }

    public ColumnName name() {
        return name;
    }

    public boolean isInUse() {
        return isInUse;
    }

    public long get(int slot) {
        return isInUse ? memory.getLong(at(slot)) ^ absent : absent;
    }

    /** The end of the stretch of slots that have the same value as the first. */
    public int stretchEnd(int from, int to) {
        return isInUse ? from + memory.matchProgression(at(from), to - from, memory.getLong(at(from)), 0) : to;
    }

    /** Call before looking at many scattered slots. */
    public void prefetch(int[] slots, int count) {
        memory.prefetch(at(0), Long.SIZE, slots, isInUse ? count : 0);
    }

    /** Writes the values of some slots end to end. */
    public void copyTo(int slot, int count, Region target, long targetOffset) {
        for (int i = 0; i < count; i++) {
            target.putLong(targetOffset + (long) i * Long.BYTES, get(slot + i));
        }
    }

    /** For free slots. */
    public void stage(int from, int to, long value) {
        if (isInUse) {
            memory.putProgression(at(from), to - from, value ^ absent, 0);
        }
    }

    /** For free slots, of a column that is in use. */
    public void stage(int from, int to, long[] values, int firstValue) {
        for (int slot = from; slot < to; slot++) {
            memory.putLong(at(slot), values[firstValue + slot - from] ^ absent);
        }
    }

    /** For a live slot, of a column that is in use. */
    public void set(int slot, long value) {
        table.set(at(slot), value ^ absent);
    }

    /** For live slots, of a column that is in use. */
    public void set(int from, int to, long value) {
        table.save(at(from), (long) (to - from) * Long.BYTES);
        stage(from, to, value);
    }

    SlotColumn copy(int slotCount, Table blank) {
        blank.memory().copyFrom(at(0), memory, at(0), (long) slotCount * Long.BYTES);
        SlotColumn copy = new SlotColumn(name, blank);
        copy.keepIn(blank);
        return copy;
    }

    private static long at(int slot) {
        return SlotLayout.FIRST_ARRAY + (long) slot * Long.BYTES;
    }
}
