package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Extents;
import io.headrace.internal.client.PendingWrite;
import io.headrace.internal.client.Utf8;
import io.headrace.spec.Field;
import io.headrace.spec.Names;
import io.headrace.value.ObjectCodec;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
        return writerOf(name, write.add(requireName(name), field, sizes, null));
    }

    /** The same, for a column with nulls. A row that is not present has sizes of 0, and no elements to fill. */
    public final ColumnWriter column(String name, Field field, int[] sizes, boolean[] present) {
        return writerOf(name, write.add(requireName(name), field, sizes, present));
    }

    /** Makes every row null, whatever the field's type is or will be. */
    public final void nulls(String name) {
        column(name, Field.NULL);
    }

    /** Says that the fields named {@code name.*} are the leaves of this one, so that a reader of it gets them too. */
    public final void nested(String name) {
        column(name, Field.NESTED);
    }

    private ColumnWriter writerOf(String name, Extents extents) {
        while (writers.size() < write.columnCount()) {
            writers.add(new ColumnWriter(write));
        }
        return writers.get(write.columnCount() - 1).pointAt(name, extents);
    }

    public final void text(String name, List<? extends @Nullable String> values) {
        addBytes(requireName(name), Field.TEXT, encode(name, values));
    }

    /** Each value is the text of one JSON value. */
    public final void json(String name, List<? extends @Nullable String> values) {
        addBytes(requireName(name), Field.JSON, encode(name, values));
    }

    public final void bytes(String name, List<? extends byte @Nullable []> values) {
        addBytes(requireName(name), Field.BYTES, values);
    }

    /** Each value is one that {@link ObjectCodec} can encode. Here and in the three above, a null row is a null. */
    public final void objects(String name, List<? extends @Nullable Object> values) {
        List<byte @Nullable []> encoded = new ArrayList<>(values.size());
        for (Object value : values) {
            try {
                encoded.add(value == null ? null : ObjectCodec.encode(value));
            } catch (BadInputException e) {
                throw new BadInputException("field `" + name + "`: row " + encoded.size() + ": " + e.getMessage());
            }
        }
        addBytes(requireName(name), Field.OBJECT, encoded);
    }

    /** The version of this write, from 0 up. A sample has the lowest among the writes whose values it holds. */
    public final void version(long version) {
        write.setVersion(version);
    }

    final void addBytes(String name, Field field, List<? extends byte @Nullable []> values) {
        if (values.size() != size()) {
            throw new BadInputException(
                    "field `" + name + "` has " + values.size() + " values for " + size() + " samples");
        }
        int[] sizes = new int[size()];
        boolean[] present = new boolean[size()];
        int row = 0;
        boolean hasNulls = false;
        for (byte[] value : values) {
            present[row] = value != null;
            sizes[row++] = value == null ? 0 : value.length;
            hasNulls |= value == null;
        }
        Extents extents = write.add(name, field, sizes, hasNulls ? present : null);
        long offset = extents.firstOffset();
        MemorySegment memory = extents.memory(write.attachment().slab());
        for (byte[] value : values) {
            if (value != null) {
                MemorySegment.copy(value, 0, memory, JAVA_BYTE, offset, value.length);
                offset += value.length;
            }
        }
        extents.markFilled();
    }

    /** The host would take an empty name for the keys. */
    private static String requireName(String name) {
        return name.isEmpty() ? Names.check("a field's name", name) : name;
    }

    private static List<byte @Nullable []> encode(String name, List<? extends @Nullable String> values) {
        List<byte @Nullable []> encoded = new ArrayList<>(values.size());
        for (String value : values) {
            if (value != null && !Utf8.canHold(value)) {
                throw Utf8.refusal("field `" + name + "`: row " + encoded.size());
            }
            encoded.add(value == null ? null : value.getBytes(UTF_8));
        }
        return encoded;
    }
}
