package io.headrace.internal.select;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.spec.Limits;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lends each sample to one worker at a time: a {@link ReadyQueue} orders them, and a {@link Shape} and a
 * {@link RankSplit} cut them up. A sample that is acked with draws left is queued again, in its old place.
 */
final class OldestFirst extends Selector implements Dealer {
    private final Shape shape;
    private final RankSplit rankSplit;

    private final Delays delays;
    private final @Nullable ShortBatchTimer timer;

    OldestFirst(Setting setting, @Nullable Lengths lengths, @Nullable ReadyTokens tokens) {
        super(setting, tokens);
        shape = tokens == null
                ? new FixedCount(spec.groupSize(), admission)
                : new TokenBudget(
                        slots,
                        admission,
                        tokens,
                        spec.maxPending().orElse(Limits.BATCH),
                        spec.maxTokens().orElseThrow());
        rankSplit = new RankSplit(slots, spec.ranks() == 1 ? null : lengths, spec.ranks(), spec.groupSize());
        delays = new Delays(slots, states);
        timer = spec.maxWait()
                .map(wait -> new ShortBatchTimer(backlogs, wait.toNanos()))
                .orElse(null);
    }

    @Override
    public long keepTime() {
        long dueNs = states.total.delayed == 0 ? NEVER : delays.endDue(clock.getAsLong(), this);
        return timer == null ? dueNs : Math.min(dueNs, timer.markDue(clock.getAsLong()));
    }

    @Override
    public void hurry(Backlog backlog) {
        backlogs.markDue(backlog);
    }

    @Override
    boolean goesBefore(Backlog backlog, Backlog other) {
        long id = backlog.nextQueue().oldestId();
        long otherId = other.nextQueue().oldestId();
        return RunQueue.precedes(slots.birth(slots.slotOf(id)), id, slots.birth(slots.slotOf(otherId)), otherId);
    }

    @Override
    public void takeBackLater(int from, int to, long delayNs) {
        Backlog backlog = backlogOf(from);
        states.setLent(backlog, from, to, false);
        for (int start = from, end; start < to; start = end) {
            end = start + 1;
            while (end < to && table.returns(end) == table.returns(start)) {
                end++;
            }
            long waitNs = delayNs < 0 ? Delays.usualNs(table.returns(start)) : delayNs;
            delays.add(backlog, start, end, after(clock.getAsLong(), waitNs));
        }
        onTakenBack(backlog, from, to);
    }

    @Override
    public boolean sharesSamples() {
        return false;
    }

    @Override
    public boolean dropsTails() {
        return spec.dropLast();
    }

    @Override
    public String describeSupply(Stream<Backlog> among) {
        return among.mapToInt(Backlog::ready).max().orElse(0) + " of " + spec.batch();
    }

    @Override
    public boolean hasReady(Backlog backlog, int[] ready) {
        return backlog.ready == ready.length;
    }

    @Override
    public boolean willComeAgain(Tally samples) {
        return samples.comingAgain > 0;
    }

    @Override
    public void refreshQuota() {
        boolean hasChanged = quota() != table.quota().draws();
        super.refreshQuota();
        if (hasChanged) {
            recountComingAgain();
        }
    }

    private void recountComingAgain() {
        backlogs.all().forEach(backlog -> states.countComingAgain(backlog, -backlog.comingAgain));
        for (int slot = 0, away = states.total.lent + states.total.dealt; away > 0; slot++) {
            if (states.isLent(slot) || states.isDealt(slot)) {
                away--;
                states.countComingAgain(backlogOf(slot), states.outlastsItsAck(backlogOf(slot), slot) ? 1 : 0);
            }
        }
    }

    @Override
    boolean canFill(Backlog backlog, int batch) {
        return backlog.suspects > 0
                || shape.hasFullBatch(backlog, batch)
                || backlog.isDue
                || (!spec.dropLast() && hasAllItWillGet(backlog) && !willComeAgain(backlog));
    }

    @Override
    public int mostRows(Backlog backlog, int batch) {
        return Math.min(batch, backlog.ready);
    }

    @Override
    public Partition dequeue(Backlog backlog, int batch, boolean mayChoose, IdRuns ids) {
        ids.clear();
        backlogs.clearDue(backlog);
        if (timer != null) {
            timer.restart(backlog);
        }
        if (backlog.suspects > 0) {
            int units = Math.min(spec.ranks(), backlog.suspects / spec.groupSize());
            admission.take(backlog, backlog.suspectQueue, units, ids);
        } else {
            shape.take(backlog, batch, ids);
        }
        for (int run = 0; run < ids.runs(); run++) {
            int from = slots.slotOf(ids.firstId(run));
            states.clearReady(backlog, from, from + ids.count(run));
        }
        return backlog.partition;
    }

    @Override
    public void listTail(Backlog backlog, IdRuns ids) {
        dequeue(backlog, spec.batch(), false, ids);
    }

    @Override
    public Dealer dealer() {
        return this;
    }

    @Override
    public void dealStep(Backlog backlog, int batch, IdRuns step) {
        Partition partition = dequeue(backlog, batch, false, step);
        IdRuns[] byRank = rankSplit.split(step);
        rankSplit.describe(step.rows());
        shares.add(partition, byRank, rankSplit.note(), rankSplit.noteLength());
        for (int run = 0; run < step.runs(); run++) {
            int from = slots.slotOf(step.firstId(run));
            deal(from, from + step.count(run));
        }
    }

    @Override
    public void deal(int from, int to) {
        states.setDealt(backlogOf(from), from, to, true);
    }

    @Override
    public int lend(IdRuns ids) {
        int cameBack = 0;
        for (int run = 0; run < ids.runs(); run++) {
            int from = slots.slotOf(ids.firstId(run));
            recoverLoan(from, from + ids.count(run));
            cameBack += table.cameBack().count(from, from + ids.count(run));
        }
        return cameBack;
    }

    @Override
    public void recoverLoan(int from, int to) {
        Backlog backlog = backlogOf(from);
        states.setDealt(backlog, from, to, false);
        states.setLent(backlog, from, to, true);
    }

    @Override
    public void countReturn(int from, int to) {
        table.countReturn(from, to);
    }

    @Override
    public void takeBack(int from, int to, boolean areDealt) {
        Backlog backlog = backlogOf(from);
        states.setLent(backlog, from, to, false);
        states.setDealt(backlog, from, to, areDealt);
        onTakenBack(backlog, from, to);
        admit(backlog.partition, from, to);
    }

    @Override
    public void ack(int from, int to) {
        Backlog backlog = backlogOf(from);
        states.setLent(backlog, from, to, false);
        table.words().add(ConsumerLayout.ACKED, to - from);
        if (table.draws().isInUse()) {
            ackWithQuota(backlog, from, to);
        } else {
            leave(backlog, from, to, to - from);
            table.markDone(from, to);
        }
    }

    private void ackWithQuota(Backlog backlog, int from, int to) {
        Partition partition = backlog.partition;
        table.words().add(ConsumerLayout.REUSED, to - from);
        states.countUsed(backlog, to - from);
        table.forgetReturns(from, to);
        for (int slot = from; slot < to; slot++) {
            boolean comesAgain = states.outlastsItsAck(backlog, slot);
            table.countDraw(slot);
            if (!comesAgain) {
                retire(slot, slot + 1);
            }
        }
        watchVersions(partition, from, to);
        admit(partition, from, to);
    }

    @Override
    void offer(Backlog backlog, int from, int to) {
        int before = backlog.ready;
        if (before == 0) {
            backlogs.clearDue(backlog);
        }
        admission.offer(backlog, from, to);
        if (timer != null && backlog.ready > before) {
            timer.onReady(backlog, before == 0, clock.getAsLong());
        }
    }

    @Override
    public int lentDraws(int slot) {
        return states.isLent(slot) ? 1 : 0;
    }

    @Override
    void withdraw(Backlog backlog, int from, int to) {
        states.clearReady(backlog, from, to);
        states.setDealt(backlog, from, to, false);
        states.setDelayed(backlog, from, to, false);
        states.setLent(backlog, from, to, false);
    }
}
