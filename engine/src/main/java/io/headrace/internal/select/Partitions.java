package io.headrace.internal.select;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.table.PartitionTable;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that the store knows. The table is bounded, and one with no samples left is remembered only until its
 * row is wanted: so a job may go through any number of them.
 */
public final class Partitions {
    private final Tables tables;
    private final SlotColumn rowOf;
    private final PartitionTable table;
    private final Partition unnamed;
    private final @Nullable Partition[] byRow;
    /** Oldest first. */
    private final Map<String, Partition> byName = new LinkedHashMap<>();

    /** Those that have been cleared, and are known only to the shares that are left of their steps. */
    private final List<Partition> lingering = new ArrayList<>();

    private final BitSet usedRows = new BitSet();
    private int lastPlace;
    private long renumberings;

    public Partitions(Tables tables) {
        this.tables = tables;
        rowOf = tables.columns().of(Fact.PARTITION);
        table = tables.partitions();
        byRow = new Partition[table.rows()];
        unnamed = new Partition(0, "", tables);
        byRow[0] = unnamed;
        usedRows.set(0);
        table.showSize(0, 0);
        load();
    }

    /** Enters the table's named partitions, of which it must know none. */
    public void load() {
        for (int row : table.usedRows()) {
            enter(new Partition(row, table.name(row), tables));
        }
    }

    /** The default one, and then the named ones. */
    public List<Partition> all() {
        return Stream.concat(Stream.of(unnamed), named().stream()).toList();
    }

    /** Call when a consumer has been added or removed. */
    public void findReaders() {
        all().forEach(partition -> partition.findReaders(tables));
    }

    public void countPut(Partition partition, int samples) {
        table.setPutCount(partition.row, table.putCount(partition.row) + samples);
    }

    public Partition unnamed() {
        return unnamed;
    }

    /** Read only, and without the default one. */
    public Collection<Partition> named() {
        return byName.values();
    }

    /** The empty name is the default partition's. */
    public @Nullable Partition find(String name) {
        return name.isEmpty() ? unnamed : byName.get(name);
    }

    /** Whether or not the partition exists yet. */
    public boolean isReadBy(int consumer, String name) {
        Partition known = find(name);
        return known == null
                ? Partition.reads(tables.consumer(consumer).spec().partitions(), name)
                : known.isReadBy(consumer);
    }

    public Partition atRow(int row) {
        return Objects.requireNonNull(byRow[row]);
    }

    /** Of a live sample, and so of all that have ids consecutive with its: one put made them. */
    public Partition of(int slot) {
        return byName.isEmpty() ? unnamed : atRow((int) rowOf.get(slot));
    }

    public void count(Partition partition, int samples) {
        partition.size += samples;
        table.showSize(partition.row, partition.size);
    }

    /** Whether it takes no more puts, by its own seal or the store's. */
    public boolean isSealed(Partition partition) {
        return tables.catalog().isSealed() || table.state(partition.row) >= PartitionLayout.SEALED;
    }

    /** Whether the consumer names the partitions that it reads outright, and all of them are sealed. */
    public boolean areAllSealed(ConsumerSpec consumer) {
        List<String> patterns = consumer.partitions();
        for (int i = 0; i < patterns.size(); i++) {
            Partition partition = Glob.isLiteral(patterns.get(i)) ? byName.get(patterns.get(i)) : null;
            if (partition == null || !isSealed(partition)) {
                return false;
            }
        }
        return !patterns.isEmpty();
    }

    public boolean isFull() {
        return byName.size() + lingering.size() == byRow.length - 1;
    }

    /** The one that is least worth remembering; null if all have samples or shares. */
    public @Nullable Partition mostForgettable() {
        Partition oldest = null;
        for (Partition partition : byName.values()) {
            if (partition.size == 0 && partition.shares == 0) {
                if (!isSealed(partition) && partition.droppedGroups == 0) {
                    return partition;
                }
                oldest = oldest == null ? partition : oldest;
            }
        }
        return oldest;
    }

    /** A new partition, which nothing knows of until it is opened. The table must not be full. */
    public Partition draft(String name) {
        return new Partition(usedRows.nextClearBit(0), name, tables);
    }

    /** One that is known already stays as it is. */
    public void open(Partition partition) {
        if (byRow[partition.row] == null) {
            table.open(partition.row, partition.name);
            enter(partition);
        }
    }

    /** Sets its state to {@link PartitionLayout#SEALED} or {@link PartitionLayout#CLEARING}. */
    public void end(Partition partition, int state) {
        table.setState(partition.row, state);
    }

    public boolean isCleared(Partition partition) {
        return table.state(partition.row) == PartitionLayout.CLEARING;
    }

    /** Frees the name of one that has no samples or groups. It lingers until it is {@linkplain #forget forgotten}. */
    public void unname(Partition partition) {
        if (byName.remove(partition.name, partition)) {
            lingering.add(partition);
        }
    }

    /** Read only. */
    public List<Partition> lingering() {
        return lingering;
    }

    /** For one that lingers, and has no shares. */
    public void forget(Partition partition) {
        table.setState(partition.row, PartitionLayout.FREE);
        lingering.remove(partition);
        byRow[partition.row] = null;
        usedRows.clear(partition.row);
    }

    /** Goes up when the partitions' places change. Their order never does. */
    long renumberings() {
        return renumberings;
    }

    private void renumber() {
        lastPlace = 0;
        for (Partition partition : byName.values()) {
            partition.place = ++lastPlace;
        }
        renumberings++;
    }

    private void enter(Partition partition) {
        Partition older = byName.get(partition.name);
        if (older != null) {
            unname(older);
        }
        byName.put(partition.name, partition);
        partition.place = ++lastPlace;
        if (lastPlace == 2 * byRow.length) {
            renumber();
        }
        byRow[partition.row] = partition;
        usedRows.set(partition.row);
        table.showSize(partition.row, 0);
    }
}
