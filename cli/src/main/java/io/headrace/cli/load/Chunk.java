package io.headrace.cli.load;

import io.headrace.cli.jsonl.Rows;
import io.headrace.cli.page.Labels;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lines that are encoded and not yet put. A put has one set of fields, one version and one partition, so each run of
 * lines that are alike in those is a put of its own, and the samples keep the order of the lines.
 */
final class Chunk {
    private static final int MAX_LINES = 4096;
    private static final int MAX_BYTES = 1 << 20;
    private static final int CHUNKS_PER_STORE = 16;

    private record Run(int firstRow, BitSet fields, Labels first) {
        /** Whether one put can have both its samples and this one. */
        boolean admits(BitSet otherFields, Labels other) {
            return fields.equals(otherFields)
                    && (first.key() == null) == (other.key() == null)
                    && kindOf(first.group()) == kindOf(other.group())
                    && Objects.equals(first.version(), other.version())
                    && Objects.equals(first.partition(), other.partition());
        }

        private static Class<?> kindOf(@Nullable Object group) {
            return group == null ? Void.class : group.getClass();
        }
    }

    private final Schema schema;
    private final Placement placement;
    private final Putter putter;
    private final Unreachable unreachable;
    private final long maxBytes;
    private final long[] lineNumbers;
    private final List<Labels> labelsOfRow = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();
    private int rows;
    private long bytes;

    Chunk(StoreSpec spec, Schema schema, Placement placement, Putter putter, Unreachable unreachable) {
        this.schema = schema;
        this.placement = placement;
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
    }

    /** Adds the current line. Returns false if it must be surveyed first, and must then be flushed. */
    boolean add(Rows lines, @Nullable Groups groups) throws IOException {
        int lineBytes = schema.encode(lines);
        if (lineBytes == Schema.UNTYPED) {
            return false;
        }
        Labels labels = placement.labelsOf(lines, schema.notes().labels());
        if (groups != null) {
            labels = labels.withGroup(groups.next(lines).group());
        }
        labelsOfRow.add(labels);
        if (runs.isEmpty() || !runs.getLast().admits(schema.fieldsOfRow(), labels)) {
            runs.add(new Run(rows, (BitSet) schema.fieldsOfRow().clone(), labels));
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
                        queues.computeIfAbsent(run.fields, schema::queuesOf), labelsOfRow.subList(run.firstRow, end));
                // A sample that was there already may have the other fields.
                if (!placement.upserts()) {
                    unreachable.count(run.fields, run.first.partition(), end - run.firstRow);
                }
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
        labelsOfRow.clear();
        rows = 0;
        bytes = 0;
    }

    private String atFirstUnput(Rows lines, long putBefore, RuntimeException refusal) {
        int row = (int) Math.min(putter.count() - putBefore, rows - 1);
        return lines.place(lineNumbers[row]) + ": " + refusal.getMessage();
    }
}
