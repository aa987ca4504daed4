package io.headrace.internal.client;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;

/** Private buffers, for columns that have no room in the store or none in one piece, and for all of a remote client's values. */
final class Stagings {
    /** A longer buffer is not kept for the next column. */
    private static final long LONGEST_KEPT_BYTES = 64 << 20;

    record Staging(Arena arena, MemorySegment memory) {}

    private final Views.Scopes scopes;
    private final Deque<Staging> spares = new ArrayDeque<>();

    Stagings(Views.Scopes scopes) {
        this.scopes = scopes;
    }

    Staging take(long bytes) {
        Staging spare = spares.poll();
        if (spare != null && spare.memory.byteSize() >= bytes) {
            return spare;
        }
        if (spare != null) {
            scopes.end(spare.arena);
        }
        Arena arena = scopes.open();
        long rounded = bytes > LONGEST_KEPT_BYTES ? bytes : Long.highestOneBit(2 * bytes - 1);
        return new Staging(arena, arena.allocate(rounded, 64));
    }

    /** Give a write's buffers back last first, so that each column of the next gets its own again. */
    void giveBack(Staging staging) {
        if (staging.memory.byteSize() > LONGEST_KEPT_BYTES) {
            scopes.end(staging.arena);
        } else {
            spares.push(staging);
        }
    }
}
