package io.headrace.internal.table;

import io.headrace.internal.layout.PartitionLayout;
import java.util.stream.IntStream;

/** The groups that were dropped before all their members had been put. The rows form a ring: the oldest make way. */
public final class DroppedGroups {
    private static final int COUNTS = Long.BYTES;

    private final Table table;
    private final PartitionLayout layout;

    DroppedGroups(Table table, PartitionLayout layout) {
        this.table = table;
        this.layout = layout;
    }

    /** Oldest first. */
    public int[] usedRows() {
        int rows = layout.droppedGroupRows();
        return IntStream.range(0, rows)
                .map(age -> (nextRow() + age) % rows)
                .filter(row -> membersPut(row) > 0)
                .toArray();
    }

    /** The row that {@link #add} will write, whether or not it is in use. */
    public int nextRow() {
        return (int) table.get(PartitionLayout.NEXT_DROPPED_GROUP);
    }

    public void add(int partitionRow, long group, int membersPut) {
        int row = nextRow();
        table.set(layout.droppedGroup(row), group);
        update(row, partitionRow, membersPut);
        table.set(PartitionLayout.NEXT_DROPPED_GROUP, (row + 1) % layout.droppedGroupRows());
    }

    /** With no members put, the row is free. */
    public void update(int row, int partitionRow, int membersPut) {
        table.set(layout.droppedGroup(row) + COUNTS, (long) membersPut << Integer.SIZE | partitionRow);
    }

    public long group(int row) {
        return table.get(layout.droppedGroup(row));
    }

    public int partitionRow(int row) {
        return (int) table.get(layout.droppedGroup(row) + COUNTS);
    }

    public int membersPut(int row) {
        return (int) (table.get(layout.droppedGroup(row) + COUNTS) >>> Integer.SIZE);
    }
}
