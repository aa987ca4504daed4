package io.headrace.internal.command;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.FieldTable;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;

/** One column of a {@link Write}, read where it lies in the command. Reusable. */
final class WrittenColumn {
    private static final long NO_NULLS = -1;

    FieldTable table;
    Field written;
    /** The field's type once this has landed. */
    Field typeAfter;

    int grant;
    long offset;
    long sizesAt;
    /** If it {@link #hasOffsets}: where its rows' offsets, and then its end, are in the write's scratch memory. */
    long offsetsAt;

    boolean isInPieces;
    private Region command;
    private long presentAt;

    WrittenColumn(FieldTable table, Region command) {
        this.table = table;
        this.command = command;
        written = table.type();
        typeAfter = written;
    }

    /** Reads all that follows the type. */
    void decode(Decoder in, int rows, boolean hasNulls) {
        command = in.memory();
        presentAt = hasNulls ? in.skip(rows) : NO_NULLS;
        grant = in.getInt();
        offset = in.getLong();
        sizesAt = in.skip((long) rows * sizeRowBytes());
        for (int row = 0; hasHollows() && row < rows; row++) {
            for (int at = 0;
                    at < sizeRowBytes() && (isNull(row) || written.type() == DataType.NULL);
                    at += Integer.BYTES) {
                if (command.getInt(sizesAt(row) + at) != 0) {
                    throw new MalformedException("a null or an empty list that has a size");
                }
            }
        }
    }

    /** Whether it may have nulls or empty lists. */
    private boolean hasHollows() {
        return presentAt != NO_NULLS || written.type() == DataType.NULL;
    }

    boolean bringsMarks() {
        return hasHollows() || written.type() != typeAfter.type();
    }

    /** Whether its rows can be entered a run at a time. Ask once the field has its new type. */
    boolean isPlain() {
        return presentAt == NO_NULLS && table.takesAsWritten(written);
    }

    boolean hasOffsets() {
        return isInPieces || sizeRowBytes() != 0 || presentAt != NO_NULLS;
    }

    boolean isNull(int row) {
        return presentAt == NO_NULLS ? written.equals(Field.NULL) : command.getByte(presentAt + row) == 0;
    }

    int sizeRowBytes() {
        return written.sizesPerValue() * Integer.BYTES;
    }

    long sizesAt(int row) {
        return sizesAt + (long) row * sizeRowBytes();
    }

    long bytesOf(int row) {
        return presentAt != NO_NULLS && isNull(row) ? 0 : FieldTable.valueBytes(written, command, sizesAt(row));
    }

    int steps(int row) {
        return FieldTable.steps(written, command, sizesAt(row));
    }

    void enterOne(int row, int slot, long valueOffset) {
        table.writeOne(slot, isNull(row) ? Mark.NULL : Mark.VALUE, written, valueOffset, command, sizesAt(row));
    }
}
