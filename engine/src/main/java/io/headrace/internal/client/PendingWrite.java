package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.Mark;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a put, amend or ack that has not been sent, and the grants that they lie in. Reusable.
 *
 * <p>A column whose grant is in pieces is filled in a private buffer, and copied when the write is sent. So is one that
 * needs an eviction: that is put off until the host has seen the whole write, in a rehearsal. A remote client has
 * no grants, and sends its buffers with the command.
 */
public final class PendingWrite {
    private static final class Column {
        final Extents extents = new Extents();
        String name = "";
        int id;
        boolean isDefined;
        /** Null if it has no bytes, or has yet to be given room. */
        Grants.@Nullable Grant grant;

        long offset;
    }

    private final List<Column> columns = new ArrayList<>();
    private final List<Grants.Grant> grants = new ArrayList<>();
    private final Grants.Request request = new Grants.Request();
    private final Views views = new Views();
    private @Nullable Attachment attachment;
    private int columnCount;
    private int unplacedCount;
    private int rows;
    private boolean hasVersion;
    private long version;

    /**
     * Starts a write.
     *
     * @param sample one of the samples to be written, or {@link CommandLayout#NO_SAMPLE} for a put
     */
    public void open(Attachment attachment, int rows, long sample, long timeoutNs) {
        if (isOpen()) {
            throw new IllegalStateException("this is still open: finish or close it before using it again");
        }
        if (rows < 0) {
            throw new BadInputException("a put cannot have " + rows + " samples");
        }
        Attachment.requireOneCall(rows);
        this.attachment = attachment;
        attachment.openWrites++;
        this.rows = rows;
        columnCount = 0;
        hasVersion = false;
        request.fields.clear();
        request.sample = sample;
        unplacedCount = 0;
        request.bytes = 0;
        request.timeoutNs = timeoutNs;
    }

    /** Fields that the samples have, or are sure to get from this write. */
    void assume(FieldSet fields) {
        request.fields.addAll(fields);
    }

    public boolean isOpen() {
        return attachment != null;
    }

    public Attachment attachment() {
        if (attachment == null) {
            throw new IllegalStateException("this has been sent or closed already");
        }
        return attachment;
    }

    /** Part of a column's memory, which can be written until this ends. */
    public MemorySegment view(Extents column, long offset, long bytes) {
        return views.of(attachment(), column.staging()).asSlice(offset, bytes);
    }

    public int rows() {
        return rows;
    }

    public int columnCount() {
        return columnCount;
    }

    public void setTimeoutNs(long timeoutNs) {
        request.timeoutNs = timeoutNs;
    }

    public void setVersion(long version) {
        attachment();
        this.version = version;
        hasVersion = true;
    }

    /** For the command that {@link #send} will end. */
    int flags() {
        return (hasVersion ? CommandLayout.HAS_VERSION : 0) | (needsRehearsal() ? CommandLayout.REHEARSAL : 0);
    }

    /** Finds room for a column, waiting if need be. What it returns belongs to this write until it ends. */
    public Extents add(String name, Field field, int[] sizes, boolean @Nullable [] present) {
        KnownFields.Known known = attachment().knownFields.named(name);
        if (known.id() == KnownFields.NO_ID) {
            Utf8.check("a field's name", name);
        }
        requireRoomFor(name);
        if (sizes.length != rows * field.sizesPerValue()) {
            throw new BadInputException("field `" + name + "`: " + rows + " values of " + field + " have "
                    + rows * field.sizesPerValue() + " sizes, not " + sizes.length);
        }
        if (present != null && present.length != rows) {
            throw new BadInputException(
                    "field `" + name + "` has " + present.length + " flags for " + rows + " samples");
        }
        if (columnCount == columns.size()) {
            columns.add(new Column());
        }
        Column column = columns.get(columnCount);
        column.name = name;
        column.id = known.id();
        // A write of no samples sends no columns, and so fixes no type.
        column.isDefined = rows == 0 || field.equals(known.field());
        column.extents.reset(field, rows, true, present != null);
        for (int row = 0; present != null && row < rows; row++) {
            column.extents.setMark(row, present[row] ? Mark.VALUE : Mark.ABSENT);
        }
        System.arraycopy(sizes, 0, column.extents.sizes(), 0, sizes.length);
        column.extents.measure(name);
        if (!column.isDefined && known.field() != null) {
            defineNow(column);
        }
        if (known.id() != KnownFields.NO_ID && known.id() < Limits.FIELDS) {
            request.fields.add(known.id());
        }
        findRoom(column);
        columnCount++;
        return column.extents;
    }

    private void requireRoomFor(String name) {
        int fields = name.equals(CommandLayout.KEYS) ? 0 : 1;
        for (int i = 0; i < columnCount; i++) {
            if (columns.get(i).name.equals(name)) {
                throw new BadInputException(
                        (fields == 0 ? "the keys are" : "field `" + name + "` is") + " written twice");
            }
            fields += columns.get(i).name.equals(CommandLayout.KEYS) ? 0 : 1;
        }
        if (fields > Limits.FIELDS) {
            throw new BadInputException("a store can have at most " + Limits.FIELDS + " fields");
        }
    }

    /** Lets the host refuse a change of type before the column waits for room, and while the write can be mended. */
    private void defineNow(Column column) {
        Calls calls = attachment().calls;
        calls.enter();
        try {
            define(List.of(column));
        } finally {
            calls.leave();
        }
    }

    private void findRoom(Column column) {
        Extents extents = column.extents;
        column.grant = null;
        column.offset = 0;
        request.mayEvict = false;
        request.bytes += extents.totalBytes();
        Grants.Grant grant;
        try {
            grant = extents.totalBytes() == 0 || attachment().isRemote() ? null : place(column);
        } catch (RuntimeException refusal) {
            request.bytes -= extents.totalBytes();
            throw refusal;
        }
        extents.placeAt(column.offset);
        if (extents.totalBytes() > 0 && (grant == null || grant.pieceCount > 1)) {
            extents.stageIn(attachment().stagings.take(extents.totalBytes()));
            unplacedCount += grant == null && !attachment().isRemote() ? 1 : 0;
        }
    }

    private Grants.@Nullable Grant place(Column column) {
        Grants.Grant grant = attachment().grants.withRoomFor(column.extents, request);
        if (grant != null) {
            column.grant = grant;
            column.offset = grant.take(column.extents.totalBytes(), grants);
        }
        return grant;
    }

    /** If so, {@link #send} only rehearses the command. Follow it with {@link #placeTheRest}, and send again. */
    boolean needsRehearsal() {
        return unplacedCount > 0;
    }

    void placeTheRest() {
        request.mayEvict = true;
        for (int i = 0; i < columnCount; i++) {
            Column column = columns.get(i);
            if (column.grant == null && column.extents.totalBytes() > 0) {
                place(column);
                unplacedCount--;
            }
        }
    }

    /** Learns the ids of fields that this client has not written before. Between enter and leave. */
    void define() {
        int undefined = 0;
        for (int i = 0; i < columnCount; i++) {
            undefined += columns.get(i).isDefined ? 0 : 1;
        }
        if (undefined > 0) {
            define(columns.subList(0, columnCount).stream()
                    .filter(column -> !column.isDefined)
                    .toList());
        }
    }

    private void define(List<Column> undefined) {
        Calls calls = attachment().calls;
        Encoder out = calls.command(CommandLayout.DEFINE).putInt(undefined.size());
        undefined.forEach(column -> out.putText(column.name).putType(column.extents.field()));
        Decoder reply = calls.call(request.timeoutNs);
        for (Column column : undefined) {
            column.id = reply.getInt();
            column.isDefined = true;
            attachment().knownFields.learn(column.name, column.id, column.extents.field());
        }
    }

    /** Ends a command with this write and sends it. If it is refused, the write stays open. */
    Decoder send(Encoder out) {
        Attachment owner = attachment();
        if (hasVersion) {
            out.putLong(version);
        }
        int sent = rows == 0 ? 0 : columnCount;
        out.putInt(sent);
        for (int i = 0; i < sent; i++) {
            Column column = columns.get(i);
            Grants.Grant grant = column.grant;
            MemorySegment memory = column.extents.memory(owner.slab());
            column.extents.clean(memory, rows);
            if (column.extents.staging() != null && grant != null && !needsRehearsal()) {
                copyToSlab(column, grant, memory);
            }
            out.putInt(column.id | (column.extents.isMarked() ? CommandLayout.HAS_NULLS : 0))
                    .putType(column.extents.field());
            for (int row = 0; column.extents.isMarked() && row < rows; row++) {
                out.putByte(column.extents.mark(row));
            }
            if (owner.remote == null) {
                out.putInt(grant == null ? CommandLayout.NO_HOLD : grant.hold).putLong(column.offset);
            } else {
                owner.remote.attach(memory.asSlice(0, column.extents.totalBytes()));
            }
            if (column.extents.sizeCount() > 0) {
                out.putInts(column.extents.sizes(), column.extents.sizeCount());
            }
            if (needsRehearsal() && column.name.equals(CommandLayout.KEYS)) {
                long at = out.skip(column.extents.totalBytes());
                MemorySegment.copy(
                        memory,
                        column.extents.firstOffset(),
                        out.memory().asSegment(),
                        at,
                        column.extents.totalBytes());
            }
        }
        if (needsRehearsal()) {
            out.putInt(0);
            return owner.calls.call(request.timeoutNs);
        }
        if (owner.remote == null) {
            owner.grants.putSpent(grants, out);
        }
        Decoder reply = owner.calls.call(request.timeoutNs);
        end(true);
        return reply;
    }

    private void copyToSlab(Column column, Grants.Grant grant, MemorySegment staged) {
        long copied = 0;
        for (int piece = 0; piece < grant.pieceCount; piece++) {
            long bytes = Math.min(grant.pieces[2 * piece + 1], column.extents.totalBytes() - copied);
            MemorySegment.copy(
                    staged, copied, attachment().slab(), piece == 0 ? column.offset : grant.pieces[2 * piece], bytes);
            copied += bytes;
        }
    }

    /** Gives back the pages of a write that was not sent. */
    public void abandon() {
        if (isOpen()) {
            end(false);
        }
    }

    /** Like {@link #abandon}, where an exception may be the cause. The batch is the one whose results these are. */
    public void close(@Nullable Manifest batch) {
        Attachment owner = attachment;
        abandon();
        if (batch != null) {
            batch.release();
        }
        if (owner != null) {
            owner.calls.noteGivingUp();
        }
    }

    private void end(boolean succeeded) {
        Grants owner = attachment().grants;
        attachment().openWrites--;
        Stagings stagings = attachment().stagings;
        attachment = null;
        views.end();
        for (int i = columnCount - 1; i >= 0; i--) {
            Stagings.Staging staging = columns.get(i).extents.staging();
            if (staging != null) {
                stagings.giveBack(staging);
            }
        }
        while (!grants.isEmpty()) {
            owner.onWriteEnd(grants.removeLast(), succeeded);
        }
    }
}
