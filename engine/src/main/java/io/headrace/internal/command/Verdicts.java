package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.VERDICT_AGAIN;
import static io.headrace.internal.layout.CommandLayout.VERDICT_DONE;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.session.Session;
import java.util.Arrays;

/** What an ack says of each row. A group shares the gravest verdict of its members: a drop, a retry, another turn. */
final class Verdicts {
    private static final int ALL_DONE = 1 << VERDICT_DONE;

    private byte[] byRow = {};
    private int rows;
    private int given;

    static byte graver(byte one, byte other) {
        return gravityOf(one) > gravityOf(other) ? one : other;
    }

    private static int gravityOf(byte verdict) {
        return verdict == VERDICT_AGAIN ? 1 : 2 * verdict;
    }

    /** Follow with {@link #evenOut}. */
    void decode(Session session, Decoder in, int rowCount) {
        rows = rowCount;
        given = ALL_DONE;
        if (session.has(CommandLayout.HAS_VERDICTS)) {
            spellOut();
            in.getBytes(byRow, rows);
            for (int row = 0; row < rows; row++) {
                if (byRow[row] < VERDICT_DONE || byRow[row] > VERDICT_AGAIN) {
                    throw new MalformedException("the verdict " + byRow[row]);
                }
            }
        }
    }

    /** Adds what another replica has said. */
    void add(int row, byte verdict) {
        if (given == ALL_DONE) {
            spellOut();
        }
        byRow[row] = graver(byRow[row], verdict);
    }

    private void spellOut() {
        byRow = byRow.length < rows ? new byte[rows] : byRow;
        Arrays.fill(byRow, 0, rows, VERDICT_DONE);
        given = 0;
    }

    void evenOut(int groupSize) {
        if (given == ALL_DONE) {
            return;
        }
        for (int first = 0; first < rows; first += groupSize) {
            int end = Math.min(rows, first + groupSize);
            byte gravest = VERDICT_DONE;
            for (int row = first; row < end; row++) {
                gravest = graver(gravest, byRow[row]);
            }
            Arrays.fill(byRow, first, end, gravest);
            given |= 1 << gravest;
        }
    }

    boolean any(byte verdict) {
        return (given & 1 << verdict) != 0;
    }

    boolean areAllDone() {
        return given == ALL_DONE;
    }

    byte of(int row) {
        return areAllDone() ? VERDICT_DONE : byRow[row];
    }

    /** Whether the row's results land. */
    boolean isWritten(int row) {
        return of(row) == VERDICT_DONE || of(row) == VERDICT_AGAIN;
    }

    int countDone() {
        int done = rows;
        for (int row = 0; !areAllDone() && row < rows; row++) {
            done -= byRow[row] == VERDICT_DONE ? 0 : 1;
        }
        return done;
    }
}
