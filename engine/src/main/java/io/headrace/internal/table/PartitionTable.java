package io.headrace.internal.table;

import static io.headrace.internal.layout.PartitionLayout.PARTITION_ENDED_FOR;
import static io.headrace.internal.layout.PartitionLayout.PARTITION_NAME;
import static io.headrace.internal.layout.PartitionLayout.PARTITION_SERIAL;
import static io.headrace.internal.layout.PartitionLayout.PARTITION_STATE;
import static io.headrace.internal.layout.PartitionLayout.partition;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.PartitionLayout;
import java.util.Comparator;
import java.util.stream.IntStream;

/** The partitions that the store knows, by row. */
public final class PartitionTable {
    private final Table table;
    private final PartitionLayout layout;

    PartitionTable(Table table, PartitionLayout layout) {
        this.table = table;
        this.layout = layout;
    }

    /** Counting the default partition's. */
    public int rows() {
        return layout.partitionRows();
    }

    /** How many had been made before this one. */
    private long serial(int row) {
        return table.get(partition(row) + PARTITION_SERIAL);
    }

    /** The rows that are in use, oldest first, without the default partition's. */
    public int[] usedRows() {
        return IntStream.range(1, layout.partitionRows())
                .filter(row -> state(row) != PartitionLayout.FREE)
                .boxed()
                .sorted(Comparator.comparingLong(this::serial))
                .mapToInt(Integer::intValue)
                .toArray();
    }

    /** For a row that was free when the command began. */
    public void open(int row, String name) {
        table.memory().putLong(partition(row) + PARTITION_SERIAL, table.get(PartitionLayout.PARTITIONS_MADE));
        table.memory().putLong(partition(row) + PARTITION_ENDED_FOR, 0);
        table.memory().putText(partition(row) + PARTITION_NAME, CatalogLayout.NAME_SPACE, name);
        table.memory().putLong(partition(row) + PartitionLayout.PARTITION_PUT, 0);
        table.add(PartitionLayout.PARTITIONS_MADE, 1);
        setState(row, PartitionLayout.OPEN);
    }

    public String name(int row) {
        return table.memory().getText(partition(row) + PARTITION_NAME, CatalogLayout.NAME_SPACE);
    }

    public int state(int row) {
        return (int) table.get(partition(row) + PARTITION_STATE);
    }

    public void setState(int row, int state) {
        table.set(partition(row) + PARTITION_STATE, state);
    }

    public boolean hasEndedFor(int row, int consumer) {
        return table.getBit(partition(row) + PARTITION_ENDED_FOR, consumer);
    }

    public void noteEndedFor(int row, int consumer) {
        table.setBit(partition(row) + PARTITION_ENDED_FOR, consumer);
    }

    public void forgetEndedFor(int row, int consumer) {
        table.clearBit(partition(row) + PARTITION_ENDED_FOR, consumer);
    }

    public long putCount(int row) {
        return table.get(partition(row) + PartitionLayout.PARTITION_PUT);
    }

    public void setPutCount(int row, long samples) {
        table.set(partition(row) + PartitionLayout.PARTITION_PUT, samples);
    }

    public void showSize(int row, int samples) {
        table.memory().putLong(partition(row) + PartitionLayout.PARTITION_SIZE, samples);
    }
}
