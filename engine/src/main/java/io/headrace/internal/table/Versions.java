package io.headrace.internal.table;

import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.Fact;
import io.headrace.spec.Limits;
import org.jspecify.annotations.Nullable;

/**
 * A sample's version is the lowest among the writes whose values it holds, so each value has the version of its write.
 * A value that is replaced by a write with no version keeps the one that it had.
 */
public final class Versions {
    private final SlotColumns columns;
    private final SlotColumn lowest;
    private final SlotColumn bare;
    private final SlotColumn firstTurn;
    private final @Nullable SlotColumn[] byField = new SlotColumn[Limits.FIELDS];

    Versions(SlotColumns columns) {
        this.columns = columns;
        lowest = columns.of(Fact.VERSION);
        bare = columns.of(Fact.BARE_VERSION);
        firstTurn = columns.of(Fact.FIRST_TURN_VERSION);
    }

    public SlotColumn lowest() {
        return lowest;
    }

    /** For a write that has no values. */
    public SlotColumn bare() {
        return bare;
    }

    public SlotColumn ofField(int field) {
        SlotColumn column = byField[field];
        if (column == null) {
            column = columns.named(ColumnName.of(Fact.FIELD_VERSION, field));
            byField[field] = column;
        }
        return column;
    }

    public SlotColumn firstTurn() {
        return firstTurn;
    }

    /** Whether a live sample holds a value from a write above this version. */
    public boolean hasAnyAbove(int slot, long version) {
        for (SlotColumn column : columns.inUse()) {
            if (column.name().fact().isVersionOfAWrite() && column.get(slot) > version) {
                return true;
            }
        }
        return false;
    }

    /** Works out what a live sample's version should be. */
    public long lowestOfWrites(int slot) {
        long version = Fact.NONE;
        for (SlotColumn column : columns.inUse()) {
            version = column.name().fact().isVersionOfAWrite() ? lower(version, column.get(slot)) : version;
        }
        return version;
    }

    /** Call for live samples once the versions of their writes have been set. */
    public void refresh(int from, int to) {
        for (int start = from, end; start < to; start = end) {
            end = to;
            for (SlotColumn column : columns.inUse()) {
                end = column.name().fact().isVersionOfAWrite() ? column.stretchEnd(start, end) : end;
            }
            long version = lowestOfWrites(start);
            if (lowest.get(start) != version || lowest.stretchEnd(start, end) < end) {
                lowest.set(start, end, version);
            }
        }
    }

    /** No version at all counts as the highest. */
    public static long lower(long one, long other) {
        return Long.compareUnsigned(one, other) < 0 ? one : other;
    }
}
