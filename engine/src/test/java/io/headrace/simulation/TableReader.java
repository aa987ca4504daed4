package io.headrace.simulation;

import io.headrace.PartitionStats;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.GroupTexts;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.OpenEpisodes;
import io.headrace.internal.table.PartitionTable;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.model.ConsumerModel;
import io.headrace.model.Counts;
import io.headrace.model.EpisodeModel;
import io.headrace.model.Forms;
import io.headrace.model.Hold;
import io.headrace.model.PlanModel;
import io.headrace.model.PublishedModel;
import io.headrace.model.ReplayModel;
import io.headrace.model.Row;
import io.headrace.model.Value;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads a host's tables in the model's terms. Nothing else in the simulator looks inside them. */
final class TableReader {
    private final Tables tables;
    private final Slots slots;
    private final Region catalog;
    private final Region partitionFile;
    private final Region sizes;
    private final ByteBuffer slab;
    private final Replies replies;

    TableReader(Tables tables) throws IOException {
        this.tables = tables;
        slots = tables.slots();
        catalog = tables.storage().open(CatalogLayout.NAME, 0).region();
        partitionFile = tables.storage().open(PartitionLayout.NAME, 0).region();
        sizes = tables.storage().scratch(Limits.DIMENSIONS * Integer.BYTES);
        slab = tables.slab().asSegment().asByteBuffer();
        replies = new Replies(tables::lineup, slab);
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
                values.put(name, replies.getValue(name, field.field(), field.mark(slot), field.offset(slot), sizesIn));
            }
        }
        long group = tables.columns().of(Fact.GROUP).get(slot);
        GroupTexts texts = tables.groupTexts();
        Value key = values.remove(CommandLayout.KEYS);
        return new Row(
                id,
                key == null ? null : Replies.keyOf(key),
                Forms.groupOf(group, texts.length(texts.rowOf(group)) == 0 ? null : texts.text(texts.rowOf(group))),
                tables.columns().of(Fact.VERSION).get(slot),
                values);
    }

    String partitionOf(long id) {
        return partitionAt((int) tables.columns().of(Fact.PARTITION).get(slots.slotOf(id)));
    }

    Map<EpisodeModel.Name, Integer> openEpisodes() {
        Map<EpisodeModel.Name, Integer> producers = new HashMap<>();
        OpenEpisodes open = tables.openEpisodes();
        for (int row = open.next(0); row != OpenEpisodes.NO_ROW; row = open.next(row + 1)) {
            producers.put(new EpisodeModel.Name(partitionAt(open.partitionRow(row)), open.id(row)), open.producer(row));
        }
        return producers;
    }

    Lineup lineup() {
        return tables.lineup();
    }

    long rewinds() {
        return tables.catalog().rewinds();
    }

    /** A consumer's row, by which the other methods name it. */
    int rowOf(ConsumerModel consumer) {
        return Lineup.rowOf(
                lineup().numbers().get(lineup().placeOf(consumer.spec().name())));
    }

    boolean keepsPriorities() {
        return tables.priorities().areKept();
    }

    Map<String, PublishedModel.Publication> published() {
        Map<String, PublishedModel.Publication> byName = new TreeMap<>();
        tables.publications()
                .all()
                .forEach(value -> byName.put(
                        value.name(),
                        PublishedModel.Publication.of(
                                value.version(),
                                value.stretches().stream()
                                        .map(stretch -> new Value(
                                                List.of(), slab.slice((int) stretch.offset(), (int) stretch.bytes())))
                                        .toList())));
        return byName;
    }

    long stepsOf(int consumer) {
        return tables.consumer(consumer).words().get(ConsumerLayout.STEPS);
    }

    boolean hasShare(int consumer, int seat, long step) {
        return sharesOf(consumer, step).anyMatch(share -> tables.holds().shareRank(share) == seat);
    }

    int rowsInStep(int consumer, long step) {
        IdRuns ids = new IdRuns();
        return sharesOf(consumer, step)
                        .map(share -> {
                            tables.holds().readIds(share, ids);
                            return ids.rows();
                        })
                        .sum()
                / tables.consumer(consumer).spec().replicas();
    }

    private IntStream sharesOf(int consumer, long step) {
        Holds holds = tables.holds();
        return IntStream.iterate(
                        holds.first(HoldLayout.SHARE_OWNER), share -> share != CommandLayout.NO_HOLD, holds::next)
                .filter(share -> holds.consumer(share) == consumer && holds.shareStep(share) == step);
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

    long dropped(DropCause cause) {
        return tables.consumers().stream()
                .mapToLong(table -> table.words().get(cause.offset()))
                .sum();
    }

    ReplayModel.Limits limitsOf(int consumer) {
        ConsumerTable table = tables.consumer(consumer);
        return new ReplayModel.Limits(
                table.quota().draws(),
                table.quota().drawsPerSecond(),
                table.words().getReal(ConsumerLayout.BALANCE));
    }

    /** Null unless it is paced. */
    PlanModel planOf(int consumer) {
        return planOf(tables.consumer(consumer));
    }

    static PlanModel planOf(ConsumerTable consumer) {
        Quota quota = consumer.quota();
        return !quota.isPlanned()
                ? null
                : new PlanModel(
                        quota.draws(),
                        quota.budget(),
                        quota.drawsPerSecond(),
                        quota.mostHeld(),
                        quota.refillThreshold(),
                        quota.leadDraws(),
                        consumer.words().get(ConsumerLayout.PLAN_STEPPED_AT),
                        quota.leastReuse(),
                        quota.mostReuse());
    }

    /** Null if the client no longer has the hold. */
    Hold.Kind kindOf(Hold hold) {
        if (!tables.holds().isOwnedBy(hold.number(), hold.client())) {
            return null;
        }
        return switch (tables.holds().kind(hold.number())) {
            case HoldLayout.BATCH -> Hold.Kind.BATCH;
            case HoldLayout.EXPIRED -> Hold.Kind.EXPIRED;
            case HoldLayout.DISOWNED -> Hold.Kind.DISOWNED;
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
        Map<String, Counts.OfConsumer> consumers = new TreeMap<>();
        tables.consumers().forEach(table -> consumers.put(table.spec().name(), countsIn(table.words()::get)));
        return new Counts(
                catalog.getLong(CatalogLayout.SIZE),
                catalog.getLong(CatalogLayout.PUT),
                tables.catalog().isSealed(),
                tables.catalog().version(),
                partitions(),
                consumers);
    }

    Map<String, PartitionStats> partitions() {
        Map<String, PartitionStats> byName = new TreeMap<>();
        PartitionTable table = tables.partitions();
        for (int row : IntStream.concat(IntStream.of(0), IntStream.of(table.usedRows()))
                .toArray()) {
            int state = table.state(row);
            if (row == 0 ? table.putCount(row) > 0 : state != PartitionLayout.CLEARING) {
                long size = partitionFile.getLong(PartitionLayout.partition(row) + PartitionLayout.PARTITION_SIZE);
                byName.put(
                        partitionAt(row),
                        new PartitionStats(
                                size,
                                table.putCount(row),
                                tables.catalog().isSealed() || state == PartitionLayout.SEALED));
            }
        }
        return byName;
    }

    private static Counts.OfConsumer countsIn(Function<Integer, Long> word) {
        return new Counts.OfConsumer(
                word.apply(ConsumerLayout.LACKING),
                word.apply(ConsumerLayout.READY),
                word.apply(ConsumerLayout.LENT),
                word.apply(ConsumerLayout.DELAYED),
                word.apply(ConsumerLayout.ACKED),
                word.apply(ConsumerLayout.REDELIVERED),
                word.apply(ConsumerLayout.DROPPED),
                Arrays.stream(DropCause.values())
                        .collect(Collectors.toMap(cause -> cause, cause -> word.apply(cause.offset()))),
                word.apply(ConsumerLayout.INCOMPLETE_GROUPS));
    }
}
