package io.headrace.internal.client;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.CommandLayout.HAS_NULLS;

import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.net.Payload;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A remote client's write, in its gateway: it finds room for the columns, reads their values into it, and gives the
 * command the holds and offsets that it lacks. Reusable.
 *
 * <p>The values go straight from the socket to the slab if there is room at once. Otherwise they are set aside first,
 * since an interrupt of the wait would be stuck behind them.
 */
public final class RelayedWrite {
    /** A longer write waits in its socket, and not in the gateway's memory. */
    private static final long MOST_ASIDE_BYTES = 256 << 20;

    private static final class Column {
        final Extents extents = new Extents();
        int id;
        // In the command as it came: its field, its sizes, and what follows it.
        long start;
        long sizesAt;
        long end;
        long valuesAt;
        Grants.@Nullable Grant grant;
        long offset;
    }

    private final Attachment attachment;
    private final Calls calls;
    private final Region slab;
    private final Payload payload;
    private final List<Column> columns = new ArrayList<>();
    private final List<Grants.Grant> grants = new ArrayList<>();
    private final Grants.Request request = new Grants.Request();
    private Region command;
    private long columnsAt;
    private int columnCount;
    private boolean hasKeys;

    public RelayedWrite(Attachment attachment, Region slab, Payload payload) {
        this.attachment = attachment;
        this.slab = slab;
        this.payload = payload;
        calls = attachment.calls;
        command = slab;
    }

    /**
     * Reads a command's list of columns, which ends it.
     *
     * @param sample as RESERVE names it
     * @param assumed fields that the samples have, or are sure to get
     */
    public void decode(Decoder in, int rows, long sample, FieldSet assumed) {
        request.sample = sample;
        request.fields.clear();
        request.fields.addAll(assumed);
        hasKeys = false;
        columnCount = in.getCount(Limits.FIELDS + 1);
        command = in.memory();
        columnsAt = in.position();
        long bytes = 0;
        for (int i = 0; i < columnCount; i++) {
            if (i == columns.size()) {
                columns.add(new Column());
            }
            decode(columns.get(i), in, rows);
            columns.get(i).valuesAt = bytes;
            bytes += columns.get(i).extents.totalBytes();
        }
        in.expectEnd();
        MalformedException.require(bytes == payload.bytes(), "a payload that is not as long as its columns");
    }

    private void decode(Column column, Decoder in, int rows) {
        column.start = in.position();
        int head = in.getInt();
        column.id = head & ~HAS_NULLS;
        boolean isPublished = request.sample == CommandLayout.TO_PUBLISH;
        MalformedException.require(
                isPublished ? head == PublicationLayout.FIELD : column.id >= 0 && column.id <= KEY_FIELD,
                "a column of an unknown field");
        Field type = isPublished ? PublicationLayout.TYPE : attachment.knownFields.readType(column.id, in);
        column.sizesAt = in.position() + (head == column.id ? 0 : rows);
        column.extents.decodeWritten(type, rows, head != column.id, in);
        column.end = in.position();
        column.grant = null;
        column.offset = 0;
        hasKeys |= column.id == KEY_FIELD;
        if (column.id < KEY_FIELD) {
            request.fields.add(column.id);
        }
    }

    /** Returns the reply, or throws the refusal. The timeout is for all of its waits together. */
    public Decoder send(long timeoutNs) throws IOException {
        long startNs = System.nanoTime();
        boolean hasLanded = false;
        try {
            try {
                findRoom(0, startNs);
            } catch (StoreFullException | TimedOutException refusal) {
                if (timeoutNs == 0) {
                    throw refusal;
                }
                if (payload.bytes() <= MOST_ASIDE_BYTES) {
                    payload.setAside();
                }
                findRoom(timeoutNs, startNs);
            }
            for (int i = 0; i < columnCount; i++) {
                fill(columns.get(i));
            }
            Decoder reply = call(false, leftOf(timeoutNs, startNs));
            hasLanded = true;
            return reply;
        } finally {
            while (!grants.isEmpty()) {
                attachment.grants.onWriteEnd(grants.removeLast(), hasLanded);
            }
        }
    }

    private static long leftOf(long timeoutNs, long startNs) {
        return timeoutNs == Calls.FOREVER ? timeoutNs : Math.max(0, timeoutNs - (System.nanoTime() - startNs));
    }

    private void findRoom(long timeoutNs, long startNs) throws IOException {
        if (!place(false, timeoutNs, startNs)) {
            if (hasKeys) {
                payload.setAside();
            }
            call(true, leftOf(timeoutNs, startNs));
            place(true, timeoutNs, startNs);
        }
    }

    /** Whether every column has room now. */
    private boolean place(boolean mayEvict, long timeoutNs, long startNs) {
        boolean areAllPlaced = true;
        request.mayEvict = mayEvict;
        for (int i = 0; i < columnCount; i++) {
            Column column = columns.get(i);
            long bytes = column.extents.totalBytes();
            if (column.grant == null && bytes > 0) {
                request.bytes = mayEvict ? payload.bytes() : column.valuesAt + bytes;
                request.timeoutNs = leftOf(timeoutNs, startNs);
                column.grant = attachment.grants.withRoomFor(column.extents, request);
                areAllPlaced &= column.grant != null;
                column.offset = column.grant == null ? 0 : column.grant.take(bytes, grants);
            }
        }
        return areAllPlaced;
    }

    private void fill(Column column) throws IOException {
        Grants.Grant grant = column.grant;
        long left = column.extents.totalBytes();
        for (int piece = 0; grant != null && piece < grant.pieceCount; piece++) {
            long bytes = Math.min(grant.pieces[2 * piece + 1], left);
            payload.moveTo(slab, piece == 0 ? column.offset : grant.pieces[2 * piece], bytes);
            left -= bytes;
        }
    }

    private Decoder call(boolean isRehearsal, long timeoutNs) throws IOException {
        calls.enter();
        try {
            Encoder out = calls.command(command.getInt(0) | (isRehearsal ? CommandLayout.REHEARSAL : 0))
                    .putCopy(command, Integer.BYTES, columnsAt - Integer.BYTES);
            for (int i = 0; i < columnCount; i++) {
                Column column = columns.get(i);
                out.putCopy(command, column.start, column.sizesAt - column.start)
                        .putInt(column.grant == null ? CommandLayout.NO_HOLD : column.grant.hold)
                        .putLong(column.offset)
                        .putCopy(command, column.sizesAt, column.end - column.sizesAt);
                if (isRehearsal && column.id == KEY_FIELD) {
                    out.putCopy(payload.setAside(), column.valuesAt, column.extents.totalBytes());
                }
            }
            attachment.grants.putSpent(isRehearsal ? List.of() : grants, out);
            return calls.call(timeoutNs);
        } finally {
            calls.leave();
        }
    }
}
