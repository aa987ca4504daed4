package io.headrace.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.msgpack.core.ExtensionTypeHeader;
import org.msgpack.core.MessageFormat;
import org.msgpack.core.MessageInsufficientBufferException;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageSizeException;
import org.msgpack.core.MessageUnpacker;

/** Reads one value. No count in the input is trusted, so memory grows only with the bytes that are really there. */
final class ObjectDecoder {
    private static final Object TUPLE_MARK = new Object();
    private static final String CUT_SHORT = "it is cut short";
    private static final String BAD_EXTENSION = "it has an extension that is unknown or out of place";

    private final MessageUnpacker unpacker;
    private final int inputBytes;

    private ObjectDecoder(byte[] bytes) {
        unpacker = MessagePack.newDefaultUnpacker(bytes);
        inputBytes = bytes.length;
    }

    static @Nullable Object decode(byte[] bytes) {
        ObjectDecoder decoder = new ObjectDecoder(bytes);
        try {
            Object value = decoder.read(0);
            if (decoder.unpacker.hasNext()) {
                throw new BadInputException("bytes follow its end");
            }
            return value;
        } catch (MessageInsufficientBufferException | MessageSizeException | BufferUnderflowException e) {
            throw refusal(CUT_SHORT);
        } catch (CharacterCodingException e) {
            throw refusal("its text is not UTF-8");
        } catch (BadInputException | MessagePackException | ArithmeticException | IOException e) {
            throw refusal(e.getMessage());
        }
    }

    static Object narrowed(BigInteger integer) {
        return integer.bitLength() < Long.SIZE ? integer.longValue() : integer;
    }

    private static BadInputException refusal(@Nullable String reason) {
        return new BadInputException("this is not an encoded object: " + reason);
    }

    private @Nullable Object read(int depth) throws IOException {
        Object value = readValueOrMark(depth);
        if (TUPLE_MARK.equals(value)) {
            throw new BadInputException(BAD_EXTENSION);
        }
        return value;
    }

    private @Nullable Object readValueOrMark(int depth) throws IOException {
        MessageFormat format = unpacker.getNextFormat();
        return switch (format.getValueType()) {
            case NIL -> {
                unpacker.unpackNil();
                yield null;
            }
            case BOOLEAN -> unpacker.unpackBoolean();
            case INTEGER ->
                format == MessageFormat.UINT64 ? narrowed(unpacker.unpackBigInteger()) : unpacker.unpackLong();
            case FLOAT -> unpacker.unpackDouble();
            case STRING ->
                UTF_8.newDecoder()
                        .decode(ByteBuffer.wrap(payload(unpacker.unpackRawStringHeader())))
                        .toString();
            case BINARY -> payload(unpacker.unpackBinaryHeader());
            case ARRAY -> readListOrTuple(deeper(depth));
            case MAP -> readMap(deeper(depth));
            case EXTENSION -> readExtension();
        };
    }

    private Object readListOrTuple(int depth) throws IOException {
        int count = unpacker.unpackArrayHeader();
        List<@Nullable Object> items = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            items.add(index == 0 ? readValueOrMark(depth) : read(depth));
        }
        return count > 0 && TUPLE_MARK.equals(items.getFirst()) ? new Tuple(items.subList(1, count)) : items;
    }

    private Object readMap(int depth) throws IOException {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int left = unpacker.unpackMapHeader(); left > 0; left--) {
            Object key = read(depth);
            Keys.requireHashable(key);
            map.put(key, read(depth));
        }
        return map;
    }

    private Object readExtension() throws IOException {
        ExtensionTypeHeader header = unpacker.unpackExtensionTypeHeader();
        byte[] payload = payload(header.getLength());
        return switch (header.getType()) {
            case ObjectCodec.ARRAY -> arrayOf(ArrayValue.Kind.ARRAY, payload);
            case ObjectCodec.SCALAR -> arrayOf(ArrayValue.Kind.SCALAR, payload);
            case ObjectCodec.TENSOR -> arrayOf(ArrayValue.Kind.TENSOR, payload);
            default -> {
                if (header.getType() == ObjectCodec.TUPLE && payload.length == 0) {
                    yield TUPLE_MARK;
                }
                if (header.getType() == ObjectCodec.BIG_INTEGER && payload.length > 0) {
                    yield narrowed(new BigInteger(payload));
                }
                throw new BadInputException(BAD_EXTENSION);
            }
        };
    }

    private static ArrayValue arrayOf(ArrayValue.Kind kind, byte[] payload) {
        ByteBuffer bytes = ByteBuffer.wrap(payload).order(ByteOrder.LITTLE_ENDIAN);
        int code = Byte.toUnsignedInt(bytes.get());
        List<Integer> shape = new ArrayList<>();
        for (int left = Byte.toUnsignedInt(bytes.get()); left > 0; left--) {
            shape.add(bytes.getInt());
        }
        DataType type = Arrays.stream(DataType.values())
                .filter(each -> each.code() == code)
                .findFirst()
                .orElseThrow(() -> new BadInputException("an array holds numbers, not type " + code));
        return new ArrayValue(kind, type, shape, bytes);
    }

    private byte[] payload(int lengthBytes) throws IOException {
        if (lengthBytes > inputBytes - unpacker.getTotalReadBytes()) {
            throw new BadInputException(CUT_SHORT);
        }
        return unpacker.readPayload(lengthBytes);
    }

    private static int deeper(int depth) {
        if (depth == Limits.NESTING) {
            throw new BadInputException("a value can nest at most " + Limits.NESTING + " deep");
        }
        return depth + 1;
    }
}
