package io.headrace.gpu;

import io.headrace.Column;
import io.headrace.Samples;
import io.headrace.error.BadInputException;
import io.headrace.spec.Field;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.stream.IntStream;

/** Where one field's values lie in a {@link Buffer}: end to end in row order, from a multiple of 256 bytes. */
public final class PackedColumn {
    private static final int ALIGNMENT = 256;

    /** Each row's varying dimensions, or its byte count for text, bytes and JSON. */
    final int[] sizes;

    /** The rows that have no value. */
    final BitSet nulls;

    private final Field field;
    private final int rows;
    final long start;

    /** Unless every row has the same bytes: where each row starts within the column, and where the last ends. */
    private final long[] bounds;

    PackedColumn(Field field, int rows, int[] sizes, BitSet nulls, long endOfPrevious) {
        this.nulls = nulls;
        this.field = field;
        this.rows = rows;
        this.sizes = sizes;
        start = Math.ceilDiv(endOfPrevious, ALIGNMENT) * ALIGNMENT;
        bounds = new long[field.sizesPerValue() == 0 && nulls.isEmpty() ? 0 : rows + 1];
        for (int row = 1; row < bounds.length; row++) {
            bounds[row] = bounds[row - 1] + byteSize(row - 1);
        }
    }

    /** Places the samples' columns one after another. */
    static SequencedMap<String, PackedColumn> layOut(Samples samples) {
        SequencedMap<String, PackedColumn> columns = new LinkedHashMap<>();
        for (String name : samples.fields()) {
            Column column = samples.column(name);
            int rows = column.rows();
            columns.put(
                    name,
                    new PackedColumn(
                            column.field(), rows, sizesOf(column, rows), nullsOf(column, rows), endOf(columns)));
        }
        return columns;
    }

    static long endOf(SequencedMap<String, PackedColumn> columns) {
        Map.Entry<String, PackedColumn> last = columns.lastEntry();
        return last == null ? 0 : last.getValue().start + last.getValue().byteSize();
    }

    static PackedColumn named(String field, Map<String, PackedColumn> columns) {
        PackedColumn column = columns.get(field);
        if (column == null) {
            throw new BadInputException("`" + field + "` is not among this batch's fields: " + columns.keySet());
        }
        return column;
    }

    public Field field() {
        return field;
    }

    /** False for a null or absent value, which has no bytes. */
    public boolean isPresent(int row) {
        return !nulls.get(Objects.checkIndex(row, rows));
    }

    /** Where the column starts in its buffer. A dense one with nulls is refused: its values would pass for other rows'. */
    public long offset() {
        if (field.type().isArray() && field.sizesPerValue() == 0 && !nulls.isEmpty()) {
            throw new BadInputException("this column has nulls: read it with isPresent(row) and offset(row)");
        }
        return start;
    }

    public long byteSize() {
        return bound(rows);
    }

    /** Where a row's value starts in the buffer. */
    public long offset(int row) {
        return start + bound(Objects.checkIndex(row, rows));
    }

    public long byteSize(int row) {
        return isPresent(row) ? field.valueBytes(sizes, row) : 0;
    }

    /** The field's shape, with this row's size for each dimension that varies. */
    public int[] shape(int row) {
        int[] shape = field.shape();
        for (int axis = 0, next = Objects.checkIndex(row, rows) * field.sizesPerValue(); axis < shape.length; axis++) {
            if (shape[axis] == Field.VARIES) {
                shape[axis] = sizes[next++];
            }
        }
        return shape;
    }

    private long bound(int row) {
        return bounds.length == 0 ? row * field.unitBytes() : bounds[row];
    }

    private static BitSet nullsOf(Column column, int rows) {
        BitSet nulls = new BitSet();
        IntStream.range(0, column.hasNulls() ? rows : 0)
                .filter(row -> !column.isPresent(row))
                .forEach(nulls::set);
        return nulls;
    }

    private static int[] sizesOf(Column column, int rows) {
        Field field = column.field();
        int[] declared = field.shape();
        int[] sizes = new int[rows * field.sizesPerValue()];
        for (int row = 0, next = 0; next < sizes.length; row++) {
            if (field.type().isSized()) {
                sizes[next++] = (int) column.byteSize(row);
                continue;
            }
            int[] shape = column.shape(row);
            for (int axis = 0; axis < shape.length; axis++) {
                if (declared[axis] == Field.VARIES) {
                    sizes[next++] = shape[axis];
                }
            }
        }
        return sizes;
    }
}
