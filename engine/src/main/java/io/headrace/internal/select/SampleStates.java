package io.headrace.internal.select;

import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.PartitionTable;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where each live sample stands with one consumer: lacking, ready, dealt to a rank, lent, delayed or done. Only the last is in
 * the tables. Every range here is a run of consecutive ids, and so lies in the one backlog that is passed with it.
 */
public final class SampleStates {
    final Tally total = new Tally();
    final Bitset ready;
    final Backlogs backlogs;

    private final int consumer;
    private final ConsumerTable table;
    private final PartitionTable partitions;
    private final Fields fields;
    private final int[] inputs;
    private final ConsumerTable[] awaited;
    private final Bitset suspect;
    private final Bitset dealt;
    private final Bitset lent;
    private final Bitset delayed;
    private final @Nullable ReadyTokens tokens;
    final @Nullable StepWindows windows;

    SampleStates(Setting setting, @Nullable ReadyTokens tokens) {
        Tables tables = setting.tables();
        this.tokens = tokens;
        table = setting.table();
        consumer = table.row();
        inputs = setting.inputs();
        partitions = tables.partitions();
        fields = tables.fields();
        awaited = Dependencies.stagesAwaited(tables, table).toArray(ConsumerTable[]::new);
        ready = setting.memory().bits();
        suspect = setting.memory().bits();
        dealt = setting.memory().bits();
        lent = setting.memory().bits();
        delayed = setting.memory().bits();
        ConsumerSpec spec = table.spec();
        windows = spec.windows().isEmpty() ? null : new StepWindows(tables, table);
        Supplier<Ranking> rankings =
                spec.select().isRandom() ? BacklogLottery::new : () -> new OldestBacklog(tables.slots());
        backlogs = new Backlogs(
                setting.partitions(),
                tables.slots(),
                ready,
                rankings,
                spec.samplesPerInsert().isPresent());
    }

    public boolean isDelayed(int slot) {
        return delayed.get(slot);
    }

    void setDelayed(Backlog backlog, int from, int to, boolean isDelayed) {
        if (isDelayed || backlog.delayed != 0) {
            int change = isDelayed ? delayed.set(from, to) : -delayed.clear(from, to);
            backlog.delayed += change;
            total.delayed += change;
            backlogs.onChange(backlog);
        }
    }

    int lentAmong(int from, int to) {
        return lent.count(from, to);
    }

    public boolean isReady(int slot) {
        return ready.get(slot);
    }

    public boolean isDealt(int slot) {
        return dealt.get(slot);
    }

    /** In a random order, whether every draw that it has left is. */
    public boolean isLent(int slot) {
        return lent.get(slot);
    }

    /** The first that {@link #isLent}, or {@code to}. */
    public int nextLent(int from, int to) {
        return lent.nextSet(from, to);
    }

    /** Those of some bits of one word whose samples have every input from its stage and whole windows, and are still counted as lacking. */
    long complete(int word, long wanted) {
        long bits = wanted & ~(table.done().word(word) | lent.word(word) | ready.word(word));
        if (total.dealt != 0) {
            bits &= ~dealt.word(word);
        }
        if (total.delayed != 0) {
            bits &= ~delayed.word(word);
        }
        for (int input : inputs) {
            FieldTable field = fields.table(input);
            bits &= field == null ? 0 : field.has().word(word);
        }
        for (ConsumerTable stage : awaited) {
            bits = stage.passed(word, bits);
        }
        return windows == null ? bits : windows.whole(word, bits);
    }

    boolean areComplete(int from, int to) {
        for (int word = from >>> 6; word << 6 < to; word++) {
            long wanted = Bitset.mask(word, from, to);
            if (complete(word, wanted) != wanted) {
                return false;
            }
        }
        return true;
    }

    void countRemaining(Backlog backlog, int samples) {
        backlog.remaining += samples;
        total.remaining += samples;
        backlogs.onChange(backlog);
    }

    void setReady(Backlog backlog, int from, int to, boolean areSuspects) {
        countReady(backlog, ready.set(from, to), areSuspects ? suspect.set(from, to) : 0);
        if (tokens != null) {
            tokens.add(backlog, ready, from, to);
        }
    }

    /** Call for samples whose length may have been amended. */
    void remeasure(Backlog backlog, int from, int to) {
        if (tokens != null) {
            tokens.subtract(backlog, ready, from, to);
            tokens.add(backlog, ready, from, to);
            backlogs.onChange(backlog);
        }
    }

    void clearReady(Backlog backlog, int from, int to) {
        if (tokens != null) {
            tokens.subtract(backlog, ready, from, to);
        }
        countReady(backlog, -ready.clear(from, to), backlog.suspects == 0 ? 0 : -suspect.clear(from, to));
    }

    void setDealt(Backlog backlog, int from, int to, boolean isDealt) {
        countComingAgain(backlog, dealt, from, to, isDealt);
        int change = isDealt ? dealt.set(from, to) : backlog.dealt == 0 ? 0 : -dealt.clear(from, to);
        backlog.dealt += change;
        total.dealt += change;
        backlogs.onChange(backlog);
    }

    void setLent(Backlog backlog, int from, int to, boolean isLent) {
        countComingAgain(backlog, lent, from, to, isLent);
        countLent(backlog, setAllLent(backlog, from, to, isLent));
    }

    /** Leaves the draws to {@link #countLent}. Returns the change in the number of such samples. */
    int setAllLent(Backlog backlog, int from, int to, boolean isLent) {
        int change = isLent ? lent.set(from, to) : -lent.clear(from, to);
        backlog.allLent += change;
        total.allLent += change;
        backlogs.onChange(backlog);
        return change;
    }

    void countLent(Backlog backlog, int draws) {
        backlog.lent += draws;
        total.lent += draws;
        backlogs.onChange(backlog);
    }

    void countUsed(Backlog backlog, long draws) {
        backlog.used += draws;
        total.used += draws;
    }

    /** No plan can add a step once a rank has been told that there is none. */
    boolean outlastsItsAck(Backlog backlog, int slot) {
        return table.draws().get(slot) + 1 < table.quota().draws()
                && !partitions.hasEndedFor(backlog.partition.row, consumer);
    }

    void countComingAgain(Backlog backlog, int samples) {
        backlog.comingAgain += samples;
        total.comingAgain += samples;
        backlogs.onChange(backlog);
    }

    /** Call before the bits change. */
    private void countComingAgain(Backlog backlog, Bitset state, int from, int to, boolean isSet) {
        for (int slot = from; table.draws().isInUse() && slot < to; slot++) {
            if (state.get(slot) != isSet && outlastsItsAck(backlog, slot)) {
                countComingAgain(backlog, isSet ? 1 : -1);
            }
        }
    }

    private void countReady(Backlog backlog, int change, int suspects) {
        backlog.ready += change;
        backlog.suspects += suspects;
        total.ready += change;
        backlogs.onChange(backlog);
    }
}
