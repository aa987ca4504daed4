package io.headrace.internal.select;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.table.Words;

/** One consumer's random numbers. Each is a hash of its seed and a count, so that a new host goes on where the last was. */
final class Randomness {
    // The constants of SplitMix64 (Steele, Lea and Flood, 2014).
    private static final long GOLDEN_GAMMA = 0x9e3779b97f4a7c15L;
    private static final long FIRST_MULTIPLIER = 0xbf58476d1ce4e5b9L;
    private static final long SECOND_MULTIPLIER = 0x94d049bb133111ebL;

    private final Words words;
    private final long origin;
    private long used;

    Randomness(Words words) {
        this.words = words;
        origin = mix(words.get(ConsumerLayout.RANDOM_SEED));
        used = words.get(ConsumerLayout.RANDOM_USED);
    }

    int below(int bound) {
        return (int) Math.unsignedMultiplyHigh(next(), bound);
    }

    /** What {@link #below} would give after so many other numbers. It uses none up. */
    int foreseeBelow(int bound, int others) {
        return (int) Math.unsignedMultiplyHigh(number(used + 1 + others), bound);
    }

    /** From 0 up to 1. */
    double fraction() {
        return (next() >>> 11) * 0x1p-53;
    }

    /** Call before the command commits. */
    void save() {
        words.set(ConsumerLayout.RANDOM_USED, used);
    }

    private long next() {
        return number(++used);
    }

    private long number(long count) {
        return mix(origin + count * GOLDEN_GAMMA);
    }

    private static long mix(long value) {
        long mixed = (value ^ value >>> 30) * FIRST_MULTIPLIER;
        mixed = (mixed ^ mixed >>> 27) * SECOND_MULTIPLIER;
        return mixed ^ mixed >>> 31;
    }
}
