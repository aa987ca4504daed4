package io.headrace.internal.samples;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.select.Dependencies;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Limiter;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.RateCap;
import io.headrace.internal.select.Selector;
import io.headrace.internal.select.Shares;
import io.headrace.internal.select.Tally;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.internal.table.Words;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.time.Duration;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;

/** One consumer: its spec in terms of field ids, and the selector that follows its samples. */
public final class ConsumerState {
    /** Its row. */
    public final int index;

    /** The shares of each step: one for each replica of each rank. */
    public final int seats;

    public final ConsumerSpec spec;
    public final ConsumerTable table;
    /** Read only. */
    public final int[] inputs;
    /** The inputs, and then the optional ones. Read only. */
    public final int[] reads;
    /** Read only. */
    public final FieldSet declaredOutputs = new FieldSet();
    /** 0 for none. */
    public final long ackTimeoutNs;

    public final Selector selector;
    public final Shares shares;
    public final RateCap rateCap;

    /** Whether a take has ever asked for another size, and so may have a batch when the others do not. */
    public boolean hasSizedTakes;

    /** By field, for each input: the stages whose acks must bring it. */
    private final Int2ObjectHashMap<List<ConsumerTable>> awaited = new Int2ObjectHashMap<>();

    /** The fields that the spec names and that its declared outputs are, are part of, or contain. */
    private final FieldSet supplied = new FieldSet();

    private final Tally total;
    private final Slots slots;
    private final Fields fields;
    private final Partitions partitions;
    private final Groups groups;
    private final Occupancy occupancy;
    private int[] columns = {};
    private int columnsAsOf = -1;

    ConsumerState(
            ConsumerTable table,
            Tables tables,
            Partitions partitions,
            Groups groups,
            Occupancy occupancy,
            Clock clock) {
        this.table = table;
        index = table.row();
        this.partitions = partitions;
        this.groups = groups;
        this.occupancy = occupancy;
        spec = table.spec();
        seats = spec.ranks() * spec.replicas();
        slots = tables.slots();
        fields = tables.fields();
        inputs = spec.inputs().stream().mapToInt(fields::idOf).toArray();
        spec.inputs().forEach(name -> awaited.put(fields.idOf(name), Dependencies.stagesAwaited(tables, table, name)));
        spec.outputs().forEach(name -> declaredOutputs.add(fields.idOf(name)));
        reads = spec.reads().stream().mapToInt(fields::idOf).toArray();
        findSupplied(tables.spec());
        ackTimeoutNs = spec.ackTimeout().orElse(Duration.ZERO).toNanos();
        selector = Selector.of(table, inputs, tables, partitions, groups, clock::nowNs);
        shares = selector.shares();
        total = selector.total();
        rateCap = new RateCap(table);
    }

    void findSupplied(StoreSpec store) {
        store.fieldNames().stream().filter(spec::supplies).forEach(name -> supplied.add(fields.idOf(name)));
    }

    /** Whether it waits for the same stages as a consumer would that was made from the tables now. */
    boolean isUpToDate(Tables tables) {
        return spec.inputs().stream()
                .allMatch(
                        name -> Dependencies.stagesAwaited(tables, table, name).equals(awaited.get(fields.idOf(name))));
    }

    public boolean awaits(ConsumerState stage) {
        for (int input : inputs) {
            if (awaited.getOrDefault(input, List.of()).contains(stage.table)) {
                return true;
            }
        }
        return false;
    }

    /** Those that wait before their retry. */
    public int delayed() {
        return total.delayed();
    }

    /** Whether a worker holds some of its samples, or time alone will make some ready. */
    public boolean isAtWork() {
        return delayed() > 0 || (spec.replicas() == 1 ? lent() > 0 : shares.anyIsLent());
    }

    /** Whether it is given a short batch when nothing else could move the job on. */
    public boolean mayGoShort() {
        return !spec.outputs().isEmpty() && spec.ranks() == 1 && !selector.dropsTails() && !selector.sharesSamples();
    }

    /** What it {@link #reads}, and then the other leaves of any that are nested. Read only. */
    public int[] columns() {
        if (columnsAsOf != fields.changes()) {
            columns = fields.withLeaves(reads);
            columnsAsOf = fields.changes();
        }
        return columns;
    }

    /** Counting those in shares that wait for their ranks. */
    public int ready() {
        return total.ready() + total.dealt();
    }

    public int lent() {
        return total.lent();
    }

    public int lacking() {
        return total.lacking();
    }

    /** How many of the samples that it has not finished lack this input, or its stage's ack. Slow unless none does. */
    public int lacking(int input) {
        return lacking(input, Integer.MAX_VALUE);
    }

    public boolean anyLacks(int input) {
        return lacking(input, 1) > 0;
    }

    private int lacking(int input, int enough) {
        if (lacking() == 0) {
            return 0;
        }
        FieldTable field = fields.table(input);
        List<ConsumerTable> stages = awaited.getOrDefault(input, List.of());
        int count = 0;
        for (int word = 0; count < enough && word << 6 < occupancy.slotsEverUsed(); word++) {
            long unfinished = slots.live().word(word) & ~table.done().word(word);
            long supplied = field == null ? 0 : unfinished & field.has().word(word);
            for (int i = 0; i < stages.size(); i++) {
                supplied = stages.get(i).passed(word, supplied);
            }
            count += Long.bitCount(unfinished & ~supplied);
        }
        return count;
    }

    /** The live samples that it is not done with. */
    public int remaining() {
        return total.remaining();
    }

    /** Oldest first, the newest samples can give no draw until others have filled their batch. */
    public int inAShortBatch() {
        return spec.select().isRandom() || spec.maxTokens().isPresent() ? 0 : remaining() % spec.batch();
    }

    /** Whether it has samples that it would finish in time. One with no limit on reuse never does. */
    public boolean hasWorkLeft() {
        return remaining() > 0 && selector.quota() != Quota.NO_LIMIT;
    }

    /** For free slots, whose samples are about to come to life. */
    void onPut(Partition partition, int from, int to) {
        boolean reads = partition.isReadBy(index);
        table.stage(from, to, !reads);
        Limiter limiter = selector.limiter();
        if (!reads) {
            table.words().add(ConsumerLayout.UNREAD, to - from);
        } else if (limiter != null) {
            limiter.onPut(to - from);
        }
    }

    public void onLent(int rows, long nowNs) {
        Limiter limiter = selector.limiter();
        if (limiter != null) {
            limiter.onDraws(rows);
        }
        rateCap.onLent(rows, nowNs);
    }

    public boolean outputs(int field) {
        return supplied.contains(field) || table.hasOutput(field);
    }

    /** Whether some take would get a batch now, or as soon as the rate cap allows. */
    public boolean hasBatch() {
        return shares.anyWaits() || selector.anyWithBatch() != null;
    }

    /** Whether no more samples will be put where it reads. */
    public boolean isSealed() {
        return partitions.isSealed(partitions.unnamed()) || partitions.areAllSealed(spec);
    }

    public int incompleteGroups() {
        return spec.groupSize() > 1 ? groups.incompleteCount(index) : 0;
    }

    void showGauges() {
        Words gauges = table.words();
        gauges.show(ConsumerLayout.READY, ready());
        gauges.show(ConsumerLayout.LENT, lent());
        gauges.show(ConsumerLayout.REMAINING, remaining());
        gauges.show(ConsumerLayout.LACKING, lacking());
        gauges.show(ConsumerLayout.DELAYED, delayed());
        gauges.show(ConsumerLayout.INCOMPLETE_GROUPS, incompleteGroups());
    }
}
