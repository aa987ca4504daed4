package io.headrace.internal.flow;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.slab.Bands;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.slab.ValueSizes;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ByteSize;
import io.headrace.spec.WhenFull;

/** Chooses the pages that a write gets: a run to pack, or just what it needs from the band that it has earned. */
public final class Placement {
    private static final int LONGEST_RUN_BYTES = 256 << 10;
    private static final int RUNS_PER_SLAB = 256;
    /** All runs together may take one page in this many. */
    private static final int PAGES_PER_RUN_PAGE = 16;

    private final Pages pages;
    private final Holds holds;
    private final Slots slots;
    private final Fields fields;
    private final Catalog catalog;
    private final Publications published;
    private final Consumers consumers;
    private final StallWatch stall;
    private final Bands bands;
    private final boolean evicts;
    private final int runLength;
    private final PageRanges found = new PageRanges();
    private int kind;
    private int limit;

    public Placement(Tables tables, Consumers consumers, StallWatch stall) {
        this.consumers = consumers;
        this.stall = stall;
        pages = tables.pages();
        holds = tables.holds();
        slots = tables.slots();
        fields = tables.fields();
        catalog = tables.catalog();
        published = tables.publications();
        bands = new Bands(this::usablePages);
        evicts = tables.spec().whenFull() == WhenFull.EVICT;
        runLength = Math.max(1, Math.min(LONGEST_RUN_BYTES >> pages.shift(), pages.count() / RUNS_PER_SLAB));
    }

    /** The pages that puts may use. A store that evicts can always make room, and so keeps none back. */
    public int putLimit() {
        return bands.putLimit(!evicts && hasLaterStages());
    }

    /** Published values lie at the top, where there is room kept for each and its next version, if there can be. */
    private int usablePages() {
        int kept = 2 * published.pages() < pages.count() ? 2 * published.pages() : published.pages();
        return evicts ? pages.count() : pages.count() - kept;
    }

    /** Those in use, beyond the room that is kept for published values. */
    public int usedBySamples() {
        return pages.usedCount() - (pages.count() - usablePages());
    }

    private boolean hasLaterStages() {
        return consumers.declareOutputs() || (catalog.hasLaterStages() && consumers.essential().length > 0);
    }

    /** Refuses a write that is larger than all that it may use. */
    public void requireEverFits(long bytes, boolean isPut) {
        int most = isPut ? putLimit() : pages.count();
        if (bytes > pages.bytes(most)) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL,
                    "this write needs " + bytes + " bytes and can never fit: it may use "
                            + ByteSize.format(pages.bytes(most))
                            + (most < pages.count()
                                    ? (published.pages() > 0
                                            ? ", since room is kept for published values and later stages"
                                            : ", since half of the memory is kept for later stages")
                                    : "")
                            + ". Raise `memory` or write fewer samples at a time");
        }
    }

    /** Long runs lie in the lowest band, so that any write may use one and an idle client blocks no later stage. */
    public boolean findRun(Session writer, int length) {
        return writer.has(CommandLayout.WANTS_RUN)
                && length < runLength
                && holds.runPages() + runLength <= pages.count() / PAGES_PER_RUN_PAGE
                && find(HoldLayout.RUN, runLength, 0, putLimit());
    }

    /** For a later stage, the sample is one of those that it writes to. */
    public boolean findExactly(Session writer, ValueSizes values, long sample) {
        int length = pages.lengthOf(values.totalBytes());
        if (sample == CommandLayout.TO_PUBLISH) {
            limit = pages.count();
            return take(HoldLayout.GRANT, pages.findHighest(length), length)
                    || findPieces(values, usablePages(), limit);
        }
        boolean hasOwnBand = writer.room.writesLater() && !evicts;
        int lacking = hasOwnBand ? lackingAfter(writer, sample) : 0;
        int start = hasOwnBand ? bands.laterStart(lacking) : 0;
        limit = hasOwnBand ? bands.laterLimit(lacking) : putLimit();
        // Even a full store lets a client pack a single page, or each tiny value would cost a whole one.
        int wanted = length == 1 && writer.has(CommandLayout.WANTS_RUN) ? HoldLayout.RUN : HoldLayout.GRANT;
        return find(wanted, length, start, limit)
                || findPieces(values, start, limit)
                || (writer.room.writesLater()
                        && limit < pages.count()
                        && stall.allowsAnyBand(writer)
                        && (find(wanted, length, start, pages.count()) || findPieces(values, start, pages.count())));
    }

    /** The pieces that were last found. */
    public PageRanges found() {
        return found;
    }

    /** The kind of hold that it makes. */
    public int kind() {
        return kind;
    }

    /** Where the band ends that {@link #findExactly} last looked in. */
    public int limit() {
        return limit;
    }

    private boolean find(int wanted, int length, int start, int end) {
        return take(wanted, pages.find(length, start, end), length);
    }

    private boolean take(int wanted, int first, int length) {
        if (first == FreeSet.NONE) {
            return false;
        }
        kind = wanted;
        found.clear();
        found.add(first, first + length);
        return true;
    }

    private boolean findPieces(ValueSizes values, int start, int end) {
        values.measure();
        kind = HoldLayout.GRANT;
        return pages.findPieces(values, start, end, found);
    }

    private int lackingAfter(Session writer, long sample) {
        boolean isLive = slots.isLive(sample);
        int lacking = 0;
        for (int field : consumers.neededFields()) {
            FieldTable table = fields.table(field);
            boolean has = isLive && table != null && table.has().get(slots.slotOf(sample));
            lacking += has || writer.room.writes(field) ? 0 : 1;
        }
        return lacking;
    }
}
