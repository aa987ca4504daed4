package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.VERDICT_DONE;
import static io.headrace.internal.layout.CommandLayout.VERDICT_DROP;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.Region;
import io.headrace.internal.session.Session;

/** What an ack says of each row. A group shares the gravest verdict of its members: a drop, then a retry. */
final class Verdicts {
    private Region command;
    private long start;
    private int given;

    Verdicts(Region noCommand) {
        command = noCommand;
    }

    /** The command is the host's own copy, and the verdicts are evened out where they lie. */
    void decode(Session session, Decoder in, int rows, int groupSize) {
        given = 1 << VERDICT_DONE;
        if (!session.has(CommandLayout.HAS_VERDICTS)) {
            return;
        }
        command = in.memory();
        start = in.skip(rows);
        given = 0;
        for (int first = 0; first < rows; first += groupSize) {
            int end = Math.min(rows, first + groupSize);
            byte gravest = VERDICT_DONE;
            for (int row = first; row < end; row++) {
                if (of(row) < VERDICT_DONE || of(row) > VERDICT_DROP) {
                    throw new MalformedException("the verdict " + of(row));
                }
                gravest = of(row) > gravest ? of(row) : gravest;
            }
            for (int row = first; row < end; row++) {
                command.putByte(start + row, gravest);
            }
            given |= 1 << gravest;
        }
    }

    boolean any(byte verdict) {
        return (given & 1 << verdict) != 0;
    }

    boolean all(byte verdict) {
        return given == 1 << verdict;
    }

    boolean isDone(int row) {
        return all(VERDICT_DONE) || of(row) == VERDICT_DONE;
    }

    int countDone(int rows) {
        int done = rows;
        for (int row = 0; !all(VERDICT_DONE) && row < rows; row++) {
            done -= isDone(row) ? 0 : 1;
        }
        return done;
    }

    /** Not needed when all are done. */
    byte of(int row) {
        return command.getByte(start + row);
    }
}
