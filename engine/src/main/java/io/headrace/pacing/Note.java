package io.headrace.pacing;

import java.util.Locale;

/** Something that the reader of a plan should know. */
public enum Note {
    PROVISIONAL_PROFILE("nobody has vouched for the least and most chunks per episode"),
    SUPPLY_LIMITED("episodes come too slowly even at the most reuse, so the learner will wait for them"),
    PRODUCTION_PACED("episodes come too fast even at the least reuse, so producers will be held back"),
    MEMORY_LIMITED(
            "memory holds fewer episodes than are wanted, so the learner must be held to the cap, or wait for refills"),
    REFILL_IS_HEURISTIC("the refill threshold is an estimate; measure again once the job is paced"),
    SCOPE_UNSPECIFIED("the two rates may not have been measured while both sides ran");

    private final String message;

    Note(String message) {
        this.message = message;
    }

    /** Its name in JSON, such as {@code supply_limited}. */
    public String code() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** What it means, in plain words. */
    public String message() {
        return message;
    }
}
