package io.headrace.internal.warmup;

import java.util.List;

/** The calls that one scratch store gets. */
public record Round(Values values, int cycles, boolean usesThreadLane) {
    public enum Values {
        DENSE,
        /** With text, nulls, births and a partition, and a worker that waits. */
        RAGGED,
        /** Ragged, with keys, groups and versions. */
        KEYED
    }

    /**
     * Every kind comes early and again, so that the compiler has seen each branch before it optimizes: it leaves out
     * those that it has not. More keys than these would have it spend a second on Chronicle Map. The last are long,
     * since it puts a method off while it is busy, and takes it up only if it is called again.
     */
    static final List<Round> ALL = List.of(
            new Round(Values.DENSE, 200, false),
            new Round(Values.RAGGED, 50, false),
            new Round(Values.DENSE, 200, true),
            new Round(Values.KEYED, 8, false),
            new Round(Values.DENSE, 500, false),
            new Round(Values.RAGGED, 100, true),
            new Round(Values.KEYED, 8, false),
            new Round(Values.DENSE, 2000, false),
            new Round(Values.RAGGED, 150, false),
            new Round(Values.KEYED, 8, false),
            new Round(Values.DENSE, 5000, false),
            new Round(Values.DENSE, 10_000, false),
            new Round(Values.DENSE, 10_000, false));
}
