package io.headrace.internal.migrate;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.table.Journal;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Brings up to date a store whose catalog is of version 1 or 2. Its facts about samples lay in files that are gone:
 *
 * <pre>
 * labels      at byte 8, those in use; today's table of partitions; then for each slot the partition's row, ~group and
 *             ~version, in three arrays of i64. While none was in use it was one page long
 * priorities  at byte 8, the highest seen, inverted; from byte 64, f64 for each slot
 * draws-N     from byte 64, i64 for each slot
 * consumer-N  with max_deliveries, after today's bitsets: the times that each slot has come back, i32
 * </pre>
 *
 * Renaming the new catalog over the old is the commit. A host that is killed before leaves the old store whole.
 */
public final class OldStore {
    static final int GROUPS = 1;
    static final int VERSIONS = 2;
    static final int PARTITIONS = 4;

    /** Which write gave a sample its version is not known, so it counts as one that had no values. */
    static final List<Fact> VERSION_FACTS = List.of(Fact.VERSION, Fact.BARE_VERSION);

    private static final int LABELS_TABLE = 3;
    private static final int PRIORITIES_TABLE = 4;
    private static final int FIRST_DRAWS_TABLE = 128;

    private final Path directory;
    private final Resources files;
    private final Map<String, Region> opened = new HashMap<>();

    private OldStore(Path directory, Resources files) {
        this.directory = directory;
        this.files = files;
    }

    /** Only with the host's lock. A store that is up to date stays as it is. */
    public static void migrate(Path directory) throws IOException {
        try (Resources files = new Resources()) {
            new OldStore(directory, files).migrate();
        }
        for (Path file : StoreDirectory.ownFiles(directory)) {
            if (StoreDirectory.isObsolete(file)) {
                Files.delete(file);
            }
        }
    }

    /** Today's catalog of a store that is not up to date, in private memory and without its columns; or null. */
    public static @Nullable Region catalogOf(Region file, Object name, Resources memory) throws IOException {
        OldCatalog old = OldCatalog.of(file, name, memory);
        if (old == null) {
            return null;
        }
        StoreSpec spec = old.spec();
        Region catalog = memory.memory(CatalogCodec.bytesFor(spec));
        old.copyTo(catalog, spec);
        return catalog;
    }

    private void migrate() throws IOException {
        OldCatalog old = OldCatalog.of(open(CatalogLayout.NAME), CatalogLayout.NAME, files);
        if (old == null) {
            return;
        }
        undoJournal();
        StoreSpec spec = old.spec();
        Region catalog = create(StoreDirectory.NEXT_CATALOG, CatalogCodec.bytesFor(spec));
        old.copyTo(catalog, spec);
        SlotLayout layout = new SlotLayout(spec.capacity());
        moveLabels(catalog, layout);
        for (int index = 0; index < spec.consumers().size(); index++) {
            moveProgress(catalog, layout, index, spec.consumers().get(index));
        }
        if (spec.consumers().stream().anyMatch(Fact.PRIORITY::isNeededBy)) {
            Region priorities = open(oldName(PRIORITIES_TABLE));
            addColumn(catalog, layout, ColumnName.of(Fact.PRIORITY), words(priorities, SlotLayout.FIRST_ARRAY, 0));
        }
        CatalogLayout.STAMP.write(catalog);
        Files.move(
                directory.resolve(StoreDirectory.NEXT_CATALOG),
                directory.resolve(CatalogLayout.NAME),
                StandardCopyOption.ATOMIC_MOVE);
    }

    /** Its entries name the old files and offsets. */
    private void undoJournal() throws IOException {
        Journal.undo(open(JournalLayout.NAME), table -> open(oldName(table)), () -> {});
    }

    private static String oldName(int table) {
        if (table >= FIRST_DRAWS_TABLE && table < JournalLayout.FIRST_CONSUMER_TABLE) {
            return "draws-" + (table - FIRST_DRAWS_TABLE);
        }
        return table == LABELS_TABLE
                ? "labels"
                : table == PRIORITIES_TABLE ? "priorities" : JournalLayout.fileName(table);
    }

    private void moveLabels(Region catalog, SlotLayout layout) throws IOException {
        Region labels = open(oldName(LABELS_TABLE));
        long tableBytes = new PartitionLayout(layout.capacity()).fileBytes();
        Region table = create(JournalLayout.fileName(JournalLayout.PARTITIONS_TABLE), tableBytes);
        table.copyFrom(16, labels, 16, Math.min(labels.size(), tableBytes) - 16);
        PartitionLayout.STAMP.write(table);
        long inUse = labels.getLong(8);
        long arrayBytes = (long) layout.capacity() * Long.BYTES;
        if ((inUse & PARTITIONS) != 0) {
            addColumn(catalog, layout, ColumnName.of(Fact.PARTITION), words(labels, tableBytes, 0));
        }
        if ((inUse & GROUPS) != 0) {
            IntToLongFunction groups = words(labels, tableBytes + arrayBytes, -1);
            for (Fact fact : Fact.OF_MEMBERS) {
                addColumn(catalog, layout, ColumnName.of(fact), fact == Fact.GROUP ? groups : _ -> fact.absent());
            }
        }
        if ((inUse & VERSIONS) != 0) {
            for (Fact fact : VERSION_FACTS) {
                addColumn(catalog, layout, ColumnName.of(fact), words(labels, tableBytes + 2 * arrayBytes, -1));
            }
        }
    }

    private void moveProgress(Region catalog, SlotLayout layout, int index, ConsumerSpec consumer) throws IOException {
        if (Fact.DRAWS.isNeededBy(consumer)
                || catalog.getLong(CatalogLayout.consumer(index) + ConsumerLayout.PLAN_QUOTA) != 0) {
            Region draws = open(oldName(FIRST_DRAWS_TABLE + index));
            addColumn(catalog, layout, ColumnName.of(Fact.DRAWS, index), words(draws, SlotLayout.FIRST_ARRAY, 0));
        }
        if (Fact.RETURNS.isNeededBy(consumer)) {
            Region file = open(oldName(JournalLayout.FIRST_CONSUMER_TABLE + index));
            IntToLongFunction times = slot -> file.getInt(layout.consumerFileBytes() + (long) slot * Integer.BYTES);
            addColumn(catalog, layout, ColumnName.of(Fact.RETURNS, index), times);
        }
    }

    private static IntToLongFunction words(Region file, long array, long inverted) {
        return slot -> file.getLong(array + (long) slot * Long.BYTES) ^ inverted;
    }

    private void addColumn(Region catalog, SlotLayout layout, ColumnName name, IntToLongFunction values)
            throws IOException {
        int row = (int) catalog.getLong(CatalogLayout.COLUMN_COUNT);
        Region file = create(JournalLayout.fileName(JournalLayout.FIRST_COLUMN_TABLE + row), layout.columnFileBytes());
        for (int slot = 0; slot < layout.capacity(); slot++) {
            file.putLong(
                    SlotLayout.FIRST_ARRAY + (long) slot * Long.BYTES,
                    values.applyAsLong(slot) ^ name.fact().absent());
        }
        SlotLayout.COLUMN_STAMP.write(file);
        CatalogCodec.writeColumn(catalog, row, name);
        catalog.putLong(CatalogLayout.COLUMN_COUNT, row + 1);
    }

    private Region open(String name) throws IOException {
        Region file = opened.get(name);
        if (file == null) {
            file = files.add(Mapping.open(directory.resolve(name), 0)).region();
            opened.put(name, file);
        }
        return file;
    }

    private Region create(String name, long sizeBytes) throws IOException {
        return files.add(Mapping.create(directory.resolve(name), sizeBytes, 0)).region();
    }
}
