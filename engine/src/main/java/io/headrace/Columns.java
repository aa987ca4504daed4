package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Extents;
import io.headrace.internal.client.PendingWrite;
import io.headrace.internal.client.Utf8;
import io.headrace.spec.Field;
import io.headrace.spec.Names;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * The fields being written for some samples: those of a {@link Draft}, an {@link Amendment} or a batch's
 * {@linkplain Batch#results results}. Each method finds room in the store for one column, waiting if need be. A
 * column that needs an eviction gets its room only when the write is sent.
 */
public sealed class Columns permits Draft, Amendment {
    private static final int[] NO_SIZES = {};

    final PendingWrite write = new PendingWrite();
    private final List<ColumnWriter> writers = new ArrayList<>();

    Columns() {}

    /** The number of samples, and so of values in each column. */
    public final int size() {
        return write.rows();
    }

    /** Adds a dense column, for the caller to fill. */
    public final ColumnWriter column(String name, Field field) {
        return column(name, field, NO_SIZES);
    }

    /**
     * Adds a column, for the caller to fill.
     *
     * @param sizes each value's varying dimensions, row after row; or its byte count, for text, bytes and JSON
     */
    public final ColumnWriter column(String name, Field field, int[] sizes) {
        Extents extents = write.add(requireName(name), field, sizes);
        while (writers.size() < write.columnCount()) {
            writers.add(new ColumnWriter(write));
        }
        return writers.get(write.columnCount() - 1).pointAt(name, extents);
    }

    public final void text(String name, List<String> values) {
        addBytes(requireName(name), Field.TEXT, encode(name, values));
    }

    /** Each value is the text of one JSON value. */
    public final void json(String name, List<String> values) {
        addBytes(requireName(name), Field.JSON, encode(name, values));
    }

    public final void bytes(String name, List<byte[]> values) {
        addBytes(requireName(name), Field.BYTES, values);
    }

    /** The version of this write, from 0 up. A sample has the lowest among the writes whose values it holds. */
    public final void version(long version) {
        write.setVersion(version);
    }

    final void addBytes(String name, Field field, List<byte[]> values) {
        if (values.size() != size()) {
            throw new BadInputException(
                    "field `" + name + "` has " + values.size() + " values for " + size() + " samples");
        }
        Extents extents = write.add(
                name, field, values.stream().mapToInt(value -> value.length).toArray());
        long offset = extents.firstOffset();
        MemorySegment memory = extents.memory(write.attachment().slab());
        for (byte[] value : values) {
            MemorySegment.copy(value, 0, memory, JAVA_BYTE, offset, value.length);
            offset += value.length;
        }
        extents.markFilled();
    }

    /** The host would take an empty name for the keys. */
    private static String requireName(String name) {
        return name.isEmpty() ? Names.check("a field's name", name) : name;
    }

    private static List<byte[]> encode(String name, List<String> values) {
        List<byte[]> encoded = new ArrayList<>(values.size());
        for (String value : values) {
            if (!Utf8.canHold(value)) {
                throw Utf8.refusal("field `" + name + "`: row " + encoded.size());
            }
            encoded.add(value.getBytes(UTF_8));
        }
        return encoded;
    }
}
