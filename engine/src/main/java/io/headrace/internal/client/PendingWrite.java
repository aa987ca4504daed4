package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns of a put, amend or ack that has not been sent, and the grants that they lie in. Reusable. */
public final class PendingWrite {
    private static final class Column {
        final Extents extents = new Extents();
        String name = "";
        int id;
        boolean isDefined;
        int hold;
    }

    private final List<Column> columns = new ArrayList<>();
    private final List<Grants.Grant> grants = new ArrayList<>();
    private final Grants.Request request = new Grants.Request();
    private final Views views = new Views();
    private @Nullable Attachment attachment;
    private int columnCount;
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
        request.bytesSoFar = 0;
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

    /** Part of the slab, which can be written until this ends. */
    public MemorySegment view(long offset, long bytes) {
        return views.slab(attachment()).asSlice(offset, bytes);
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
        return hasVersion ? CommandLayout.HAS_VERSION : 0;
    }

    /** Finds room for a column, waiting if need be. What it returns belongs to this write until it ends. */
    public Extents add(String name, Field field, int[] sizes) {
        KnownFields.Known known = attachment().knownFields.named(name);
        if (known.id() == KnownFields.NO_ID) {
            Utf8.check("a field's name", name);
        }
        requireRoomFor(name);
        if (sizes.length != rows * field.sizesPerValue()) {
            throw new BadInputException("field `" + name + "`: " + rows + " values of " + field + " have "
                    + rows * field.sizesPerValue() + " sizes, not " + sizes.length);
        }
        if (columnCount == columns.size()) {
            columns.add(new Column());
        }
        Column column = columns.get(columnCount);
        column.name = name;
        column.id = known.id();
        // A write of no samples sends no columns, and so fixes no type.
        column.isDefined = rows == 0 || field.equals(known.field());
        column.extents.reset(field, rows, true);
        System.arraycopy(sizes, 0, column.extents.sizes(), 0, sizes.length);
        column.extents.measure(name);
        if (!column.isDefined && known.field() != null) {
            defineNow(column);
        }
        if (known.id() != KnownFields.NO_ID && known.id() < Limits.FIELDS) {
            request.fields.add(known.id());
        }
        place(column);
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

    private void place(Column column) {
        long bytes = column.extents.totalBytes();
        if (bytes == 0) {
            column.hold = CommandLayout.NO_HOLD;
            column.extents.placeAt(0);
            return;
        }
        Grants.Grant grant = attachment().grants.withRoomFor(bytes, request);
        if (!grants.contains(grant)) {
            grants.add(grant);
            grant.openWrites++;
        }
        column.hold = grant.hold;
        column.extents.placeAt(grant.next);
        grant.next += bytes;
        request.bytesSoFar += bytes;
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
            column.isDefined = (column.id & CommandLayout.TENTATIVE) == 0;
            attachment()
                    .knownFields
                    .learn(
                            column.name,
                            column.id & CommandLayout.FIELD_ID_MASK,
                            column.isDefined ? column.extents.field() : null);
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
            column.extents.clean(owner.slab(), rows);
            out.putInt(column.id).putInt(column.hold).putLong(column.extents.firstOffset());
            if (column.extents.sizeCount() > 0) {
                out.putInts(column.extents.sizes(), column.extents.sizeCount());
            }
        }
        long countAt = out.skip(Integer.BYTES);
        int spent = 0;
        for (int i = 0; i < grants.size(); i++) {
            if (owner.grants.endsWithWrite(grants.get(i))) {
                out.putInt(grants.get(i).hold);
                spent++;
            }
        }
        out.memory().putInt(countAt, spent);
        Decoder reply = owner.calls.call(request.timeoutNs);
        end(true);
        return reply;
    }

    /** Gives back the pages of a write that was not sent. */
    public void abandon() {
        if (isOpen()) {
            end(false);
        }
    }

    private void end(boolean succeeded) {
        Grants owner = attachment().grants;
        attachment().openWrites--;
        attachment = null;
        views.end();
        while (!grants.isEmpty()) {
            owner.onWriteEnd(grants.removeLast(), succeeded);
        }
    }
}
