package io.headrace.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.Keys;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.table.Slots;
import org.jspecify.annotations.Nullable;

/** Parts the rows of an upsert into those that make samples and those that amend live ones. */
final class Upserts {
    private final Slots slots;
    private final Partitions partitions;
    private final Keys keys;
    private final Write write;
    private final ChunkCheck chunks;
    private final IdRuns live = new IdRuns();
    private long[] liveIds = {};
    private int[] newRows = {};
    private int rows;
    private int newCount;

    Upserts(Slots slots, Partitions partitions, Keys keys, Write write, ChunkCheck chunks) {
        this.slots = slots;
        this.partitions = partitions;
        this.keys = keys;
        this.write = write;
        this.chunks = chunks;
    }

    /** @param named the partition that the live keys must be in, if the call names one */
    void find(byte[][] keyOfRow, @Nullable Partition named) {
        rows = keyOfRow.length;
        if (liveIds.length < rows) {
            liveIds = new long[rows];
            newRows = new int[rows];
        }
        newCount = 0;
        live.clear();
        for (int row = 0; row < rows; row++) {
            liveIds[row] = keys.find(keyOfRow[row]);
            if (liveIds[row] == CommandLayout.NO_SAMPLE) {
                newRows[newCount++] = row;
                continue;
            }
            int slot = slots.slotOf(liveIds[row]);
            if (named != null && !named.equals(partitions.of(slot))) {
                throw RefusalException.badInput("the key `" + new String(keyOfRow[row], UTF_8) + "` is live in "
                        + partitions.of(slot) + ", not in " + named + ": a key names one sample in the whole store");
            }
            chunks.ofAmendedRow(row, slot);
            live.add(liveIds[row], 1);
        }
    }

    /** The samples that it amends. Read only. */
    IdRuns live() {
        return live;
    }

    int newCount() {
        return newCount;
    }

    /** Read only. */
    int[] newRows() {
        return newRows;
    }

    /** Amends the live samples, and enters their ids among those of the rows. */
    void amend(long[] idOfRow) {
        for (int row = 0, end; row < rows; row = end) {
            end = row + 1;
            if (liveIds[row] != CommandLayout.NO_SAMPLE) {
                while (end < rows && liveIds[end] == liveIds[end - 1] + 1) {
                    end++;
                }
                int from = slots.slotOf(liveIds[row]);
                write.amend(row, from, from + end - row);
                System.arraycopy(liveIds, row, idOfRow, row, end - row);
            }
        }
    }
}
