package io.headrace.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.MetaLayout;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.layout.Widening;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Storage;
import io.headrace.internal.table.Tables;
import io.headrace.internal.table.Words;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Fills the tables of a store that has no samples from a snapshot. Each sample gets the slot of its number, and each
 * partition the row of its number. All but the last commit only stage what nothing refers to yet.
 */
public final class Restorer {
    private final Snapshot snapshot;
    private final StoreSpec spec;

    /** Refuses a spec that cannot take the snapshot, before anything has been made or removed. */
    public Restorer(Snapshot snapshot, StoreSpec given) {
        this.snapshot = snapshot;
        spec = new RestoreRules(snapshot).specFor(given);
    }

    /** For a store that is serving, and has been {@code made} with other consumers than it may have {@code now}. */
    public static Restorer into(Snapshot snapshot, StoreSpec made, StoreSpec now) {
        return new Restorer(snapshot, new RestoreRules(snapshot).hasConsumersOf(now) ? now : made);
    }

    /** With the consumers that the store must have. */
    public StoreSpec spec() {
        return spec;
    }

    public Snapshot snapshot() {
        return snapshot;
    }

    /** Writes the caller's bytes. Any thread. */
    public void writeMeta(Storage storage) throws IOException {
        Region file = storage.create(
                        MetaLayout.NAME, MetaLayout.DATA + snapshot.meta().byteSize(), 0)
                .region();
        file.putBytes(MetaLayout.DATA, snapshot.meta().toArray(ValueLayout.JAVA_BYTE));
        MetaLayout.STAMP.write(file);
    }

    /** All of a restore, for a store that is not serving yet. */
    public void fill(Tables tables) throws IOException {
        for (Map.Entry<String, Field> field : types().entrySet()) {
            tables.fields().require(field.getKey(), field.getValue());
        }
        for (ColumnName column : columnsIn(tables)) {
            tables.columns().require(column);
        }
        if (!snapshot.groupTexts().isEmpty()) {
            tables.keep(tables.grow(tables.groupTexts(), snapshot.groupTexts().size()));
        }
        tables.makeRoom(journalWords(), holdRuns());
        ValuePlaces places = Objects.requireNonNull(ValuePlaces.find(snapshot, tables.pages()));
        places.copyTo(tables.slab());
        stage(tables, places);
        bringToLife(tables, places).forEach(tables.publications()::remove);
        tables.catalog().words().show(CatalogLayout.SIZE, snapshot.samples());
        tables.journal().commit();
    }

    /** Of the fields, which must have tables that can take them. */
    public Map<String, Field> types() {
        Map<String, Field> types = new LinkedHashMap<>();
        snapshot.fields().forEach((name, values) -> types.put(name, values.field()));
        return types;
    }

    /** Those that must be in use. Every column comes back, whether or not the spec needs it: a later restore may. */
    public List<ColumnName> columnsIn(Tables tables) {
        Stream<ColumnName> ofPlans = snapshot.consumers().stream()
                .filter(saved -> saved.word(ConsumerLayout.PLAN_QUOTA) != 0)
                .map(saved -> tableOf(saved, tables).draws().name());
        return Stream.concat(snapshot.columns().keySet().stream().map(saved -> nameIn(tables, saved)), ofPlans)
                .toList();
    }

    /** The most that the last commit logs, beyond the journal's spare words. */
    public long journalWords() {
        IntToLongFunction partitionOf = snapshot.column(Fact.PARTITION);
        long stretches = IntStream.range(1, snapshot.samples())
                .filter(sample -> partitionOf.applyAsLong(sample) != partitionOf.applyAsLong(sample - 1))
                .count();
        return 2 * stretches
                + snapshot.samples() / Long.SIZE
                + 3L * snapshot.droppedGroups().size()
                + 4L * snapshot.sealedByPartition().size()
                + (long) snapshot.fields().size() * snapshot.consumers().size()
                + Limits.PRODUCERS
                + 8L * Limits.PUBLICATIONS;
    }

    /** The id runs that take as much room among the holds as the published values. */
    public long holdRuns() {
        return snapshot.additions().published().stream()
                .mapToLong(value -> Publications.runsFor(value.stretches().size()))
                .sum();
    }

    /** The store must have no named partition and no dropped group. It commits as it goes. */
    public void stage(Tables tables, ValuePlaces places) {
        int samples = snapshot.samples();
        for (FieldTable field : tables.fields().tables()) {
            field.stageAbsent(0, samples);
        }
        snapshot.fields().forEach((name, values) -> stageField(tables, name, values, places.ofField(name)));
        tables.columns().clear(0, samples);
        snapshot.columns().forEach((saved, values) -> {
            SlotColumn column = tables.columns().named(nameIn(tables, saved));
            for (int slot = 0; slot < samples; slot++) {
                column.stage(slot, slot + 1, values.applyAsLong(slot));
            }
        });
        snapshot.consumers().forEach(saved -> stageStates(tableOf(saved, tables), saved));
        for (int row = 0; row < snapshot.groupTexts().size(); row++) {
            tables.groupTexts().set(row, snapshot.groupTexts().get(row).getBytes(UTF_8));
        }
    }

    /** Follows {@link #stage}, and leaves its commit to the caller. Returns the published values that it has replaced. */
    public List<Publications.Value> bringToLife(Tables tables, ValuePlaces places) {
        Catalog catalog = tables.catalog();
        long nextId = Math.max(catalog.nextId(), snapshot.word(CatalogLayout.NEXT_ID));
        SnapshotLayout.STORE_WORDS.forEach(word -> catalog.words().set(word.offset(), snapshot.word(word.offset())));
        catalog.forgetFinished();
        snapshot.additions().finishedProducers().forEach(catalog::noteFinished);
        for (Snapshot.Consumer saved : snapshot.consumers()) {
            Words words = tableOf(saved, tables).words();
            SnapshotLayout.CONSUMER_WORDS.forEach(word -> words.set(word.offset(), saved.word(word.offset())));
            tables.partitions().forgetEndedFor(0, tableOf(saved, tables).row());
        }
        snapshot.fields().forEach((name, values) -> noteOutputs(tables, name, values.writers()));
        openPartitions(tables);
        snapshot.droppedGroups()
                .forEach(group -> tables.droppedGroups().add(group.partition(), group.group(), group.membersPut()));
        occupySlots(tables, nextId);
        return snapshot.additions().published().stream()
                .flatMap(value -> Stream.ofNullable(
                        tables.publications().add(value.name(), value.version(), places.ofPublished(value.name()))))
                .toList();
    }

    private void stageField(Tables tables, String name, Snapshot.Values values, List<ValuePlaces.Stretch> stretches) {
        Fields fields = tables.fields();
        FieldTable table = Objects.requireNonNull(fields.table(fields.idOf(name)));
        if (!values.field().equals(Field.NULL)) {
            fields.admit(
                    table,
                    Objects.requireNonNull(Widening.join(
                            table.type(), values.field(), spec.fields().containsKey(name))),
                    false);
        }
        Region file = snapshot.file();
        boolean isOfItsType =
                values.field().type() == table.field().type() && values.field().type() != DataType.NULL;
        long fileAt = values.valuesAt();
        long sizesAt = values.sizesAt();
        for (int slot = 0, next = 0; slot < snapshot.samples(); slot++) {
            byte mark = file.getByte(values.marksAt() + slot);
            if (mark != Mark.ABSENT) {
                next += next + 1 < stretches.size()
                                && fileAt >= stretches.get(next + 1).fileAt()
                        ? 1
                        : 0;
                long offset = stretches.isEmpty()
                        ? 0
                        : stretches.get(next).slabAt()
                                + fileAt
                                - stretches.get(next).fileAt();
                fields.admit(table, table.type(), mark != Mark.VALUE || !isOfItsType);
                table.writeOne(slot, mark, values.field(), offset, file, sizesAt);
                fileAt += table.valueBytes(slot);
                sizesAt += Mark.hasBytes(mark) ? (long) values.field().sizesPerValue() * Integer.BYTES : 0;
            }
        }
        tables.journal().commit();
    }

    private void noteOutputs(Tables tables, String field, long writers) {
        for (int i = 0; i < snapshot.consumers().size(); i++) {
            if ((writers & 1L << i) != 0) {
                tableOf(snapshot.consumers().get(i), tables)
                        .noteOutput(tables.fields().idOf(field));
            }
        }
    }

    private void stageStates(ConsumerTable table, Snapshot.Consumer saved) {
        for (int slot = 0; slot < snapshot.samples(); slot++) {
            int state = saved.states().applyAsInt(slot);
            table.stage(slot, slot + 1, state == SnapshotLayout.DONE);
            if (state == SnapshotLayout.CAME_BACK) {
                table.stageCameBack(slot);
            }
        }
    }

    private void openPartitions(Tables tables) {
        tables.partitions().setPutCount(0, putIn(0));
        int row = 0;
        for (Map.Entry<String, Boolean> partition : snapshot.sealedByPartition().entrySet()) {
            tables.partitions().open(++row, partition.getKey());
            tables.partitions().setState(row, partition.getValue() ? PartitionLayout.SEALED : PartitionLayout.OPEN);
            tables.partitions().setPutCount(row, putIn(row));
        }
    }

    private long putIn(int partition) {
        List<Long> totals = snapshot.additions().putByPartition();
        return totals.isEmpty() ? 0 : totals.get(partition);
    }

    /** The ids begin above all of both stores', so that an id kept from before is gone and not another sample's. */
    private void occupySlots(Tables tables, long nextId) {
        Slots slots = tables.slots();
        SlotColumn partitions = tables.columns().of(Fact.PARTITION);
        long firstId = Math.ceilDiv(nextId, slots.idsPerPut()) * slots.idsPerPut();
        for (int slot = 0; slot < snapshot.samples(); slot++) {
            slots.stageBirth(slot, 1, snapshot.birth(slot));
        }
        for (int from = 0, to; from < snapshot.samples(); from = to) {
            to = partitions.stretchEnd(from, snapshot.samples());
            slots.occupy(firstId + from, to - from);
            // As if by another put, since consecutive ids must share a partition.
            firstId += slots.idsPerPut();
        }
        tables.catalog().setNextId(firstId);
    }

    private ColumnName nameIn(Tables tables, ColumnName saved) {
        int owner = switch (saved.fact().scope()) {
            case SAMPLE -> Fact.SHARED;
            case CONSUMER ->
                tableOf(snapshot.consumers().get(saved.owner()), tables).row();
            case FIELD ->
                tables.fields().idOf(List.copyOf(snapshot.fields().keySet()).get(saved.owner()));
        };
        return new ColumnName(saved.fact(), owner);
    }

    private static ConsumerTable tableOf(Snapshot.Consumer saved, Tables tables) {
        return tables.consumers().get(tables.lineup().placeOf(saved.name()));
    }
}
