package io.headrace.internal.select;

import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import java.util.Objects;
import java.util.stream.IntStream;

/** The shape step of a take with {@code chunk}: which steps of each row's episode are delivered. */
public final class Chunks {
    private final Fields fields;
    private final Slots slots;
    private final Randomness random;
    private final int chunk;
    private final int[] fieldIds;
    private final FieldSet fieldSet = new FieldSet();
    private int[] starts = {};
    private int[] steps = {};

    Chunks(Tables tables, ConsumerSpec spec, Randomness random) {
        this.random = random;
        fields = tables.fields();
        slots = tables.slots();
        chunk = spec.chunk().orElseThrow();
        fieldIds = spec.chunkFields().stream().mapToInt(fields::idOf).toArray();
        IntStream.of(fieldIds).forEach(fieldSet::add);
    }

    /** Read only. */
    public int[] fields() {
        return fieldIds;
    }

    public boolean cuts(int field) {
        return fieldSet.contains(field);
    }

    /** By row, for the batch last {@linkplain #choose chosen} for. */
    public int[] starts() {
        return starts;
    }

    public int steps(int row) {
        return steps[row];
    }

    public void choose(IdRuns batch) {
        if (starts.length < batch.rows()) {
            starts = new int[batch.rows()];
            steps = new int[batch.rows()];
        }
        for (int run = 0, row = 0; run < batch.runs(); run++) {
            for (int i = 0; i < batch.count(run); i++, row++) {
                int length = lengthOf(slots.slotOf(batch.firstId(run)) + i);
                steps[row] = Math.min(chunk, length);
                starts[row] = random.below(length - steps[row] + 1);
            }
        }
        random.save();
    }

    /** Writes keep the lengths equal, but a snapshot may be from a store that had no chunks. */
    private int lengthOf(int slot) {
        int length = Integer.MAX_VALUE;
        boolean isNull = true;
        for (int field : fieldIds) {
            FieldTable table = Objects.requireNonNull(fields.table(field));
            if (!table.hasMarks() || table.mark(slot) != Mark.NULL) {
                length = Math.min(length, table.steps(slot));
                isNull = false;
            }
        }
        return isNull ? 0 : length;
    }
}
