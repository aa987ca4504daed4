package io.headrace.spec;

import java.util.Locale;

/** The order in which a consumer gets its ready samples. */
public enum Select {
    /** By birth. No two workers hold the same sample. */
    OLDEST,
    /** At random, with replacement. */
    UNIFORM,
    /** At random, with replacement, in proportion to each sample's priority to the power of {@code alpha}. */
    PRIORITY,
    /** At random, without replacement: no sample is drawn twice in a batch, or before all the others have been. */
    SHUFFLED;

    public boolean isRandom() {
        return this != OLDEST;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
