package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;
import io.headrace.spec.Limits;

/**
 * The table of everything that is not per sample. Only the sequencer writes it; monitors read it. Words are i64, and
 * one that has no name yet is zero, so a later release can give it a meaning in which zero is how things were. Gauges
 * are not journalled, and a new host rewrites them.
 *
 * <pre>
 *    0  stamp
 *    8  where the spec is, fields, columns, next put's first id, samples put, sealed, failed, has later stages,
 *       version, first share, -, rows of group texts,
 *       the serial of the {@link Lineup}, first published value, ns that it has had a host (kept only for max_age),
 *       rewinds, the versions that the last of those has made void: above this, up to this; whether its sweep is due;
 *       whether it has a file of episodes
 *  512  gauges: size, used bytes, clients, puts that wait, samples that consumers which are not lossy have yet to finish,
 *       changes to the samples
 * 1024  the reason for failing: text
 * 3072  the producers that have finished: 8192 bits
 * 4096    64 × consumer:  see {@link ConsumerLayout}
 *       1025 × client:    connected, pid, last call, first hold, consumers it works for: 64 bits, has put,
 *                         one more than the highest version that LATEST has given it, negated once that is void, -,
 *                         fields it wrote: 256 bits. The last row is the host's, whose snapshots had holds in version 2
 *        257 × field:     type code (0 for no file), what its offsets may carry, rank, pid of a lost writer,
 *                         8 × i32 shape, name: text.
 *                         The last row is the keys, and its lost writer is a lost producer
 *       1024 × column:    its consumer or field or -1, the name of its {@link Fact}: text
 *       the spec: text, which names each option that it sets
 * </pre>
 *
 * A text is an i32 length and that much UTF-8.
 */
public final class CatalogLayout {
    public static final String NAME = "catalog";
    public static final FileStamp STAMP = new FileStamp("HRCA", 3);
    public static final int KEY_FIELD = Limits.FIELDS;
    public static final int HOST_PLACE = Limits.CLIENTS;
    public static final int NAME_SPACE = 264;
    public static final int FIELD_SET_WORDS = Limits.FIELDS / Long.SIZE;

    public static final int SPEC_AT = 8;
    public static final int FIELD_COUNT = 16;
    public static final int COLUMN_COUNT = 24;
    public static final int NEXT_ID = 32;
    public static final int PUT = 40;
    public static final int SEALED = 48;
    public static final int FAILED = 56;
    public static final int HAS_LATER_STAGES = 64;
    public static final int VERSION = 72;
    public static final int FIRST_SHARE = 80;
    public static final int GROUP_TEXT_ROWS = 96;
    public static final int LINEUP = 104;
    public static final int FIRST_PUBLICATION = 112;
    public static final int UPTIME_NS = 120;
    public static final int REWINDS = 128;
    public static final int VOID_ABOVE = 136;
    public static final int VOID_UP_TO = 144;
    public static final int REWIND_IS_DUE = 152;
    public static final int HAS_EPISODES = 160;

    /** A value of {@link #FAILED} that lasts only until another creator resumes the store. Any other but 0 is for good. */
    public static final int CREATOR_FAILED = 2;

    public static final int SIZE = 512;
    public static final int USED_BYTES = 520;
    public static final int CLIENT_COUNT = 528;
    public static final int WAITING_PUTS = 536;
    public static final int UNFINISHED = 544;
    /** A new host counts on from above it. */
    public static final int CHANGES = 552;

    public static final int FAILURE = 1024;
    public static final int FAILURE_SPACE = 1792;
    public static final int FINISHED_PRODUCERS = 3072;

    public static final int CONSUMERS = 4096;

    public static final int CLIENTS = CONSUMERS + Limits.CONSUMERS * ConsumerLayout.BYTES;
    public static final int CLIENT_BYTES = 128;
    public static final int CLIENT_CONNECTED = 0;
    public static final int CLIENT_PID = 8;
    public static final int CLIENT_LAST_CALL = 16;
    public static final int CLIENT_FIRST_HOLD = 24;
    public static final int CLIENT_CONSUMERS = 32;
    public static final int CLIENT_HAS_PUT = 40;
    public static final int CLIENT_VERSION_READ = 48;
    public static final int CLIENT_WRITTEN = 64;

    public static final int FIELDS = CLIENTS + (HOST_PLACE + 1) * CLIENT_BYTES;
    public static final int FIELD_BYTES = 384;
    public static final int FIELD_TYPE = 0;
    public static final int FIELD_TAGS = 8;
    public static final int FIELD_RANK = 16;
    public static final int FIELD_LOST_WRITER = 24;
    public static final int FIELD_SHAPE = 32;
    public static final int FIELD_NAME = 64;

    public static final int COLUMNS = FIELDS + (KEY_FIELD + 1) * FIELD_BYTES;
    public static final int MOST_COLUMNS = 1024;
    public static final int COLUMN_BYTES = 48;
    public static final int COLUMN_OWNER = 0;
    public static final int COLUMN_NAME = 8;

    /** Up to the spec. */
    public static final int BYTES = COLUMNS + MOST_COLUMNS * COLUMN_BYTES;

    private CatalogLayout() {}

    public static int consumer(int index) {
        return CONSUMERS + index * ConsumerLayout.BYTES;
    }

    public static int client(int place) {
        return CLIENTS + place * CLIENT_BYTES;
    }

    public static int field(int id) {
        return FIELDS + id * FIELD_BYTES;
    }

    public static int column(int row) {
        return COLUMNS + row * COLUMN_BYTES;
    }
}
