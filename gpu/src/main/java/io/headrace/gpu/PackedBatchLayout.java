package io.headrace.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A batch as packed data. The index is in the buffer, since that of a large batch would not fit in the metadata.
 *
 * <pre>
 * metadata  stamp, i64 offset of the index
 * buffer    the columns, then the index:
 *             i32 rows, i64[rows] ids, i64[rows] groups, i64[rows] versions
 *             i32 keys (0 or rows), and for each a text, which is empty for a sample with no key
 *             the texts of the groups, likewise
 *             i32 columns, and for each: text name, type, i32[rows × sizes per value] sizes,
 *             list of u8: a bit for each row that is null
 * </pre>
 */
final class PackedBatchLayout {
    private static final FileStamp STAMP = new FileStamp("HRPB", 2);
    private static final int METADATA_BYTES = 2 * Long.BYTES;
    private static final int TYPE_BYTES = (2 + Limits.DIMENSIONS) * Integer.BYTES;

    final long[] ids;
    final long[] groups;
    final long[] versions;
    /** Empty if no sample has a key. */
    final List<String> keys;

    final List<String> groupTexts;

    final SequencedMap<String, PackedColumn> columns;

    PackedBatchLayout(
            long[] ids,
            long[] groups,
            long[] versions,
            List<String> keys,
            List<String> groupTexts,
            SequencedMap<String, PackedColumn> columns) {
        this.ids = ids;
        this.groups = groups;
        this.versions = versions;
        this.keys = keys;
        this.groupTexts = groupTexts;
        this.columns = columns;
    }

    byte[] metadata() {
        return ByteBuffer.allocate(METADATA_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(STAMP.word())
                .putLong(PackedColumn.endOf(columns))
                .array();
    }

    MemorySegment encodeIndex(Arena arena) {
        long mostBytes = 4 * Integer.BYTES + 3L * ids.length * Long.BYTES;
        mostBytes += Stream.concat(keys.stream(), groupTexts.stream())
                .mapToLong(text -> Integer.BYTES + text.getBytes(UTF_8).length)
                .sum();
        for (PackedColumn column : columns.values()) {
            mostBytes += Limits.NAME_BYTES
                    + TYPE_BYTES
                    + (column.sizes.length + 2L) * Integer.BYTES
                    + column.nulls.size() / Byte.SIZE;
        }
        MemorySegment index = arena.allocate(mostBytes);
        Encoder out = new Encoder(Region.of(index));
        out.putInt(ids.length)
                .putLongs(ids, ids.length)
                .putLongs(groups, ids.length)
                .putLongs(versions, ids.length);
        for (List<String> texts : List.of(keys, groupTexts)) {
            out.putInt(texts.size());
            texts.forEach(out::putText);
        }
        out.putInt(columns.size());
        columns.forEach((name, column) -> out.putText(name)
                .putType(column.field())
                .putInts(column.sizes, column.sizes.length)
                .putBytes(column.nulls.toByteArray()));
        return index.asSlice(0, out.skip(0));
    }

    /** Null if the data does not claim to be a batch; {@link MalformedException} if it does, and is not. */
    static @Nullable PackedBatchLayout decode(PackedData data) {
        ByteBuffer metadata = ByteBuffer.wrap(data.metadata()).order(ByteOrder.LITTLE_ENDIAN);
        if (metadata.remaining() != METADATA_BYTES || metadata.getLong() != STAMP.word()) {
            return null;
        }
        long indexOffset = metadata.getLong();
        require(indexOffset >= 0 && indexOffset <= data.buffer().byteSize(), "an index outside the buffer");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment index = arena.allocate(data.buffer().byteSize() - indexOffset);
            data.buffer().read(indexOffset, index);
            PackedBatchLayout layout = decode(new Decoder(Region.of(index)).wrap(Region.of(index), index.byteSize()));
            require(PackedColumn.endOf(layout.columns) == indexOffset, "columns that do not end at the index");
            return layout;
        }
    }

    private static PackedBatchLayout decode(Decoder in) {
        long[] ids = new long[in.getCount(Limits.BATCH)];
        long[] groups = new long[ids.length];
        long[] versions = new long[ids.length];
        List.of(ids, groups, versions).forEach(values -> in.getLongs(values, values.length));
        List<String> keys = in.getTexts(ids.length);
        require(keys.isEmpty() || keys.size() == ids.length, "too few keys");
        List<String> groupTexts = in.getTexts(ids.length);
        require(groupTexts.isEmpty() || groupTexts.size() == ids.length, "too few texts of groups");
        SequencedMap<String, PackedColumn> columns = new LinkedHashMap<>();
        for (int left = in.getCount(Limits.FIELDS); left > 0; left--) {
            String name = in.getText(Limits.NAME_BYTES);
            Field field = in.getType();
            int[] sizes = new int[ids.length * field.sizesPerValue()];
            in.getInts(sizes, sizes.length);
            require(Arrays.stream(sizes).allMatch(size -> size >= 0), "a negative size");
            require(!columns.containsKey(name), "a repeated field");
            columns.put(
                    name,
                    new PackedColumn(
                            field,
                            ids.length,
                            sizes,
                            BitSet.valueOf(in.getBytes(Math.ceilDiv(ids.length, Byte.SIZE))),
                            PackedColumn.endOf(columns)));
        }
        in.expectEnd();
        return new PackedBatchLayout(ids, groups, versions, keys, groupTexts, columns);
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new MalformedException(otherwise);
        }
    }
}
