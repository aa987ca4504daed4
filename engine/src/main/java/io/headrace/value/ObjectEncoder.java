package io.headrace.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;

/** Writes one value. */
final class ObjectEncoder {
    private static final MessagePack.PackerConfig CONFIG = new MessagePack.PackerConfig().withBufferSize(512);
    private static final int STEPS_SHOWN = 8;
    /** Past this, the whole is measured before more is written: a little memory can repeat its parts without end. */
    private static final int MANY_BYTES = 1 << 20;

    private final MessageBufferPacker packer = CONFIG.newBufferPacker();
    /** The first {@code depth} are the keys and indexes that lead to what is being written. */
    private final @Nullable Object[] path = new Object[Limits.NESTING];

    private final @Nullable Object whole;
    private boolean isMeasured;
    private int depth;

    private ObjectEncoder(@Nullable Object whole) {
        this.whole = whole;
    }

    static byte[] encode(@Nullable Object value) {
        ObjectEncoder encoder = new ObjectEncoder(value);
        try {
            encoder.write(value);
            return encoder.packer.toByteArray();
        } catch (BadInputException refusal) {
            throw new BadInputException(refusal.getMessage() + encoder.place());
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private void write(@Nullable Object value) throws IOException {
        switch (value) {
            case null -> packer.packNil();
            case String text -> writeText(text);
            case Boolean flag -> packer.packBoolean(flag);
            case Long _, Integer _, Short _, Byte _ -> packer.packLong(((Number) value).longValue());
            case Double _, Float _ -> packer.packDouble(((Number) value).doubleValue());
            case BigInteger integer -> writeInteger(integer);
            case byte[] bytes -> packer.packBinaryHeader(bytes.length).addPayload(bytes);
            case Map<?, ?> map -> writeMap(map);
            case List<?> list -> {
                packer.packArrayHeader(list.size());
                writeItems(list);
            }
            case Tuple tuple -> {
                packer.packArrayHeader(tuple.items().size() + 1).packExtensionTypeHeader(ObjectCodec.TUPLE, 0);
                writeItems(tuple.items());
            }
            case ArrayValue array -> writeArray(array);
            default ->
                throw new BadInputException(
                        "a value of type " + value.getClass().getTypeName()
                                + " cannot be stored; use numbers, String, byte[], List, Map, Tuple or ArrayValue");
        }
        long bytes = packer.getTotalWrittenBytes();
        if (bytes > MANY_BYTES && !isMeasured) {
            isMeasured = true;
            bytes = Math.max(bytes, leastBytes(whole, Limits.NESTING, new IdentityHashMap<>()));
        }
        if (bytes > Limits.VALUE_BYTES) {
            throw new BadInputException("this is past the limit of 1 GiB in a value");
        }
    }

    /** Counts nothing that lies too deep, and stops counting once it is past the limit. */
    private static long leastBytes(@Nullable Object value, int room, Map<Object, Long> measured) {
        return switch (value) {
            case String text -> 1L + text.length();
            case byte[] bytes -> 1L + bytes.length;
            case ArrayValue array -> 1L + array.data().remaining();
            case List<?> list -> leastBytes(list, list, room, measured);
            case Tuple tuple -> leastBytes(tuple, tuple.items(), room, measured);
            case Map<?, ?> map -> leastBytes(map, map.values(), room, measured);
            case null, default -> 1;
        };
    }

    private static long leastBytes(Object holder, Collection<?> parts, int room, Map<Object, Long> measured) {
        if (room == 0 || measured.containsKey(holder)) {
            return measured.getOrDefault(holder, 0L);
        }
        long bytes = 1;
        for (Iterator<?> rest = parts.iterator(); rest.hasNext() && bytes <= Limits.VALUE_BYTES; ) {
            bytes += leastBytes(rest.next(), room - 1, measured);
        }
        measured.put(holder, bytes);
        return bytes;
    }

    private void writeText(String text) throws IOException {
        // The packer would write a question mark.
        if (text.codePoints().anyMatch(point -> point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
            throw new BadInputException("text has an unpaired surrogate, which UTF-8 cannot hold");
        }
        byte[] utf8 = text.getBytes(UTF_8);
        packer.packRawStringHeader(utf8.length).writePayload(utf8);
    }

    private void writeInteger(BigInteger integer) throws IOException {
        if (integer.bitLength() <= (integer.signum() < 0 ? 63 : 64)) {
            packer.packBigInteger(integer);
        } else {
            byte[] bytes = integer.toByteArray();
            packer.packExtensionTypeHeader(ObjectCodec.BIG_INTEGER, bytes.length)
                    .writePayload(bytes);
        }
    }

    private void writeItems(List<?> items) throws IOException {
        requireRoomToNest();
        int index = 0;
        for (Object item : items) {
            writeAt(index++, item);
        }
    }

    private void writeMap(Map<?, ?> map) throws IOException {
        requireRoomToNest();
        packer.packMapHeader(map.size());
        Set<@Nullable Object> seen = new HashSet<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            Object key = entry.getKey();
            writeAt("a key", key);
            Keys.requireHashable(key);
            if (!seen.add(Keys.identity(key))) {
                throw new BadInputException("Python would take the key " + key + " for an earlier one");
            }
            writeAt(key, entry.getValue());
        }
    }

    private void writeAt(@Nullable Object step, @Nullable Object value) throws IOException {
        path[depth++] = step;
        write(value);
        depth--;
    }

    private void writeArray(ArrayValue array) throws IOException {
        ByteBuffer data = array.data();
        ByteBuffer payload = ByteBuffer.allocate(
                        2 + Integer.BYTES * array.shape().size() + data.remaining())
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) array.type().code())
                .put((byte) array.shape().size());
        array.shape().forEach(payload::putInt);
        byte extension = switch (array.kind()) {
            case ARRAY -> ObjectCodec.ARRAY;
            case SCALAR -> ObjectCodec.SCALAR;
            case TENSOR -> ObjectCodec.TENSOR;
        };
        packer.packExtensionTypeHeader(extension, payload.capacity())
                .addPayload(payload.put(data).array());
    }

    private void requireRoomToNest() {
        if (depth == Limits.NESTING) {
            throw new BadInputException("a value can nest at most " + Limits.NESTING + " deep, and cannot hold itself");
        }
    }

    private String place() {
        return depth == 0
                ? ""
                : Arrays.stream(path, 0, Math.min(depth, STEPS_SHOWN))
                        .map(step -> "[%.40s]".formatted(step))
                        .collect(Collectors.joining("", " (at ", depth > STEPS_SHOWN ? "...)" : ")"));
    }
}
