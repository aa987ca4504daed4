package io.headrace.internal.table;

import static io.headrace.internal.layout.EpisodeLayout.ID;
import static io.headrace.internal.layout.EpisodeLayout.LATEST_STEP;
import static io.headrace.internal.layout.EpisodeLayout.OWNER;
import static io.headrace.internal.layout.EpisodeLayout.row;

import io.headrace.internal.layout.EpisodeLayout;
import io.headrace.spec.Limits;
import java.util.BitSet;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** The rows of {@link EpisodeLayout}, and an index of them. */
public final class OpenEpisodes {
    public static final int NO_ROW = -1;

    private final BitSet used = new BitSet();
    private final Int2ObjectHashMap<Long2LongHashMap> byPartition = new Int2ObjectHashMap<>();
    private Table table;
    private boolean isInUse;
    private int count;

    OpenEpisodes(Table noFile) {
        table = noFile;
    }

    void keepIn(Table file) {
        table = file;
        isInUse = true;
        for (int row = 0; row < Limits.OPEN_EPISODES; row++) {
            if (table.get(row(row) + OWNER) != 0) {
                index(row);
            }
        }
    }

    public boolean isInUse() {
        return isInUse;
    }

    public int count() {
        return count;
    }

    /** The first used row from this one on, or {@link #NO_ROW}. */
    public int next(int row) {
        return used.nextSetBit(row);
    }

    public int find(int partitionRow, long episode) {
        @Nullable Long2LongHashMap rows = byPartition.get(partitionRow);
        return rows == null ? NO_ROW : (int) rows.get(episode);
    }

    public long id(int row) {
        return table.get(row(row) + ID);
    }

    public int partitionRow(int row) {
        return (int) (table.get(row(row) + OWNER) >>> Integer.SIZE);
    }

    /** The place of the client that put its latest step. */
    public int producer(int row) {
        return (int) table.get(row(row) + OWNER) - 1;
    }

    public long latestStep(int row) {
        return table.get(row(row) + LATEST_STEP);
    }

    /** With {@link #NO_ROW} it opens the episode, for which there must be room. */
    public void set(int found, int partitionRow, long episode, int producer, long latestStep) {
        int row = found == NO_ROW ? used.nextClearBit(0) : found;
        table.set(row(row) + OWNER, (long) partitionRow << Integer.SIZE | (producer + 1));
        table.set(row(row) + ID, episode);
        table.set(row(row) + LATEST_STEP, latestStep);
        if (found == NO_ROW) {
            index(row);
        }
    }

    public void remove(int row) {
        rowsIn(partitionRow(row)).remove(id(row));
        table.set(row(row) + OWNER, 0);
        used.clear(row);
        count--;
    }

    private void index(int row) {
        rowsIn(partitionRow(row)).put(id(row), row);
        used.set(row);
        count++;
    }

    private Long2LongHashMap rowsIn(int partitionRow) {
        return byPartition.computeIfAbsent(partitionRow, _ -> new Long2LongHashMap(NO_ROW));
    }
}
