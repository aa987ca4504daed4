package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/**
 * A snapshot. Little-endian and unaligned; lists, texts and types are as in {@link CommandLayout}. Options, words and
 * columns go by name, and one that is missing has its default: so a release can add any of them in this version.
 *
 * <pre>
 *  0  stamp
 *  8  length of the file     i64
 * 16  CRC-32C of the body    i64
 * 24  the body:
 *     samples n i32, meta: list of u8, the spec: text, the store's words
 *     births: i64 × n, oldest first and ties by arrival. Every later array is in this order
 *     for each of the spec's consumers:  its words, u8 × n: WANTED, CAME_BACK or DONE
 *     list of field:    name: text (empty for the keys), type, a bit for each consumer whose acks have written it: i64,
 *                       {@link Mark}: u8 × n, the sizes of those with bytes, then their values end to end
 *     list of partition, oldest first:      name: text, sealed i32. They are numbered from 1, and the default one is 0
 *     list of dropped group, oldest first:  partition i32, members put i32, group i64
 *     list of column:   the name of its {@link Fact}: text, the number here of its consumer or field, or -1: i32, i64 × n
 *     list of text:     the rows of {@link GroupTextLayout}. The body may end before this list, or after it
 *     the spec that the store was made with: text
 *     list of i32:      the producers that have finished
 *     samples put in each partition: i64
 *     list of published value:  name: text, version i64, list of stretch: bytes i64, then those bytes
 *
 * words:  list of (name: text, i64)
 * </pre>
 */
public final class SnapshotLayout {
    public static final FileStamp STAMP = new FileStamp("HRSN", 3);

    public static final int LENGTH = 8;
    public static final int CHECKSUM = 16;
    public static final int BODY = 24;

    public static final int WANTED = 0;
    public static final int CAME_BACK = 1;
    public static final int DONE = 2;

    /** Sums of a few totals cannot overflow. */
    public static final long MAX_TOTAL = 1L << 61;

    /** A word of the catalog that a snapshot keeps, under a name that never changes. */
    public record Word(String name, int offset, LongPredicate isValid) {
        private static Word total(String name, int offset) {
            return new Word(name, offset, total -> total >= 0 && total < MAX_TOTAL);
        }

        private static Word flag(String name, int offset) {
            return new Word(name, offset, flag -> flag == 0 || flag == 1);
        }

        private static Word natural(String name, int offset) {
            return new Word(name, offset, number -> number >= 0);
        }

        private static Word real(String name, int offset) {
            return new Word(name, offset, bits -> Double.isFinite(Double.longBitsToDouble(bits)));
        }
    }

    public static final List<Word> STORE_WORDS = List.of(
            Word.total("put", CatalogLayout.PUT),
            Word.total("next_id", CatalogLayout.NEXT_ID),
            Word.flag("sealed", CatalogLayout.SEALED),
            Word.flag("has_later_stages", CatalogLayout.HAS_LATER_STAGES),
            Word.natural("version", CatalogLayout.VERSION),
            Word.total("uptime_ns", CatalogLayout.UPTIME_NS));

    /** A word that some snapshots have, and that nothing reads. */
    public static final String UNUSED_WORD = "highest_priority";

    private static final List<Word> OWN_CONSUMER_WORDS = List.of(
            Word.total("acked", ConsumerLayout.ACKED),
            Word.total("redelivered", ConsumerLayout.REDELIVERED),
            Word.total("dropped", ConsumerLayout.DROPPED),
            Word.total("unread", ConsumerLayout.UNREAD),
            Word.total("reused", ConsumerLayout.REUSED),
            Word.total("steps", ConsumerLayout.STEPS),
            new Word("random_used", ConsumerLayout.RANDOM_USED, _ -> true),
            Word.real("balance", ConsumerLayout.BALANCE),
            Word.natural("last_lent_ns", ConsumerLayout.LAST_LENT_NS),
            Word.total("last_lent_rows", ConsumerLayout.LAST_LENT_ROWS),
            Word.total("plan_quota", ConsumerLayout.PLAN_QUOTA),
            Word.real("plan_rate", ConsumerLayout.PLAN_RATE),
            Word.natural("plan_most_held", ConsumerLayout.PLAN_MOST_HELD),
            Word.natural("plan_refill", ConsumerLayout.PLAN_REFILL),
            Word.total("plan_lower_quota", ConsumerLayout.PLAN_LOWER_QUOTA),
            Word.total("plan_lead_draws", ConsumerLayout.PLAN_LEAD_DRAWS),
            Word.total("plan_stepped_at", ConsumerLayout.PLAN_STEPPED_AT),
            Word.natural("plan_notes", ConsumerLayout.PLAN_NOTES),
            Word.total("least_reuse", ConsumerLayout.LEAST_REUSE),
            Word.total("most_reuse", ConsumerLayout.MOST_REUSE),
            Word.real("plan_supply", ConsumerLayout.PLAN_SUPPLY),
            Word.real("plan_demand", ConsumerLayout.PLAN_DEMAND));

    public static final List<Word> CONSUMER_WORDS = Stream.concat(
                    OWN_CONSUMER_WORDS.stream(),
                    Arrays.stream(DropCause.values()).map(cause -> Word.total(cause.toString(), cause.offset())))
            .toList();

    private SnapshotLayout() {}
}
