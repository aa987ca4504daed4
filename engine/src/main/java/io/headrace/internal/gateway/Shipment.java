package io.headrace.internal.gateway;

import static io.headrace.internal.layout.ManifestLayout.CHUNKED;
import static io.headrace.internal.layout.ManifestLayout.MARKED;
import static io.headrace.internal.layout.ManifestLayout.NAMED;
import static io.headrace.internal.layout.ManifestLayout.PACKED;
import static io.headrace.internal.layout.ManifestLayout.TAG_MASK;
import static io.headrace.internal.layout.NetworkLayout.ALIGNMENT;

import io.headrace.internal.client.Extents;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.net.Link;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values that a manifest names, as the payload of a reply. They are sent from where they lie. Reusable. */
final class Shipment {
    private static final Region PADDING = Region.of(Arena.global().allocate(ALIGNMENT));

    private final Region slab;
    private final IdRuns ids = new IdRuns();
    private final List<Extents> columns = new ArrayList<>();
    private final @Nullable Field[] lastTypes = new Field[PublicationLayout.FIELD + 1];
    private int columnCount;
    private long bytes;

    Shipment(Region slab) {
        this.slab = slab;
    }

    void clear() {
        columnCount = 0;
        bytes = 0;
    }

    long bytes() {
        return bytes;
    }

    IdRuns ids() {
        return ids;
    }

    /** Copies all that follows a manifest's hold, with offsets into the payload in place of the slab's. */
    void load(Decoder in, Encoder out) {
        in.getIds(ids);
        columnCount = in.getInt();
        out.putIds(ids).putInt(columnCount);
        for (int i = 0; i < columnCount; i++) {
            if (i == columns.size()) {
                columns.add(new Extents());
            }
            load(columns.get(i), in, out);
        }
        out.putCopy(in.memory(), in.position(), in.remaining());
    }

    private void load(Extents column, Decoder in, Encoder out) {
        int head = in.getInt();
        in.skip(Integer.BYTES);
        long start = in.position();
        in.skip((head & NAMED) == 0 ? 0 : in.getInt());
        Field type = in.getType(lastTypes[head & TAG_MASK]);
        lastTypes[head & TAG_MASK] = type;
        long typeEnd = in.position();
        column.decode(head, type, ids.rows(), in);
        long offsetsAt = typeEnd + (column.windowSteps() == 0 ? 0 : Integer.BYTES + column.rows());
        long offsetsEnd = offsetsAt + (long) ((head & PACKED) == 0 ? column.rows() : 1) * Long.BYTES;

        boolean isPacked = (head & PACKED) != 0 || (head & (MARKED | CHUNKED)) == 0;
        long bodyAt = ManifestLayout.beginColumn(out, isPacked ? head | PACKED : head);
        out.putCopy(in.memory(), start, offsetsAt - start);
        bytes = aligned(bytes);
        if (isPacked) {
            out.putLong(bytes);
            bytes += column.totalBytes();
        }
        for (int row = 0; !isPacked && row < column.rows(); row++) {
            out.putLong(bytes);
            bytes += column.byteSize(row);
        }
        out.putCopy(in.memory(), offsetsEnd, in.position() - offsetsEnd);
        ManifestLayout.endColumn(out, bodyAt);
    }

    void write(Link link) throws IOException {
        long written = 0;
        for (int i = 0; i < columnCount; i++) {
            Extents column = columns.get(i);
            link.write(PADDING, 0, aligned(written) - written);
            written = aligned(written) + column.totalBytes();
            if (column.isPacked()) {
                write(link, column.firstOffset(), column.totalBytes());
            }
            for (int row = 0; !column.isPacked() && row < column.rows(); row++) {
                write(link, column.offset(row), column.byteSize(row));
            }
        }
    }

    /** A value of no bytes can have any offset. */
    private void write(Link link, long offset, long count) throws IOException {
        if (count > 0) {
            link.write(slab, offset, count);
        }
    }

    private static long aligned(long offset) {
        return (offset + ALIGNMENT - 1) & -ALIGNMENT;
    }
}
