package io.headrace.internal.samples;

import static io.headrace.internal.table.StepLinks.GONE;
import static io.headrace.internal.table.StepLinks.OPEN;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.SampleStates;
import io.headrace.internal.select.StepWindows;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.StepLinks;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.agrona.collections.IntArrayList;

/**
 * Where consumers read windows, a step's fate hangs on its neighbours. One that everybody has finished stays while it is
 * in the window of one that is unfinished or yet to be put, and one whose window has lost a part can never be drawn.
 *
 * <p>Commands note where something has changed. {@link Sweeps} then has each such stretch of an episode looked at.
 */
public final class StepReview {
    private static final int NO_SLOT = -1;

    private final Slots slots;
    private final StepLinks links;
    private final Partitions partitions;
    private final Occupancy occupancy;
    private final IntArrayList centres = new IntArrayList();
    private ConsumerState[] readers = {};
    /** The furthest that any window reaches, in either direction. */
    private int reach;

    private boolean mayHaveBroken;
    /** When all is to be looked at: the next slot, and those that have been. */
    private int scanned = NO_SLOT;

    private final BitSet covered = new BitSet();

    // The stretch in hand. Those within `reach` of its middle are judged, and the rest bear on them.
    private int[] stretch = {};
    private int[] unfinishedBefore = {};
    private boolean[] isNeeded = {};
    private int first;
    private int last;
    private int beforeFirst;
    private int afterLast;

    public StepReview(Tables tables, Partitions partitions, Consumers consumers, Occupancy occupancy) {
        this.partitions = partitions;
        this.occupancy = occupancy;
        slots = tables.slots();
        links = tables.stepLinks();
        consumers.onChange(() -> follow(consumers));
    }

    private void follow(Consumers consumers) {
        readers = Arrays.stream(consumers.all())
                .filter(consumer -> consumer.selector.windows() != null)
                .toArray(ConsumerState[]::new);
        reach = Arrays.stream(readers)
                .map(StepReview::windowsOf)
                .mapToInt(windows -> Math.max(windows.before, windows.after))
                .reduce(0, Math::max);
        stretch = new int[4 * reach + 1];
        unfinishedBefore = new int[stretch.length + 1];
        isNeeded = new boolean[stretch.length];
        scanned = readers.length == 0 ? NO_SLOT : 0;
        covered.clear();
    }

    /** The consumers that read windows. Read only. */
    public ConsumerState[] readers() {
        return readers;
    }

    public boolean watches(Partition partition) {
        for (ConsumerState reader : readers) {
            if (partition.isReadBy(reader.index)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a step that counts as ready may have lost a part of its window since the last sweep. */
    public boolean mayHaveBroken() {
        return mayHaveBroken;
    }

    void lookAround(int slot) {
        centres.addInt(slot);
    }

    /** For new steps, which are of no use if one just before them has gone. */
    void onPut(int from, int to) {
        for (int slot = from; slot < to; slot++) {
            int step = slot;
            for (int hop = 0; hop < reach && step >= 0; hop++) {
                step = links.previous(step);
            }
            if (step == GONE) {
                lookAround(slot);
            }
        }
    }

    /** Call while they are still live. */
    void beforeDrop(int from, int to) {
        mayHaveBroken = true;
        for (int slot = from; slot < to; slot++) {
            lookAroundIfOutside(links.previous(slot), from, to);
            lookAroundIfOutside(links.next(slot), from, to);
        }
    }

    private void lookAroundIfOutside(int step, int from, int to) {
        if (step >= 0 && (step < from || step >= to)) {
            lookAround(step);
        }
    }

    /** Takes in hand the next stretch to look at, if there is one. */
    boolean next() {
        for (int slot = nextCentre(); slot != NO_SLOT; slot = nextCentre()) {
            if (slots.live().get(slot) && watches(partitions.of(slot))) {
                load(slot);
                return true;
            }
        }
        mayHaveBroken = false;
        return false;
    }

    private int nextCentre() {
        if (!centres.isEmpty()) {
            return centres.removeAt(centres.size() - 1);
        }
        for (ConsumerState reader : readers) {
            IntArrayList found = windowsOf(reader).foundBroken();
            if (!found.isEmpty()) {
                return found.removeAt(found.size() - 1);
            }
        }
        if (scanned == NO_SLOT) {
            return NO_SLOT;
        }
        int slot = covered.nextClearBit(scanned);
        scanned = slot < occupancy.slotsEverUsed() ? slot + 1 : NO_SLOT;
        return scanned == NO_SLOT ? NO_SLOT : slot;
    }

    private void load(int centre) {
        first = 2 * reach;
        last = first;
        stretch[first] = centre;
        while ((beforeFirst = links.previous(stretch[first])) >= 0 && first > 0) {
            stretch[--first] = beforeFirst;
        }
        while ((afterLast = links.next(stretch[last])) >= 0 && last < stretch.length - 1) {
            stretch[++last] = afterLast;
        }
        for (int place = firstJudged(); scanned != NO_SLOT && place <= lastJudged(); place++) {
            covered.set(stretch[place]);
        }
    }

    /** Lists the steps that the reader has yet to finish and never can. One that has it to itself is left to come back. */
    void listBroken(ConsumerState reader, IdRuns ids) {
        ids.clear();
        StepWindows windows = windowsOf(reader);
        SampleStates states = reader.selector.states();
        for (int place = firstJudged(); place <= lastJudged(); place++) {
            int slot = stretch[place];
            boolean isBroken = (beforeFirst == GONE && place - windows.before < first)
                    || (afterLast == GONE && place + windows.after > last);
            if (isBroken
                    && slots.live().get(slot)
                    && !reader.table.done().get(slot)
                    && (reader.selector.sharesSamples() || !(states.isLent(slot) || states.isDelayed(slot)))) {
                ids.add(slots.id(slot), 1);
            }
        }
    }

    /** Lists the steps that every reader has finished, and that none will read again. */
    void listSpare(IdRuns ids) {
        ids.clear();
        Arrays.fill(isNeeded, firstJudged(), lastJudged() + 1, false);
        for (ConsumerState reader : readers) {
            if (partitions.of(stretch[first]).isReadBy(reader.index)) {
                markNeeded(windowsOf(reader), reader.table.done());
            }
        }
        for (int place = firstJudged(); place <= lastJudged(); place++) {
            if (!isNeeded[place]) {
                ids.add(slots.id(stretch[place]), 1);
            }
        }
        // One of those may have been due for a look of its own, which would have reached further.
        if (ids.rows() > 0 && firstJudged() > first) {
            lookAround(stretch[firstJudged() - 1]);
        }
        if (ids.rows() > 0 && lastJudged() < last) {
            lookAround(stretch[lastJudged() + 1]);
        }
    }

    private void markNeeded(StepWindows windows, Bitset done) {
        unfinishedBefore[first] = 0;
        for (int place = first; place <= last; place++) {
            unfinishedBefore[place + 1] = unfinishedBefore[place] + (done.get(stretch[place]) ? 0 : 1);
        }
        for (int place = firstJudged(); place <= lastJudged(); place++) {
            int end = place + windows.before;
            isNeeded[place] |= (afterLast == OPEN && end > last)
                    || unfinishedBefore[Math.min(end, last) + 1]
                            > unfinishedBefore[Math.max(first, place - windows.after)];
        }
    }

    private int firstJudged() {
        return Math.max(first, reach);
    }

    private int lastJudged() {
        return Math.min(last, 3 * reach);
    }

    private static StepWindows windowsOf(ConsumerState reader) {
        return Objects.requireNonNull(reader.selector.windows());
    }
}
