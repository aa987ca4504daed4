package io.headrace.internal.table;

import static io.headrace.internal.layout.JournalLayout.CATALOG_TABLE;
import static io.headrace.internal.layout.JournalLayout.FIRST_CONSUMER_TABLE;
import static io.headrace.internal.layout.JournalLayout.HOLDS_TABLE;
import static io.headrace.internal.layout.JournalLayout.PARTITIONS_TABLE;
import static io.headrace.internal.layout.JournalLayout.SLOTS_TABLE;
import static io.headrace.internal.layout.JournalLayout.fileName;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SlabLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Pages;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** All of a store's tables, as of the last command that committed. */
public final class Tables {
    private static final long MAX_JOURNAL_BYTES = 1L << 36;
    private static final long MAX_GROUP_TEXT_BYTES = GroupTextLayout.row(GroupTextLayout.MOST_ROWS);
    private static final long INITIAL_HOLDS_BYTES = 256 << 10;
    /** Enough to give back any batch, which must never have to wait for the journal to grow. */
    private static final int JOURNAL_WORDS_PER_BATCH_ROW = 8;

    private final Storage storage;
    private final StoreSpec spec;
    private final Journal journal;
    private final Table catalogTable;
    private final Catalog catalog;
    private final Region slab;
    private final Pages pages;
    private final Slots slots;
    private final Fields fields;
    private final SlotColumns columns;
    private final Priorities priorities;
    private final Versions versions;
    private final Holds holds;
    private final Table partitionsTable;
    private final PartitionTable partitions;
    private final DroppedGroups droppedGroups;
    private final List<ConsumerTable> consumers = new ArrayList<>();
    private GroupTexts groupTexts;

    /** Makes the files of an empty store, and opens them. */
    public static Tables create(Storage storage, StoreSpec spec) throws IOException {
        SlotLayout layout = new SlotLayout(spec.capacity());
        format(
                storage,
                SlabLayout.NAME,
                SlabLayout.STAMP,
                SlabLayout.of(spec.memoryBytes()).fileBytes(),
                0);
        format(storage, fileName(SLOTS_TABLE), SlotLayout.SLOTS_STAMP, layout.slotsFileBytes(), 0);
        format(storage, fileName(HOLDS_TABLE), HoldLayout.STAMP, INITIAL_HOLDS_BYTES, maxHoldsBytes(spec));
        long partitionsBytes = new PartitionLayout(spec.capacity()).fileBytes();
        format(storage, fileName(PARTITIONS_TABLE), PartitionLayout.STAMP, partitionsBytes, 0);

        for (int index = 0; index < spec.consumers().size(); index++) {
            String name = fileName(FIRST_CONSUMER_TABLE + index);
            format(storage, name, SlotLayout.CONSUMER_STAMP, layout.consumerFileBytes(), 0);
        }
        format(storage, JournalLayout.NAME, JournalLayout.STAMP, Journal.bytesFor(0), MAX_JOURNAL_BYTES);
        Region catalog = storage.create(CatalogLayout.NAME, CatalogCodec.bytesFor(spec), 0)
                .region();
        CatalogCodec.format(catalog, spec);
        CatalogLayout.STAMP.write(catalog);

        Tables tables = new Tables(storage);
        for (Map.Entry<String, Field> declared : spec.fields().entrySet()) {
            tables.fields.require(declared.getKey(), declared.getValue());
        }
        return tables;
    }

    private static void format(Storage storage, String name, FileStamp stamp, long sizeBytes, long maxBytes)
            throws IOException {
        stamp.write(storage.create(name, sizeBytes, maxBytes).region());
    }

    /** The most samples that dropping so many can take with them. */
    public static long samplesInGroupsOf(long samples, StoreSpec spec) {
        long groupSize = spec.consumers().stream()
                .mapToInt(ConsumerSpec::groupSize)
                .max()
                .orElseThrow();
        return Math.min(samples * groupSize, spec.capacity());
    }

    private static long maxHoldsBytes(StoreSpec spec) {
        return Math.min(1L << 35, (16L << 20) + 512L * spec.capacity() + spec.memoryBytes());
    }

    /** Opens the tables, and undoes any command that a dead host left half done. */
    public Tables(Storage storage) throws IOException {
        this.storage = storage;
        journal = new Journal(storage, storage.open(JournalLayout.NAME, MAX_JOURNAL_BYTES));
        catalogTable = open(CATALOG_TABLE, CatalogLayout.STAMP, CatalogLayout.BYTES);
        spec = CatalogCodec.readSpec(catalogTable.memory());
        SlotLayout layout = new SlotLayout(spec.capacity());
        Mapping holdsFile = storage.open(fileName(HOLDS_TABLE), maxHoldsBytes(spec));
        // A field's file may have to grow later, and is opened only once.
        long mostFieldBytes = layout.fieldFileBytes(Limits.DIMENSIONS);
        journal.undo(table -> storage.open(fileName(table), mostFieldBytes).region());

        SlabLayout slabLayout = SlabLayout.of(spec.memoryBytes());
        Region slabFile = storage.open(SlabLayout.NAME, 0).region();
        SlabLayout.STAMP.check(slabFile, slabLayout.fileBytes(), SlabLayout.NAME);
        slab = SlabLayout.data(slabFile);
        pages = new Pages(slabLayout, storage::zeroes);
        catalog = new Catalog(catalogTable);
        slots = new Slots(open(SLOTS_TABLE, SlotLayout.SLOTS_STAMP, layout.slotsFileBytes()), layout, storage::zeroes);
        fields = new Fields(storage, catalogTable, journal, layout);
        columns = new SlotColumns(storage, catalogTable, journal, layout);
        versions = new Versions(columns);
        priorities = new Priorities(columns.of(Fact.PRIORITY), catalog.words());
        PartitionLayout partitionLayout = new PartitionLayout(spec.capacity());
        partitionsTable = open(PARTITIONS_TABLE, PartitionLayout.STAMP, partitionLayout.fileBytes());
        partitions = new PartitionTable(partitionsTable, partitionLayout);
        droppedGroups = new DroppedGroups(partitionsTable, partitionLayout);
        int textRows = (int) catalogTable.get(CatalogLayout.GROUP_TEXT_ROWS);
        groupTexts = new GroupTexts(textRows == 0 ? storage.zeroes(0) : openGroupTexts(textRows), textRows);
        Table holdsTable = open(HOLDS_TABLE, HoldLayout.STAMP, INITIAL_HOLDS_BYTES);
        holds = new Holds(holdsTable, catalogTable, holdsFile, maxHoldsBytes(spec), pages, storage);
        for (int index = 0; index < spec.consumers().size(); index++) {
            Table table = open(FIRST_CONSUMER_TABLE + index, SlotLayout.CONSUMER_STAMP, layout.consumerFileBytes());
            consumers.add(new ConsumerTable(index, spec.consumers().get(index), table, catalogTable, columns, layout));
            provideFor(index);
        }
    }

    /** Adds whatever the consumer needs and the files lack, as those of a new or a migrated store do. */
    private void provideFor(int index) throws IOException {
        ConsumerSpec consumer = spec.consumers().get(index);
        for (Fact fact : Fact.values()) {
            if (fact.isNeededBy(consumer)) {
                columns.require(ColumnName.of(fact, index));
            }
        }
        long batchRows = consumer.groupSize() > 1 ? consumer.batch() : samplesInGroupsOf(consumer.batch(), spec);
        // A group is given up for all consumers in one commit.
        journal.grow(batchRows * JOURNAL_WORDS_PER_BATCH_ROW
                + (long) consumer.groupSize() * spec.consumers().size());
    }

    private Table open(int number, FileStamp stamp, long leastBytes) throws IOException {
        Region memory = storage.open(fileName(number), 0).region();
        stamp.check(memory, leastBytes, fileName(number));
        return new Table(number, memory, journal);
    }

    private Region openGroupTexts(int rows) throws IOException {
        Region memory = storage.open(GroupTextLayout.NAME, MAX_GROUP_TEXT_BYTES).region();
        GroupTextLayout.STAMP.check(memory, GroupTextLayout.row(rows), GroupTextLayout.NAME);
        return memory;
    }

    /** The slow half of {@link #keep}, for any thread: the texts that there are, in a file of so many rows. */
    public GroupTexts grow(GroupTexts texts, int rows) throws IOException {
        if (texts.rows() == 0) {
            format(storage, GroupTextLayout.NAME, GroupTextLayout.STAMP, GroupTextLayout.row(0), MAX_GROUP_TEXT_BYTES);
        }
        Mapping file = storage.open(GroupTextLayout.NAME, MAX_GROUP_TEXT_BYTES);
        file.grow(GroupTextLayout.row(rows));
        return new GroupTexts(file.region(), rows);
    }

    /** Commits. */
    public void keep(GroupTexts grown) {
        catalogTable.set(CatalogLayout.GROUP_TEXT_ROWS, grown.rows());
        journal.commit();
        groupTexts = grown;
    }

    /** Another object once they have grown. */
    public GroupTexts groupTexts() {
        return groupTexts;
    }

    public Storage storage() {
        return storage;
    }

    public StoreSpec spec() {
        return spec;
    }

    public Journal journal() {
        return journal;
    }

    public Catalog catalog() {
        return catalog;
    }

    /** The pages. The sequencer reads only keys and lengths from them. */
    public Region slab() {
        return slab;
    }

    public Pages pages() {
        return pages;
    }

    public Slots slots() {
        return slots;
    }

    public Fields fields() {
        return fields;
    }

    public SlotColumns columns() {
        return columns;
    }

    public Versions versions() {
        return versions;
    }

    public Priorities priorities() {
        return priorities;
    }

    public PartitionTable partitions() {
        return partitions;
    }

    public DroppedGroups droppedGroups() {
        return droppedGroups;
    }

    public Holds holds() {
        return holds;
    }

    public ConsumerTable consumer(int index) {
        return consumers.get(index);
    }

    public ClientRow client(int place) {
        return new ClientRow(catalogTable, place);
    }

    /** Copies the rows of the first {@code slotCount} slots, for another thread to read while the store moves on. */
    public TableImage freeze(int slotCount) {
        return new TableImage(this, catalogTable, partitionsTable, slotCount);
    }
}
