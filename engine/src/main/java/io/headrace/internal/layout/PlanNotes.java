package io.headrace.internal.layout;

import io.headrace.pacing.Note;
import java.util.Collection;
import java.util.List;

/** A plan's notes as one word, in the catalog, in snapshots and on the wire. */
public final class PlanNotes {
    /** From the lowest bit up. A new note goes at the end. */
    public static final List<Note> BY_BIT = List.of(
            Note.PROVISIONAL_PROFILE,
            Note.SUPPLY_LIMITED,
            Note.PRODUCTION_PACED,
            Note.MEMORY_LIMITED,
            Note.REFILL_IS_HEURISTIC,
            Note.SCOPE_UNSPECIFIED);

    private PlanNotes() {}

    public static long bitsOf(Collection<Note> notes) {
        return notes.stream().mapToLong(PlanNotes::bitOf).reduce(0, (some, other) -> some | other);
    }

    public static List<Note> in(long bits) {
        return BY_BIT.stream().filter(note -> (bits & bitOf(note)) != 0).toList();
    }

    private static long bitOf(Note note) {
        return 1L << BY_BIT.indexOf(note);
    }
}
