package io.headrace.simulation;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** What has happened in some simulations, to show that they reach what they are meant to. */
final class Tally {
    private static final boolean IS_TRACING = Boolean.getBoolean("simulation.trace");

    private final Map<String, Long> counts = new TreeMap<>();

    void count(String event) {
        counts.merge(event, 1L, Long::sum);
    }

    /** Prints what happens, under {@code -Dsimulation.trace=true}. */
    void trace(Supplier<String> event) {
        if (IS_TRACING) {
            System.out.println(event.get());
        }
    }

    Map<String, Long> counts() {
        return counts;
    }
}
