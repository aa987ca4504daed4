package io.headrace.internal.slab;

import java.util.BitSet;
import java.util.function.IntSupplier;

/**
 * The graded reserve that lets a full store drain. Puts may use the lower half of the slab, a write that finishes its
 * samples may use all of it, and the stages between get even steps. The bands are ranges of addresses and not amounts,
 * so that an early stage cannot leave a later one with enough room but no gap as long as a value.
 */
public final class Bands {
    private final IntSupplier usablePages;
    // The stages between are told apart by how many fields their samples still lack.
    private final BitSet lacksSeen = new BitSet();

    /** The usable pages are those below the room that is kept for published values. */
    public Bands(IntSupplier usablePages) {
        this.usablePages = usablePages;
    }

    public int putLimit(boolean hasLaterStages) {
        return usablePages.getAsInt() / (hasLaterStages ? 2 : 1);
    }

    /** The page at which a write must stop, if it leaves its samples {@code lacking} fields short of finished. */
    public int laterLimit(int lacking) {
        if (lacking == 0) {
            return usablePages.getAsInt();
        }
        lacksSeen.set(lacking);
        return limitOf(lacking);
    }

    /** Where such a write's own band begins. It looks there first, so as not to break up an earlier stage's. */
    public int laterStart(int lacking) {
        int earlier = lacksSeen.nextSetBit(lacking + 1);
        return earlier < 0 ? usablePages.getAsInt() / 2 : limitOf(earlier);
    }

    private int limitOf(int lacking) {
        int pages = usablePages.getAsInt();
        int deeperStages = 0;
        for (int seen = lacking; seen > 0; seen = lacksSeen.previousSetBit(seen - 1)) {
            deeperStages++;
        }
        return pages - (int) ((long) (pages / 2) * deeperStages / (lacksSeen.cardinality() + 1));
    }
}
