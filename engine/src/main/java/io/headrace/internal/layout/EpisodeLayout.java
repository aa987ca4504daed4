package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;
import io.headrace.spec.Limits;

/**
 * The episodes that have begun and not ended. The file is made for the first.
 *
 * <pre>
 *  0  stamp
 * 64  rows: its partition's row in the top half, and one more than the place of the client that put its latest step, or
 *     0 for a free row i64; its id i64; the id of its latest step, which may have gone i64
 * </pre>
 */
public final class EpisodeLayout {
    public static final String NAME = "episodes";
    public static final FileStamp STAMP = new FileStamp("HREP", 1);

    public static final int OWNER = 0;
    public static final int ID = 8;
    public static final int LATEST_STEP = 16;
    public static final int ROW_WORDS = 3;

    public static final long BYTES = row(Limits.OPEN_EPISODES);

    private EpisodeLayout() {}

    public static long row(int row) {
        return 64 + (long) row * ROW_WORDS * Long.BYTES;
    }
}
