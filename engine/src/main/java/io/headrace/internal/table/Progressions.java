package io.headrace.internal.table;

import io.headrace.internal.os.Region;
import io.headrace.internal.slab.Bitset;
import java.util.function.LongFunction;

/**
 * An array with a word for each slot, whose runs rise by one fixed step: ids, or a dense field's offsets. It remembers
 * the long runs that it wrote, so that finding one again costs a bit for each slot and not a word.
 */
final class Progressions {
    private static final int LEAST_REMEMBERED = 16;

    private final long array;
    private final int capacity;
    /** Slots whose word is known to be one step past the one before. A clear bit says nothing. */
    private final Bitset follows;

    private boolean remembersAny;

    Progressions(long array, int capacity, LongFunction<Region> zeroes) {
        this.array = array;
        this.capacity = capacity;
        follows = new Bitset(zeroes.apply(Bitset.bytesFor(capacity)), 0, capacity);
    }

    void put(Region memory, int slot, int count, long first, long step) {
        memory.putProgression(at(slot), count, first, step);
        if (count < LEAST_REMEMBERED) {
            forget(slot, count);
            return;
        }
        forget(slot, 0);
        follows.set(slot + 1, slot + count);
        forget(slot + count, 0);
        remembersAny = true;
    }

    /** Call for words that are written in any other way. */
    void forget(int slot, int count) {
        if (remembersAny) {
            follows.clear(slot, Math.min(capacity, slot + count + 1));
        }
    }

    /** How many words, from this slot's on and at most so many, rise by the step. */
    int match(Region memory, int slot, int count, long step) {
        int known = (count < LEAST_REMEMBERED ? slot + 1 : follows.nextClear(slot + 1, slot + count)) - slot;
        long next = memory.getLong(at(slot)) + known * step;
        return known == count ? count : known + memory.matchProgression(at(slot + known), count - known, next, step);
    }

    private long at(int slot) {
        return array + (long) slot * Long.BYTES;
    }
}
