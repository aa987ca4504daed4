package io.headrace.internal.table;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.slab.Bitset;
import io.headrace.spec.StoreSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A private copy of the tables between two commands, as they would be if every batch and share were given back. Read
 * only. The values stay in the slab until their pages are needed.
 */
public final class TableImage implements AutoCloseable {
    /** One consumer's part. */
    public record Progress(int row, Words words, Bitset done, Bitset cameBack, FieldSet outputs) {}

    private final Resources resources = new Resources();
    private final Journal journal;
    private final StoreSpec spec;
    private final StoreSpec made;
    private final List<Publications.Value> published;
    private final SlabImage slab;
    private final int slotCount;
    private final Catalog catalog;
    private final Slots slots;
    private final PartitionTable partitions;
    private final DroppedGroups droppedGroups;
    private final GroupTexts groupTexts;
    private final Map<String, FieldTable> fields = new LinkedHashMap<>();
    private final List<SlotColumn> columns = new ArrayList<>();
    private final List<Progress> consumers = new ArrayList<>();

    TableImage(Tables tables, Table liveCatalog, Table livePartitions, int slotCount) {
        this.slotCount = slotCount;
        journal = tables.journal();
        spec = tables.spec();
        made = tables.made();
        published = tables.publications().all();
        slab = resources.add(new SlabImage(tables.slab()));
        SlotLayout layout = new SlotLayout(spec.capacity());
        Table catalogCopy = copy(liveCatalog, CatalogLayout.CLIENTS);
        catalog = new Catalog(catalogCopy);

        Table slotsCopy = blank(layout.slotsFileBytes());
        tables.slots().copyTo(slotsCopy.memory(), slotCount);
        slots = new Slots(slotsCopy, layout, resources::memory);

        PartitionLayout partitionLayout = new PartitionLayout(spec.capacity());
        Table partitionsCopy = copy(livePartitions, partitionLayout.fileBytes());
        partitions = new PartitionTable(partitionsCopy, partitionLayout);
        droppedGroups = new DroppedGroups(partitionsCopy, partitionLayout);

        groupTexts = tables.groupTexts().copy(resources::memory);
        for (FieldTable field : tables.fields().tables()) {
            Table copy = blank(tables.fields().fileBytes(field.type()));
            field.copyTo(copy.memory(), slotCount);
            fields.put(
                    tables.fields().name(field.id()),
                    new FieldTable(field.id(), field.type(), field.tags(), copy, layout, resources::memory));
        }
        for (SlotColumn column : tables.columns().inUse()) {
            boolean isOwned = column.name().fact().scope() != Fact.Scope.CONSUMER
                    || tables.consumers().stream()
                            .anyMatch(
                                    consumer -> consumer.row() == column.name().owner());
            if (isOwned) {
                columns.add(column.copy(slotCount, blank(layout.columnFileBytes())));
            }
        }
        for (ConsumerTable live : tables.consumers()) {
            FieldSet outputs = new FieldSet();
            IntStream.range(0, tables.fields().count()).filter(live::hasOutput).forEach(outputs::add);
            Words words = new Words(catalogCopy, CatalogLayout.consumer(live.row()), ConsumerLayout.BYTES);
            consumers.add(new Progress(live.row(), words, copy(live.done()), copy(live.cameBack()), outputs));
        }
        giveBackLoans(tables.holds());
    }

    /** The draws that are lent will be made again, and the steps that are open dealt again. */
    private void giveBackLoans(Holds holds) {
        for (int index = 0; index < consumers.size(); index++) {
            Words words = consumers.get(index).words;
            double balance = spec.consumers().get(index).samplesPerInsert().isEmpty()
                    ? 0
                    : words.getReal(ConsumerLayout.BALANCE) + words.get(ConsumerLayout.LENT);
            words.show(ConsumerLayout.BALANCE, Double.doubleToLongBits(balance));
        }
        for (int share = holds.first(HoldLayout.SHARE_OWNER); share != NO_HOLD; share = holds.next(share)) {
            Words words = consumers.get(placeOf(holds.consumer(share))).words;
            words.show(ConsumerLayout.STEPS, Math.min(words.get(ConsumerLayout.STEPS), holds.shareStep(share)));
        }
    }

    private Table blank(long sizeBytes) {
        return new Table(-1, resources.memory(sizeBytes), journal);
    }

    private Table copy(Table live, long sizeBytes) {
        Table copy = blank(sizeBytes);
        copy.memory().copyFrom(0, live.memory(), 0, sizeBytes);
        return copy;
    }

    private Bitset copy(Bitset live) {
        Region memory = resources.memory(Bitset.bytesFor(slotCount));
        for (int word = 0; word << 6 < slotCount; word++) {
            memory.putLong((long) word * Long.BYTES, live.word(word));
        }
        return new Bitset(memory, 0, slotCount);
    }

    public StoreSpec spec() {
        return spec;
    }

    public StoreSpec made() {
        return made;
    }

    public List<Publications.Value> published() {
        return published;
    }

    /** The place in the spec of the consumer that has this row. */
    public int placeOf(int row) {
        return consumers.stream().map(Progress::row).toList().indexOf(row);
    }

    public SlabImage slab() {
        return slab;
    }

    /** No slot from this one on is live. */
    public int slotCount() {
        return slotCount;
    }

    public Catalog catalog() {
        return catalog;
    }

    public Slots slots() {
        return slots;
    }

    public PartitionTable partitions() {
        return partitions;
    }

    public DroppedGroups droppedGroups() {
        return droppedGroups;
    }

    public GroupTexts groupTexts() {
        return groupTexts;
    }

    /** By name, with the keys under the empty name. */
    public Map<String, FieldTable> fields() {
        return Collections.unmodifiableMap(fields);
    }

    public List<SlotColumn> columns() {
        return Collections.unmodifiableList(columns);
    }

    public List<Progress> consumers() {
        return Collections.unmodifiableList(consumers);
    }

    @Override
    public void close() {
        resources.close();
    }
}
