package io.headrace.internal.layout;

import io.headrace.internal.os.Region;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.Select;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** A consumer's replay settings, to and from its {@link ReplayLayout} row. */
final class ReplayCodec {
    private static final List<Select> ORDERS = List.of(Select.OLDEST, Select.UNIFORM, Select.PRIORITY);
    private static final long DEFAULT_ALPHA = Double.doubleToLongBits(1);

    private ReplayCodec() {}

    static void write(Region row, ConsumerSpec replay, List<String> fieldNames) {
        row.putLong(ReplayLayout.SELECT, ORDERS.indexOf(replay.select()));
        row.putLong(ReplayLayout.REUSE, replay.reuse().orElse(0) - 1L);
        row.putLong(ReplayLayout.MIN_SIZE, replay.minSize() - 1L);
        row.putLong(ReplayLayout.ALPHA, Double.doubleToLongBits(replay.alpha()) ^ DEFAULT_ALPHA);
        row.putLong(ReplayLayout.HAS_SEED, replay.seed().isPresent() ? 1 : 0);
        row.putLong(ReplayLayout.SEED, replay.seed().orElseGet(ThreadLocalRandom.current()::nextLong));
        row.putLong(ReplayLayout.CHUNK, replay.chunk().orElse(0));
        FieldSet chunked = new FieldSet();
        replay.chunkFields().forEach(name -> chunked.add(fieldNames.indexOf(name)));
        chunked.encode(new Encoder(chunkFieldsOf(row)));
        row.putDouble(ReplayLayout.SAMPLES_PER_INSERT, replay.samplesPerInsert().orElse(0));
        row.putDouble(ReplayLayout.SLACK, replay.slack().orElse(0));
        row.putDouble(ReplayLayout.MAX_RATE, replay.maxRate().orElse(0));
    }

    static void read(Region row, Region catalog, ConsumerSpec.Builder consumer) {
        consumer.select(ORDERS.get((int) row.getLong(ReplayLayout.SELECT)))
                .minSize((int) row.getLong(ReplayLayout.MIN_SIZE) + 1)
                .alpha(Double.longBitsToDouble(row.getLong(ReplayLayout.ALPHA) ^ DEFAULT_ALPHA));
        int reuse = (int) row.getLong(ReplayLayout.REUSE) + 1;
        if (reuse == 0) {
            consumer.reuseUntilEvicted();
        } else {
            consumer.reuse(reuse);
        }
        if (row.getLong(ReplayLayout.HAS_SEED) != 0) {
            consumer.seed(row.getLong(ReplayLayout.SEED));
        }
        if (row.getLong(ReplayLayout.CHUNK) != 0) {
            consumer.chunk((int) row.getLong(ReplayLayout.CHUNK), readChunkFields(row, catalog));
        }
        if (row.getDouble(ReplayLayout.SAMPLES_PER_INSERT) != 0) {
            consumer.samplesPerInsert(
                    row.getDouble(ReplayLayout.SAMPLES_PER_INSERT), row.getDouble(ReplayLayout.SLACK));
        }
        if (row.getDouble(ReplayLayout.MAX_RATE) != 0) {
            consumer.maxRate(row.getDouble(ReplayLayout.MAX_RATE));
        }
    }

    private static String[] readChunkFields(Region row, Region catalog) {
        Region bits = chunkFieldsOf(row);
        FieldSet chunked = new FieldSet();
        chunked.decode(new Decoder(bits).wrap(bits, bits.size()));
        return IntStream.range(0, Limits.FIELDS)
                .filter(chunked::contains)
                .mapToObj(id -> CatalogCodec.readFieldName(catalog, id))
                .toArray(String[]::new);
    }

    private static Region chunkFieldsOf(Region row) {
        return row.slice(ReplayLayout.CHUNK_FIELDS, (long) CatalogLayout.FIELD_SET_WORDS * Long.BYTES);
    }
}
