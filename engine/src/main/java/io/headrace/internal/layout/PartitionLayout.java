package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;
import io.headrace.spec.Limits;

/**
 * The table of partitions, and of the groups that were dropped before they were whole.
 *
 * <pre>
 *   0  stamp
 *  16  next dropped group     i64  the row to write next; they form a ring
 *  24  partitions ever made   i64
 *  64  partitions:      state i64, how many were made before it i64, consumers with ranks that have been told its end:
 *                       64 bits, name: text; at 288, samples put i64, and a gauge of those that are live i64.
 *                       Row 0 is the default partition, which has no name and no state
 *      dropped groups:  group i64, partition's row i32, members put so far i32 (0 in a free row)
 * </pre>
 */
public record PartitionLayout(int capacity) {
    public static final String NAME = "partitions";
    public static final FileStamp STAMP = new FileStamp("HRPA", 1);

    public static final int NEXT_DROPPED_GROUP = 16;
    public static final int PARTITIONS_MADE = 24;

    public static final int PARTITION_BYTES = 320;
    public static final int PARTITION_STATE = 0;
    public static final int PARTITION_SERIAL = 8;
    public static final int PARTITION_ENDED_FOR = 16;
    public static final int PARTITION_NAME = 24;
    public static final int PARTITION_PUT = 288;
    public static final int PARTITION_SIZE = 296;

    public static final int FREE = 0;
    public static final int OPEN = 1;
    public static final int SEALED = 2;
    /** Its samples are being dropped, after which its row is free. */
    public static final int CLEARING = 3;

    public static final int DROPPED_GROUP_BYTES = 16;

    public static final int FIRST_PARTITION = 64;
    private static final int SPARE_ROWS = 64;

    public static long partition(int row) {
        return FIRST_PARTITION + (long) row * PARTITION_BYTES;
    }

    /** Counting the default one. */
    public int partitionRows() {
        return 1 + Math.min(Limits.PARTITIONS, capacity + SPARE_ROWS);
    }

    public int droppedGroupRows() {
        return Math.min(Limits.DROPPED_GROUPS, capacity + SPARE_ROWS);
    }

    public long droppedGroup(int row) {
        return partition(partitionRows()) + (long) row * DROPPED_GROUP_BYTES;
    }

    public long fileBytes() {
        return droppedGroup(droppedGroupRows());
    }
}
