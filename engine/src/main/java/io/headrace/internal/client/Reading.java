package io.headrace.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.Lineup;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A copy of all that a store's stats come from. It is also the reply to {@link NetworkLayout#STATS}.
 *
 * @param words the catalog, up to its last consumer
 * @param fields those that have types
 */
@SuppressWarnings("ArrayRecordComponent") // Readings are never compared or changed.
public record Reading(
        long[] words,
        Lineup lineup,
        Map<String, Field> fields,
        Map<String, PartitionCounts> partitions,
        Host host,
        long tableBytes) {
    public record Host(boolean isAlive, long pid, boolean isOrphaned) {}

    public long word(int offset) {
        return words[offset / Long.BYTES];
    }

    public @Nullable String failure() {
        if (word(CatalogLayout.FAILED) == 0) {
            return null;
        }
        ByteBuffer text = ByteBuffer.allocate(CatalogLayout.FAILURE_SPACE).order(ByteOrder.LITTLE_ENDIAN);
        text.asLongBuffer().put(words, CatalogLayout.FAILURE / Long.BYTES, text.capacity() / Long.BYTES);
        int length = Math.clamp(text.getInt(), 0, text.remaining());
        return new String(text.array(), Integer.BYTES, length, UTF_8);
    }

    public void encode(Encoder out) {
        out.putLong(host.pid).putLong(tableBytes).putInt(host.isAlive ? 1 : 0).putInt(host.isOrphaned ? 1 : 0);
        out.putInt(words.length * Long.BYTES).putLongs(words, words.length);
        List<Description.NamedField> named = new ArrayList<>();
        fields.forEach((name, type) -> named.add(new Description.NamedField(name, type)));
        new Description(named, lineup).encode(out);
        out.putInt(partitions.size());
        partitions.forEach((name, its) ->
                out.putText(name).putLong(its.size()).putLong(its.put()).putInt(its.isSealed() ? 1 : 0));
    }

    static Reading decode(Decoder in) {
        long pid = in.getLong();
        long tableBytes = in.getLong();
        Host host = new Host(in.getInt() != 0, pid, in.getInt() != 0);
        long[] words = new long[in.getCount(CatalogLayout.CLIENTS) / Long.BYTES];
        in.getLongs(words, words.length);
        Description description = Description.decode(in);
        Map<String, PartitionCounts> partitions = new LinkedHashMap<>();
        for (int left = in.getInt(); left > 0; left--) {
            partitions.put(
                    in.getText(Limits.NAME_BYTES), new PartitionCounts(in.getLong(), in.getLong(), in.getInt() != 0));
        }
        Map<String, Field> fields = new KnownFields().learn(description.fields());
        return new Reading(words, description.lineup(), fields, partitions, host, tableBytes);
    }
}
