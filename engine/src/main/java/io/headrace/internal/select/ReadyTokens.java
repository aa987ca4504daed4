package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;

/** Keeps each backlog's sum of lengths. A length is noted as it is added, since an amend may change the field. */
final class ReadyTokens {
    private final Slots slots;
    private final Lengths lengths;
    private final Region noted;

    ReadyTokens(Tables tables, Lengths lengths, PrivateMemory memory) {
        this.lengths = lengths;
        slots = tables.slots();
        noted = memory.ints();
    }

    /** Adds the lengths of a range's ready samples. */
    void add(Backlog backlog, Bitset ready, int from, int to) {
        for (int slot = ready.nextSet(from, to); slot < to; slot = ready.nextSet(slot + 1, to)) {
            noted.putInt((long) slot * Integer.BYTES, lengths.of(slot));
            backlog.tokens += noted(slot);
        }
    }

    void subtract(Backlog backlog, Bitset ready, int from, int to) {
        for (int slot = ready.nextSet(from, to); slot < to; slot = ready.nextSet(slot + 1, to)) {
            backlog.tokens -= noted(slot);
        }
    }

    long sum(IdRuns ids) {
        long sum = 0;
        for (int run = 0; run < ids.runs(); run++) {
            for (int i = 0; i < ids.count(run); i++) {
                sum += noted(slots.slotOf(ids.firstId(run)) + i);
            }
        }
        return sum;
    }

    private int noted(int slot) {
        return noted.getInt((long) slot * Integer.BYTES);
    }
}
