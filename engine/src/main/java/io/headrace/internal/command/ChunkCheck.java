package io.headrace.internal.command;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Refuses a write that would leave a sample's {@code chunk_fields} with different numbers of steps. */
public final class ChunkCheck {
    private static final int NO_SLOT = -1;
    private static final int ABSENT = -1;

    private final Partitions partitions;
    private final Slots slots;
    private final Fields fieldTables;
    private final Write write;
    private ConsumerState[] chunking = {};

    public ChunkCheck(Tables tables, Partitions partitions, Consumers consumers, Write write) {
        this.partitions = partitions;
        this.write = write;
        slots = tables.slots();
        fieldTables = tables.fields();
        consumers.onChange(() -> chunking = Arrays.stream(consumers.all())
                .filter(consumer -> consumer.spec.chunkFields().size() > 1)
                .toArray(ConsumerState[]::new));
    }

    void ofPut(Partition partition, int rows) {
        for (int row = 0; chunking.length > 0 && row < rows; row++) {
            check(partition, row, NO_SLOT);
        }
    }

    /** For a row of an upsert that amends this sample. */
    void ofAmendedRow(int row, int slot) {
        check(partitions.of(slot), row, slot);
    }

    /** For a write to samples that exist: those that are live, and whose rows are to be written. */
    void ofRows(IdRuns ids, IntPredicate isWritten) {
        for (int run = 0, row = 0; chunking.length > 0 && !write.isEmpty() && run < ids.runs(); run++) {
            for (long id = ids.firstId(run); id < ids.firstId(run) + ids.count(run); id++, row++) {
                if (slots.isLive(id) && isWritten.test(row)) {
                    check(partitions.of(slots.slotOf(id)), row, slots.slotOf(id));
                }
            }
        }
    }

    private void check(Partition partition, int row, int slot) {
        for (ConsumerState consumer : chunking) {
            int[] fields = Objects.requireNonNull(consumer.selector.chunks()).fields();
            for (int i = 0, first = ABSENT; partition.isReadBy(consumer.index) && i < fields.length; i++) {
                int steps = stepsOf(fields[i], row, slot);
                first = first == ABSENT && steps != ABSENT ? fields[i] : first;
                if (steps != ABSENT && steps != stepsOf(first, row, slot)) {
                    throw RefusalException.badInput(
                            "the chunk_fields of " + consumer.spec.name() + " must be equal in length, and in row "
                                    + row
                                    + " `" + fieldTables.name(first) + "` has " + stepsOf(first, row, slot)
                                    + " steps and `" + fieldTables.name(fields[i]) + "` has " + steps);
                }
            }
        }
    }

    private int stepsOf(int field, int row, int slot) {
        FieldTable table = fieldTables.table(field);
        boolean isLeft = write.leavesValues()
                && slot != NO_SLOT
                && table != null
                && table.has().get(slot);
        if (write.fields().contains(field) && !isLeft) {
            return write.column(field).isNull(row)
                    ? ABSENT
                    : write.column(field).steps(row);
        }
        return slot != NO_SLOT && table != null && Mark.hasBytes(table.mark(slot)) ? table.steps(slot) : ABSENT;
    }
}
