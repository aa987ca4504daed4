package io.headrace.internal.layout;

import static io.headrace.internal.layout.CatalogLayout.CONSUMER_ACK_TIMEOUT_NS;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_BATCH;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_DROP_LAST;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_GROUP_SIZE;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_INPUTS;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_LENGTH_FIELD;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_MAX_DELIVERIES;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_MAX_PENDING;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_MAX_STALENESS;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_MAX_TOKENS;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_NAME;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_OUTPUTS;
import static io.headrace.internal.layout.CatalogLayout.CONSUMER_RANKS;
import static io.headrace.internal.layout.CatalogLayout.NAME_SPACE;

import io.headrace.internal.os.Region;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** A consumer's spec, to and from the catalog. */
final class ConsumerCodec {
    private static final int UNSET = -1;

    private ConsumerCodec() {}

    static void write(Region catalog, int index, ConsumerSpec consumer, List<String> fieldNames) {
        int row = CatalogLayout.consumer(index);
        catalog.putLong(row + CONSUMER_BATCH, consumer.batch());
        catalog.putLong(row + CONSUMER_DROP_LAST, consumer.dropLast() ? 1 : 0);
        catalog.putLong(
                row + CONSUMER_ACK_TIMEOUT_NS,
                consumer.ackTimeout().orElse(Duration.ZERO).toNanos());
        catalog.putLong(row + CONSUMER_MAX_DELIVERIES, consumer.maxDeliveries().orElse(0));
        catalog.putText(row + CONSUMER_NAME, NAME_SPACE, consumer.name());
        writeFieldList(catalog, row + CONSUMER_INPUTS, consumer.inputs(), fieldNames);
        writeFieldList(catalog, row + CONSUMER_OUTPUTS, consumer.outputs(), fieldNames);
        catalog.putLong(row + CONSUMER_GROUP_SIZE, consumer.groupSize());
        catalog.putLong(row + CONSUMER_RANKS, consumer.ranks());
        catalog.putLong(
                row + CONSUMER_LENGTH_FIELD,
                consumer.lengthField().map(fieldNames::indexOf).orElse(UNSET));
        catalog.putLong(row + CONSUMER_MAX_TOKENS, consumer.maxTokens().orElse(UNSET));
        catalog.putLong(row + CONSUMER_MAX_STALENESS, consumer.maxStaleness().orElse(UNSET));
        catalog.putLong(row + CONSUMER_MAX_PENDING, consumer.maxPending().orElse(UNSET));
        Encoder patterns = new Encoder(patternsOf(catalog, index))
                .putInt(consumer.partitions().size());
        consumer.partitions().forEach(patterns::putText);
        ReplayCodec.write(replayOf(catalog, index), consumer, fieldNames);
    }

    static ConsumerSpec read(Region catalog, int index) {
        int row = CatalogLayout.consumer(index);
        ConsumerSpec.Builder consumer = ConsumerSpec.builder(
                        catalog.getText(row + CONSUMER_NAME, NAME_SPACE),
                        (int) catalog.getLong(row + CONSUMER_BATCH),
                        readFieldList(catalog, row + CONSUMER_INPUTS))
                .outputs(readFieldList(catalog, row + CONSUMER_OUTPUTS))
                .dropLast(catalog.getLong(row + CONSUMER_DROP_LAST) != 0)
                .groupSize((int) catalog.getLong(row + CONSUMER_GROUP_SIZE))
                .ranks((int) catalog.getLong(row + CONSUMER_RANKS));
        setting(catalog, row + CONSUMER_ACK_TIMEOUT_NS, 0).ifPresent(ns -> consumer.ackTimeout(Duration.ofNanos(ns)));
        setting(catalog, row + CONSUMER_MAX_DELIVERIES, 0).ifPresent(limit -> consumer.maxDeliveries((int) limit));
        setting(catalog, row + CONSUMER_LENGTH_FIELD, UNSET)
                .ifPresent(id -> consumer.lengthField(CatalogCodec.readFieldName(catalog, (int) id)));
        setting(catalog, row + CONSUMER_MAX_TOKENS, UNSET).ifPresent(consumer::maxTokens);
        setting(catalog, row + CONSUMER_MAX_STALENESS, UNSET).ifPresent(consumer::maxStaleness);
        setting(catalog, row + CONSUMER_MAX_PENDING, UNSET).ifPresent(limit -> consumer.maxPending((int) limit));
        if (catalog.size() >= CatalogLayout.BYTES) {
            ReplayCodec.read(replayOf(catalog, index), catalog, consumer);
        }
        Region space = patternsOf(catalog, index);
        List<String> patterns = new Decoder(space).wrap(space, space.size()).getTexts(Limits.PATTERN_BYTES);
        return (patterns.isEmpty() ? consumer : consumer.partitions(patterns.toArray(String[]::new))).build();
    }

    private static OptionalLong setting(Region catalog, long offset, long unset) {
        long value = catalog.getLong(offset);
        return value == unset ? OptionalLong.empty() : OptionalLong.of(value);
    }

    private static Region replayOf(Region catalog, int index) {
        return catalog.slice(CatalogLayout.replay(index), ReplayLayout.BYTES);
    }

    private static Region patternsOf(Region catalog, int index) {
        return catalog.slice(CatalogLayout.patterns(index), CatalogLayout.PATTERNS_BYTES);
    }

    private static void writeFieldList(Region catalog, long offset, List<String> list, List<String> fieldNames) {
        catalog.putInt(offset, list.size());
        for (int i = 0; i < list.size(); i++) {
            catalog.putByte(offset + Integer.BYTES + i, (byte) fieldNames.indexOf(list.get(i)));
        }
    }

    private static String[] readFieldList(Region catalog, long offset) {
        return IntStream.range(0, catalog.getInt(offset))
                .mapToObj(i -> CatalogCodec.readFieldName(
                        catalog, Byte.toUnsignedInt(catalog.getByte(offset + Integer.BYTES + i))))
                .toArray(String[]::new);
    }
}
