package io.headrace.internal.table;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.CommandLayout.KEYS;
import static io.headrace.internal.layout.JournalLayout.FIRST_FIELD_TABLE;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The store's fields. One that the spec names has an id from the start, and gets its table with its type. That type is
 * tentative until a write lands, so that one which is refused fixes nothing.
 */
public final class Fields {
    public static final int UNKNOWN = -1;

    private final Storage storage;
    private final Table catalog;
    private final Journal journal;
    private final SlotLayout layout;
    private final List<String> names = new ArrayList<>();
    private final @Nullable FieldTable[] byId = new FieldTable[KEY_FIELD + 1];
    private FieldTable[] tables = {};

    Fields(Storage storage, Table catalog, Journal journal, SlotLayout layout) throws IOException {
        this.storage = storage;
        this.catalog = catalog;
        this.journal = journal;
        this.layout = layout;
        for (int id = 0; id < catalog.get(CatalogLayout.FIELD_COUNT); id++) {
            names.add(CatalogCodec.readFieldName(catalog.memory(), id));
            openTable(id);
        }
        openTable(KEY_FIELD);
    }

    private void openTable(int id) throws IOException {
        Field field = CatalogCodec.readField(catalog.memory(), id);
        if (field != null) {
            String file = JournalLayout.fileName(FIRST_FIELD_TABLE + id);
            Region memory = storage.open(file, 0).region();
            SlotLayout.FIELD_STAMP.check(memory, layout.fieldFileBytes(field.sizesPerValue()), file);
            add(id, field, memory);
        }
    }

    /** The slow half of {@link #define}, for any thread. */
    public Region createFile(int id, Field field) throws IOException {
        String file = JournalLayout.fileName(FIRST_FIELD_TABLE + id);
        Region memory = storage.create(file, layout.fieldFileBytes(field.sizesPerValue()), 0)
                .region();
        SlotLayout.FIELD_STAMP.write(memory);
        return memory;
    }

    /** Both halves, for a store that is not serving yet. Commits. */
    public FieldTable require(String name, Field field) throws IOException {
        int id = idOf(name) == UNKNOWN ? count() : idOf(name);
        if (byId[id] == null) {
            define(id, name, field, createFile(id, field));
            fix(id);
            journal.commit();
        }
        return Objects.requireNonNull(byId[id]);
    }

    /** Gives a field a tentative type. A name that is new must take the next id. */
    public void define(int id, String name, Field field, Region file) {
        if (id == names.size() && !name.equals(KEYS)) {
            CatalogCodec.writeFieldName(catalog.memory(), id, name);
            catalog.set(CatalogLayout.FIELD_COUNT, id + 1);
            names.add(name);
        }
        CatalogCodec.writeFieldShape(catalog.memory(), id, field);
        catalog.set(CatalogLayout.field(id) + CatalogLayout.FIELD_IS_TENTATIVE, id == KEY_FIELD ? 0 : 1);
        catalog.set(
                CatalogLayout.field(id) + CatalogLayout.FIELD_TYPE, field.type().code());
        add(id, field, file);
    }

    public void fix(int id) {
        catalog.set(CatalogLayout.field(id) + CatalogLayout.FIELD_IS_TENTATIVE, 0);
    }

    /** Takes a tentative type away. Commit before the field's file is made again. */
    public void undefine(int id) {
        catalog.set(CatalogLayout.field(id) + CatalogLayout.FIELD_TYPE, 0);
        catalog.add(CatalogLayout.field(id) + CatalogLayout.FIELD_EARLIER_TYPES, 1);
        byId[id] = null;
        tables = Arrays.stream(tables).filter(table -> table.id() != id).toArray(FieldTable[]::new);
    }

    /** How a write must name a field that has a table. */
    public int token(int id) {
        return isTentative(id) ? tentativeToken(id) : id;
    }

    /** Whether a write's name for a field that has a table stands for the type that it has now. */
    public boolean isCurrent(int token) {
        int id = token & CommandLayout.FIELD_ID_MASK;
        return (token == id && !isTentative(id)) || (token | CommandLayout.TENTATIVE) == tentativeToken(id);
    }

    private int tentativeToken(int id) {
        long earlierTypes = catalog.get(CatalogLayout.field(id) + CatalogLayout.FIELD_EARLIER_TYPES);
        return CommandLayout.TENTATIVE
                | (int) ((earlierTypes * (CommandLayout.FIELD_ID_MASK + 1) + id) % CommandLayout.TENTATIVE);
    }

    private boolean isTentative(int id) {
        return catalog.get(CatalogLayout.field(id) + CatalogLayout.FIELD_IS_TENTATIVE) != 0;
    }

    private void add(int id, Field field, Region file) {
        FieldTable table = new FieldTable(id, field, new Table(FIRST_FIELD_TABLE + id, file, journal), layout);
        byId[id] = table;
        tables = Arrays.copyOf(tables, tables.length + 1);
        tables[tables.length - 1] = table;
    }

    /** How many ids are taken, not counting the keys. */
    public int count() {
        return names.size();
    }

    /** The id, or {@link #UNKNOWN}. */
    public int idOf(String name) {
        return name.equals(KEYS) ? KEY_FIELD : names.indexOf(name);
    }

    public String name(int id) {
        return id == KEY_FIELD ? KEYS : names.get(id);
    }

    /** Null while it has no type, and for any number that is no field. */
    public @Nullable FieldTable table(int id) {
        return id >= 0 && id <= KEY_FIELD ? byId[id] : null;
    }

    /** The same, and null while its type is tentative. */
    public @Nullable FieldTable fixedTable(int id) {
        return table(id) == null || isTentative(id) ? null : table(id);
    }

    /** Every table, that of the keys included. Read only. */
    public FieldTable[] tables() {
        return tables;
    }

    /** The process that died as a writer of this field and has had no successor, or 0. */
    public long lostWriter(int id) {
        return catalog.get(CatalogLayout.field(id) + CatalogLayout.FIELD_LOST_WRITER);
    }

    public void setLostWriter(int id, long pid) {
        catalog.set(CatalogLayout.field(id) + CatalogLayout.FIELD_LOST_WRITER, pid);
    }
}
