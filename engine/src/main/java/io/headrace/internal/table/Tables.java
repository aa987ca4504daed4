package io.headrace.internal.table;

import static io.headrace.internal.layout.JournalLayout.CATALOG_TABLE;
import static io.headrace.internal.layout.JournalLayout.FIRST_CONSUMER_TABLE;
import static io.headrace.internal.layout.JournalLayout.FIRST_DRAWS_TABLE;
import static io.headrace.internal.layout.JournalLayout.HOLDS_TABLE;
import static io.headrace.internal.layout.JournalLayout.LABELS_TABLE;
import static io.headrace.internal.layout.JournalLayout.PRIORITIES_TABLE;
import static io.headrace.internal.layout.JournalLayout.SLOTS_TABLE;
import static io.headrace.internal.layout.JournalLayout.fileName;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.LabelLayout;
import io.headrace.internal.layout.SlabLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Pages;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All of a store's tables, as of the last command that committed. */
public final class Tables {
    private static final long MAX_JOURNAL_BYTES = 1L << 36;
    private static final long INITIAL_HOLDS_BYTES = 256 << 10;
    /** Enough to give back any batch, which must never have to wait for the journal to grow. */
    private static final int JOURNAL_WORDS_PER_BATCH_ROW = 8;

    private final Storage storage;
    private final StoreSpec spec;
    private final SlotLayout layout;
    private final Journal journal;
    private final Table catalogTable;
    private final Catalog catalog;
    private final Region slab;
    private final Pages pages;
    private final Slots slots;
    private final Fields fields;
    private final Holds holds;
    private final Mapping labelsFile;
    private final Table labelsTable;
    private final Labels labels;
    private final @Nullable Priorities priorities;
    private final List<ConsumerTable> consumers = new ArrayList<>();

    /** Makes the files of an empty store. */
    public static void format(Storage storage, StoreSpec spec) throws IOException {
        SlotLayout layout = new SlotLayout(spec.capacity());
        format(
                storage,
                SlabLayout.NAME,
                SlabLayout.STAMP,
                SlabLayout.of(spec.memoryBytes()).fileBytes(),
                0);
        format(storage, fileName(SLOTS_TABLE), SlotLayout.SLOTS_STAMP, layout.slotsFileBytes(), 0);
        format(storage, fileName(HOLDS_TABLE), HoldLayout.STAMP, INITIAL_HOLDS_BYTES, maxHoldsBytes(spec));
        LabelLayout labels = new LabelLayout(spec.capacity());
        format(storage, fileName(LABELS_TABLE), LabelLayout.STAMP, LabelLayout.INITIAL_BYTES, labels.fullBytes());
        if (Priorities.areNeededBy(spec)) {
            format(storage, fileName(PRIORITIES_TABLE), SlotLayout.PRIORITIES_STAMP, layout.wordsFileBytes(), 0);
        }
        long largestBatch = 0;
        for (int index = 0; index < spec.consumers().size(); index++) {
            ConsumerSpec consumer = spec.consumers().get(index);
            long bytes = layout.consumerFileBytes(consumer.maxDeliveries().isPresent());
            format(storage, fileName(FIRST_CONSUMER_TABLE + index), SlotLayout.CONSUMER_STAMP, bytes, 0);
            if (consumer.select().isRandom() || consumer.reuse().orElse(0) != 1) {
                createDrawsFile(storage, layout, index);
            }
            boolean hasWholeGroups = consumer.groupSize() > 1;
            largestBatch = Math.max(
                    largestBatch, hasWholeGroups ? consumer.batch() : samplesInGroupsOf(consumer.batch(), spec));
        }
        long journalBytes = Journal.bytesFor(largestBatch * JOURNAL_WORDS_PER_BATCH_ROW);
        format(storage, JournalLayout.NAME, JournalLayout.STAMP, journalBytes, MAX_JOURNAL_BYTES);
        for (Map.Entry<String, Field> declared : spec.fields().entrySet()) {
            Fields.createFile(storage, layout, spec.fieldNames().indexOf(declared.getKey()), declared.getValue());
        }
        Region catalog =
                storage.create(CatalogLayout.NAME, CatalogLayout.BYTES, 0).region();
        CatalogCodec.writeSpec(catalog, spec);
        CatalogLayout.STAMP.write(catalog);
    }

    private static void format(Storage storage, String name, FileStamp stamp, long sizeBytes, long maxBytes)
            throws IOException {
        stamp.write(storage.create(name, sizeBytes, maxBytes).region());
    }

    private static void createDrawsFile(Storage storage, SlotLayout layout, int consumer) throws IOException {
        format(storage, fileName(FIRST_DRAWS_TABLE + consumer), SlotLayout.DRAWS_STAMP, layout.wordsFileBytes(), 0);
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
        migrateCatalog();
        catalogTable = open(CATALOG_TABLE, CatalogLayout.STAMP, CatalogLayout.BYTES);
        spec = CatalogCodec.readSpec(catalogTable.memory());
        layout = new SlotLayout(spec.capacity());
        Mapping holdsFile = storage.open(fileName(HOLDS_TABLE), maxHoldsBytes(spec));
        LabelLayout labelLayout = new LabelLayout(spec.capacity());
        labelsFile = storage.open(fileName(LABELS_TABLE), labelLayout.fullBytes());
        journal.undo(table -> storage.open(fileName(table), 0).region());

        SlabLayout slabLayout = SlabLayout.of(spec.memoryBytes());
        Region slabFile = storage.open(SlabLayout.NAME, 0).region();
        SlabLayout.STAMP.check(slabFile, slabLayout.fileBytes(), SlabLayout.NAME);
        slab = SlabLayout.data(slabFile);
        pages = new Pages(slabLayout, storage::zeroes);
        catalog = new Catalog(catalogTable);
        slots = new Slots(open(SLOTS_TABLE, SlotLayout.SLOTS_STAMP, layout.slotsFileBytes()), layout);
        fields = new Fields(storage, catalogTable, journal, layout);
        labelsTable = open(LABELS_TABLE, LabelLayout.STAMP, LabelLayout.INITIAL_BYTES);
        labels = new Labels(labelsTable, labelLayout);
        Table holdsTable = open(HOLDS_TABLE, HoldLayout.STAMP, INITIAL_HOLDS_BYTES);
        holds = new Holds(holdsTable, catalogTable, holdsFile, maxHoldsBytes(spec), pages, storage);
        for (int index = 0; index < spec.consumers().size(); index++) {
            boolean counts = spec.consumers().get(index).maxDeliveries().isPresent();
            Table table =
                    open(FIRST_CONSUMER_TABLE + index, SlotLayout.CONSUMER_STAMP, layout.consumerFileBytes(counts));
            consumers.add(new ConsumerTable(index, counts, table, catalogTable, layout));
            if (consumer(index).replay().needsDraws()) {
                consumer(index).replay().countDrawsIn(openDraws(index));
            }
        }
        priorities = Priorities.areNeededBy(spec)
                ? new Priorities(open(PRIORITIES_TABLE, SlotLayout.PRIORITIES_STAMP, layout.wordsFileBytes()))
                : null;
    }

    /** Version 2 is version 1 with zeroes added, so a host that is killed half-way leaves a good version 1. */
    private void migrateCatalog() throws IOException {
        Mapping file = storage.open(CatalogLayout.NAME, CatalogLayout.BYTES);
        if (CatalogLayout.check(file.region(), CatalogLayout.NAME)) {
            file.grow(CatalogLayout.BYTES);
            CatalogLayout.STAMP.write(file.region());
        }
    }

    private Table openDraws(int consumer) throws IOException {
        return open(FIRST_DRAWS_TABLE + consumer, SlotLayout.DRAWS_STAMP, layout.wordsFileBytes());
    }

    /** Slow, and for any thread: makes the file of draws that a consumer lacks. The sequencer runs the result. */
    public Runnable prepareToCountDraws(int consumer) throws IOException {
        createDrawsFile(storage, layout, consumer);
        Table draws = openDraws(consumer);
        return () -> consumer(consumer).replay().countDrawsIn(draws);
    }

    private Table open(int number, FileStamp stamp, long leastBytes) throws IOException {
        Region memory = storage.open(fileName(number), 0).region();
        stamp.check(memory, leastBytes, fileName(number));
        return new Table(number, memory, journal);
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

    /** The pages. The sequencer reads only keys from them. */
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

    public Labels labels() {
        return labels;
    }

    public @Nullable Priorities priorities() {
        return priorities;
    }

    public PartitionTable partitions() {
        return new PartitionTable(labelsTable, labels);
    }

    public DroppedGroups droppedGroups() {
        return new DroppedGroups(labelsTable, labels);
    }

    /** The file that must grow before labels can be written; null once it has. */
    public @Nullable Mapping labelsFileToGrow() {
        labelsTable.grewTo(labelsFile.region());
        return labels.isFull() ? null : labelsFile;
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
        return new TableImage(this, catalogTable.memory(), layout, slotCount);
    }
}
