package io.headrace.internal.table;

import static io.headrace.internal.layout.JournalLayout.CATALOG_TABLE;
import static io.headrace.internal.layout.JournalLayout.EPISODES_TABLE;
import static io.headrace.internal.layout.JournalLayout.FIRST_CONSUMER_TABLE;
import static io.headrace.internal.layout.JournalLayout.HOLDS_TABLE;
import static io.headrace.internal.layout.JournalLayout.PARTITIONS_TABLE;
import static io.headrace.internal.layout.JournalLayout.SLOTS_TABLE;
import static io.headrace.internal.layout.JournalLayout.fileName;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.EpisodeLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.Lineup;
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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** All of a store's tables, as of the last command that committed. */
public final class Tables {
    private static final long MAX_JOURNAL_BYTES = 1L << 36;
    private static final long MAX_GROUP_TEXT_BYTES = GroupTextLayout.row(GroupTextLayout.MOST_ROWS);
    private static final long INITIAL_HOLDS_BYTES = 256 << 10;
    /** Enough to give back any batch, which must never have to wait for the journal to grow. */
    private static final int JOURNAL_WORDS_PER_BATCH_ROW = 8;

    private final Storage storage;
    private final StoreSpec made;
    private Lineup lineup;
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
    private final Publications publications;
    private final StepLinks stepLinks;
    private final OpenEpisodes openEpisodes;
    private final @Nullable ConsumerTable[] byRow = new ConsumerTable[Limits.CONSUMERS];
    private List<ConsumerTable> consumers = List.of();
    private GroupTexts groupTexts;

    /** Makes the files of an empty store, and opens them. */
    public static Tables create(Storage storage, StoreSpec spec) throws IOException {
        return create(storage, spec, spec);
    }

    /** The same, for a store that has other consumers than those that it is {@code made} with. */
    public static Tables create(Storage storage, StoreSpec made, StoreSpec spec) throws IOException {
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
            createConsumerFile(storage, layout, index);
        }
        format(storage, JournalLayout.NAME, JournalLayout.STAMP, Journal.bytesFor(0), MAX_JOURNAL_BYTES);
        Region catalog = storage.create(CatalogLayout.NAME, CatalogCodec.bytesFor(made), 0)
                .region();
        CatalogCodec.format(catalog, made);
        if (!made.consumers().equals(spec.consumers())) {
            for (int row = 0; row < spec.consumers().size(); row++) {
                CatalogCodec.formatConsumer(catalog, row, spec.consumers().get(row));
            }
            write(storage, Lineup.of(spec), 1);
            catalog.putLong(CatalogLayout.LINEUP, 1);
        }
        CatalogLayout.STAMP.write(catalog);

        Tables tables = new Tables(storage);
        spec.fieldNames().forEach(tables.fields::reserve);
        tables.journal.commit();
        for (Map.Entry<String, Field> declared : spec.fields().entrySet()) {
            tables.fields.require(declared.getKey(), declared.getValue());
        }
        return tables;
    }

    private static void format(Storage storage, String name, FileStamp stamp, long sizeBytes, long maxBytes)
            throws IOException {
        stamp.write(storage.create(name, sizeBytes, maxBytes).region());
    }

    private static Region createConsumerFile(Storage storage, SlotLayout layout, int row) throws IOException {
        Region file = storage.create(fileName(FIRST_CONSUMER_TABLE + row), layout.consumerFileBytes(), 0)
                .region();
        SlotLayout.CONSUMER_STAMP.write(file);
        return file;
    }

    private static void write(Storage storage, Lineup lineup, long serial) throws IOException {
        lineup.write(
                storage.create(Lineup.fileName(serial), lineup.fileBytes(), 0).region(), serial);
    }

    /** What the journal must always have room for, so that a batch of so many rows can be given back. */
    public static long journalWordsToGiveBack(int rows, ConsumerSpec consumer, StoreSpec spec) {
        long samples = consumer.groupSize() > 1 ? rows : samplesInGroupsOf(rows, spec);
        // A group is given up for all consumers in one commit.
        return samples * JOURNAL_WORDS_PER_BATCH_ROW
                + (long) consumer.groupSize() * spec.consumers().size();
    }

    /** The same, for the usual batch of any consumer. */
    public static long journalWordsToGiveBack(StoreSpec spec) {
        return spec.consumers().stream()
                .mapToLong(consumer -> journalWordsToGiveBack(consumer.batch(), consumer, spec))
                .max()
                .orElse(0);
    }

    /** The most samples that dropping so many can take with them. */
    public static long samplesInGroupsOf(long samples, StoreSpec spec) {
        long groupSize = spec.consumers().stream()
                .mapToInt(ConsumerSpec::groupSize)
                .max()
                .orElse(1);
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
        StoreSpec spec = CatalogCodec.readSpec(catalogTable.memory());
        made = spec;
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
        priorities = new Priorities(columns.of(Fact.PRIORITY), slots, storage);
        stepLinks = new StepLinks(columns.of(Fact.STEP_LINKS), slots.live(), slots.capacity());
        openEpisodes = new OpenEpisodes(new Table(EPISODES_TABLE, storage.scratch(0), journal));
        if (catalogTable.get(CatalogLayout.HAS_EPISODES) != 0) {
            openEpisodes.keepIn(open(EPISODES_TABLE, EpisodeLayout.STAMP, EpisodeLayout.BYTES));
        }
        PartitionLayout partitionLayout = new PartitionLayout(spec.capacity());
        partitionsTable = open(PARTITIONS_TABLE, PartitionLayout.STAMP, partitionLayout.fileBytes());
        partitions = new PartitionTable(partitionsTable, partitionLayout);
        droppedGroups = new DroppedGroups(partitionsTable, partitionLayout);
        int textRows = (int) catalogTable.get(CatalogLayout.GROUP_TEXT_ROWS);
        groupTexts = new GroupTexts(textRows == 0 ? storage.zeroes(0) : openGroupTexts(textRows), textRows);
        Table holdsTable = open(HOLDS_TABLE, HoldLayout.STAMP, INITIAL_HOLDS_BYTES);
        holds = new Holds(holdsTable, catalogTable, holdsFile, maxHoldsBytes(spec), pages, storage);
        publications = new Publications(holds, pages, catalog);
        lineup = lineupSerial() == 0 ? Lineup.of(made) : readLineup();
        for (int place = 0; place < lineup.numbers().size(); place++) {
            int number = lineup.numbers().get(place);
            int row = Lineup.rowOf(number);
            Table file = open(FIRST_CONSUMER_TABLE + row, SlotLayout.CONSUMER_STAMP, layout.consumerFileBytes());
            byRow[row] = tableOf(number, spec().consumers().get(place), file.memory());
        }
        listConsumers();
        provide();
    }

    private Lineup readLineup() throws IOException {
        String name = Lineup.fileName(lineupSerial());
        Lineup saved = Lineup.read(storage.open(name, 0).region(), lineupSerial(), made);
        if (saved == null) {
            throw new IOException(name + " is not the list of consumers that the catalog names");
        }
        return saved;
    }

    private ConsumerTable tableOf(int number, ConsumerSpec spec, Region file) {
        Table table = new Table(FIRST_CONSUMER_TABLE + Lineup.rowOf(number), file, journal);
        return new ConsumerTable(number, spec, table, catalogTable, columns, new SlotLayout(made.capacity()));
    }

    private void listConsumers() {
        consumers = lineup.numbers().stream()
                .map(number -> consumer(Lineup.rowOf(number)))
                .toList();
    }

    /** Adds whatever the spec needs and the files lack, as those of a new or a migrated store do. */
    private void provide() throws IOException {
        for (ConsumerTable consumer : consumers) {
            for (ColumnName column : ColumnName.neededBy(consumer.spec(), consumer.row())) {
                columns.require(column);
            }
        }
        if (made.maxAge().isPresent()) {
            columns.require(ColumnName.of(Fact.PUT_AT));
        }
        journal.grow(journalWordsToGiveBack(spec()));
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

    /** The slow half of {@link #keepEpisodesIn}, for any thread. */
    public Region createEpisodesFile() throws IOException {
        Region file = storage.create(EpisodeLayout.NAME, EpisodeLayout.BYTES, 0).region();
        EpisodeLayout.STAMP.write(file);
        return file;
    }

    /** Commits. */
    public void keepEpisodesIn(Region file) {
        catalogTable.set(CatalogLayout.HAS_EPISODES, 1);
        journal.commit();
        openEpisodes.keepIn(new Table(EPISODES_TABLE, file, journal));
    }

    public OpenEpisodes openEpisodes() {
        return openEpisodes;
    }

    public StepLinks stepLinks() {
        return stepLinks;
    }

    /** Another object once they have grown. */
    public GroupTexts groupTexts() {
        return groupTexts;
    }

    public Storage storage() {
        return storage;
    }

    /** With the consumers that it has now. */
    public StoreSpec spec() {
        return lineup.spec();
    }

    /** With those that it was made with. */
    public StoreSpec made() {
        return made;
    }

    public Lineup lineup() {
        return lineup;
    }

    public long lineupSerial() {
        return catalogTable.get(CatalogLayout.LINEUP);
    }

    /** The slow half of {@link #newConsumer}, for any thread. No consumer may have the row. */
    public Region createConsumerFile(int row) throws IOException {
        return createConsumerFile(storage, new SlotLayout(made.capacity()), row);
    }

    /** The slow half of {@link #adopt}, for any thread. */
    public void write(Lineup next, long serial) throws IOException {
        write(storage, next, serial);
    }

    /** A blank table, which counts for nothing until it is {@linkplain #adopt adopted}. */
    public ConsumerTable newConsumer(int number, ConsumerSpec spec, Region file) {
        CatalogCodec.formatConsumer(catalogTable.memory(), Lineup.rowOf(number), spec);
        return tableOf(number, spec, file);
    }

    /** Makes the lineup that was written for the next serial the store's. */
    public void adopt(Lineup next, @Nullable ConsumerTable newcomer) {
        catalogTable.add(CatalogLayout.LINEUP, 1);
        lineup = next;
        consumers.stream()
                .filter(consumer -> !next.numbers().contains(consumer.number()))
                .forEach(consumer -> byRow[consumer.row()] = null);
        if (newcomer != null) {
            byRow[newcomer.row()] = newcomer;
        }
        listConsumers();
    }

    /** For a store that is not serving yet. */
    public void makeRoom(long journalWords, long holdRuns) throws IOException {
        journal.grow(journalWords);
        if (!holds.fits(holdRuns, 0)) {
            holds.mapping().grow(holds.bytesFor(holdRuns, 0));
        }
    }

    public Publications publications() {
        return publications;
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

    public ConsumerTable consumer(int row) {
        return Objects.requireNonNull(byRow[row]);
    }

    public boolean hasConsumer(int row) {
        return byRow[row] != null;
    }

    /** In the order of the spec. */
    public List<ConsumerTable> consumers() {
        return consumers;
    }

    public ClientRow client(int place) {
        return new ClientRow(catalogTable, place);
    }

    /** Copies the rows of the first {@code slotCount} slots, for another thread to read while the store moves on. */
    public TableImage freeze(int slotCount) {
        return new TableImage(this, catalogTable, partitionsTable, slotCount);
    }
}
