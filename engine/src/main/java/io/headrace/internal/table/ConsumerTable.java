package io.headrace.internal.table;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.slab.Bitset;
import io.headrace.spec.ConsumerSpec;

/** How far one consumer has got with each sample, and its row of the catalog. What is lent is told by the holds. */
public final class ConsumerTable {
    private final int number;
    private final ConsumerSpec spec;
    private final Table table;
    private final Table catalog;
    private final long seenOutputs;
    private final Words words;
    private final Quota quota;
    private final Bitset done;
    private final Bitset cameBack;
    private final long cameBackArray;
    private final SlotColumn draws;
    private final SlotColumn returns;
    private final SlotColumn verdicts;
    private final SlotColumn hadTurn;

    ConsumerTable(int number, ConsumerSpec spec, Table table, Table catalog, SlotColumns columns, SlotLayout layout) {
        int index = Lineup.rowOf(number);
        this.number = number;
        this.spec = spec;
        this.table = table;
        this.catalog = catalog;
        seenOutputs = (long) CatalogLayout.consumer(index) + ConsumerLayout.SEEN_OUTPUTS;
        words = new Words(catalog, CatalogLayout.consumer(index), ConsumerLayout.BYTES);
        quota = new Quota(words, spec);
        cameBackArray = layout.secondArray();
        done = new Bitset(table.memory(), SlotLayout.FIRST_ARRAY, layout.capacity());
        cameBack = new Bitset(table.memory(), cameBackArray, layout.capacity());
        draws = columns.named(ColumnName.of(Fact.DRAWS, index));
        returns = columns.named(ColumnName.of(Fact.RETURNS, index));
        verdicts = columns.named(ColumnName.of(Fact.VERDICT, index));
        hadTurn = columns.named(ColumnName.of(Fact.HAD_TURN, index));
    }

    /** As commands name it. */
    public int number() {
        return number;
    }

    /** In the catalog, and in every set of consumers. */
    public int row() {
        return Lineup.rowOf(number);
    }

    public ConsumerSpec spec() {
        return spec;
    }

    public SlotColumn returns() {
        return returns;
    }

    public SlotColumn hadTurn() {
        return hadTurn;
    }

    public SlotColumn verdicts() {
        return verdicts;
    }

    /** By their offsets in {@link ConsumerLayout}. */
    public Words words() {
        return words;
    }

    public Quota quota() {
        return quota;
    }

    /** Each sample's acked draws. Not in use while the first ack has always finished a sample. */
    public SlotColumn draws() {
        return draws;
    }

    /** Read only. */
    public Bitset done() {
        return done;
    }

    /** Read only. */
    public Bitset cameBack() {
        return cameBack;
    }

    /** For free slots. Samples in a partition that the consumer does not read are done from the start. */
    public void stage(int from, int to, boolean areDone) {
        if (areDone) {
            done.set(from, to);
        } else {
            done.clear(from, to);
        }
        cameBack.clear(from, to);
    }

    /** For a free slot, after {@link #stage}. */
    public void stageCameBack(int slot) {
        cameBack.set(slot, slot + 1);
    }

    public void markDone(int from, int to) {
        table.saveBits(SlotLayout.FIRST_ARRAY, from, to);
        done.set(from, to);
    }

    /** How often the sample has come back. Where that was not counted, only whether it has: 0 or 1. */
    public int returns(int slot) {
        return cameBack.get(slot) ? (int) Math.max(1, returns.get(slot)) : 0;
    }

    public void countReturn(int from, int to) {
        for (int slot = from; returns.isInUse() && slot < to; slot++) {
            returns.set(slot, Math.min(returns(slot) + 1L, Integer.MAX_VALUE));
        }
        table.saveBits(cameBackArray, from, to);
        cameBack.set(from, to);
    }

    /** For samples that have been acked and will be delivered again. */
    public void forgetReturns(int from, int to) {
        if (cameBack.nextSet(from, to) < to) {
            table.saveBits(cameBackArray, from, to);
            cameBack.clear(from, to);
        }
    }

    /** Those of some bits of one word whose samples it has acked at least once, or is done with. */
    public long passed(int word, long wanted) {
        long bits = done.word(word);
        for (long rest = draws.isInUse() ? wanted & ~bits : 0; rest != 0; rest &= rest - 1) {
            bits |= draws.get((word << 6) + Long.numberOfTrailingZeros(rest)) > 0 ? Long.lowestOneBit(rest) : 0;
        }
        return wanted & bits;
    }

    /** Returns the sample's new count of acked draws. */
    public long countDraw(int slot) {
        long count = draws.get(slot) + 1;
        draws.set(slot, count);
        return count;
    }

    /** Whether any ack of this consumer has written the field. */
    public boolean hasOutput(int field) {
        return catalog.getBit(seenOutputs, field);
    }

    public void noteOutput(int field) {
        catalog.setBit(seenOutputs, field);
    }
}
