package io.headrace.internal.client;

import io.headrace.error.StoreFullException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pages that a client may write to. Small columns are packed into one run, and so cost no call of their own. */
final class Grants {
    private static final int SMALL_COLUMN_BYTES = 64 << 10;
    private static final int CACHE_LINE_ALIGNED_FROM_BYTES = 512;

    /** One hold, from {@code next} to {@code end} of it still unwritten. */
    static final class Grant {
        int hold;
        long next;
        long end;
        int openWrites;
        /** The offset and the bytes of each, if there are several. They are then all for one column. */
        long[] pieces = {};

        int pieceCount;

        /** Returns the offset of a column's bytes, and enters this among the grants of its write. */
        long take(long bytes, List<Grant> ofWrite) {
            if (!ofWrite.contains(this)) {
                ofWrite.add(this);
                openWrites++;
            }
            next += bytes;
            return next - bytes;
        }
    }

    /** What the sequencer needs to know of a write, to tell how deep into the store it may go. */
    static final class Request {
        final FieldSet fields = new FieldSet();
        long sample;
        long bytes;
        boolean mayEvict;
        long timeoutNs;
    }

    private final Calls calls;
    private final Deque<Grant> spares = new ArrayDeque<>();
    private @Nullable Grant run;

    Grants(Calls calls) {
        this.calls = calls;
    }

    /** A grant with room for the column at its {@code next}, or in pieces. Null if that needs an eviction, unasked. */
    @Nullable
    Grant withRoomFor(Extents column, Request request) {
        long bytes = column.totalBytes();
        if (run != null) {
            long alignment = bytes < CACHE_LINE_ALIGNED_FROM_BYTES ? Long.BYTES : 64;
            long start = (run.next + alignment - 1) & -alignment;
            if (start + bytes <= run.end) {
                run.next = start;
                return run;
            }
        }
        boolean isSmall = bytes <= SMALL_COLUMN_BYTES;
        if (run != null && !isSmall) {
            try {
                return reserve(column, 0, request, 0);
            } catch (StoreFullException _) {
                // The client's own run may be what is in the way, and must not be held through a wait.
            }
        }
        endRun();
        return reserve(column, isSmall ? CommandLayout.WANTS_RUN : 0, request, request.timeoutNs);
    }

    /** Whether the grant is of no more use once one write has ended. */
    boolean endsWithWrite(Grant grant) {
        return grant.openWrites == 1 && !grant.equals(run);
    }

    /** Ends a command with the list of those of its grants that the host can then take back. */
    void putSpent(List<Grant> ofWrite, Encoder out) {
        long countAt = out.skip(Integer.BYTES);
        int spent = 0;
        for (int i = 0; i < ofWrite.size(); i++) {
            if (endsWithWrite(ofWrite.get(i))) {
                out.putInt(ofWrite.get(i).hold);
                spent++;
            }
        }
        out.memory().putInt(countAt, spent);
    }

    /** A write has ended. If it succeeded, it told the sequencer of the grants that ended with it. */
    void onWriteEnd(Grant grant, boolean succeeded) {
        boolean ends = endsWithWrite(grant);
        grant.openWrites--;
        if (ends) {
            if (!succeeded) {
                calls.release(grant.hold);
            }
            spares.push(grant);
        }
    }

    private void endRun() {
        Grant ended = run;
        run = null;
        if (ended != null && ended.openWrites == 0) {
            calls.release(ended.hold);
            spares.push(ended);
        }
    }

    private @Nullable Grant reserve(Extents column, int flags, Request request, long timeoutNs) {
        calls.enter();
        try {
            Encoder out = calls.command(
                            CommandLayout.RESERVE | flags | (request.mayEvict ? CommandLayout.MAY_EVICT : 0))
                    .putLong(column.totalBytes())
                    .putLong(request.bytes - column.totalBytes())
                    .putLong(request.sample);
            request.fields.encode(out);
            out.putInt(column.placedRows()).putInt(column.sizeCount());
            if (column.sizeCount() > 0) {
                out.putInts(column.sizes(), column.sizeCount());
            }
            if (!calls.callUnlessEnded(timeoutNs)) {
                return null;
            }
            Decoder reply = calls.reply();
            Grant grant = spares.isEmpty() ? new Grant() : spares.pop();
            grant.hold = reply.getInt();
            if (reply.getInt() != 0) {
                run = grant;
            }
            for (grant.pieceCount = 0; !reply.isAtEnd(); grant.pieceCount++) {
                if (grant.pieces.length == 2 * grant.pieceCount) {
                    grant.pieces = Arrays.copyOf(grant.pieces, 4 * grant.pieceCount + 2);
                }
                grant.pieces[2 * grant.pieceCount] = reply.getLong();
                grant.pieces[2 * grant.pieceCount + 1] = reply.getLong();
            }
            grant.next = grant.pieces[0];
            grant.end = grant.next + grant.pieces[1];
            return grant;
        } finally {
            calls.leave();
        }
    }
}
