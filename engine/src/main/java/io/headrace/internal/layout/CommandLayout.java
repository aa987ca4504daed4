package io.headrace.internal.layout;

/**
 * The commands and their replies. They have the version of the client's file, which carries them. Numbers are
 * little-endian and unaligned. A command begins with an i32: the opcode, or-ed with flags.
 *
 * <pre>
 * command    arguments                                          reply
 * DEFINE     list of (name: text, type)                         an i32 field for each. The empty name is the keys.
 *                                                               It refuses a type that a write could not have, and fixes none
 * RESERVE    bytes i64, the draft's other bytes i64, one of     hold i32, whether it is a run i32, then to the end of
 *            the samples to be written i64 (-1 for a put, -2    the reply its pieces: offset i64, bytes i64.
 *            to publish), fields that the draft gives them: 256 bits,        Or the status ENDED: it would have to evict
 *            rows i32, sizes: list of i32
 * PUT        rows i32, [births: i64 × rows], [groups: i64 ×     ids
 *            rows], [priorities: f64 × rows],
 *            [episodes: i64 × rows, last: u8 × rows],
 *            [partition: text], write
 * AMEND      ids, write
 * TAKE       consumer i32, [rank i32], [replica i32],           manifest, or the status ENDED, which is also what
 *            [batch i32], [partition: text]                     a consumer that has been removed gets
 * ACK        hold i32, [columns to keep: 256 bits],             [manifest]
 *            [partition: text], [verdicts: u8 × rows],
 *            [delay in ns i64], [priorities: f64 × rows], write
 * RELEASE    hold i32, [columns to keep: 256 bits]
 * DROP       ids                                                samples dropped i32
 * SEAL       [partition: text]
 * CLEAR      partition: text
 * ADVANCE    version i64
 * JOIN
 * DESCRIBE                                                      list of (name: text, type), in the order of the ids,
 *                                                               less the keys; then the body of a {@link Lineup}
 * FAIL       reason: text
 * FIND       list of key: text                                  an i64 id for each, or -1
 * GET        ids, list of field name: text, [lacking]           manifest
 * SNAPSHOT   absolute path: text, meta: list of u8
 * PRIORITIZE count i32, id i64 × count, priority f64 × count    ids that were live i32
 * PACE       consumer i32, budget i64, hard limit i64, rate
 *            cap f64, most held i64, refill threshold i64,
 *            {@link PlanNotes} i64; or with BY_ITSELF:
 *            consumer i32, least reuse i64, most reuse i64
 * MEASURE    consumer i32                                       f64 × 5: puts an active and a wall second, the same
 *                                                               of acked draws, and the window in seconds
 * REFILL     consumer i32
 * RENEW      hold i32                                           whether the batch is still fit i32
 * ABORT      reason: text
 * LIST       first slot i32, [partition: text], lacking         the next slot i32, or -1; then to the end of the reply
 *                                                               runs of one birth: birth i64, first id i64, count i32
 * ENLIST     a spec of just the consumer to add: text
 * RETIRE     the name of the consumer to remove: text
 * PUBLISH    name: text, version i64, values i32, the count 1   See {@link PublicationLayout}
 *            i32, its FIELD i32, hold i32, offset i64, blocks:
 *            i32 × values, list of hold i32 to release
 * LATEST     name: text, newer than i64 or -1, the rewinds      manifest
 *            that the client knew of when it last had it i64
 * AWAIT      version i64                                        the store's version i64
 * RESTORE    absolute path: text
 * FINISH     producer i32
 * PRESENT    ids                                                to the end of the reply, each field in which some row
 *                                                               has a value: name: text, present: list of u8
 *
 * list       count i32, then the items
 * consumer   its number: see {@link Lineup}
 * lacking    list of field name: text. If it has any, only the samples that lack one of them count
 * text       list of u8: UTF-8
 * type       code i32 or-ed with what is loose, list of dimension i32. DESCRIBE gives only the code 0 for no type yet
 * ids        list of (first id i64, count i32), in the order of the rows
 * write      [version i64], list of column, list of hold i32 to release if the command succeeds
 * column     field i32, type, [present: u8 × rows, 0 for a null], hold i32, offset i64, sizes
 * sizes      i32 × rows × the type's sizes per value. A null has no bytes and its sizes are 0, so RESERVE counts it
 *            among the rows only if the type has sizes
 * manifest   see {@link ManifestLayout}
 * </pre>
 *
 * A written column lies end to end inside a hold granted to the client; one of no bytes needs no hold. If the hold has
 * several pieces, the column's bytes fill them in turn, and its offset is the first one's. Any status past
 * ENDED is a refusal: the body is a text, and nothing has changed.
 */
public final class CommandLayout {
    public static final int OPCODE_MASK = 0xff;
    public static final int DEFINE = 1;
    public static final int RESERVE = 2;
    public static final int PUT = 3;
    public static final int AMEND = 4;
    public static final int TAKE = 5;
    public static final int ACK = 6;
    public static final int RELEASE = 7;
    public static final int DROP = 8;
    public static final int SEAL = 9;
    public static final int JOIN = 10;
    public static final int FAIL = 11;
    public static final int FIND = 12;
    public static final int GET = 13;
    public static final int SNAPSHOT = 14;
    /** Once it is answered, no client that had died before this one connected has a call pending. */
    public static final int DESCRIBE = 15;

    public static final int ADVANCE = 16;
    public static final int CLEAR = 17;
    public static final int PRIORITIZE = 18;
    public static final int PACE = 19;
    public static final int MEASURE = 20;
    public static final int REFILL = 21;
    /** Hands a batch that was taken ahead to its worker. If it is no longer fit, release it unseen and take again. */
    public static final int RENEW = 22;
    /** The client's user has gone, and is lost unless the reason is empty. The client keeps only its holds. */
    public static final int ABORT = 23;

    /** Begins a scan. Sorted by birth and id, the runs are the samples that it must then GET, a {@link #PAGE} at a time. */
    public static final int LIST = 24;

    public static final int ENLIST = 25;
    public static final int RETIRE = 26;
    public static final int PUBLISH = 27;
    public static final int LATEST = 28;
    public static final int AWAIT = 29;
    public static final int RESTORE = 30;
    public static final int FINISH = 31;
    public static final int PRESENT = 32;

    /** Do not wait for data or room. */
    public static final int POLL = 1 << 8;
    /** If the time runs out, the text may be empty: nobody will read it. */
    public static final int TERSE = 1 << 9;
    /** RESERVE: the client would pack more values into any spare pages. */
    public static final int WANTS_RUN = 1 << 10;
    /** PUT. */
    public static final int HAS_BIRTHS = 1 << 11;
    /** ACK. */
    public static final int HAS_VERDICTS = 1 << 12;
    /**
     * ACK and RELEASE: the hold stays, as a view of the columns that are named by their places in the manifest, unless
     * none is. Columns past the last bit share it. A view can be narrowed again, but never widened.
     */
    public static final int KEEP_VIEW = 1 << 13;
    /** RELEASE: no worker saw this batch, so it does not count as a delivery. ACK: nor do the retried rows. */
    public static final int UNSEEN = 1 << 14;
    /** Another thread may ack or release what the client holds while this call waits, so the client is not blocked. */
    public static final int BACKGROUND = 1 << 15;
    /** PUT. */
    public static final int HAS_GROUPS = 1 << 16;
    /** PUT, AMEND and ACK. A version is never negative. */
    public static final int HAS_VERSION = 1 << 17;
    /** PUT, TAKE, SEAL, and an ACK that takes. A partition's name is never empty. */
    public static final int HAS_PARTITION = 1 << 18;
    /** TAKE. */
    public static final int HAS_RANK = 1 << 19;
    /** PUT and ACK. */
    public static final int HAS_PRIORITIES = 1 << 20;
    /** PUT: in place of the groups there is a text for each row. */
    public static final int HAS_GROUP_TEXTS = 1 << 21;
    /**
     * ACK: in the same commit, lend the consumer's next batch, if a take with no rank would get one at once. The host may
     * always decline, with an empty reply, and the client then takes as usual.
     */
    public static final int THEN_TAKE = 1 << 22;
    /** TAKE, for a worker that has not asked yet: a batch if one is ready, and otherwise TIMED_OUT, never the end. */
    public static final int AHEAD = 1 << 30;
    /** TAKE, to confirm an end that the client has had: it gets that again, even if the partition has been cleared. */
    public static final int CONFIRMS = 1 << 26;
    /** TAKE, the first by a thread that has inherited the client: like a new client, it has missed no end. */
    public static final int INHERITS = 1 << 25;

    /** The call has no timeout. If it is cancelled, that is to hear why it waits, and it will be sent again. */
    public static final int UNTIMED = 1 << 27;
    // Each opcode has its own meaning for these two bits.

    /** PUT: the rows whose keys are live amend those samples. It has keys, and no births. */
    public static final int UPSERT = 1 << 23;

    /** PUT, unless it is an upsert. */
    public static final int HAS_EPISODES = 1 << 24;

    /** AMEND: leave the values that are there. */
    public static final int ONLY_MISSING = 1 << 23;

    /** GET: pass over samples that are gone, let a sample lack a field, and stop at about {@link #PAGE_BYTES}. */
    public static final int PAGE = 1 << 23;

    /** AWAIT: in place of a version it has a count of {@link CatalogLayout#CHANGES}, and waits for a higher one. */
    public static final int FOR_CHANGE = 1 << 23;

    /** PACE: the host makes the plans. */
    public static final int BY_ITSELF = 1 << 23;

    /** ADVANCE: the version may go down. */
    public static final int REWIND = 1 << 23;

    /** ACK. */
    public static final int HAS_DELAY = 1 << 23;

    /** TAKE. */
    public static final int HAS_REPLICA = 1 << 23;

    /** TAKE. */
    public static final int HAS_BATCH = 1 << 24;

    /**
     * PUT, AMEND and ACK: wait and refuse as the call would, but change nothing, and reply with nothing. A column that
     * has no pages yet has no hold, the keys' sizes are followed by their bytes, and no hold is released.
     */
    public static final int REHEARSAL = 1 << 28;
    /** RESERVE, for a write whose rehearsal has passed. */
    public static final int MAY_EVICT = 1 << 29;

    public static final byte VERDICT_DONE = 0;
    public static final byte VERDICT_RETRY = 1;
    public static final byte VERDICT_DROP = 2;
    public static final byte VERDICT_AGAIN = 3;

    /** How many ids a scan asks for at a time. */
    public static final int PAGE_ROWS = 4096;

    public static final int PAGE_BYTES = 16 << 20;

    /** In a written column's field. */
    public static final int HAS_NULLS = 1 << 16;
    /** In a type's code: see {@link io.headrace.spec.Field#withLooseNumbers}. */
    public static final int LOOSE_NUMBERS = 1 << 8;
    /** In a type's code: see {@link io.headrace.spec.Field#withLooseShape}. */
    public static final int LOOSE_SHAPE = 1 << 9;

    /** How DEFINE names the keys, which are stored like a text field. */
    public static final String KEYS = "";

    public static final int MAX_PATH_BYTES = 4096;
    public static final int NO_HOLD = 0;
    public static final long NO_SAMPLE = -1;
    public static final long TO_PUBLISH = -2;
    public static final long NO_STEP = -1;
    public static final int NO_RANK = -1;

    public static final int OK = 0;
    public static final int ENDED = 1;
    public static final int TIMED_OUT = 2;
    public static final int BAD_INPUT = 3;
    public static final int STORE_FULL = 4;
    public static final int SAMPLE_GONE = 5;
    public static final int SEALED = 6;
    public static final int BATCH_EXPIRED = 7;
    public static final int UPSTREAM_LOST = 8;
    /** The host could not do its part, such as writing a snapshot. */
    public static final int HOST_ERROR = 9;

    private CommandLayout() {}
}
