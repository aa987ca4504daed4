package io.headrace.internal.select;

import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Select;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Draws each row of a batch by itself from a {@link Pool}, so that any number of rows and workers can have one sample.
 * A sample is ready while it has draws that are neither acked nor lent.
 *
 * <p>A batch may hold samples that the consumer has since dropped as stale. Those are done, and are passed over.
 */
sealed class RandomDraws extends Selector permits MixedDraws {
    private static final int MOST_IN_TAIL = 1 << 12;

    private final Region lentDraws;
    private final Region placeBySlot;
    private final SlotColumn savedPlaces;
    private final @Nullable Weights weights;
    private final @Nullable LeastWeight least;
    private final @Nullable Epochs epochs;
    private final BacklogLottery sizedLottery = new BacklogLottery();
    private int[] candidates = {};
    private double[] candidateWeights = {};
    private long[] drawnIds = {};
    private double[] probabilities = {};
    private double[] importances = {};

    RandomDraws(Setting setting) {
        super(setting, null);
        Tables tables = setting.tables();
        lentDraws = setting.memory().zeroedInts();
        placeBySlot = setting.memory().ints();
        weights = spec.select() == Select.PRIORITY ? new Weights(tables.priorities(), spec.alpha()) : null;
        savedPlaces = tables.columns().named(ColumnName.of(Fact.POOL_PLACE, table.row()));
        least = spec.mix().isEmpty() ? leastWeightAmong(setting, _ -> true) : null;
        epochs = spec.select() == Select.SHUFFLED
                ? new Epochs(tables.columns().named(ColumnName.of(Fact.FIRST_EPOCH, table.row())), this::drawn)
                : null;
        makeRoom(spec.batch());
    }

    /** Of those of some samples that are ready. Null unless draws are by priority. */
    final @Nullable LeastWeight leastWeightAmong(Setting setting, IntPredicate some) {
        return weights == null
                ? null
                : new LeastWeight(setting, weights, slot -> states.isReady(slot) && some.test(slot));
    }

    @Nullable
    LeastWeight leastWeightIn(Backlog backlog) {
        return least;
    }

    final void makeRoom(int rows) {
        if (candidates.length < rows) {
            candidates = new int[rows];
            candidateWeights = new double[rows];
            drawnIds = new long[rows];
            probabilities = new double[rows];
            importances = new double[rows];
        }
    }

    @Override
    boolean goesBefore(Backlog backlog, Backlog other) {
        return backlog.partition.place < other.partition.place;
    }

    @Override
    public boolean sharesSamples() {
        return true;
    }

    @Override
    public boolean dropsTails() {
        return epochs == null || spec.dropLast();
    }

    @Override
    public String describeSupply(Stream<Backlog> among) {
        long ready = among.mapToLong(this::supplyOf).max().orElse(0);
        if (ready >= spec.batch()) {
            return total().ready() + " samples to draw from";
        }
        if (epochs != null) {
            return ready + " of " + spec.batch() + " different samples";
        }
        return ready + " of " + spec.batch() + " draws"
                + (quota() == Quota.NO_LIMIT ? "" : ", under a quota of " + quota() + " for each sample (`reuse`)");
    }

    /** As things stood before the batch. */
    @Override
    public double[] probabilities() {
        return probabilities;
    }

    @Override
    public double @Nullable [] importances() {
        return weights == null ? null : importances;
    }

    /** The most rows that the backlog's ready samples can give to one batch. */
    final long supplyOf(Backlog backlog) {
        return epochs == null ? drawsIn(backlog.ready) - backlog.drawnFromReady : backlog.ready;
    }

    /** An ack only uses up what the draw had already set aside. */
    @Override
    public boolean willComeAgain(Tally samples) {
        return false;
    }

    @Override
    boolean canFill(Backlog backlog, int batch) {
        // Only what is too little for a usual batch is dropped at the end, so a larger one must come short.
        long supply = supplyOf(backlog);
        return supply >= batch || (hasAllItWillGet(backlog) && (supply >= spec.batch() || !dropsTails()));
    }

    @Override
    public int mostRows(Backlog backlog, int batch) {
        return batch;
    }

    /** No batch mixes partitions, so one is drawn first, by the weight that it holds. */
    @Override
    public Partition dequeue(Backlog first, int batch, boolean mayChoose, IdRuns ids) {
        Backlog chosen = first;
        double chance = 1;
        if (mayChoose && backlogs.all().size() > 1) {
            BacklogLottery lottery = batch == spec.batch() ? (BacklogLottery) withBatch() : lotteryFor(batch, first);
            chosen = lottery.draw(random);
            chance = lottery.chanceOf(chosen);
        }
        int rows = (int) Math.min(batch, supplyOf(chosen));
        makeRoom(rows);
        draw(chosen, 0, rows, chance, least == null ? 1 : least.get());
        finishDraw(rows, ids);
        return chosen.partition;
    }

    final void finishDraw(int rows, IdRuns ids) {
        random.save();
        ids.set(drawnIds, rows);
    }

    private BacklogLottery lotteryFor(int batch, Backlog first) {

        sizedLottery.clear();
        for (Backlog backlog : backlogs.all()) {
            if (backlog.equals(first) || hasBatch(backlog, batch)) {
                sizedLottery.put(backlog, backlog.partition.place);
            }
        }
        return sizedLottery;
    }

    /**
     * Draws all the missing rows at once, and passes over those whose sample has run out on the way. That gives the same
     * distribution as drawing them one by one.
     *
     * @param chance that of a row being drawn from this backlog
     * @param unitWeight that of a sample whose importance is 1
     */
    final void draw(Backlog backlog, int firstRow, int endRow, double chance, double unitWeight) {
        Pool pool = poolOf(backlog);
        double total = pool.totalWeight();
        boolean isUniform = false;
        for (int rows = firstRow; rows < endRow; ) {
            if (!isUniform && pool.totalWeight() == 0) {
                isUniform = true;
                total = pool.size();
            }
            int count = endRow - rows;
            if (epochs == null) {
                pool.draw(random, candidates, candidateWeights, count);
            } else {
                epochs.draw(pool, random, candidates, count);
                Arrays.fill(candidateWeights, 0, count, 1);
            }
            prefetchCandidates(count);
            rows = accept(backlog, rows, count, chance, total, isUniform ? 1 : unitWeight);
        }
    }

    /** Only uniform draws can be foreseen, and only if nothing changes meanwhile. */
    @Override
    public int @Nullable [] foresee() {
        Backlog backlog = weights == null && epochs == null ? anyWithBatch() : null;
        if (backlog == null) {
            return null;
        }
        poolOf(backlog).foresee(random, candidates, spec.batch());
        prefetchCandidates(spec.batch());
        return candidates;
    }

    private void prefetchCandidates(int count) {
        slots.prefetch(candidates, count);
        table.draws().prefetch(candidates, count);
        lentDraws.prefetch(0, Integer.SIZE, candidates, count);
    }

    private int accept(Backlog backlog, int firstRow, int count, double chance, double total, double unitWeight) {
        long quota = quota();
        int rows = firstRow;
        for (int i = 0; i < count; i++) {
            int slot = candidates[i];
            int lent = lentDraws(slot);
            long left = quota - table.draws().get(slot) - lent;
            if (left > 0) {
                setLentDraws(slot, lent + 1);
                drawnIds[rows] = slots.id(slot);
                importances[rows] = Math.min(1, unitWeight / candidateWeights[i]);
                probabilities[rows++] = candidateWeights[i] / total * chance;
                if (left == 1) {
                    holdBack(backlog, slot);
                } else if (epochs != null) {
                    epochs.place(poolOf(backlog), slot);
                }
            }
        }
        backlog.drawnFromReady += rows - firstRow;
        states.countLent(backlog, rows - firstRow);
        return rows;
    }

    @Override
    public void listTail(Backlog backlog, IdRuns ids) {
        ids.clear();
        Pool pool = poolOf(backlog);
        for (int place = 0; place < Math.min(pool.size(), MOST_IN_TAIL); place++) {
            ids.add(slots.id(pool.slotAt(place)), 1);
        }
    }

    @Override
    public void saveOrder() {
        if (savedPlaces.isInUse()) {
            backlogs.all().forEach(backlog -> poolOf(backlog).saveOrder(savedPlaces));
        }
    }

    @Override
    public void restoreOrder() {
        backlogs.all().forEach(backlog -> poolOf(backlog).forgetEpoch());
        if (savedPlaces.isInUse()) {
            backlogs.all().forEach(backlog -> poolOf(backlog).restoreOrder(savedPlaces));
        }
    }

    /** The draws were counted as they were made. */
    @Override
    public int lend(IdRuns ids) {
        return 0;
    }

    @Override
    public void recoverLoan(int from, int to) {
        for (int slot = from; slot < to; slot++) {
            if (!table.done().get(slot)) {
                setLentDraws(slot, lentDraws(slot) + 1);
                states.countLent(backlogOf(slot), 1);
                states.setAllLent(backlogOf(slot), slot, slot + 1, drawn(slot) >= quota());
            }
        }
    }

    /** One draw of a sample is like another, so it counts as redelivered as soon as it is back. */
    @Override
    public void countReturn(int from, int to) {
        table.words().add(ConsumerLayout.REDELIVERED, to - from);
    }

    @Override
    public void takeBack(int from, int to, boolean areDealt) {
        for (int slot = from; slot < to; slot++) {
            if (!table.done().get(slot)) {
                Backlog backlog = backlogOf(slot);
                endLoan(backlog, slot);
                backlog.drawnFromReady -= states.isReady(slot) ? 1 : 0;
                place(backlog, slot);
                onTakenBack(backlog, slot, slot + 1);
            }
        }
    }

    /** A draw has been of use even if its sample has gone since. */
    @Override
    public void beginAck(IdRuns batch, int draws) {
        makeRoom(batch.runs());
        for (int run = 0; run < batch.runs(); run++) {
            candidates[run] = slots.slotOf(batch.firstId(run));
        }
        prefetchCandidates(batch.runs());
        slots.live().prefetch(candidates, batch.runs());
        table.done().prefetch(candidates, batch.runs());
        table.words().add(ConsumerLayout.ACKED, draws);
        table.words().add(ConsumerLayout.REUSED, draws);
    }

    @Override
    public void ack(int from, int to) {
        for (int slot = from; slot < to; slot++) {
            if (!table.done().get(slot)) {
                Backlog backlog = backlogOf(slot);
                int stillLent = endLoan(backlog, slot);
                states.countUsed(backlog, 1);
                if (table.countDraw(slot) >= quota() && stillLent == 0) {
                    retire(slot, slot + 1);
                }
            }
        }
    }

    @Override
    public void reweigh(int[] changed, int count) {
        if (weights != null && count > 0 && states.isReady(changed[0])) {
            poolOf(backlogOf(changed[0])).prefetch(changed, count);
            states.ready.prefetch(changed, count);
        }
        for (int i = 0; weights != null && i < count; i++) {
            if (states.isReady(changed[i])) {
                Backlog backlog = backlogOf(changed[i]);
                poolOf(backlog).reweigh(changed[i], weights.of(changed[i]));
                noteWeight(backlog, changed[i]);
                backlogs.onChange(backlog);
            }
        }
    }

    @Override
    public void review(int slot, IdRuns spent) {
        if (states.isReady(slot) || states.isLent(slot)) {
            place(backlogOf(slot), slot);
        } else if (lentDraws(slot) > 0) {
            // It was lent before a stage was added, and has yet to pass that.
            states.setAllLent(backlogOf(slot), slot, slot + 1, drawn(slot) >= quota());
        }
        super.review(slot, spent);
    }

    @Override
    void offer(Backlog backlog, int from, int to) {
        Pool pool = poolOf(backlog);
        states.setReady(backlog, from, to, false);
        for (int slot = from; slot < to; slot++) {
            if (epochs == null) {
                pool.add(slot, weights == null ? 0 : weights.of(slot));
                noteWeight(backlog, slot);
            } else {
                epochs.add(pool, slot);
            }
            backlog.drawnFromReady += drawn(slot);
            if (drawn(slot) >= quota()) {
                holdBack(backlog, slot);
            }
        }
    }

    @Override
    public int lentDraws(int slot) {
        return lentDraws.getInt((long) slot * Integer.BYTES);
    }

    @Override
    void withdraw(Backlog backlog, int from, int to) {
        Pool pool = poolOf(backlog);
        for (int slot = from; slot < to; slot++) {
            if (states.isReady(slot)) {
                pool.remove(slot);
                backlog.drawnFromReady -= drawn(slot);
            }
            states.countLent(backlog, -lentDraws(slot));
            setLentDraws(slot, 0);
        }
        states.clearReady(backlog, from, to);
        states.setAllLent(backlog, from, to, false);
    }

    /** With the right weights and draws, too. */
    @Override
    public boolean hasReady(Backlog backlog, int[] ready) {
        Pool pool = poolOf(backlog);
        double total = weights == null
                ? 0
                : IntStream.of(ready).mapToDouble(weights::of).sum();
        return pool.size() == ready.length
                && IntStream.of(ready).allMatch(slot -> pool.has(slot, weights == null ? 0 : weights.of(slot)))
                && Math.abs(pool.totalWeight() - total) <= total * 1e-9
                && IntStream.of(ready).mapToLong(this::drawn).sum() == backlog.drawnFromReady;
    }

    /** Moves a sample that has its inputs into the pool or out of it, by whether it has a draw left. */
    private void place(Backlog backlog, int slot) {
        boolean hasDraws = drawn(slot) < quota();
        if (hasDraws && !states.isReady(slot)) {
            states.setAllLent(backlog, slot, slot + 1, false);
            admit(backlog.partition, slot, slot + 1);
            watchVersions(backlog.partition, slot, slot + 1);
        } else if (!hasDraws && states.isReady(slot)) {
            holdBack(backlog, slot);
        } else if (hasDraws && epochs != null) {
            epochs.place(poolOf(backlog), slot);
        }
    }

    private void noteWeight(Backlog backlog, int slot) {
        LeastWeight among = leastWeightIn(backlog);
        if (among != null) {
            among.note(slot);
        }
    }

    private void holdBack(Backlog backlog, int slot) {
        poolOf(backlog).remove(slot);
        backlog.drawnFromReady -= drawn(slot);
        states.clearReady(backlog, slot, slot + 1);
        states.setAllLent(backlog, slot, slot + 1, true);
    }

    /** Returns how many of the sample's draws are still lent. */
    private int endLoan(Backlog backlog, int slot) {
        int lent = lentDraws(slot) - 1;
        setLentDraws(slot, lent);
        states.countLent(backlog, -1);
        return lent;
    }

    private long drawn(int slot) {
        return table.draws().get(slot) + lentDraws(slot);
    }

    private void setLentDraws(int slot, int draws) {
        lentDraws.putInt((long) slot * Integer.BYTES, draws);
    }

    final Pool poolOf(Backlog backlog) {
        if (backlog.pool == null) {
            backlog.pool = new Pool(placeBySlot, weights != null);
        }
        return backlog.pool;
    }
}
