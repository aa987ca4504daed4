package io.headrace.internal.table;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Every column of facts. The catalog lists those in use, and each has the file of its place in that list. */
public final class SlotColumns {
    private final Storage storage;
    private final Table catalog;
    private final Journal journal;
    private final long fileBytes;
    private final Table noFile;
    private final Map<ColumnName, SlotColumn> byName = new HashMap<>();
    private SlotColumn[] inUse = {};

    SlotColumns(Storage storage, Table catalog, Journal journal, SlotLayout layout) throws IOException {
        this.storage = storage;
        this.catalog = catalog;
        this.journal = journal;
        fileBytes = layout.columnFileBytes();
        noFile = new Table(-1, storage.scratch(SlotLayout.FIRST_ARRAY), journal);
        for (int row = 0; row < catalog.get(CatalogLayout.COLUMN_COUNT); row++) {
            Region file = storage.open(fileName(row), 0).region();
            SlotLayout.COLUMN_STAMP.check(file, fileBytes, fileName(row));
            enter(named(CatalogCodec.readColumn(catalog.memory(), row)), file);
        }
    }

    /** Always the same object for one name, whether or not it is in use yet. */
    public SlotColumn named(ColumnName name) {
        return byName.computeIfAbsent(name, _ -> new SlotColumn(name, noFile));
    }

    public SlotColumn of(Fact fact) {
        return named(ColumnName.of(fact));
    }

    /** Read only. */
    public SlotColumn[] inUse() {
        return inUse;
    }

    /** The slow half of {@link #use}, for any thread. No other column may come into use before this one has. */
    public Region createFile() throws IOException {
        Region file = storage.create(fileName(inUse.length), fileBytes, 0).region();
        SlotLayout.COLUMN_STAMP.write(file);
        return file;
    }

    /** Commits: puts clear only the columns in use, so nothing may be staged in one that could still be undone. */
    public void use(SlotColumn column, Region file) {
        CatalogCodec.writeColumn(catalog.memory(), inUse.length, column.name());
        catalog.add(CatalogLayout.COLUMN_COUNT, 1);
        journal.commit();
        enter(column, file);
    }

    /** Both halves, for a store that is not serving yet. */
    public SlotColumn require(ColumnName name) throws IOException {
        SlotColumn column = named(name);
        if (!column.isInUse()) {
            use(column, createFile());
        }
        return column;
    }

    /** For free slots: forgets all about their last samples. */
    public void clear(int from, int to) {
        for (SlotColumn column : inUse) {
            column.stage(from, to, column.name().fact().absent());
        }
    }

    private void enter(SlotColumn column, Region file) {
        column.keepIn(new Table(JournalLayout.FIRST_COLUMN_TABLE + inUse.length, file, journal));
        inUse = Arrays.copyOf(inUse, inUse.length + 1);
        inUse[inUse.length - 1] = column;
    }

    private static String fileName(int row) {
        return JournalLayout.fileName(JournalLayout.FIRST_COLUMN_TABLE + row);
    }
}
