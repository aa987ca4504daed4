package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;

/**
 * The table of holds, which grows. It is cut into 64-byte cells; cell 0 has the stamp. A hold takes adjacent cells, is
 * named by the first, and exists while it is on its owner's list, which starts in the catalog.
 *
 * <pre>
 *  0  next, previous  i64  holds of the same owner, or 0
 * 16  kind            i32
 * 20  note's bytes    i32
 * 24  owner           i32  a client's place
 * 28  consumer        i32  of a batch
 * 32  id runs         i32
 * 36  page ranges     i32
 * 40  lent at         i64  ns on this host's clock; not journalled, and rewritten by a new host
 * 48  rank            i32  of a share, as are the next three
 * 52  partition's row i32
 * 56  step            i64  of a batch, in its place: how many samples its consumer had had taken back by then
 * 64  batch           i64  the hold that it is lent as, or 0
 * 72  page ranges:    first page i32, end page u23, tag u9
 *     id runs:        first id i64, count i32
 *     note
 * </pre>
 *
 * A share's rank counts replicas, and its word at 40 is 1 once another replica has acked. Its note is the most rows that
 * a share of its step has, i32, and then any {@link BatchFact#STEP_LENGTHS}, i32 each. A published value has its version
 * in place of a step, and at 64 the rewinds that came before it. Its note is its name: text; and then, for each stretch
 * of the slab that it fills, the offset i64 and the bytes i64.
 *
 * <p>A range's tag is one more than its column's place in the manifest, or 0 if it is no column's. From offset 40 to 72, a
 * view has a bit for each column instead, and holds a tagged range only while that bit is set.
 */
public final class HoldLayout {
    public static final FileStamp STAMP = new FileStamp("HRHO", 1);
    public static final int CELL_BYTES = 64;

    public static final int NEXT = 0;
    public static final int PREVIOUS = 8;
    public static final int KIND = 16;
    public static final int NOTE_BYTES = 20;
    public static final int OWNER = 24;
    public static final int CONSUMER = 28;
    public static final int RUN_COUNT = 32;
    public static final int RANGE_COUNT = 36;
    public static final int LENT_AT_NS = 40;
    public static final int RANK = 48;
    public static final int PARTITION = 52;
    public static final int STEP = 56;
    public static final int DROPS_WHEN_LENT = STEP;
    public static final int LENT_AS = 64;
    public static final int IS_PART_ACKED = LENT_AT_NS;
    public static final int PUBLISHED_VERSION = STEP;
    public static final int PUBLISHED_AFTER_REWINDS = LENT_AS;
    public static final int KEPT_COLUMNS = 40;
    public static final int RANGES = 72;
    public static final int TAG_SHIFT = 23;
    public static final int RANGE_BYTES = 8;
    public static final int RUN_BYTES = 12;

    /** Pages granted for one column. */
    public static final int GRANT = 1;
    /** Pages granted for a client to pack small values into, for as long as they last. */
    public static final int RUN = 2;

    public static final int BATCH = 3;
    /** A batch whose samples have gone to another worker. */
    public static final int EXPIRED = 4;
    /** Pages that are only being read: after a get, or past an ack. */
    public static final int VIEW = 5;
    /** One rank's samples of a step, until they are acked. It holds no pages. */
    public static final int SHARE = 6;
    /** A share whose samples have been queued again, to be tried apart. Its rank still gets the step. */
    public static final int EMPTIED_SHARE = 7;

    public static final int PUBLISHED = 8;

    /** A batch whose consumer has been removed. */
    public static final int DISOWNED = 9;

    /** Owns every published value. Its list starts at {@link CatalogLayout#FIRST_PUBLICATION}. */
    public static final int PUBLICATION_OWNER = -2;

    /** Owns every share. Its list starts at {@link CatalogLayout#FIRST_SHARE}. */
    public static final int SHARE_OWNER = -1;

    private HoldLayout() {}

    public static int cells(long runs, long ranges) {
        return Math.toIntExact(Math.ceilDiv(RANGES + ranges * RANGE_BYTES + runs * RUN_BYTES, CELL_BYTES));
    }

    /** The id runs that take as much room as a note. */
    public static long runsFor(long noteBytes) {
        return Math.ceilDiv(noteBytes, RUN_BYTES);
    }
}
