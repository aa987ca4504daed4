package io.headrace.internal.migrate;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;
import static io.headrace.internal.layout.ConsumerLayout.ACKED;
import static io.headrace.internal.layout.ConsumerLayout.BALANCE;
import static io.headrace.internal.layout.ConsumerLayout.DROPPED;
import static io.headrace.internal.layout.ConsumerLayout.EVICTED;
import static io.headrace.internal.layout.ConsumerLayout.INCOMPLETE_GROUPS;
import static io.headrace.internal.layout.ConsumerLayout.LACKING;
import static io.headrace.internal.layout.ConsumerLayout.LAST_LENT_NS;
import static io.headrace.internal.layout.ConsumerLayout.LAST_LENT_ROWS;
import static io.headrace.internal.layout.ConsumerLayout.LENT;
import static io.headrace.internal.layout.ConsumerLayout.PLAN_MOST_HELD;
import static io.headrace.internal.layout.ConsumerLayout.PLAN_QUOTA;
import static io.headrace.internal.layout.ConsumerLayout.PLAN_RATE;
import static io.headrace.internal.layout.ConsumerLayout.PLAN_REFILL;
import static io.headrace.internal.layout.ConsumerLayout.RANDOM_SEED;
import static io.headrace.internal.layout.ConsumerLayout.RANDOM_USED;
import static io.headrace.internal.layout.ConsumerLayout.READY;
import static io.headrace.internal.layout.ConsumerLayout.REDELIVERED;
import static io.headrace.internal.layout.ConsumerLayout.REMAINING;
import static io.headrace.internal.layout.ConsumerLayout.REUSED;
import static io.headrace.internal.layout.ConsumerLayout.SEEN_OUTPUTS;
import static io.headrace.internal.layout.ConsumerLayout.STEPS;
import static io.headrace.internal.layout.ConsumerLayout.UNREAD;
import static io.headrace.internal.layout.ConsumerLayout.WAITED_NS;
import static io.headrace.internal.layout.ConsumerLayout.WAITING_WORKERS;
import static io.headrace.internal.layout.ConsumerLayout.WORKERS;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a catalog of version 1 or 2, which had the spec at fixed offsets. The rows of clients and fields are as they
 * are today, but that a field's second word said whether it was declared.
 *
 * <pre>
 *      8  capacity, memory, grace in ns, keep, consumers, fields named by the spec, evicts
 *    128  the STORE_WORDS; at 256, the reason for failing
 *   2048  64 × counters of 128 bytes; then the clients and the fields
 * 240128  64 × consumer of 1024 bytes: 0 batch, 8 drop_last, 16 ack timeout in ns or 0, 24 max deliveries or 0,
 *         32 name, 296 inputs and 560 outputs: each a count and u8 field ids, 824 group size, 832 ranks, and -1 or:
 *         840 the length field's id, 848 max tokens, 856 max staleness, 864 max pending
 * 305664  64 × patterns of 1024 bytes: a list of texts
 * 371200  64 × replay of 256 bytes, which version 1 lacks: 0 select, 8 reuse - 1, 16 min size - 1, 24 alpha
 *         exclusive-ored with 1.0, 32 whether the seed was given, 40 seed, 48 chunk, 56 chunk fields: 256 bits,
 *         and or 0: 88 samples per insert, 96 slack, 104 max rate; 128 the REPLAY_WORDS, 208 lacking
 * </pre>
 */
final class OldCatalog {
    /** Each list has today's offsets of some words that lay end to end. */
    static final int[] REPLAY_WORDS = {
        REUSED,
        EVICTED,
        RANDOM_USED,
        BALANCE,
        LAST_LENT_NS,
        LAST_LENT_ROWS,
        PLAN_QUOTA,
        PLAN_RATE,
        PLAN_MOST_HELD,
        PLAN_REFILL
    };

    private static final int[] STORE_WORDS = {
        CatalogLayout.FIELD_COUNT,
        CatalogLayout.NEXT_ID,
        CatalogLayout.PUT,
        CatalogLayout.SEALED,
        CatalogLayout.FAILED,
        CatalogLayout.HAS_LATER_STAGES,
        CatalogLayout.VERSION,
        CatalogLayout.FIRST_SHARE,
        CatalogLayout.SIZE,
        CatalogLayout.USED_BYTES,
        CatalogLayout.CLIENT_COUNT,
        CatalogLayout.WAITING_PUTS
    };

    private static final int CLIENTS = 10_240;
    private static final int CONSUMERS = 240_128;
    private static final int PATTERNS = 305_664;
    private static final int REPLAY = 371_200;
    private static final int REPLAY_BYTES = 256;

    private final Region old;
    /** Placed so that today's offsets of clients and fields lead to them. */
    private final Region rows;

    private final boolean hasReplay;

    private OldCatalog(Region old, boolean hasReplay, Resources memory) {
        this.old = old;
        this.hasReplay = hasReplay;
        rows = memory.memory(CatalogLayout.COLUMNS);
        rows.copyFrom(CatalogLayout.CLIENTS, old, CLIENTS, CONSUMERS - CLIENTS);
    }

    /** Null if the file is of neither version. */
    static @Nullable OldCatalog of(Region file, Object name, Resources memory) throws IOException {
        for (int version = 1; version <= 2; version++) {
            FileStamp stamp = CatalogLayout.STAMP.withVersion(version);
            if (stamp.isOn(file)) {
                stamp.check(file, REPLAY + (version - 1L) * Limits.CONSUMERS * REPLAY_BYTES, name);
                return new OldCatalog(file, version == 2, memory);
            }
        }
        return null;
    }

    /** Makes zeroes today's catalog of the same store, with no columns and no stamp. */
    void copyTo(Region catalog, StoreSpec spec) {
        CatalogCodec.format(catalog, spec);
        copyWords(128, catalog, 0, STORE_WORDS);
        catalog.copyFrom(CatalogLayout.FAILURE, old, 256, CatalogLayout.FAILURE_SPACE);
        catalog.copyFrom(CatalogLayout.CLIENTS, old, CLIENTS, CONSUMERS - CLIENTS);
        for (int id = 0; id <= KEY_FIELD; id++) {
            catalog.putLong(CatalogLayout.field(id) + 8, 0);
        }
        for (int index = 0; index < spec.consumers().size(); index++) {
            int row = CatalogLayout.consumer(index);
            int counters = 2048 + index * 128;
            copyWords(counters, catalog, row, ACKED, REDELIVERED, DROPPED, READY, LENT, REMAINING, UNREAD, STEPS);
            catalog.copyFrom(row + SEEN_OUTPUTS, old, counters + 64, Limits.FIELDS / Byte.SIZE);
            copyWords(counters + 96, catalog, row, INCOMPLETE_GROUPS, WORKERS, WAITING_WORKERS, WAITED_NS);
            if (hasReplay) {
                copyWords(REPLAY + index * REPLAY_BYTES + 40, catalog, row, RANDOM_SEED);
                copyWords(REPLAY + index * REPLAY_BYTES + 128, catalog, row, REPLAY_WORDS);
                copyWords(REPLAY + index * REPLAY_BYTES + 208, catalog, row, LACKING);
            }
        }
    }

    private void copyWords(long from, Region catalog, int row, int... words) {
        for (int i = 0; i < words.length; i++) {
            catalog.putLong(row + words[i], old.getLong(from + (long) i * Long.BYTES));
        }
    }

    StoreSpec spec() {
        StoreSpec.Builder spec = StoreSpec.builder()
                .capacity(old.getLong(8))
                .memoryBytes(old.getLong(16))
                .grace(Duration.ofNanos(old.getLong(24)))
                .keep(old.getLong(32) != 0)
                .whenFull(old.getLong(56) != 0 ? WhenFull.EVICT : WhenFull.BLOCK);
        for (int id = 0; id < old.getLong(48); id++) {
            if (rows.getLong(CatalogLayout.field(id) + 8) != 0) {
                spec.field(fieldName(id), Objects.requireNonNull(CatalogCodec.readField(rows, id)));
            }
        }
        for (int index = 0; index < old.getLong(40); index++) {
            ConsumerSpec.Builder consumer = consumer(old.slice(CONSUMERS + index * 1024L, 1024));
            Region space = old.slice(PATTERNS + index * 1024L, 1024);
            List<String> patterns = new Decoder(space).wrap(space, space.size()).getTexts(Limits.PATTERN_BYTES);
            if (!patterns.isEmpty()) {
                consumer.partitions(patterns.toArray(String[]::new));
            }
            if (hasReplay) {
                addReplay(old.slice(REPLAY + (long) index * REPLAY_BYTES, REPLAY_BYTES), consumer);
            }
            spec.consumer(consumer.build());
        }
        return spec.build();
    }

    private ConsumerSpec.Builder consumer(Region row) {
        ConsumerSpec.Builder consumer = ConsumerSpec.builder(
                        row.getText(32, CatalogLayout.NAME_SPACE), (int) row.getLong(0), fieldNames(row, 296))
                .outputs(fieldNames(row, 560))
                .dropLast(row.getLong(8) != 0)
                .groupSize((int) row.getLong(824))
                .ranks((int) row.getLong(832));
        unless(0, row.getLong(16)).ifPresent(ns -> consumer.ackTimeout(Duration.ofNanos(ns)));
        unless(0, row.getLong(24)).ifPresent(limit -> consumer.maxDeliveries((int) limit));
        unless(-1, row.getLong(840)).ifPresent(id -> consumer.lengthField(fieldName((int) id)));
        unless(-1, row.getLong(848)).ifPresent(consumer::maxTokens);
        unless(-1, row.getLong(856)).ifPresent(consumer::maxStaleness);
        unless(-1, row.getLong(864)).ifPresent(limit -> consumer.maxPending((int) limit));
        return consumer;
    }

    private void addReplay(Region row, ConsumerSpec.Builder consumer) {
        consumer.select(List.of(Select.OLDEST, Select.UNIFORM, Select.PRIORITY).get((int) row.getLong(0)))
                .minSize((int) row.getLong(16) + 1)
                .alpha(Double.longBitsToDouble(row.getLong(24) ^ Double.doubleToLongBits(1)));
        unless(0, row.getLong(8) + 1)
                .ifPresentOrElse(times -> consumer.reuse((int) times), consumer::reuseUntilEvicted);
        unless(0, row.getLong(32)).ifPresent(_ -> consumer.seed(row.getLong(40)));
        String[] chunked = BitSet.valueOf(row.getBytes(56, Limits.FIELDS / Byte.SIZE)).stream()
                .mapToObj(this::fieldName)
                .toArray(String[]::new);
        unless(0, row.getLong(48)).ifPresent(steps -> consumer.chunk((int) steps, chunked));
        unless(0, row.getLong(88)).ifPresent(_ -> consumer.samplesPerInsert(row.getDouble(88), row.getDouble(96)));
        unless(0, row.getLong(104)).ifPresent(_ -> consumer.maxRate(row.getDouble(104)));
    }

    private static OptionalLong unless(long unset, long word) {
        return word == unset ? OptionalLong.empty() : OptionalLong.of(word);
    }

    private String[] fieldNames(Region row, int list) {
        return IntStream.range(0, row.getInt(list))
                .mapToObj(i -> fieldName(Byte.toUnsignedInt(row.getByte(list + Integer.BYTES + i))))
                .toArray(String[]::new);
    }

    private String fieldName(int id) {
        return CatalogCodec.readFieldName(rows, id);
    }
}
