package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;
import io.headrace.spec.Limits;

/**
 * The texts that stand for groups. The file is made for the first, and grows. A group's number is its row plus
 * {@link #FIRST_NUMBER}. A row counts only while a live sample or a dropped group has its number, so none is journalled.
 *
 * <pre>
 *  0  stamp
 * 64  rows: length u8, which is 0 for no text; UTF-8
 * </pre>
 */
public final class GroupTextLayout {
    public static final String NAME = "group-texts";
    public static final FileStamp STAMP = new FileStamp("HRGT", 1);
    /** Far from any number that a program would count to, or use as a sentinel. */
    public static final long FIRST_NUMBER = 0x8047_5458_0000_0000L;

    public static final int MOST_ROWS = Integer.MAX_VALUE;
    private static final int ROW_BYTES = 1 + Limits.NAME_BYTES;

    private GroupTextLayout() {}

    public static long row(int row) {
        return 64 + (long) row * ROW_BYTES;
    }

    public static boolean isReserved(long number) {
        return number >= FIRST_NUMBER && number < FIRST_NUMBER + MOST_ROWS;
    }
}
