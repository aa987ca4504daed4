package io.headrace.internal.delivery;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.select.Chunks;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.Selector;
import io.headrace.internal.table.GroupTexts;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.SlotColumns;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Ends a manifest with what it says beside its fields. */
final class FactWriter {
    /** All that the facts can take, less their numbers for each row. */
    private static final int HEADS_BYTES =
            BatchFact.values().length * (ManifestLayout.COLUMN_HEAD_BYTES + Long.BYTES) + Limits.NAME_BYTES;

    private record Stored(BatchFact fact, SlotColumn column) {}

    private final Holds holds;
    private final Tables tables;
    private final Slots slots;
    private final SlotColumn groupOf;
    private final Stored[] stored;

    FactWriter(Tables tables) {
        this.tables = tables;
        slots = tables.slots();
        holds = tables.holds();
        SlotColumns columns = tables.columns();
        groupOf = columns.of(Fact.GROUP);
        stored = Arrays.stream(BatchFact.values())
                .flatMap(fact -> Stream.ofNullable(fact.stored()).map(each -> new Stored(fact, columns.of(each))))
                .toArray(Stored[]::new);
    }

    /** The most that so many samples' own facts take, with the heads of all the others. */
    long mostBytes(int rows) {
        long bytes =
                HEADS_BYTES + (tables.groupTexts().rows() == 0 ? 0 : (long) rows * (Integer.BYTES + Limits.NAME_BYTES));
        for (Stored each : stored) {
            bytes += each.column.isInUse() ? (long) rows * Long.BYTES : 0;
        }
        return bytes;
    }

    /** What {@link #writeStep} adds to {@link #mostBytes}. */
    long stepBytes(int share) {
        return (long) holds.shareNoteLength(share) * Long.BYTES;
    }

    void writeStep(int share, Encoder reply) {
        begin(BatchFact.STEP, 1, reply).putLong(holds.shareStep(share));
        int length = holds.shareNoteLength(share);
        if (length > 0) {
            begin(BatchFact.MOST_ROWS, 1, reply).putLong(holds.shareNote(share, 0));
        }
        if (length > 1) {
            begin(BatchFact.STEP_LENGTHS, length - 1, reply);
            for (int i = 1; i < length; i++) {
                reply.putLong(holds.shareNote(share, i));
            }
        }
    }

    /** What {@link #writePage} adds to {@link #mostBytes}. */
    static long pageBytes(IdRuns ids, Partitions partitions, Slots slots) {
        long bytes = 0;
        for (int run = 0; run < ids.runs(); run++) {
            bytes += (long) ids.count(run)
                    * (Integer.BYTES + partitions.of(slots.slotOf(ids.firstId(run))).utf8Name.length);
        }
        return bytes;
    }

    void writePage(IdRuns ids, Partitions partitions, int passed, Encoder reply) {
        begin(BatchFact.PASSED, 1, reply).putLong(passed);
        IntFunction<Partition> ofRun = run -> partitions.of(slots.slotOf(ids.firstId(run)));
        if (IntStream.range(0, ids.runs()).allMatch(run -> ofRun.apply(run).equals(ofRun.apply(0)))) {
            writePartition(ids.runs() == 0 ? partitions.unnamed() : ofRun.apply(0), reply);
            return;
        }
        writeEachPartition(ids, partitions, reply);
    }

    void writeEachPartition(IdRuns ids, Partitions partitions, Encoder reply) {
        long bodyAt = ManifestLayout.beginColumn(reply, BatchFact.ROW_PARTITION.tag());
        for (int run = 0; run < ids.runs(); run++) {
            for (int i = 0; i < ids.count(run); i++) {
                reply.putBytes(partitions.of(slots.slotOf(ids.firstId(run))).utf8Name);
            }
        }
        ManifestLayout.endColumn(reply, bodyAt);
    }

    void writePartition(Partition partition, Encoder reply) {
        if (partition.utf8Name.length > 0) {
            reply.putInt(BatchFact.PARTITION.tag()).putBytes(partition.utf8Name);
        }
    }

    void writeStored(IdRuns ids, Encoder reply) {
        for (Stored each : stored) {
            if (each.column.isInUse()) {
                begin(each.fact, ids.rows(), reply);
                for (int run = 0; run < ids.runs(); run++) {
                    long at = reply.skip((long) ids.count(run) * Long.BYTES);
                    each.column.copyTo(slots.slotOf(ids.firstId(run)), ids.count(run), reply.memory(), at);
                }
            }
        }
        if (tables.groupTexts().rows() > 0) {
            writeGroupTexts(tables.groupTexts(), ids, reply);
        }
    }

    private void writeGroupTexts(GroupTexts texts, IdRuns ids, Encoder reply) {
        int start = reply.length();
        long bodyAt = ManifestLayout.beginColumn(reply, BatchFact.GROUP_TEXT.tag());
        for (int run = 0; run < ids.runs(); run++) {
            for (int i = 0; i < ids.count(run); i++) {
                int row = texts.rowOf(groupOf.get(slots.slotOf(ids.firstId(run)) + i));
                long at = reply.putInt(texts.length(row)).skip(texts.length(row));
                if (texts.length(row) > 0) {
                    reply.memory().copyFrom(at, texts.memory(), texts.textAt(row), texts.length(row));
                }
            }
        }
        ManifestLayout.endColumn(reply, bodyAt);
        if (reply.length() - bodyAt == (long) ids.rows() * Integer.BYTES) {
            reply.reset().skip(start);
        }
    }

    void writeDraws(Selector selector, int rows, Encoder reply) {
        double[] probabilities = selector.probabilities();
        if (probabilities != null) {
            begin(BatchFact.PROBABILITY, rows, reply).putDoubles(probabilities, rows);
        }
        double[] importances = selector.importances();
        if (importances != null) {
            begin(BatchFact.WEIGHT, rows, reply).putDoubles(importances, rows);
        }
        Chunks chunks = selector.chunks();
        if (chunks != null) {
            begin(BatchFact.START, rows, reply);
            for (int row = 0; row < rows; row++) {
                reply.putLong(chunks.starts()[row]);
            }
        }
    }

    /** Follow with this many numbers. */
    static Encoder begin(BatchFact fact, int count, Encoder reply) {
        return reply.putInt(fact.tag()).putInt(count * Long.BYTES);
    }
}
