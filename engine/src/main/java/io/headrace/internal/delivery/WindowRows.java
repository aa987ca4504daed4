package io.headrace.internal.delivery;

import io.headrace.internal.layout.Encoder;
import io.headrace.internal.select.StepWindows;
import io.headrace.internal.table.StepLinks;
import io.headrace.spec.Window;

/** Finds the steps around each row of a batch. Past an end of its episode, the nearest step is repeated. */
final class WindowRows {
    private final StepLinks links;
    /** For each row, the steps of all its windows together, with the row's own at {@link #centre}. */
    private int[] around = {};

    private int[] chosen = {};
    private int rows;
    private int width;
    private int centre;

    WindowRows(StepLinks links) {
        this.links = links;
    }

    /** All rows make each hop together, so that their cache misses overlap. */
    void find(StepWindows windows, int[] slotOfRow, int rowCount) {
        rows = rowCount;
        centre = windows.before;
        width = centre + 1 + windows.after;
        if (around.length < rows * width) {
            around = new int[rows * width];
            chosen = new int[rows * width];
        }
        links.column().prefetch(slotOfRow, rows);
        for (int row = 0; row < rows; row++) {
            around[row * width + centre] = slotOfRow[row];
        }
        for (int step = centre - 1; step >= 0; step--) {
            for (int at = step; at < rows * width; at += width) {
                around[at] = orElse(links.previous(around[at + 1]), around[at + 1]);
            }
        }
        for (int step = centre + 1; step < width; step++) {
            for (int at = step; at < rows * width; at += width) {
                around[at] = orElse(links.next(around[at - 1]), around[at - 1]);
            }
        }
    }

    /** Each row's steps of one window, end to end. Good until the next call. */
    int[] slotsIn(Window window) {
        for (int row = 0; row < rows; row++) {
            System.arraycopy(
                    around, row * width + centre + window.first(), chosen, row * window.steps(), window.steps());
        }
        return chosen;
    }

    /** The part of a column that says how long its windows are, and which of their steps are inside their episodes. */
    void writeExtent(Window window, Encoder reply) {
        long flagAt = reply.putInt(window.steps()).skip((long) rows * window.steps());
        for (int row = 0; row < rows; row++) {
            for (int step = window.first(); step <= window.last(); step++) {
                int at = row * width + centre + step;
                boolean isInside = step == 0 || around[at] != around[at - Integer.signum(step)];
                reply.memory().putByte(flagAt++, (byte) (isInside ? 1 : 0));
            }
        }
    }

    private static int orElse(int link, int nearest) {
        return link < 0 ? nearest : link;
    }
}
