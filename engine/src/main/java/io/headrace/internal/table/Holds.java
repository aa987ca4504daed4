package io.headrace.internal.table;

import static io.headrace.internal.layout.CatalogLayout.FIELD_SET_WORDS;
import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.HoldLayout.CELL_BYTES;
import static io.headrace.internal.layout.HoldLayout.NEXT;
import static io.headrace.internal.layout.HoldLayout.PREVIOUS;
import static io.headrace.internal.layout.HoldLayout.RANGES;
import static io.headrace.internal.layout.HoldLayout.RANGE_BYTES;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.FreeSet;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.spec.Limits;

/** Every claim on pages other than a live value's. Adding and removing a hold also weighs its pages. */
public final class Holds {
    private static final PageRanges NO_PAGES = new PageRanges();

    private final Table table;
    private final Table catalog;
    private final Mapping mapping;
    private final Pages pages;
    private final FreeSet cells;
    private final Bitset firstCells;
    private final IdRuns copiedIds = new IdRuns();
    private final PageRanges copiedRanges = new PageRanges();
    private int runPages;

    Holds(Table table, Table catalog, Mapping mapping, long maxBytes, Pages pages, Storage storage) {
        this.table = table;
        this.catalog = catalog;
        this.mapping = mapping;
        this.pages = pages;
        int cellCount = (int) (maxBytes / CELL_BYTES);
        cells = new FreeSet(cellCount, storage::zeroes);
        firstCells = new Bitset(storage.zeroes(Bitset.bytesFor(cellCount)), 0, cellCount);
        cells.claim(0, 1);
        for (int place = HoldLayout.PUBLICATION_OWNER; place <= CatalogLayout.HOST_PLACE; place++) {
            for (int hold = first(place); hold != NO_HOLD; hold = next(hold)) {
                enter(hold);
            }
        }
    }

    public Mapping mapping() {
        return mapping;
    }

    /** Whether the file has room now for a hold of up to this many id runs and page ranges. */
    public boolean fits(long runs, long ranges) {
        int length = HoldLayout.cells(runs, ranges);
        if (find(length) != FreeSet.NONE) {
            return true;
        }
        table.grewTo(mapping.region());
        return find(length) != FreeSet.NONE;
    }

    /** A size at which the file is sure to fit such a hold. */
    public long bytesFor(long runs, long ranges) {
        long size = table.memory().size();
        return size + Math.max(size / 2, (long) HoldLayout.cells(runs, ranges) * CELL_BYTES);
    }

    /** Call {@link #fits} first. */
    public int add(int owner, int kind, int consumer, IdRuns ids, PageRanges ranges) {
        return add(owner, kind, consumer, ids, ranges, 0);
    }

    /** A hold on the same samples and pages as a batch, or as a view that has kept all its columns. */
    public int addCopy(int owner, int kind, int original) {
        readIds(original, copiedIds);
        copiedRanges.clear();
        for (int range = 0; range < rangeCount(original); range++) {
            copiedRanges.setTag(columnOf(original, range) + 1);
            copiedRanges.add(firstPage(original, range), wholeEndPage(original, range));
        }
        return add(owner, kind, consumer(original), copiedIds, copiedRanges);
    }

    /** The id runs that take as much room as a copy of this one. */
    public long runsLike(int hold) {
        return runCount(hold) + HoldLayout.runsFor((long) rangeCount(hold) * RANGE_BYTES);
    }

    /** The caller fills in its {@link #note}. */
    int add(int owner, int kind, int consumer, IdRuns ids, PageRanges ranges, int noteBytes) {
        int hold = find(HoldLayout.cells(ids.runs() + HoldLayout.runsFor(noteBytes), ranges.size()));
        int next = first(owner);
        Region memory = table.memory();
        long start = at(hold);
        memory.putLong(start + NEXT, next);
        memory.putLong(start + PREVIOUS, NO_HOLD);
        memory.putInt(start + HoldLayout.KIND, kind);
        memory.putInt(start + HoldLayout.NOTE_BYTES, noteBytes);
        memory.putInt(start + HoldLayout.OWNER, owner);
        memory.putInt(start + HoldLayout.CONSUMER, consumer);
        memory.putInt(start + HoldLayout.RUN_COUNT, ids.runs());
        memory.putInt(start + HoldLayout.RANGE_COUNT, ranges.size());
        for (int word = 0; kind == HoldLayout.VIEW && word < FIELD_SET_WORDS; word++) {
            memory.putLong(keptWord(hold, word), -1);
        }
        long item = start + RANGES;
        for (int range = 0; range < ranges.size(); range++, item += RANGE_BYTES) {
            memory.putInt(item, ranges.from(range));
            memory.putInt(item + Integer.BYTES, ranges.to(range) | (ranges.tag(range) << HoldLayout.TAG_SHIFT));
        }
        ids.write(memory, item);
        if (next != NO_HOLD) {
            table.set(at(next) + PREVIOUS, hold);
        }
        catalog.set(listOf(owner), hold);
        enter(hold);
        return hold;
    }

    /** Call {@link #fits} first. */
    public int addShare(int consumer, int rank, int partitionRow, long step, IdRuns ids, int[] note, int noteLength) {
        int share = add(HoldLayout.SHARE_OWNER, HoldLayout.SHARE, consumer, ids, NO_PAGES, noteLength * Integer.BYTES);
        Region memory = table.memory();
        memory.putInts(noteAt(share), note, noteLength);
        memory.putLong(at(share) + HoldLayout.IS_PART_ACKED, 0);
        memory.putInt(at(share) + HoldLayout.RANK, rank);
        memory.putInt(at(share) + HoldLayout.PARTITION, partitionRow);
        memory.putLong(at(share) + HoldLayout.STEP, step);
        memory.putLong(at(share) + HoldLayout.LENT_AS, NO_HOLD);
        return share;
    }

    /** In numbers. 0 for a share that an earlier release has dealt. */
    public int shareNoteLength(int share) {
        return noteBytes(share) / Integer.BYTES;
    }

    public int shareNote(int share, int index) {
        return table.memory().getInt(noteAt(share) + (long) index * Integer.BYTES);
    }

    /** Of a share that has replicas. */
    public boolean isPartAcked(int share) {
        return word(share, HoldLayout.IS_PART_ACKED) != 0;
    }

    public void notePartAcked(int share) {
        table.set(at(share) + HoldLayout.IS_PART_ACKED, 1);
    }

    public int shareRank(int share) {
        return table.memory().getInt(at(share) + HoldLayout.RANK);
    }

    public int sharePartition(int share) {
        return table.memory().getInt(at(share) + HoldLayout.PARTITION);
    }

    public long shareStep(int share) {
        return table.get(at(share) + HoldLayout.STEP);
    }

    /** The hold that the share is lent as, or NO_HOLD. */
    public int shareBatch(int share) {
        return (int) table.get(at(share) + HoldLayout.LENT_AS);
    }

    public void setShareBatch(int share, int batch) {
        table.set(at(share) + HoldLayout.LENT_AS, batch);
    }

    /** From now on the share has no samples, although it keeps its cells. */
    public void emptyShare(int share) {
        setKind(share, HoldLayout.EMPTIED_SHARE);
    }

    /** Its cells are free at once, so a command must not add a hold after removing one: it could not be undone. */
    public void remove(int hold) {
        int next = next(hold);
        int previous = (int) table.get(at(hold) + PREVIOUS);
        if (previous == NO_HOLD) {
            catalog.set(listOf(owner(hold)), next);
        } else {
            table.set(at(previous) + NEXT, next);
        }
        if (next != NO_HOLD) {
            table.set(at(next) + PREVIOUS, previous);
        }
        int ranges = rangeCount(hold);
        boolean isView = kind(hold) == HoldLayout.VIEW;
        for (int range = 0; range < ranges; range++) {
            if (!isView || isKept(hold, range)) {
                pages.letGo(firstPage(hold, range), wholeEndPage(hold, range));
            }
        }
        runPages -= runPagesOf(hold);
        firstCells.clear(hold, hold + 1);
        cells.release(hold, hold + cellCount(hold));
    }

    private void enter(int hold) {
        cells.claim(hold, hold + cellCount(hold));
        firstCells.set(hold, hold + 1);
        int ranges = rangeCount(hold);
        boolean isView = kind(hold) == HoldLayout.VIEW;
        for (int range = 0; range < ranges; range++) {
            if (!isView || isKept(hold, range)) {
                pages.hold(firstPage(hold, range), wholeEndPage(hold, range));
            }
        }
        runPages += runPagesOf(hold);
    }

    /** Any number may be passed. */
    public boolean isOwnedBy(int hold, int place) {
        return hold > 0 && hold < cells.size() && firstCells.get(hold) && owner(hold) == place;
    }

    /** Throws {@link MalformedException} unless the number is a batch of this client's, expired or not. */
    public void requireBatchOf(int hold, int place) {
        if (!isOwnedBy(hold, place)
                || (kind(hold) != HoldLayout.BATCH
                        && kind(hold) != HoldLayout.EXPIRED
                        && kind(hold) != HoldLayout.DISOWNED)) {
            throw new MalformedException("a call about hold " + hold + ", which is not one of its batches");
        }
    }

    /** The same, for a grant or a run. Returns the number. */
    public int requireGrantOf(int hold, int place) {
        if (!isOwnedBy(hold, place) || (kind(hold) != HoldLayout.GRANT && kind(hold) != HoldLayout.RUN)) {
            throw new MalformedException("hold " + hold + ", which is not one of its grants");
        }
        return hold;
    }

    public int first(int owner) {
        return (int) catalog.get(listOf(owner));
    }

    public int next(int hold) {
        return (int) table.get(at(hold) + NEXT);
    }

    public int kind(int hold) {
        return (int) table.get(at(hold) + HoldLayout.KIND);
    }

    /** Only a batch's may change, and only to one that holds the same pages. */
    public void setKind(int hold, int kind) {
        table.set(at(hold) + HoldLayout.KIND, (long) noteBytes(hold) << Integer.SIZE | kind);
    }

    /** Leaves a batch or a view as a view of those of its columns that are among these. With none, removes any hold. */
    public void keepOnly(int hold, FieldSet columns) {
        if (columns.isEmpty()) {
            remove(hold);
            return;
        }
        boolean wasView = kind(hold) == HoldLayout.VIEW;
        for (int range = 0; range < rangeCount(hold); range++) {
            int column = columnOf(hold, range);
            if (column >= 0 && !columns.contains(column) && (!wasView || isKept(hold, range))) {
                pages.letGo(firstPage(hold, range), wholeEndPage(hold, range));
            }
        }
        for (int word = 0; word < FIELD_SET_WORDS; word++) {
            long kept = wasView ? table.get(keptWord(hold, word)) : -1;
            table.set(keptWord(hold, word), kept & columns.word(word));
        }
        setKind(hold, HoldLayout.VIEW);
    }

    public int consumer(int hold) {
        return table.memory().getInt(at(hold) + HoldLayout.CONSUMER);
    }

    public long lentAtNs(int hold) {
        return table.get(at(hold) + HoldLayout.LENT_AT_NS);
    }

    public void setLentAtNs(int hold, long nowNs) {
        table.memory().putLong(at(hold) + HoldLayout.LENT_AT_NS, nowNs);
    }

    public long dropsWhenLent(int batch) {
        return table.get(at(batch) + HoldLayout.DROPS_WHEN_LENT);
    }

    /** For a batch that the same command has made. */
    public void setDropsWhenLent(int batch, long drops) {
        table.memory().putLong(at(batch) + HoldLayout.DROPS_WHEN_LENT, drops);
    }

    public void readIds(int hold, IdRuns ids) {
        long runs = at(hold) + RANGES + (long) rangeCount(hold) * RANGE_BYTES;
        ids.read(table.memory(), runs, runCount(hold), Limits.BATCH);
    }

    public int rangeCount(int hold) {
        return table.memory().getInt(at(hold) + HoldLayout.RANGE_COUNT);
    }

    public int firstPage(int hold, int range) {
        return table.memory().getInt(at(hold) + RANGES + (long) range * RANGE_BYTES);
    }

    /** A range that a view has let go of is empty. */
    public int endPage(int hold, int range) {
        return kind(hold) != HoldLayout.VIEW || isKept(hold, range)
                ? wholeEndPage(hold, range)
                : firstPage(hold, range);
    }

    private boolean isKept(int view, int range) {
        int column = columnOf(view, range);
        return column < 0 || (table.get(keptWord(view, column / Long.SIZE)) & (1L << column)) != 0;
    }

    private static long keptWord(int view, int word) {
        return at(view) + HoldLayout.KEPT_COLUMNS + (long) word * Long.BYTES;
    }

    private int wholeEndPage(int hold, int range) {
        return endAndTag(hold, range) & ((1 << HoldLayout.TAG_SHIFT) - 1);
    }

    /** -1 for a range that is no column's. */
    private int columnOf(int hold, int range) {
        return (endAndTag(hold, range) >>> HoldLayout.TAG_SHIFT) - 1;
    }

    private int endAndTag(int hold, int range) {
        return table.memory().getInt(at(hold) + RANGES + (long) range * RANGE_BYTES + Integer.BYTES);
    }

    /** The pages of all clients' runs together. */
    public int runPages() {
        return runPages;
    }

    private int runPagesOf(int hold) {
        return kind(hold) == HoldLayout.RUN ? endPage(hold, 0) - firstPage(hold, 0) : 0;
    }

    private int owner(int hold) {
        return table.memory().getInt(at(hold) + HoldLayout.OWNER);
    }

    private int runCount(int hold) {
        return table.memory().getInt(at(hold) + HoldLayout.RUN_COUNT);
    }

    private int cellCount(int hold) {
        return HoldLayout.cells(runCount(hold) + HoldLayout.runsFor(noteBytes(hold)), rangeCount(hold));
    }

    /** Valid until the next hold is added. */
    Region note(int hold) {
        return table.memory().slice(noteAt(hold), noteBytes(hold));
    }

    long word(int hold, int offset) {
        return table.get(at(hold) + offset);
    }

    /** For a hold that the same command has made. */
    void initWord(int hold, int offset, long value) {
        table.memory().putLong(at(hold) + offset, value);
    }

    private int noteBytes(int hold) {
        return table.memory().getInt(at(hold) + HoldLayout.NOTE_BYTES);
    }

    private long noteAt(int hold) {
        return at(hold) + RANGES + (long) rangeCount(hold) * RANGE_BYTES + (long) runCount(hold) * HoldLayout.RUN_BYTES;
    }

    private int find(int length) {
        return cells.find(length, (int) (table.memory().size() / CELL_BYTES));
    }

    private static long at(int hold) {
        return (long) hold * CELL_BYTES;
    }

    private static long listOf(int owner) {
        if (owner < 0) {
            return owner == HoldLayout.SHARE_OWNER ? CatalogLayout.FIRST_SHARE : CatalogLayout.FIRST_PUBLICATION;
        }
        return (long) CatalogLayout.client(owner) + CatalogLayout.CLIENT_FIRST_HOLD;
    }
}
