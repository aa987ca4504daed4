package io.headrace.internal.flow;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.session.Session;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;

/**
 * Makes room, in a store that evicts, by removing the oldest samples. It commits as it goes, so it is called before a
 * command changes anything else.
 *
 * <p>Samples that are lent oldest first go last: a stage that lags always holds the oldest, and would otherwise never
 * land a result. Samples that were drawn at random go in their turn, and their batch's hold keeps the values.
 */
public final class Evictor {
    private static final int MOST_ROWS_PER_COMMIT = 1 << 11;
    /** A write waits for readers, briefly, before it evicts much over one sample in this many. */
    private static final int SAMPLES_PER_SPARE = 16;

    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Slots slots;
    private final Journal journal;
    private final Ledger ledger;
    private final ReadyQueue byAge;
    private final Loans loans;
    private final Clock clock;
    private final Pages pages;
    private final Holds holds;
    private final Bitset heldPages;
    private final int mostAtOnce;
    private final IdRuns oldest = new IdRuns();
    private final IdRuns spared = new IdRuns();
    private final LiveRuns live;
    private boolean sparesLent = true;

    public Evictor(
            Tables tables,
            ReadyQueue byAge,
            Consumers consumers,
            Occupancy occupancy,
            Ledger ledger,
            Loans loans,
            Clock clock) {
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.ledger = ledger;
        this.byAge = byAge;
        this.loans = loans;
        this.clock = clock;
        slots = tables.slots();
        journal = tables.journal();
        pages = tables.pages();
        holds = tables.holds();
        heldPages = new Bitset(tables.storage().zeroes(Bitset.bytesFor(pages.count())), 0, pages.count());
        // Each sample takes its group with it, which may be room enough.
        mostAtOnce = Tables.samplesInGroupsOf(1, tables.spec()) > 1 ? 1 : MOST_ROWS_PER_COMMIT;
        live = new LiveRuns(slots);
    }

    /** No more than the capacity. */
    public void freeSlots(int count) {
        int mostLive = slots.capacity() - count;
        while (occupancy.size() > mostLive) {
            evict(occupancy.size() - mostLive);
        }
        finish();
    }

    /** Tries to free so many pages in one piece, and evicts nothing if holds leave no such piece. */
    public void freePages(Session session, int length) {
        if (occupancy.size() == 0 || !holdsLeaveRoomFor(length)) {
            return;
        }
        long likelyRows = Math.ceilDiv((long) length * occupancy.size(), Math.max(1, pages.usedCount()));
        long allowance = 2 * likelyRows + occupancy.size() / SAMPLES_PER_SPARE;
        while (pages.find(length, 0, pages.count()) == FreeSet.NONE
                && occupancy.size() > 0
                && !(session.room.evicted() >= allowance && shouldWaitForReaders(session))) {
            int sizeBefore = occupancy.size();
            evict(Math.clamp(likelyRows / 4, 1, mostAtOnce));
            session.room.countEvicted(sizeBefore - occupancy.size());
        }
        finish();
    }

    /** A random batch pins pages all over the slab, and a large write could cost most of the store to get past them. */
    private boolean shouldWaitForReaders(Session session) {
        session.room.pauseEviction(clock.nowNs());
        if (!session.mayWait() || clock.hasPassed(Clock.TICK_NS, session.room.evictionPausedNs())) {
            return false;
        }
        for (ConsumerState consumer : consumers.all()) {
            if (consumer.selector.sharesSamples()
                    && consumer.lent() > 0
                    && !loans.holdsBatchOf(session.place, consumer)) {
                return true;
            }
        }
        return false;
    }

    private void evict(int most) {
        oldest.clear();
        byAge.take(Math.min(most, mostAtOnce), oldest);
        if (oldest.rows() == 0) {
            requeueSpared();
            sparesLent = false;
        }
        for (live.of(oldest); live.next(); ) {
            for (int from = live.from(), to; from < live.to(); from = to) {
                to = firstLent(from, live.to());
                if (from == to) {
                    spared.add(slots.id(to++), 1);
                } else {
                    ledger.evict(from, to);
                }
            }
        }
        journal.commit();
    }

    private int firstLent(int from, int to) {
        int first = to;
        for (ConsumerState consumer : consumers.all()) {
            if (sparesLent && consumer.lent() > 0 && !consumer.selector.sharesSamples()) {
                first = consumer.selector.states().nextLent(from, first);
            }
        }
        return first;
    }

    private void finish() {
        requeueSpared();
        sparesLent = true;
    }

    private void requeueSpared() {
        for (live.of(spared); live.next(); ) {
            byAge.add(live.from(), live.to(), occupancy.size());
        }
        spared.clear();
    }

    private boolean holdsLeaveRoomFor(int length) {
        if (pages.count() - pages.heldPages() >= (pages.heldRanges() + 1) * length) {
            return true;
        }
        heldPages.clear(0, pages.count());
        for (int place = 0; place <= CatalogLayout.HOST_PLACE; place++) {
            for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
                for (int range = 0; range < holds.rangeCount(hold); range++) {
                    heldPages.set(holds.firstPage(hold, range), holds.endPage(hold, range));
                }
            }
        }
        for (int from = heldPages.nextClear(0, pages.count()); length <= pages.count() - from; ) {
            int to = heldPages.nextSet(from, from + length);
            if (to - from == length) {
                return true;
            }
            from = heldPages.nextClear(to, pages.count());
        }
        return false;
    }
}
