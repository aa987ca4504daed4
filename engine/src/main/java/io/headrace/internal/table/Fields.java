package io.headrace.internal.table;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.CommandLayout.KEYS;
import static io.headrace.internal.layout.JournalLayout.FIRST_FIELD_TABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.FieldTypes;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Mapping;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The store's fields. One that the spec names has an id from the start. It gets its table, of nulls, before its first
 * write, and only a write that lands changes its type.
 */
public final class Fields {
    public static final int UNKNOWN = -1;

    /** The most words that {@link #admit} logs. */
    public static final int JOURNAL_WORDS_TO_ADMIT = 3 + Limits.DIMENSIONS / 2;

    private final Storage storage;
    private final Table catalog;
    private final Journal journal;
    private final SlotLayout layout;
    private final List<String> names = new ArrayList<>();
    private final @Nullable FieldTable[] byId = new FieldTable[KEY_FIELD + 1];
    private final @Nullable Mapping[] files = new Mapping[KEY_FIELD + 1];
    private FieldTable[] tables = {};
    private final byte[][] utf8Names = new byte[KEY_FIELD + 1][];
    private int changes;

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
            String file = fileName(id);
            Mapping mapping = storage.open(file, layout.fieldFileBytes(Limits.DIMENSIONS));
            SlotLayout.FIELD_STAMP.check(mapping.region(), fileBytes(field), file);
            add(id, field, mapping);
        }
    }

    /** The slow half of {@link #define}, for any thread. The file has room for this type. */
    public Mapping createFile(int id, Field field) throws IOException {
        String name = fileName(id);
        Mapping file = storage.create(name, fileBytes(field), layout.fieldFileBytes(Limits.DIMENSIONS));
        SlotLayout.FIELD_STAMP.write(file.region());
        return file;
    }

    public static String fileName(int id) {
        return JournalLayout.fileName(FIRST_FIELD_TABLE + id);
    }

    /** Gives a field this type unless it has a table, in a store that is not serving yet. Commits. */
    public FieldTable require(String name, Field field) throws IOException {
        int id = idOf(name) == UNKNOWN ? count() : idOf(name);
        if (byId[id] == null) {
            admit(define(id, name, createFile(id, field)), field, false);
            journal.commit();
        }
        return Objects.requireNonNull(byId[id]);
    }

    /** Gives a name the next id, unless it has one. */
    public void reserve(String name) {
        if (idOf(name) == UNKNOWN) {
            CatalogCodec.writeFieldName(catalog.memory(), names.size(), name);
            names.add(name);
            catalog.set(CatalogLayout.FIELD_COUNT, names.size());
        }
    }

    /** In the order of their ids. Read only. */
    public List<String> names() {
        return names;
    }

    /** Gives a field its table. A name that is new must take the next id. */
    public FieldTable define(int id, String name, Mapping file) {
        reserve(name);
        Field type = id == KEY_FIELD ? Field.TEXT : Field.NULL;
        record(id, type);
        return add(id, type, file);
    }

    /** Readies a table for values that leave it with this type, and that may have marks. Its file must have room. */
    public void admit(FieldTable table, Field type, boolean bringsMarks) {
        DataType before = table.type().type();
        boolean grows = before != DataType.NULL && before != type.type();
        int tags =
                table.tags() | (bringsMarks || grows ? SlotLayout.HAS_MARKS : 0) | (grows ? SlotLayout.HAS_GROWN : 0);
        if (tags != table.tags() || !type.equals(table.type())) {
            record(table.id(), type);
            catalog.set(CatalogLayout.field(table.id()) + CatalogLayout.FIELD_TAGS, tags);
            table.become(type, tags, file(table.id()).region());
        }
    }

    public long fileBytes(Field type) {
        return layout.fieldFileBytes(FieldTable.storedAs(type).sizesPerValue());
    }

    /** Of a field that has a table. */
    public Mapping file(int id) {
        return Objects.requireNonNull(files[id]);
    }

    private void record(int id, Field type) {
        int row = CatalogLayout.field(id);
        catalog.save(row + CatalogLayout.FIELD_SHAPE, (long) type.rank() * Integer.BYTES);
        catalog.memory().putInts(row + CatalogLayout.FIELD_SHAPE, type.shape(), type.rank());
        catalog.set(row + CatalogLayout.FIELD_RANK, type.rank());
        catalog.set(row + CatalogLayout.FIELD_TYPE, FieldTypes.codeOf(type));
        changes++;
    }

    private FieldTable add(int id, Field field, Mapping file) {
        int tags = (int) catalog.get(CatalogLayout.field(id) + CatalogLayout.FIELD_TAGS);
        FieldTable table = new FieldTable(
                id, field, tags, new Table(FIRST_FIELD_TABLE + id, file.region(), journal), layout, storage::zeroes);
        files[id] = file;
        utf8Names[id] = name(id).getBytes(UTF_8);
        byId[id] = table;
        tables = Arrays.copyOf(tables, tables.length + 1);
        tables[tables.length - 1] = table;
        return table;
    }

    /** Differs after any field has been added or has changed its type. */
    public int changes() {
        return changes;
    }

    /** These fields, and then the other leaves of those that are nested. */
    public int[] withLeaves(int[] asked) {
        List<String> parents = IntStream.of(asked)
                .filter(id -> typeOf(id).type() == DataType.NESTED)
                .mapToObj(names::get)
                .toList();
        IntStream leaves = IntStream.range(0, count())
                .filter(id -> byId[id] != null && IntStream.of(asked).noneMatch(each -> each == id))
                .filter(id -> parents.stream().anyMatch(parent -> Names.isUnder(names.get(id), parent)));
        return IntStream.concat(IntStream.of(asked), leaves).toArray();
    }

    /** With what is still loose. */
    public Field typeOf(int id) {
        FieldTable table = table(id);
        return table == null ? Field.NULL : table.type();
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

    /** Of a field that has a table. Read only. */
    public byte[] utf8Name(int id) {
        return utf8Names[id];
    }

    /** Null until it is defined, and for any number that is no field. */
    public @Nullable FieldTable table(int id) {
        return id >= 0 && id <= KEY_FIELD ? byId[id] : null;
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
