package io.headrace.internal.slab;

import io.headrace.internal.os.Region;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;

/**
 * The greatest of the slots' keys. It is told when a key rises, and not when one falls: a tree holds upper bounds, and
 * one that has become too high is corrected only if it stands in the way of an answer.
 */
public final class Peak {
    /** The key of a slot that does not count. All others are greater. */
    public static final long NONE = 0;

    /** So wide that the lowest level, which every rise reads, stays in the cache. */
    private static final int FAN_OUT = 64;

    private final int slots;
    private final IntToLongFunction keyOf;
    private final Region bounds;
    /** Where each level begins, from the one above the slots up to the root. */
    private final long[] levels;
    /** The slot that had the last answer, and usually has the next. */
    private int witness;

    public Peak(int slots, IntToLongFunction keyOf, LongFunction<Region> zeroes) {
        this.slots = slots;
        this.keyOf = keyOf;
        int[] widths = IntStream.iterate(Math.max(2, slots), below -> below > 1, below -> Math.ceilDiv(below, FAN_OUT))
                .map(below -> Math.ceilDiv(below, FAN_OUT * FAN_OUT) * FAN_OUT)
                .toArray();
        levels = new long[widths.length];
        long bytes = 0;
        for (int level = 0; level < widths.length; level++) {
            levels[level] = bytes;
            bytes += (long) widths[level] * Long.BYTES;
        }
        bounds = zeroes.apply(bytes);
    }

    /** Call for a slot whose key may have risen. */
    public void raise(int slot, long key) {
        int node = slot / FAN_OUT;
        for (int level = 0; level < levels.length && bound(level, node) < key; level++, node /= FAN_OUT) {
            bounds.putLong(at(level, node), key);
        }
    }

    public long greatest() {
        long bound;
        while ((bound = bound(levels.length - 1, 0)) != NONE && keyOf.applyAsLong(witness) != bound) {
            tighten(bound);
        }
        return bound;
    }

    /** Makes exact one of the lowest nodes that have the root's bound. */
    private void tighten(long rootBound) {
        int node = 0;
        for (int level = levels.length - 2; level >= 0; level--) {
            node *= FAN_OUT;
            while (bound(level, node) != rootBound) {
                node++;
            }
        }
        long greatest = NONE;
        for (int slot = node * FAN_OUT; slot < Math.min(slots, (node + 1) * FAN_OUT); slot++) {
            long key = keyOf.applyAsLong(slot);
            if (key >= greatest) {
                greatest = key;
                witness = slot;
            }
        }
        for (int level = 0; level < levels.length && greatest != rootBound; level++, node /= FAN_OUT) {
            bounds.putLong(at(level, node), greatest);
            for (int sibling = 0; sibling < FAN_OUT; sibling++) {
                greatest = Math.max(greatest, bound(level, node - node % FAN_OUT + sibling));
            }
        }
    }

    private long bound(int level, int node) {
        return bounds.getLong(at(level, node));
    }

    private long at(int level, int node) {
        return levels[level] + (long) node * Long.BYTES;
    }
}
