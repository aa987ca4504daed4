package io.headrace.spec;

/** Input past one of these is refused at once. */
public final class Limits {
    public static final int FIELDS = 256;
    public static final int CONSUMERS = 64;
    public static final int CLIENTS = 1024;
    public static final int CAPACITY = 1 << 30;
    /** In a batch, and in any one call. */
    public static final int BATCH = 1 << 20;

    public static final int DIMENSIONS = 8;
    /** The lists and maps, one inside another, in a value or in a dict of columns. */
    public static final int NESTING = 64;

    public static final int VALUE_BYTES = 1 << 30;
    /** In the UTF-8 of a key, or of the name of a store, field or consumer. */
    public static final int NAME_BYTES = 255;

    /** Of one consumer, counting each replica. */
    public static final int RANKS = 1024;

    public static final int PRODUCERS = 8192;

    /** The names that have a published value at one time. */
    public static final int PUBLICATIONS = 256;
    /** At one time; and no more than the store's capacity plus 64. */
    public static final int PARTITIONS = 4096;
    /** In all of one consumer's patterns for partitions, counting four more for each. */
    public static final int PATTERN_BYTES = 1020;
    /** The incomplete groups whose drop is remembered; and no more than the store's capacity plus 64. */
    public static final int DROPPED_GROUPS = 65_536;

    /** Those that have begun and not ended. */
    public static final int OPEN_EPISODES = 65_536;
    /** The steps that a window can reach back, and ahead. */
    public static final int WINDOW_REACH = 1024;
    /** The partitions in one consumer's mix. */
    public static final int MIX = 64;

    public static final long MIN_MEMORY_BYTES = 64 << 10;
    public static final long MEMORY_BYTES = 1L << 44;
    /** The caller's own bytes in a snapshot. */
    public static final int META_BYTES = 64 << 20;

    private Limits() {}
}
