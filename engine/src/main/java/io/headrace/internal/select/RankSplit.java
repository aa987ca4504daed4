package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.Slots;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a step into one share for each rank, whose counts of samples or groups differ by one at most. With lengths,
 * each round deals the longest that are left to the lightest ranks, and swaps then even out the heaviest.
 */
public final class RankSplit {
    private static final int UNIT_BITS = 20;
    private static final int RANK_BITS = 10;
    private static final long LONGEST_UNIT = 1L << 32;
    private static final int COMPARISONS_PER_UNIT = 256;

    private final Slots slots;
    private final @Nullable Lengths lengths;
    private final int ranks;
    private final int groupSize;
    private final IdRuns[] shares;
    /** Each rank's load, above its number. */
    private final long[] loads;

    private long[] ids = {};
    /** Each unit's length, above its number. Once dealt, rank r has places r, r + ranks and so on. */
    private long[] units = {};

    private long[] round = {};
    private int[] rankOfUnit = {};
    private int[] note = new int[1];
    private int[] sorted = {};

    RankSplit(Slots slots, @Nullable Lengths lengths, int ranks, int groupSize) {
        this.slots = slots;
        this.lengths = lengths;
        this.ranks = ranks;
        this.groupSize = groupSize;
        shares = Stream.generate(IdRuns::new).limit(ranks).toArray(IdRuns[]::new);
        loads = new long[ranks];
    }

    /** What every share of the last step is told: see {@link HoldLayout}. Read only. */
    int[] note() {
        return note;
    }

    int noteLength() {
        return lengths == null ? 1 : 1 + note[0];
    }

    /** A rank that packs its rows as it would pack these lengths gets as many parts as every other. */
    void describe(int stepRows) {
        int mostRows = Math.ceilDiv(stepRows / groupSize, ranks) * groupSize;
        if (lengths != null) {
            if (note.length <= mostRows) {
                note = new int[1 + mostRows];
                sorted = new int[mostRows];
            }
            Arrays.fill(note, 0, 1 + mostRows, 0);
            for (IdRuns share : shares) {
                addLengths(lengths, share);
            }
        }
        note[0] = mostRows;
    }

    private void addLengths(Lengths measure, IdRuns share) {
        for (int run = 0, row = 0; run < share.runs(); run++) {
            for (int i = 0; i < share.count(run); i++) {
                sorted[row++] = measure.of(slots.slotOf(share.firstId(run)) + i);
            }
        }
        Arrays.sort(sorted, 0, share.rows());
        for (int place = 1; place <= share.rows(); place++) {
            note[place] = Math.max(note[place], sorted[share.rows() - place]);
        }
    }

    /** The shares, by rank, each in the step's order. They are valid until the next call. */
    public IdRuns[] split(IdRuns step) {
        int unitCount = step.rows() / groupSize;
        for (IdRuns share : shares) {
            share.clear();
        }
        if (lengths == null) {
            cutInOrder(step, unitCount);
            return shares;
        }
        if (ids.length < step.rows()) {
            ids = new long[step.rows()];
            units = new long[step.rows() + ranks];
            round = new long[ranks];
            rankOfUnit = new int[step.rows() + ranks];
        }
        step.expand(ids);
        balance(lengths, unitCount);
        for (int row = 0; row < step.rows(); row++) {
            shares[rankOfUnit[row / groupSize]].add(ids[row], 1);
        }
        return shares;
    }

    private void cutInOrder(IdRuns step, int unitCount) {
        int run = 0;
        int passed = 0;
        for (int rank = 0; rank < ranks; rank++) {
            int rows = (unitCount / ranks + (rank < unitCount % ranks ? 1 : 0)) * groupSize;
            while (shares[rank].rows() < rows) {
                int count = Math.min(rows - shares[rank].rows(), step.count(run) - passed);
                shares[rank].add(step.firstId(run) + passed, count);
                passed += count;
                if (passed == step.count(run)) {
                    run++;
                    passed = 0;
                }
            }
        }
    }

    private void balance(Lengths measure, int unitCount) {
        for (int unit = 0; unit < unitCount; unit++) {
            long length = 0;
            for (int row = unit * groupSize; row < (unit + 1) * groupSize; row++) {
                length += measure.of(slots.slotOf(ids[row]));
            }
            // Negated, so that the longest sort first.
            units[unit] = -Math.min(length, LONGEST_UNIT) << UNIT_BITS | unit;
        }
        Arrays.sort(units, 0, unitCount);
        int rounds = Math.ceilDiv(unitCount, ranks);
        Arrays.fill(units, unitCount, rounds * ranks, Long.MAX_VALUE);
        Arrays.setAll(loads, rank -> rank);
        for (int first = 0; first < unitCount; first += ranks) {
            deal(first);
        }
        long swapsLeft = (long) COMPARISONS_PER_UNIT * unitCount / Math.max(1, (long) rounds * rounds);
        while (swapsLeft > 0 && swapWithLightest(rounds)) {
            swapsLeft--;
        }
        for (int place = 0; place < rounds * ranks; place++) {
            if (isUnit(place)) {
                rankOfUnit[(int) units[place] & ((1 << UNIT_BITS) - 1)] = place % ranks;
            }
        }
    }

    private void deal(int first) {
        Arrays.sort(loads);
        System.arraycopy(units, first, round, 0, ranks);
        for (int i = 0; i < ranks; i++) {
            units[first + rankAt(i)] = round[i];
            loads[i] += lengthAt(first + rankAt(i)) << RANK_BITS;
        }
    }

    /** Makes the swap between the heaviest and the lightest rank that best halves their gap, if any narrows it. */
    private boolean swapWithLightest(int rounds) {
        Arrays.sort(loads);
        long gap = (loads[ranks - 1] >> RANK_BITS) - (loads[0] >> RANK_BITS);
        long bestGap = gap;
        int bestHeavy = 0;
        int bestLight = 0;
        for (int heavy = rankAt(ranks - 1); heavy < rounds * ranks && isUnit(heavy); heavy += ranks) {
            for (int light = rankAt(0); light < rounds * ranks && isUnit(light); light += ranks) {
                long newGap = Math.abs(gap - 2 * (lengthAt(heavy) - lengthAt(light)));
                if (newGap < bestGap) {
                    bestGap = newGap;
                    bestHeavy = heavy;
                    bestLight = light;
                }
            }
        }
        long moved = (lengthAt(bestHeavy) - lengthAt(bestLight)) << RANK_BITS;
        loads[ranks - 1] -= moved;
        loads[0] += moved;
        long unit = units[bestHeavy];
        units[bestHeavy] = units[bestLight];
        units[bestLight] = unit;
        return bestGap < gap;
    }

    private boolean isUnit(int place) {
        return units[place] != Long.MAX_VALUE;
    }

    private long lengthAt(int place) {
        return isUnit(place) ? -(units[place] >> UNIT_BITS) : 0;
    }

    private int rankAt(int placeByLoad) {
        return (int) loads[placeByLoad] & ((1 << RANK_BITS) - 1);
    }
}
