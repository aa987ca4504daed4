package io.headrace.internal.command;

import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.GroupTexts;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Tables;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Gives each text that stands for a group a number of its own. Rows are not freed as groups end: once none is left, a
 * collection frees all that nothing refers to. Since it changes only such rows, a check may do all this.
 */
public final class GroupNumbers {
    private static final int FIRST_ROWS = 64;
    /** A collection looks at every slot, so the rows that it frees must be in proportion. */
    private static final int SLOTS_PER_ROW = 64;

    private static final byte[] NO_TEXT = {};

    private final Tables tables;
    private final Occupancy occupancy;
    private final TableRoom room;
    private final GrowingMemory indexMemory = new GrowingMemory();
    private final BitSet taken = new BitSet();
    /** Open addressing: each bucket is one more than a row, or 0. */
    private Region index = indexMemory.atLeast(0);

    private long buckets;
    /** Until the first collection, none. */
    private int indexedRows;

    private int nextFree;

    public GroupNumbers(Tables tables, Occupancy occupancy, TableRoom room) {
        this.tables = tables;
        this.occupancy = occupancy;
        this.room = room;
    }

    /** Reads so many texts, and gives their numbers; or returns the wait for more rows. */
    @Nullable
    Outcome decode(Session session, Decoder in, long[] numbers, int count) {
        long start = in.skip(0);
        for (int row = 0; row < count; row++) {
            in.skip(in.getCount(Integer.MAX_VALUE));
        }
        GroupTexts texts = tables.groupTexts();
        if (indexedRows == texts.rows() && number(in.memory(), start, numbers, count)) {
            return null;
        }
        int leastRows = Math.max(2 * collect(), occupancy.slotsEverUsed() / SLOTS_PER_ROW);
        if (texts.rows() >= leastRows && number(in.memory(), start, numbers, count)) {
            return null;
        }
        int rows = Math.clamp(Math.max(2L * texts.rows(), leastRows), FIRST_ROWS, GroupTextLayout.MOST_ROWS);
        return room.inGroupTexts(session, rows);
    }

    /** Call when something else has written the texts. */
    public void forget() {
        indexedRows = 0;
    }

    /** For groups that are given as integers. */
    void requireUnreserved(long[] numbers, int count) {
        for (int row = 0; tables.groupTexts().rows() > 0 && row < count; row++) {
            if (GroupTextLayout.isReserved(numbers[row])) {
                throw RefusalException.badInput(
                        "group " + numbers[row] + " is among the numbers that this store gives to groups of text");
            }
        }
    }

    private boolean number(Region command, long start, long[] numbers, int count) {
        GroupTexts texts = tables.groupTexts();
        long at = start;
        for (int i = 0; i < count; i++) {
            int length = command.getInt(at);
            at += Integer.BYTES;
            if (indexedRows == 0) {
                return false;
            }
            long bucket = bucketOf(command, at, length);
            if (index.getInt(bucket) == 0) {
                byte[] text = Arguments.text("a group's text", command, at, length);
                nextFree = taken.nextClearBit(nextFree);
                if (nextFree == indexedRows) {
                    return false;
                }
                texts.set(nextFree, text);
                index.putInt(bucket, ++nextFree);
            }
            numbers[i] = GroupTextLayout.FIRST_NUMBER + index.getInt(bucket) - 1;
            at += length;
        }
        return true;
    }

    /** Frees the rows that nothing refers to, indexes the rest, and returns how many those are. */
    private int collect() {
        GroupTexts texts = tables.groupTexts();
        taken.clear();
        SlotColumn groupOf = tables.columns().of(Fact.GROUP);
        Bitset live = tables.slots().live();
        int end = groupOf.isInUse() ? occupancy.slotsEverUsed() : 0;
        for (int slot = live.nextSet(0, end); slot < end; slot = live.nextSet(slot + 1, end)) {
            keep(texts.rowOf(groupOf.get(slot)));
        }
        for (int row : tables.droppedGroups().usedRows()) {
            keep(texts.rowOf(tables.droppedGroups().group(row)));
        }
        nextFree = 0;
        indexedRows = texts.rows();
        buckets = 2L * indexedRows;
        index = indexMemory.atLeast(buckets * Integer.BYTES);
        index.zero(0, buckets * Integer.BYTES);
        for (int row = 0; row < indexedRows; row++) {
            if (!taken.get(row)) {
                texts.set(row, NO_TEXT);
            } else if (texts.length(row) > 0) {
                index.putInt(bucketOf(texts.memory(), texts.textAt(row), texts.length(row)), row + 1);
            }
        }
        return taken.cardinality();
    }

    private void keep(int row) {
        if (row != GroupTexts.NO_ROW) {
            taken.set(row);
        }
    }

    /** Where in the index this text is, or would go. */
    private long bucketOf(Region memory, long at, int length) {
        long hash = 0;
        for (int i = 0; i < length; i++) {
            hash = (hash + memory.getByte(at + i) + 1) * 0x9E37_79B9_7F4A_7C15L;
            hash ^= hash >>> 32;
        }
        for (long bucket = Math.unsignedMultiplyHigh(hash, buckets); ; bucket = (bucket + 1) % buckets) {
            int entry = index.getInt(bucket * Integer.BYTES);
            if (entry == 0 || isIn(entry - 1, memory, at, length)) {
                return bucket * Integer.BYTES;
            }
        }
    }

    private boolean isIn(int row, Region memory, long at, int length) {
        GroupTexts texts = tables.groupTexts();
        boolean matches = texts.length(row) == length;
        for (int i = 0; matches && i < length; i++) {
            matches = texts.memory().getByte(texts.textAt(row) + i) == memory.getByte(at + i);
        }
        return matches;
    }
}
