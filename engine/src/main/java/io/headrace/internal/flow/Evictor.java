package io.headrace.internal.flow;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.slab.ValueSizes;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;

/**
 * Makes room, in a store that evicts, by removing the oldest samples. If that would cost a write much more than its own
 * size, it removes {@link Neighbours} instead. It commits as it goes, so it is called before a command changes anything
 * else.
 *
 * <p>Samples that are lent oldest first go last: a stage that lags always holds the oldest, and would otherwise never
 * land a result. Samples that were drawn at random go in their turn, and their batch's hold keeps the values.
 */
public final class Evictor {
    private static final int MOST_ROWS_PER_COMMIT = 1 << 11;
    /** Eviction looks for room each time that it has freed this part of what a column needs. */
    private static final int LOOKS_PER_COLUMN = 8;
    /** A search for neighbours reads the whole store, and so is made for no less than this part of it. */
    private static final int SEARCHES_PER_STORE = 4096;

    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Slots slots;
    private final Journal journal;
    private final Ledger ledger;
    private final ReadyQueue byAge;
    private final Pages pages;
    private final HeldPages held;
    private final EvictionTrial trial;
    private final Neighbours neighbours;
    private final Bitset amended;
    private final Partitions partitions;
    private int mostAtOnce;
    private final IdRuns oldest = new IdRuns();
    private final IdRuns dequeued = new IdRuns();
    private final PageRanges pieces = new PageRanges();
    private final LiveRuns live;
    private boolean spares = true;

    public Evictor(
            Tables tables,
            ReadyQueue byAge,
            Partitions partitions,
            Consumers consumers,
            Occupancy occupancy,
            Ledger ledger,
            HeldPages held) {
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.ledger = ledger;
        this.byAge = byAge;
        this.held = held;
        this.partitions = partitions;
        slots = tables.slots();
        journal = tables.journal();
        pages = tables.pages();
        amended = new Bitset(tables.storage().zeroes(Bitset.bytesFor(slots.capacity())), 0, slots.capacity());
        trial = new EvictionTrial(tables);
        neighbours = new Neighbours(tables, occupancy, held, this::isSpared);
        // Each sample takes its group with it, which may be room enough.
        consumers.onChange(
                () -> mostAtOnce = Tables.samplesInGroupsOf(1, tables.spec()) > 1 ? 1 : MOST_ROWS_PER_COMMIT);
        live = new LiveRuns(slots);
    }

    public boolean canFreeSlots(int count) {
        return count <= slots.capacity() - ledger.retained().samples();
    }

    /** No more than it {@linkplain #canFreeSlots can}. */
    public void freeSlots(int count) {
        int mostLive = slots.capacity() - count;
        while (occupancy.size() > mostLive) {
            evict(occupancy.size() - mostLive);
        }
        finish();
    }

    /** The same, for a write that also amends these samples. */
    public void freeSlots(int count, IdRuns targets) {
        spare(targets);
        freeSlots(count);
        stopSparing(targets);
    }

    /** Whether evicting could. The column must be measured. */
    public boolean canMakeRoomFor(ValueSizes column) {
        return held.leaveRoomFor(column);
    }

    /**
     * Frees pages for a column that it {@linkplain #canMakeRoomFor can make room for}.
     *
     * @param writeBytes the size of the write that the column is part of
     * @param targets the samples that the write is for
     */
    public void freePages(ValueSizes column, long writeBytes, IdRuns targets) {
        spare(targets);
        int leastPages = pages.usedCount() / SEARCHES_PER_STORE;
        // Values rarely start or end with a page.
        long mostBytes = Math.max(writeBytes + writeBytes / 2 + pages.bytes(3), pages.bytes(leastPages));
        if (!evictOldest(column, mostBytes)) {
            evictNeighbours(column, leastPages);
        }
        requeue();
        // Values of uneven size may be laid out otherwise than planned, now that more is free.
        while (occupancy.size() > ledger.retained().samples() && !hasGapFor(column) && !hasPiecesFor(column)) {
            evict(1);
        }
        stopSparing(targets);
        finish();
    }

    private void spare(IdRuns targets) {
        for (live.of(targets); live.next(); ) {
            amended.set(live.from(), live.to());
        }
    }

    private void stopSparing(IdRuns targets) {
        for (int run = 0; run < targets.runs(); run++) {
            int from = slots.slotOf(targets.firstId(run));
            amended.clear(from, from + targets.count(run));
        }
    }

    /** Evicts nothing, and returns false, unless the oldest samples make room within so many bytes. */
    private boolean evictOldest(ValueSizes column, long mostBytes) {
        long stepBytes = pages.bytes(pages.lengthOf(column.totalBytes())) / LOOKS_PER_COLUMN;
        trial.begin();
        boolean inOnePiece = liftOldest(column, mostBytes, stepBytes);
        boolean fits = inOnePiece || hasPiecesFor(column);
        long unseenBytes = 0;
        for (live.of(trial.end()); fits && live.next(); ) {
            for (int from = live.from(), to; from < live.to(); from = to) {
                to = trial.endWithin(from, Math.min(live.to(), from + mostAtOnce), stepBytes);
                unseenBytes += trial.bytesOf(from, to);
                ledger.evict(from, to);
                journal.commit();
                if (2 * unseenBytes >= stepBytes) {
                    unseenBytes = 0;
                    if (inOnePiece ? hasGapFor(column) : hasPiecesFor(column)) {
                        return true;
                    }
                }
            }
        }
        return fits;
    }

    /** Returns whether it has come to a gap for the whole column. */
    private boolean liftOldest(ValueSizes column, long mostBytes, long stepBytes) {
        long liftedBytes = 0;
        long seenBytes = 0;
        for (int count = 1; liftedBytes < mostBytes; count = Math.min(4 * count, MOST_ROWS_PER_COMMIT)) {
            oldest.clear();
            byAge.take(count, oldest);
            if (oldest.rows() == 0) {
                break;
            }
            for (int run = 0; run < oldest.runs(); run++) {
                dequeued.add(oldest.firstId(run), oldest.count(run));
            }
            for (live.of(oldest); liftedBytes < mostBytes && live.next(); ) {
                for (int from = live.from(), to; liftedBytes < mostBytes && from < live.to(); from = to) {
                    to = trial.endWithin(from, firstSpared(from, live.to()), stepBytes);
                    if (from == to) {
                        to++;
                        continue;
                    }
                    liftedBytes += trial.bytesOf(from, to);
                    trial.lift(from, to);
                    if (2 * (liftedBytes - seenBytes) >= stepBytes) {
                        seenBytes = liftedBytes;
                        if (hasGapFor(column)) {
                            return true;
                        }
                    }
                }
            }
        }
        return hasGapFor(column);
    }

    private void evictNeighbours(ValueSizes column, int leastPages) {
        spares = neighbours.choose(column, leastPages);
        int end = occupancy.slotsEverUsed();
        for (int slot = slots.live().nextSet(0, end);
                slot < end;
                slot = slots.live().nextSet(slot + 1, end)) {
            if (neighbours.isInTheWay(slot) && !isSpared(slot) && !partitions.of(slot).isRetained) {
                ledger.evict(slot, slot + 1);
                journal.commit();
            }
        }
    }

    private boolean hasGapFor(ValueSizes column) {
        int length = pages.lengthOf(column.totalBytes());
        return length <= pages.count() - pages.usedCount() && pages.find(length, 0, pages.count()) != FreeSet.NONE;
    }

    private boolean hasPiecesFor(ValueSizes column) {
        return pages.findPieces(column, 0, pages.count(), pieces);
    }

    private void evict(int most) {
        oldest.clear();
        byAge.take(Math.min(most, mostAtOnce), oldest);
        if (oldest.rows() == 0) {
            requeue();
            spares = false;
        }
        for (live.of(oldest); live.next(); ) {
            for (int from = live.from(), to; from < live.to(); from = to) {
                to = firstSpared(from, live.to());
                if (from == to) {
                    dequeued.add(slots.id(to++), 1);
                } else {
                    ledger.evict(from, to);
                }
            }
        }
        journal.commit();
    }

    private boolean isSpared(int slot) {
        return firstSpared(slot, slot + 1) == slot;
    }

    private int firstSpared(int from, int to) {
        int first = spares ? amended.nextSet(from, to) : to;
        for (ConsumerState consumer : consumers.essential()) {
            if (spares && consumer.lent() > 0 && !consumer.selector.sharesSamples()) {
                first = consumer.selector.states().nextLent(from, first);
            }
        }
        return first;
    }

    private void finish() {
        requeue();
        spares = true;
    }

    private void requeue() {
        for (live.of(dequeued); live.next(); ) {
            byAge.add(live.from(), live.to(), occupancy.size());
        }
        dequeued.clear();
    }
}
