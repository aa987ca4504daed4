package io.headrace.internal.client;

import io.headrace.internal.layout.Mark;
import io.headrace.internal.os.Region;
import io.headrace.internal.snapshot.Snapshot;
import io.headrace.spec.Field;

/** Passes once over one field's values in a snapshot, which can be found only by adding up the sizes before them. */
public final class SavedValues {
    private final Region file;
    private final Field field;
    private long marksAt;
    private long sizesAt;
    private long valuesAt;

    public SavedValues(Region file, Snapshot.Values values) {
        this.file = file;
        field = values.field().firm();
        marksAt = values.marksAt();
        sizesAt = values.sizesAt();
        valuesAt = values.valuesAt();
    }

    /** Where in the file the next samples' values lie. */
    public Extents next(int rows) {
        Extents extents = new Extents();
        extents.reset(field, rows, true, true);
        for (int row = 0; row < rows; row++) {
            byte mark = file.getByte(marksAt++);
            extents.setMark(row, mark == Mark.VALUE && field.equals(Field.NULL) ? Mark.NULL : mark);
            for (int i = 0; Mark.hasBytes(mark) && i < field.sizesPerValue(); i++, sizesAt += Integer.BYTES) {
                extents.sizes()[row * field.sizesPerValue() + i] = file.getInt(sizesAt);
            }
        }
        extents.measure("");
        extents.placeAt(valuesAt);
        valuesAt += extents.totalBytes();
        return extents;
    }
}
