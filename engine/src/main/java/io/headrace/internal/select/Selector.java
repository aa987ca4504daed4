package io.headrace.internal.select;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses one consumer's batches, by the policies that its spec asks for, and follows each sample from state to state.
 * This is what {@link OldestFirst} and {@link RandomDraws} have in common: {@link Admission} and {@link Staleness} say
 * which samples are ready, the quota when they are finished, and a {@link Limiter} whether a batch may go.
 *
 * <p>Every range is a run of live samples with consecutive ids.
 */
public abstract sealed class Selector permits OldestFirst, RandomDraws {
    public static final long NEVER = Long.MAX_VALUE;

    final ConsumerSpec spec;
    final ConsumerTable table;
    final Slots slots;
    final Partitions partitions;
    final SampleStates states;
    final Backlogs backlogs;
    final LastTry lastTry;
    final Admission admission;
    final Shares shares;
    final Randomness random;
    final LongSupplier clock;
    private final PrivateMemory memory;

    private final int minSize;
    private final @Nullable Staleness staleness;
    private final @Nullable Limiter limiter;
    private final @Nullable Chunks chunks;
    private final Predicate<Backlog> hasBatchButForLimiter = this::hasBatchButForLimiter;
    private final IntConsumer admitStep = this::admitStep;
    private long quota;
    private boolean quotaNeedsReview;

    Selector(Setting setting, @Nullable ReadyTokens tokens) {
        Tables tables = setting.tables();
        Groups groups = setting.groups();
        partitions = setting.partitions();
        table = setting.table();
        spec = table.spec();
        clock = setting.clock();
        memory = setting.memory();
        int index = table.row();
        quota = table.quota().draws();
        minSize = spec.minSize();
        slots = tables.slots();
        states = new SampleStates(setting, tokens);
        backlogs = states.backlogs;
        lastTry = new LastTry(table, spec.maxDeliveries().orElse(0));
        admission = spec.groupSize() == 1
                ? new EachSample(slots, states, lastTry)
                : new WholeGroups(tables, groups, states, lastTry);
        shares = new Shares(tables, partitions, index);
        random = new Randomness(table.words());
        staleness = spec.maxStaleness().isEmpty()
                ? null
                : new Staleness(tables, partitions, groups, index, states, admission);
        limiter = spec.samplesPerInsert().isEmpty() ? null : new Limiter(table.words(), spec);
        chunks = spec.chunk().isEmpty() ? null : new Chunks(tables, spec, random);
    }

    public static Selector of(
            ConsumerTable table,
            int[] inputs,
            Tables tables,
            Partitions partitions,
            Groups groups,
            LongSupplier clock) {
        Setting setting = new Setting(table, inputs, tables, partitions, groups, clock, new PrivateMemory(tables));
        ConsumerSpec spec = table.spec();
        if (spec.select().isRandom()) {
            return spec.mix().isEmpty() ? new RandomDraws(setting) : new MixedDraws(setting);
        }
        Lengths lengths =
                spec.lengthField().map(name -> new Lengths(tables, name)).orElse(null);
        ReadyTokens tokens = lengths != null && spec.maxTokens().isPresent()
                ? new ReadyTokens(tables, lengths, setting.memory())
                : null;
        return new OldestFirst(setting, lengths, tokens);
    }

    /** It must not be used again. */
    public void discard() {
        shares.discard();
        memory.free();
    }

    /** A time too far off is {@link #NEVER}. */
    static long after(long timeNs, long durationNs) {
        return timeNs + Math.min(durationNs, NEVER - timeNs);
    }

    /** Does what time alone has made due, and returns when there will be more, or {@link #NEVER}. */
    public long keepTime() {
        return NEVER;
    }

    /** Lets the backlog's next batch be short, if any may be. */
    public void hurry(Backlog backlog) {}

    /** Like {@link #takeBack}, for samples that are not to be ready until a delay is over. A negative one is the usual. */
    public void takeBackLater(int from, int to, long delayNs) {
        takeBack(from, to, false);
    }

    public SampleStates states() {
        return states;
    }

    public Tally total() {
        return states.total;
    }

    /** Read only, and in no order. One may leave the list when its last sample is finished. */
    public List<Backlog> backlogs() {
        return backlogs.all();
    }

    /** Null if the consumer has nothing to finish there. */
    public @Nullable Backlog backlog(Partition partition) {
        return backlogs.find(partition);
    }

    public LastTry lastTry() {
        return lastTry;
    }

    public Shares shares() {
        return shares;
    }

    public @Nullable Staleness staleness() {
        return staleness;
    }

    public @Nullable Limiter limiter() {
        return limiter;
    }

    public @Nullable Chunks chunks() {
        return chunks;
    }

    public @Nullable StepWindows windows() {
        return states.windows;
    }

    /** The most times that a sample is delivered, or {@link Quota#NO_LIMIT}. */
    public long quota() {
        return quota;
    }

    /** The draws that the samples have left, whether or not they are ready. */
    public long drawsLeft(Tally samples) {
        return drawsIn(samples.remaining) - samples.used - samples.lent;
    }

    final long drawsIn(int samples) {
        return samples == 0 || quota != Quota.NO_LIMIT ? quota * samples : Long.MAX_VALUE;
    }

    /** Whether no sample there can become ready, except by coming back from a worker. */
    boolean hasAllItWillGet(Backlog backlog) {
        return backlog.lacking() == 0 && partitions.isSealed(backlog.partition);
    }

    public boolean hasBatch(Backlog backlog) {
        return hasBatchButForLimiter(backlog) && !isAheadOfPuts(backlog);
    }

    /** Of another size than the usual. The limiter goes by the usual one, or it might never let the batch through. */
    public boolean hasBatch(Backlog backlog, int batch) {
        return hasBatchButForLimiter(backlog, batch) && !isAheadOfPuts(backlog);
    }

    private boolean hasBatchButForLimiter(Backlog backlog) {
        return hasBatchButForLimiter(backlog, spec.batch());
    }

    private boolean hasBatchButForLimiter(Backlog backlog, int batch) {
        return backlog.ready > 0 && canFill(backlog, batch) && !isTooSmall(backlog);
    }

    /** Like {@link #anyWithBatch()}. For another size than the usual, it looks at every backlog. */
    public @Nullable Backlog anyWithBatch(int batch) {
        if (batch == spec.batch()) {
            return anyWithBatch();
        }
        Backlog found = null;
        for (int i = 0; i < backlogs.all().size(); i++) {
            Backlog backlog = backlogs.all().get(i);
            found = hasBatch(backlog, batch) && (found == null || goesBefore(backlog, found)) ? backlog : found;
        }
        return found;
    }

    /** Of two that can make a batch. */
    abstract boolean goesBefore(Backlog backlog, Backlog other);

    /** Some backlog that can make a batch, or null: oldest first, the one with the oldest sample. Asking changes nothing. */
    public @Nullable Backlog anyWithBatch() {
        if (backlogs.all().size() > 1) {
            return withBatch().first();
        }
        return hasBatch(backlogs.all().getFirst()) ? backlogs.all().getFirst() : null;
    }

    final Ranking withBatch() {
        return backlogs.ranked(hasBatchButForLimiter, isLimited());
    }

    /** Call for a partition that has been sealed, before anything else is asked. */
    public void onSealed(Partition partition) {
        backlogs.onSealed(partition);
    }

    /** A backlog that has just been left with all that it will get and no batch, or null. Each is given once. */
    public @Nullable Backlog nextSpent() {
        return backlogs.nextSpent(hasBatchButForLimiter);
    }

    /** Goes up whenever a take that had no batch might have one. */
    public long changes() {
        return backlogs.changes() + shares.changes();
    }

    /** Goes up when a sealed partition may have come to its end for the consumer, once {@link #nextSpent} gives null. */
    public long endings() {
        return backlogs.endings();
    }

    public boolean isTooSmall(Backlog backlog) {
        return backlog.ready < minSize && backlog.suspects == 0 && !hasAllItWillGet(backlog);
    }

    /** The seal lifts the limit, since no put could pay for more. */
    public boolean isAheadOfPuts(Backlog backlog) {
        return isLimited() && !partitions.isSealed(backlog.partition);
    }

    final boolean isLimited() {
        return limiter != null && !limiter.permitsDraws((long) spec.batch() + states.total.dealt);
    }

    /** Whether many rows and workers can hold one sample at a time. Such a batch lies scattered. */
    public abstract boolean sharesSamples();

    /** Whether samples too few for a batch are dropped at the end, and not delivered. */
    public abstract boolean dropsTails();

    /** Such as "40 of 256", of the fullest among some backlogs: no batch mixes partitions. */
    public abstract String describeSupply(Stream<Backlog> among);

    /** For an audit: whether just these slots are ready in the backlog. */
    public abstract boolean hasReady(Backlog backlog, int[] ready);

    /** Null if takes that name a rank get plain batches. */
    public @Nullable Dealer dealer() {
        return null;
    }

    /** By row, for the batch last dequeued: the chance of that sample in one draw. Null unless draws are random. */
    public double @Nullable [] probabilities() {
        return null;
    }

    /** The same of each row's importance weight, with a beta of 1. Null unless draws are by priority. */
    public double @Nullable [] importances() {
        return null;
    }

    /** Loads the rows that the next batch will need, and returns their slots; or null if there is no telling. */
    public int @Nullable [] foresee() {
        return null;
    }

    /** Notes in the tables whatever a restored store needs, besides them, to make the same draws. */
    public void saveOrder() {}

    /** Call once a new host has entered every sample. */
    public void restoreOrder() {}

    /** Call for live samples whose priorities have changed. */
    public void reweigh(int[] changed, int count) {}

    /** Call once for a batch, before so many of its rows are acked. */
    public void beginAck(IdRuns batch, int draws) {}

    /** Whether an ack would make some of the samples ready again. */
    public abstract boolean willComeAgain(Tally samples);

    /** Whether the ready samples make a batch. */
    abstract boolean canFill(Backlog backlog, int batch);

    /** The most rows that {@link #dequeue} can give. */
    public abstract int mostRows(Backlog backlog, int batch);

    /**
     * Takes the next batch, or the next step if there are ranks. Follow by lending or dealing the samples.
     *
     * @param mayChoose whether it may come from another backlog than this, which is then {@link #anyWithBatch}'s
     * @return the partition that it is from
     */
    public abstract Partition dequeue(Backlog backlog, int batch, boolean mayChoose, IdRuns ids);

    /** Lists some of a backlog's ready samples, which are too few for a batch, so that they can be dropped. */
    public abstract void listTail(Backlog backlog, IdRuns ids);

    /** Lends what has been dequeued or dealt. Returns how many of the samples had come back. */
    public abstract int lend(IdRuns ids);

    /** For samples that a dead host had lent. Call before they {@linkplain #enter enter}. */
    public abstract void recoverLoan(int from, int to);

    /** Notes that lent samples have come back from a worker that saw them. */
    public abstract void countReturn(int from, int to);

    /** For lent samples, which wait in their share again or else are ready again. */
    public abstract void takeBack(int from, int to, boolean areDealt);

    /** For lent samples. */
    public abstract void ack(int from, int to);

    /** Makes ready some samples that have all their inputs. */
    abstract void offer(Backlog backlog, int from, int to);

    /** How many of an unfinished sample's draws are lent. */
    public abstract int lentDraws(int slot);

    /** Takes the unfinished ones of some samples out of every state, for good. */
    abstract void withdraw(Backlog backlog, int from, int to);

    /** Counts samples that it has not seen before. */
    public void enter(Partition partition, int from, int to) {
        int unfinished = to - from - table.done().count(from, to);
        if (unfinished > 0) {
            Backlog backlog = backlogs.findOrAdd(partition);
            states.countRemaining(backlog, unfinished);
            if (table.draws().isInUse()) {
                states.countUsed(backlog, usedIn(from, to));
                noteAnySpent(from, to);
            }
            watchVersions(partition, from, to);
        }
    }

    /** Call for samples that have been given a version. */
    public void watchVersions(Partition partition, int from, int to) {
        Backlog backlog = backlogs.find(partition);
        // The default partition has a backlog even if the consumer does not read it.
        if (staleness != null && backlog != null && backlog.remaining > 0) {
            staleness.watch(partition, from, to);
        }
    }

    /** Offers those that have become ready. */
    public void admit(Partition partition, int from, int to) {
        Backlog backlog = backlogs.find(partition);
        if (backlog == null) {
            return;
        }
        states.remeasure(backlog, from, to);
        int runFrom = from;
        int runTo = from;
        for (int word = from >>> 6; word << 6 < to; word++) {
            long bits = states.complete(word, Bitset.mask(word, from, to));
            while (bits != 0) {
                int start = (word << 6) + Long.numberOfTrailingZeros(bits);
                long afterRun = bits + Long.lowestOneBit(bits);
                if (start != runTo) {
                    offerAny(backlog, runFrom, runTo);
                    runFrom = start;
                }
                runTo = (word << 6) + Long.numberOfTrailingZeros(afterRun);
                bits &= afterRun;
            }
        }
        offerAny(backlog, runFrom, runTo);
    }

    /** The same for the steps whose windows have these. */
    public void admitAround(int from, int to) {
        for (int slot = from; states.windows != null && slot < to; slot++) {
            states.windows.forEachAround(slot, admitStep);
        }
    }

    private void admitStep(int slot) {
        if (!states.isReady(slot)) {
            admit(partitions.of(slot), slot, slot + 1);
        }
    }

    /** Gives up whichever of the samples it has not finished, in any state. They are being freed. */
    public void drop(int from, int to, DropCause cause) {
        withdrawUnfinished(from, to, cause, !cause.isNatural(), 0);
    }

    /** The same, for a lossy consumer that the others have overtaken. The samples that it holds count as acked. */
    public void miss(int from, int to) {
        withdrawUnfinished(from, to, DropCause.MISSED, false, sharesSamples() ? 0 : states.lentAmong(from, to));
    }

    /** Gives up unfinished samples that stay live for others. In a random order that is their natural end, as eviction is. */
    public void giveUp(int from, int to, DropCause cause) {
        withdrawUnfinished(from, to, cause, !sharesSamples(), 0);
        table.markDone(from, to);
    }

    /** @param refunds whether they are being taken back, and have not just grown old */
    private void withdrawUnfinished(int from, int to, DropCause cause, boolean refunds, int acked) {
        int unfinished = to - from - table.done().count(from, to);
        if (unfinished > 0) {
            Backlog backlog = backlogOf(from);
            for (int slot = from; refunds && limiter != null && slot < to; slot++) {
                if (!table.done().get(slot)) {
                    limiter.refund(table.draws().get(slot) + lentDraws(slot));
                }
            }
            withdraw(backlog, from, to);
            table.words().add(ConsumerLayout.ACKED, acked);
            table.words().add(ConsumerLayout.DROPPED, unfinished - acked);
            table.words().add(cause.offset(), unfinished - acked);
            leave(backlog, from, to, unfinished);
        }
    }

    /** Call when a plan has been applied. Follow with a review. */
    public void refreshQuota() {
        quotaNeedsReview |= quota != table.quota().draws();
        quota = table.quota().draws();
        backlogs.all().forEach(backlogs::onChange);
    }

    /** Whether every unfinished sample must now go through {@link #review}. True once each time. */
    public boolean takeNeedForReview() {
        boolean needed = quotaNeedsReview;
        quotaNeedsReview = false;
        return needed;
    }

    /**
     * Holds an unfinished sample to the quota. If it has no draw left or lent, lists it with the rest of its group, for
     * the caller to {@link #retire}.
     */
    public void review(int slot, IdRuns spent) {
        if (table.draws().get(slot) >= quota && lentDraws(slot) == 0) {
            admission.addUnit(partitions.of(slot), slot, spent);
        }
    }

    /** Finishes samples whose last ack, it turns out, was their last. */
    public void retire(int from, int to) {
        Backlog backlog = backlogOf(from);
        withdraw(backlog, from, to);
        table.words().add(ConsumerLayout.REUSED, from - to);
        leave(backlog, from, to, to - from);
        table.markDone(from, to);
    }

    /** Follows the taking back of lent samples. A quota that has been lowered meanwhile may leave them no draw. */
    final void onTakenBack(Backlog backlog, int from, int to) {
        if (limiter != null) {
            limiter.onDraws(from - to);
        }
        noteAnySpent(from, to);
        watchVersions(backlog.partition, from, to);
    }

    /** Call before the samples are marked done. */
    final void leave(Backlog backlog, int from, int to, int unfinished) {
        if (table.draws().isInUse()) {
            states.countUsed(backlog, -usedIn(from, to));
        }
        states.countRemaining(backlog, -unfinished);
        backlogs.removeIfEmpty(backlog);
    }

    final Backlog backlogOf(int slot) {
        return backlogs.findOrAdd(partitions.of(slot));
    }

    private void offerAny(Backlog backlog, int from, int to) {
        if (from < to) {
            offer(backlog, from, to);
        }
    }

    private void noteAnySpent(int from, int to) {
        for (int slot = from; table.draws().isInUse() && slot < to; slot++) {
            quotaNeedsReview |= table.draws().get(slot) >= quota;
        }
    }

    private long usedIn(int from, int to) {
        long used = 0;
        for (int slot = from; slot < to; slot++) {
            used += table.done().get(slot) ? 0 : table.draws().get(slot);
        }
        return used;
    }
}
