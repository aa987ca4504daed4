package io.headrace.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.internal.os.Region;
import java.util.function.LongFunction;

/** The rows of {@link GroupTextLayout}, wherever they are kept. */
public record GroupTexts(Region memory, int rows) {
    public static final int NO_ROW = -1;

    /** The row that a group's number stands for, or {@link #NO_ROW}. */
    public int rowOf(long group) {
        return GroupTextLayout.isReserved(group) && group - GroupTextLayout.FIRST_NUMBER < rows
                ? (int) (group - GroupTextLayout.FIRST_NUMBER)
                : NO_ROW;
    }

    /** 0 for no text, and for no row. */
    public int length(int row) {
        return row == NO_ROW ? 0 : Byte.toUnsignedInt(memory.getByte(GroupTextLayout.row(row)));
    }

    public long textAt(int row) {
        return GroupTextLayout.row(row) + 1;
    }

    public String text(int row) {
        return new String(memory.getBytes(textAt(row), length(row)), UTF_8);
    }

    /** For a row that nothing refers to. */
    public void set(int row, byte[] text) {
        memory.putBytes(textAt(row), text);
        memory.putByte(GroupTextLayout.row(row), (byte) text.length);
    }

    /** A group as a message names it. */
    public String describe(long group) {
        return length(rowOf(group)) == 0 ? Long.toString(group) : "`" + text(rowOf(group)) + "`";
    }

    GroupTexts copy(LongFunction<Region> allocate) {
        if (rows == 0) {
            return this;
        }
        Region copy = allocate.apply(GroupTextLayout.row(rows));
        copy.copyFrom(0, memory, 0, GroupTextLayout.row(rows));
        return new GroupTexts(copy, rows);
    }
}
