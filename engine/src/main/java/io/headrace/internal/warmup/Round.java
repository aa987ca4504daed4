package io.headrace.internal.warmup;

/** The calls that one scratch store gets. */
public record Round(Values values, int cycles, boolean usesThreadLane) {
    public enum Values {
        DENSE,
        /** With text, nulls, births and a partition, and a worker that waits. */
        RAGGED,
        /** Ragged, with keys, groups and versions. */
        KEYED
    }

    static final int COUNT = 20;

    private static final Values[] TURNS = {Values.DENSE, Values.RAGGED, Values.DENSE, Values.KEYED};
    private static final int FIRST_CYCLES = 100;

    /**
     * The first are short, so that the compiler has seen every branch before it optimizes. It leaves out those that it
     * has not, and goes back to the interpreter when one is taken.
     */
    static Round numbered(int number) {
        Values values = TURNS[number % TURNS.length];
        int cycles = FIRST_CYCLES << (number / TURNS.length);
        return new Round(values, values == Values.DENSE ? 2 * cycles : cycles / 2, number % 5 == 2);
    }
}
