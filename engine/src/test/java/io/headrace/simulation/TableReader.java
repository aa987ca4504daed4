package io.headrace.simulation;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.GroupTexts;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.model.Counts;
import io.headrace.model.Forms;
import io.headrace.model.Hold;
import io.headrace.model.ReplayModel;
import io.headrace.model.Row;
import io.headrace.model.Value;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Reads a host's tables in the model's terms. Nothing else in the simulator looks inside them. */
final class TableReader {
    private final Tables tables;
    private final Slots slots;
    private final Region catalog;
    private final Region sizes;
    private final ByteBuffer slab;
    private final Wire wire;

    TableReader(Tables tables) throws IOException {
        this.tables = tables;
        slots = tables.slots();
        catalog = tables.storage().open(CatalogLayout.NAME, 0).region();
        sizes = tables.storage().scratch(Limits.DIMENSIONS * Integer.BYTES);
        slab = tables.slab().asSegment().asByteBuffer();
        wire = new Wire(tables.spec(), slab);
    }

    ByteBuffer slab() {
        return slab;
    }

    /** Null if it is not live. */
    Row sample(long id) {
        if (!slots.isLive(id)) {
            return null;
        }
        int slot = slots.slotOf(id);
        Map<String, Value> values = new HashMap<>();
        for (FieldTable field : tables.fields().tables()) {
            if (field.has().get(slot)) {
                field.copySizes(slot, 1, sizes, 0);
                Decoder sizesIn = new Decoder(sizes).wrap(sizes, sizes.size());
                String name = tables.fields().name(field.id());
                values.put(name, wire.getValue(name, field.field(), field.mark(slot), field.offset(slot), sizesIn));
            }
        }
        long group = tables.columns().of(Fact.GROUP).get(slot);
        GroupTexts texts = tables.groupTexts();
        Value key = values.remove(CommandLayout.KEYS);
        return new Row(
                id,
                key == null ? null : Wire.keyOf(key),
                Forms.groupOf(group, texts.length(texts.rowOf(group)) == 0 ? null : texts.text(texts.rowOf(group))),
                tables.columns().of(Fact.VERSION).get(slot),
                values);
    }

    String partitionOf(long id) {
        return partitionAt((int) tables.columns().of(Fact.PARTITION).get(slots.slotOf(id)));
    }

    long stepsOf(int consumer) {
        return tables.consumer(consumer).words().get(ConsumerLayout.STEPS);
    }

    boolean hasShare(int consumer, int rank, long step) {
        Holds holds = tables.holds();
        return IntStream.iterate(
                        holds.first(HoldLayout.SHARE_OWNER), share -> share != CommandLayout.NO_HOLD, holds::next)
                .anyMatch(share -> holds.consumer(share) == consumer
                        && holds.shareRank(share) == rank
                        && holds.shareStep(share) == step);
    }

    boolean hasLeftItsGroup(long id) {
        return !slots.isLive(id) || tables.columns().of(Fact.LEFT_GROUP).get(slots.slotOf(id)) != 0;
    }

    String partitionOfNewestShare() {
        return partitionAt(tables.holds().sharePartition(tables.holds().first(HoldLayout.SHARE_OWNER)));
    }

    private String partitionAt(int row) {
        return row == 0 ? "" : tables.partitions().name(row);
    }

    List<Long> idsOldestFirst() {
        return IntStream.range(0, slots.capacity())
                .filter(slots.live()::get)
                .boxed()
                .sorted(Comparator.comparingLong(slots::birth).thenComparingLong(slots::id))
                .map(slots::id)
                .toList();
    }

    boolean isDoneWith(int consumer, long id) {
        return !slots.isLive(id) || tables.consumer(consumer).done().get(slots.slotOf(id));
    }

    int returnsOf(int consumer, long id) {
        return tables.consumer(consumer).returns(slots.slotOf(id));
    }

    long usedOf(int consumer, long id) {
        return tables.consumer(consumer).draws().get(slots.slotOf(id));
    }

    double priorityOf(long id) {
        return tables.priorities().of(slots.slotOf(id));
    }

    long evicted() {
        return consumers()
                .mapToLong(index -> counter(index, ConsumerLayout.EVICTED))
                .sum();
    }

    List<ReplayModel.Limits> limits() {
        return consumers()
                .mapToObj(tables::consumer)
                .map(table -> new ReplayModel.Limits(
                        table.quota().draws(),
                        table.quota().drawsPerSecond(),
                        table.words().getReal(ConsumerLayout.BALANCE)))
                .toList();
    }

    /** Null if the client no longer has the hold. */
    Hold.Kind kindOf(Hold hold) {
        if (!tables.holds().isOwnedBy(hold.number(), hold.client())) {
            return null;
        }
        return switch (tables.holds().kind(hold.number())) {
            case HoldLayout.BATCH -> Hold.Kind.BATCH;
            case HoldLayout.EXPIRED -> Hold.Kind.EXPIRED;
            case HoldLayout.VIEW -> Hold.Kind.VIEW;
            default -> throw new AssertionError(hold + " has become a grant");
        };
    }

    BitSet pagesOf(Hold hold) {
        BitSet pages = new BitSet();
        for (int range = 0; range < tables.holds().rangeCount(hold.number()); range++) {
            pages.set(
                    tables.holds().firstPage(hold.number(), range),
                    tables.holds().endPage(hold.number(), range));
        }
        return pages;
    }

    /** The rows' values must be views of the slab. */
    BitSet pagesUnder(List<Row> rows) {
        BitSet pages = new BitSet();
        int shift = tables.pages().shift();
        long start = MemorySegment.ofBuffer(slab).address();
        rows.stream()
                .flatMap(row -> row.values().values().stream())
                .filter(value -> value.length() > 0)
                .forEach(value -> {
                    int offset = (int) (MemorySegment.ofBuffer(value.bytes()).address() - start);
                    pages.set(offset >> shift, ((offset + value.length() - 1) >> shift) + 1);
                });
        return pages;
    }

    long usedBytes() {
        return catalog.getLong(CatalogLayout.USED_BYTES);
    }

    Counts counts() {
        List<Counts.OfConsumer> consumers = consumers()
                .mapToObj(index -> new Counts.OfConsumer(
                        counter(index, ConsumerLayout.LACKING),
                        counter(index, ConsumerLayout.READY),
                        counter(index, ConsumerLayout.LENT),
                        counter(index, ConsumerLayout.ACKED),
                        counter(index, ConsumerLayout.REDELIVERED),
                        counter(index, ConsumerLayout.DROPPED),
                        counter(index, ConsumerLayout.EVICTED),
                        counter(index, ConsumerLayout.INCOMPLETE_GROUPS)))
                .toList();
        return new Counts(
                catalog.getLong(CatalogLayout.SIZE),
                catalog.getLong(CatalogLayout.PUT),
                catalog.getLong(CatalogLayout.SEALED) != 0,
                consumers);
    }

    private IntStream consumers() {
        return IntStream.range(0, tables.spec().consumers().size());
    }

    private long counter(int consumer, int word) {
        return catalog.getLong(CatalogLayout.consumer(consumer) + word);
    }
}
