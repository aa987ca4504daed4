package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.value.ArrayValue;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Lays a column's rows out in one dense array. A row that is not present is all padding. */
final class PaddedRows {
    /** A stretch of a row that is unbroken in the array too. The numbers count steps of the last dimension that varies. */
    private interface Run {
        void accept(int row, long from, long to, long count);
    }

    private final Column column;
    private final int rows;
    private final Padding padding;
    /** The first and the last dimension that vary. In a dense field, both are its first. */
    private final int first;

    private final int last;
    /** Of one padded row. */
    private final int[] shape;

    PaddedRows(Column column, int rows, Padding padding) {
        this.column = column;
        this.rows = rows;
        this.padding = padding;
        Field field = column.field();
        int[] varying = IntStream.range(0, field.rank())
                .filter(axis -> field.dimension(axis) == Field.VARIES)
                .toArray();
        first = Arrays.stream(varying).min().orElse(0);
        last = Arrays.stream(varying).max().orElse(0);
        shape = Arrays.stream(field.shape()).map(size -> Math.max(size, 0)).toArray();
        for (int row = 0; row < rows; row++) {
            int[] own = column.shape(row);
            if (own[first] > padding.length.orElse(Integer.MAX_VALUE)) {
                throw new BadInputException("row " + row + " has a length of " + own[first]
                        + ", and cannot be padded to " + padding.length.getAsInt());
            }
            Arrays.setAll(shape, axis -> Math.max(shape[axis], own[axis]));
        }
        shape[first] = padding.length.orElse(shape[first]);
    }

    ArrayValue values() {
        DataType type = column.field().type() == DataType.NULL
                ? DataType.INT64
                : column.field().type();
        int width = type.elementBytes();
        byte[] filler = filler(type, padding.fill);
        byte[] data = allocate(shape.length, width);
        for (int at = 0; at < data.length; at += width) {
            System.arraycopy(filler, 0, data, at, width);
        }
        long step = width * elements(shape, last + 1, shape.length);
        MemorySegment target = MemorySegment.ofArray(data);
        forEachRun((row, from, to, count) ->
                MemorySegment.copy(column.memory(), column.offset(row) + from * step, target, to * step, count * step));
        return arrayOf(type, shape.length, data);
    }

    ArrayValue mask() {
        byte[] data = allocate(last + 1, 1);
        forEachRun((_, _, to, count) -> Arrays.fill(data, (int) to, (int) (to + count), (byte) 1));
        return arrayOf(DataType.BOOL, last + 1, data);
    }

    private void forEachRun(Run run) {
        for (int row = 0; row < rows; row++) {
            if (column.isPresent(row)) {
                walk(row, column.shape(row), 0, 0, row, run);
            }
        }
    }

    /** The places count along the dimensions before this one. */
    private void walk(int row, int[] own, int axis, long from, long to, Run run) {
        long start = to * shape[axis] + (padding.isLeft && axis == first ? shape[axis] - own[axis] : 0);
        if (axis == last) {
            run.accept(row, from * own[axis], start, own[axis]);
            return;
        }
        for (int i = 0; i < own[axis]; i++) {
            walk(row, own, axis + 1, from * own[axis] + i, start + i, run);
        }
    }

    private byte[] allocate(int dimensions, int width) {
        if (Arrays.stream(shape, 0, dimensions).asDoubleStream().reduce((double) rows * width, (a, b) -> a * b)
                > Limits.VALUE_BYTES) {
            throw new BadInputException(rows + " padded rows of " + Arrays.toString(shape) + " would pass 1 GiB");
        }
        return new byte[(int) (elements(shape, 0, dimensions) * rows * width)];
    }

    private ArrayValue arrayOf(DataType type, int dimensions, byte[] data) {
        List<Integer> whole = IntStream.concat(IntStream.of(rows), Arrays.stream(shape, 0, dimensions))
                .boxed()
                .toList();
        return new ArrayValue(ArrayValue.Kind.ARRAY, type, whole, ByteBuffer.wrap(data));
    }

    private static long elements(int[] shape, int from, int to) {
        return Arrays.stream(shape, from, to).asLongStream().reduce(1, (a, b) -> a * b);
    }

    private static byte[] filler(DataType type, Number fill) {
        int single = Float.floatToIntBits(fill.floatValue());
        long bits = switch (type) {
            case FLOAT16 -> Float.floatToFloat16(fill.floatValue());
            case BFLOAT16 -> (single + 0x7FFF + (single >>> 16 & 1)) >>> 16;
            case FLOAT32 -> single;
            case FLOAT64 -> Double.doubleToLongBits(fill.doubleValue());
            default -> fill.longValue();
        };
        ByteBuffer bytes =
                ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(0, bits);
        boolean isHeld =
                switch (new ArrayValue(ArrayValue.Kind.SCALAR, type, List.of(), bytes.limit(type.elementBytes()))
                        .element(0)) {
                    case Double kept -> kept.isInfinite() == Double.isInfinite(fill.doubleValue());
                    case Boolean kept -> fill.doubleValue() == (kept ? 1 : 0);
                    case Object kept -> ((Number) kept).doubleValue() == fill.doubleValue();
                };
        if (!isHeld) {
            throw new BadInputException(type + " cannot hold the fill " + fill);
        }
        return bytes.array();
    }
}
