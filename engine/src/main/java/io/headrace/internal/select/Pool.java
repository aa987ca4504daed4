package io.headrace.internal.select;

import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import io.headrace.internal.table.SlotColumn;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The order step of a random take: the slots of one backlog that can be drawn, end to end, each with its weight. */
final class Pool {
    private final GrowingMemory memory = new GrowingMemory();
    private final Region placeBySlot;
    private final @Nullable SumTree weights;
    private Region slotByPlace = memory.atLeast(0);
    private int[] places = {};
    private int size;
    /** In a shuffled order, so many come first that have yet to be drawn in the {@link #epoch}. */
    private int due;

    private long epoch = Epochs.UNKNOWN;

    /** @param placeBySlot shared by a consumer's pools, since a sample is in at most one */
    Pool(Region placeBySlot, boolean isWeighted) {
        this.placeBySlot = placeBySlot;
        weights = isWeighted ? new SumTree() : null;
    }

    int size() {
        return size;
    }

    long epoch() {
        return epoch;
    }

    void setEpoch(long epoch) {
        this.epoch = epoch;
    }

    int due() {
        return due;
    }

    void setDue(int slot, boolean isDue) {
        int place = placeBySlot.getInt(at(slot));
        if (isDue != (place < due)) {
            swap(place, isDue ? due++ : --due);
        }
    }

    void forgetEpoch() {
        due = 0;
        epoch = Epochs.UNKNOWN;
    }

    int slotAt(int place) {
        return slotByPlace.getInt(at(place));
    }

    /** Zero if draws are uniform: the pool has no weights, or they are all zero. */
    double totalWeight() {
        return weights == null ? 0 : weights.total();
    }

    boolean has(int slot, double weight) {
        int place = placeBySlot.getInt(at(slot));
        return place >= 0
                && place < size
                && slotAt(place) == slot
                && (weights == null || weights.weight(place) == weight);
    }

    void add(int slot, double weight) {
        slotByPlace = memory.atLeast(at(size + 1));
        place(slot, size);
        if (weights != null) {
            weights.set(size, weight);
        }
        size++;
    }

    /** The last takes its place. */
    void remove(int slot) {
        if (due > 0) {
            setDue(slot, false);
        }
        int place = placeBySlot.getInt(at(slot));
        place(slotAt(--size), place);
        if (weights != null) {
            weights.set(place, weights.weight(size));
            weights.set(size, 0);
        }
    }

    void saveOrder(SlotColumn saved) {
        for (int place = 0; place < size; place++) {
            saved.stage(slotAt(place), slotAt(place) + 1, place);
        }
    }

    /** Each swap brings one more slot home. Those whose place is taken, or past the end, fill the gaps. */
    void restoreOrder(SlotColumn saved) {
        for (int place = 0; place < size; place++) {
            for (int home = (int) saved.get(slotAt(place));
                    home < size && saved.get(slotAt(home)) != home;
                    home = (int) saved.get(slotAt(place))) {
                swap(place, home);
            }
        }
    }

    void swap(int one, int other) {
        int slot = slotAt(one);
        place(slotAt(other), one);
        place(slot, other);
        if (weights != null) {
            double weight = weights.weight(one);
            weights.set(one, weights.weight(other));
            weights.set(other, weight);
        }
    }

    void reweigh(int slot, double weight) {
        Objects.requireNonNull(weights).set(placeBySlot.getInt(at(slot)), weight);
    }

    /** Call before reweighing many slots. Any that are not in this pool do no harm. */
    void prefetch(int[] slots, int count) {
        places = places.length < count ? new int[count] : places;
        for (int i = 0; i < count; i++) {
            places[i] = placeBySlot.getInt(at(slots[i]));
        }
        Objects.requireNonNull(weights).prefetch(places, count);
    }

    /** Draws so many slots, with replacement, and gives the weight of each: 1 if draws are uniform. */
    void draw(Randomness random, int[] slots, double[] drawnWeights, int count) {
        if (weights == null || weights.total() == 0) {
            for (int i = 0; i < count; i++) {
                slots[i] = random.below(size);
            }
            Arrays.fill(drawnWeights, 0, count, 1);
        } else {
            for (int i = 0; i < count; i++) {
                drawnWeights[i] = random.fraction();
            }
            weights.find(drawnWeights, slots, count);
            for (int i = 0; i < count; i++) {
                drawnWeights[i] = weights.weight(slots[i]);
            }
        }
        toSlots(slots, count);
    }

    /** The slots that a uniform {@link #draw} would give now. */
    void foresee(Randomness random, int[] slots, int count) {
        for (int i = 0; i < count; i++) {
            slots[i] = random.foreseeBelow(size, i);
        }
        toSlots(slots, count);
    }

    private void toSlots(int[] drawn, int count) {
        for (int i = 0; i < count; i++) {
            drawn[i] = slotAt(drawn[i]);
        }
    }

    private void place(int slot, int place) {
        slotByPlace.putInt(at(place), slot);
        placeBySlot.putInt(at(slot), place);
    }

    private static long at(int index) {
        return (long) index * Integer.BYTES;
    }
}
