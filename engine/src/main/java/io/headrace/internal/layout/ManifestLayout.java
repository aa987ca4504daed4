package io.headrace.internal.layout;

/**
 * The reply to a take or a get, in the notation of {@link CommandLayout}.
 *
 * <pre>
 * manifest   hold i32, ids, columns of fields i32, then columns to the end of the reply
 * column     head i32: a tag, or-ed with flags; body: list of u8
 * field      the body of its column: [name: text], type, [window], offsets: i64 × values,
 *            [{@link Mark}s: u8 × values], sizes. It has a value for each row, or for each step of each row's window
 * window     steps i32, whether each value is inside its episode: u8 × values
 * </pre>
 *
 * The fields come first, each tagged with its id: those asked for, in that order; then the other leaves of any that are
 * nested, if some row has them; and then the keys, if some row has one. A row with no key, or no bytes, has sizes of 0.
 *
 * <p>Any {@link BatchFact}s follow, in any order. A client passes over a tag that it does not know.
 */
public final class ManifestLayout {
    public static final int COLUMN_HEAD_BYTES = 2 * Integer.BYTES;
    public static final int TAG_MASK = 0xffff;

    /** The values lie end to end, so only the first row has an offset. */
    public static final int PACKED = 1 << 16;
    /** The values are chunks: their first dimension has a size, whether or not the field's own varies. */
    public static final int CHUNKED = 1 << 17;
    /** Some row is not a plain value. Such a column is never packed. */
    public static final int MARKED = 1 << 18;
    /** A leaf that was not asked for by its own name. */
    public static final int NAMED = 1 << 19;

    /** Each row has a window of steps. */
    public static final int WINDOWED = 1 << 20;

    private ManifestLayout() {}

    /** Returns where the body starts, for {@link #endColumn}. */
    public static long beginColumn(Encoder out, int head) {
        return out.putInt(head).putInt(0).length();
    }

    public static void endColumn(Encoder out, long bodyAt) {
        out.memory().putInt(bodyAt - Integer.BYTES, (int) (out.length() - bodyAt));
    }
}
