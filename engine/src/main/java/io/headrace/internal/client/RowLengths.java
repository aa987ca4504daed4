package io.headrace.internal.client;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.Mark;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** How long the rows of a batch are, for {@link Packing}. */
public final class RowLengths {
    private RowLengths() {}

    /** By the consumer's length field, or else by the longest of a row's ragged inputs. */
    public static long[] of(Manifest batch, ConsumerSpec consumer) {
        List<Extents> columns = consumer.lengthField()
                .map(name -> List.of(columnOf(batch, name)))
                .orElseGet(() -> consumer.reads().stream()
                        .map(name -> columnOf(batch, name))
                        .filter(column ->
                                column.field().rank() > 0 && column.field().sizesPerValue() > 0)
                        .toList());
        if (columns.isEmpty() && batch.rows() > 0) {
            throw new BadInputException(
                    "max_tokens needs a ragged input, or the consumer's length_field, to tell how long a row is");
        }
        MemorySegment slab = batch.memory();
        long[] lengths = new long[batch.rows()];
        columns.forEach(column -> Arrays.setAll(lengths, row -> Math.max(lengths[row], lengthIn(column, row, slab))));
        return lengths;
    }

    /** What every rank knows of the shares of this step. Unless it is by length, that is only their most rows. */
    public static long[] boundsOf(Manifest share, ConsumerSpec consumer, boolean byLength) {
        if (byLength && consumer.lengthField().isEmpty()) {
            throw new BadInputException(
                    "under ranks, max_tokens needs the consumer's length_field, to give each rank as many parts");
        }
        BatchFacts facts = share.facts();
        long[] bounds = new long[Math.max(share.rows(), (int) facts.getLong(BatchFact.MOST_ROWS, 0))];
        if (byLength) {
            Arrays.setAll(bounds, i -> facts.getLong(BatchFact.STEP_LENGTHS, i));
        }
        return bounds;
    }

    private static Extents columnOf(Manifest batch, String name) {
        return batch.column(batch.names().indexOf(name));
    }

    /** As the host counts: an integer's value, an array's first dimension, a text's bytes, and 0 for a null. */
    private static long lengthIn(Extents column, int row, MemorySegment slab) {
        Field field = column.field();
        if (!Mark.hasBytes(column.mark(row))) {
            return 0;
        }
        if (field.rank() > 0) {
            return column.shape(row)[0];
        }
        if (!field.type().isInteger()) {
            return column.byteSize(row);
        }
        byte[] bytes = slab.asSlice(column.offset(row), column.byteSize(row)).toArray(JAVA_BYTE);
        Object value =
                new ArrayValue(ArrayValue.Kind.SCALAR, field.type(), List.of(), ByteBuffer.wrap(bytes)).element(0);
        return value instanceof Long length ? Math.clamp(length, 0, Integer.MAX_VALUE) : Integer.MAX_VALUE;
    }
}
