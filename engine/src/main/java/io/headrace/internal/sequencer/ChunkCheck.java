package io.headrace.internal.sequencer;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.Partition;
import io.headrace.internal.table.FieldTable;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Refuses a write that would leave a sample's {@code chunk_fields} with different numbers of steps. */
final class ChunkCheck {
    private static final int NO_SLOT = -1;
    private static final int ABSENT = -1;

    private final Ledger ledger;
    private final Write write;
    private final ConsumerState[] chunking;

    ChunkCheck(Ledger ledger, Write write) {
        this.ledger = ledger;
        this.write = write;
        chunking = Arrays.stream(ledger.consumers)
                .filter(consumer -> consumer.spec.chunkFields().size() > 1)
                .toArray(ConsumerState[]::new);
    }

    void ofPut(Partition partition, int rows) {
        for (int row = 0; chunking.length > 0 && row < rows; row++) {
            check(partition, row, NO_SLOT);
        }
    }

    /** For a write to samples that exist: those that are live, and whose rows are to be written. */
    void ofRows(IdRuns ids, IntPredicate isWritten) {
        for (int run = 0, row = 0; chunking.length > 0 && !write.isEmpty() && run < ids.runs(); run++) {
            for (long id = ids.firstId(run); id < ids.firstId(run) + ids.count(run); id++, row++) {
                if (ledger.slots.isLive(id) && isWritten.test(row)) {
                    check(ledger.partitions.of(ledger.slots.slotOf(id)), row, ledger.slots.slotOf(id));
                }
            }
        }
    }

    private void check(Partition partition, int row, int slot) {
        for (ConsumerState consumer : chunking) {
            int[] fields = Objects.requireNonNull(consumer.selector.windows()).fields();
            for (int i = 0, first = ABSENT; partition.isReadBy(consumer.index) && i < fields.length; i++) {
                int steps = stepsOf(fields[i], row, slot);
                first = first == ABSENT && steps != ABSENT ? fields[i] : first;
                if (steps != ABSENT && steps != stepsOf(first, row, slot)) {
                    throw new RefusalException(
                            CommandLayout.BAD_INPUT,
                            "the chunk_fields of " + consumer.spec.name() + " must be equal in length, and in row "
                                    + row
                                    + " `" + ledger.fields.name(first) + "` has " + stepsOf(first, row, slot)
                                    + " steps and `" + ledger.fields.name(fields[i]) + "` has " + steps);
                }
            }
        }
    }

    private int stepsOf(int field, int row, int slot) {
        if (write.fields().contains(field)) {
            return write.steps(field, row);
        }
        FieldTable table = ledger.fields.table(field);
        return slot != NO_SLOT && table != null && table.has().get(slot) ? table.steps(slot) : ABSENT;
    }
}
