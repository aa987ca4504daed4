package io.headrace.internal.layout;

import java.util.Locale;

/** Why a consumer never finished a sample. Each has a total in the consumer's row, and a name that never changes. */
public enum DropCause {
    STALE(168),
    /** Its group was never whole, or was dropped before it was put. */
    INCOMPLETE_GROUP(176),
    TOO_MANY_DELIVERIES(184),
    EVICTED(ConsumerLayout.EVICTED),
    AGED(192),
    CLEARED(200),
    BY_CALLER(208),
    /** It was left over at the end of the stream. */
    SHORT_BATCH(216),
    /** The other consumers finished it before a lossy one had taken it. */
    MISSED(224),
    /** It had a value from a version that has been rolled back. */
    REWOUND(232),
    /** A step in its window had gone. A store that evicts counts these as evicted. */
    BROKEN_WINDOW(240);

    private final int offset;

    DropCause(int offset) {
        this.offset = offset;
    }

    /** In {@link ConsumerLayout}. */
    public int offset() {
        return offset;
    }

    /** Whether the sample has only grown old, and has not been taken back. */
    public boolean isNatural() {
        return this == EVICTED || this == AGED || this == MISSED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
