package io.headrace.cli.load;

import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Lines that are encoded and not yet put. A put has one set of fields, so each run of lines with the same fields is a
 * put of its own, and the samples keep the order of the lines.
 */
final class Chunk {
    private static final int MAX_LINES = 4096;
    private static final int MAX_BYTES = 1 << 20;
    private static final int CHUNKS_PER_STORE = 16;

    private record Run(int firstRow, BitSet fields, Class<?> groupKind) {}

    private final Schema schema;
    private final Putter putter;
    private final Unreachable unreachable;
    private final long maxBytes;
    private final long[] lineNumbers;
    private final @Nullable Object[] groupOfRow;
    private final List<Run> runs = new ArrayList<>();
    private int rows;
    private long bytes;

    Chunk(StoreSpec spec, Schema schema, Putter putter, Unreachable unreachable) {
        this.schema = schema;
        this.putter = putter;
        this.unreachable = unreachable;
        maxBytes = Math.min(MAX_BYTES, spec.memoryBytes() / CHUNKS_PER_STORE);
        long maxLines = MAX_LINES;
        for (ConsumerSpec consumer : spec.consumers()) {
            // While the consumer is short of a batch, this many more always fit.
            maxLines = Math.min(maxLines, spec.capacity() - consumer.batch() + 1);
            // The last put before max_pending goes in whole.
            maxLines = Math.min(maxLines, consumer.maxPending().orElse(MAX_LINES));
        }
        lineNumbers = new long[Math.clamp(maxLines, 1, MAX_LINES)];
        groupOfRow = new Object[lineNumbers.length];
    }

    /** Adds the current line. Returns false if it must be surveyed first, and must then be flushed. */
    boolean add(Rows lines, @Nullable Groups groups) throws IOException {
        int lineBytes = schema.encode(lines);
        if (lineBytes == Schema.UNTYPED) {
            return false;
        }
        Object group = groups == null
                ? schema.notes().group()
                : (Object) groups.next(lines).group();
        Class<?> groupKind = group == null ? Void.class : group.getClass();
        groupOfRow[rows] = group;
        if (runs.isEmpty()
                || !runs.getLast().fields.equals(schema.fieldsOfRow())
                || runs.getLast().groupKind != groupKind) {
            runs.add(new Run(rows, (BitSet) schema.fieldsOfRow().clone(), groupKind));
        }
        lineNumbers[rows++] = lines.number();
        bytes += lineBytes;
        return true;
    }

    boolean isFull() {
        return rows == lineNumbers.length || bytes >= maxBytes;
    }

    boolean isEmpty() {
        return rows == 0;
    }

    /** Puts the lines, and is empty afterwards even if it throws. */
    void flush(Rows lines) throws IOException {
        long putBefore = putter.count();
        Map<BitSet, List<Values>> queues = new HashMap<>();
        try {
            for (int i = 0; i < runs.size(); i++) {
                Run run = runs.get(i);
                int end = i + 1 < runs.size() ? runs.get(i + 1).firstRow : rows;
                putter.put(
                        queues.computeIfAbsent(run.fields, schema::queuesOf),
                        Arrays.asList(groupOfRow).subList(run.firstRow, end));
                unreachable.count(run.fields, end - run.firstRow);
            }
        } catch (StoreFullException e) {
            throw new StoreFullException(atFirstUnput(lines, putBefore, e));
        } catch (BadInputException e) {
            throw new BadInputException(
                    atFirstUnput(lines, putBefore, e).replace("needs `groups`", "needs --group-by"));
        } finally {
            clear();
        }
    }

    private void clear() {
        schema.clearQueues();
        runs.clear();
        rows = 0;
        bytes = 0;
    }

    private String atFirstUnput(Rows lines, long putBefore, RuntimeException refusal) {
        int row = (int) Math.min(putter.count() - putBefore, rows - 1);
        return lines.place(lineNumbers[row]) + ": " + refusal.getMessage();
    }
}
