package io.headrace.cli.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.hardwood.metadata.LogicalType;
import dev.hardwood.metadata.PhysicalType;
import dev.hardwood.reader.ColumnReader;
import dev.hardwood.schema.SchemaNode;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.UUID;

/** One primitive column of a file. Times, decimals and UUIDs, for which a store has no type, become text. */
final class Leaf {
    private static final long JULIAN_DAY_OF_1970 = 2_440_588;

    private final SchemaNode.PrimitiveNode node;
    private final ColumnReader reader;
    private final DataType type;

    Leaf(SchemaNode.PrimitiveNode node, ColumnReader reader) {
        this.node = node;
        this.reader = reader;
        type = typeOf(node);
    }

    DataType type() {
        return type;
    }

    /** Writes a value of the current batch, and returns about how many bytes it has. */
    int write(int index, JsonGenerator out) throws IOException {
        switch (type) {
            case BOOL -> out.writeBoolean(reader.getBooleans()[index]);
            case INT8, INT16, INT32, INT64, UINT8, UINT16 -> out.writeNumber(integer(index));
            case UINT32 -> out.writeNumber(Integer.toUnsignedLong(reader.getInts()[index]));
            case UINT64 -> {
                if (integer(index) >= 0) {
                    out.writeNumber(integer(index));
                } else {
                    out.writeNumber(new BigInteger(Long.toUnsignedString(integer(index))));
                }
            }
            case FLOAT16 ->
                out.writeNumber((double) Float.float16ToFloat(
                        binary(index).order(ByteOrder.LITTLE_ENDIAN).getShort()));
            case FLOAT32 -> out.writeNumber((double) reader.getFloats()[index]);
            case FLOAT64 -> out.writeNumber(reader.getDoubles()[index]);
            case TEXT -> {
                String text = text(index);
                out.writeString(text);
                return text.length();
            }
            case BYTES -> {
                byte[] bytes = bytes(index);
                out.writeEmbeddedObject(bytes);
                return bytes.length;
            }
            default -> out.writeNull();
        }
        return 0;
    }

    private static DataType typeOf(SchemaNode.PrimitiveNode node) {
        return switch (node.logicalType()) {
            case LogicalType.IntType integer ->
                DataType.named((integer.isSigned() ? "int" : "uint") + integer.bitWidth());
            case LogicalType.Float16Type _ -> DataType.FLOAT16;
            case LogicalType.NullType _ -> DataType.NULL;
            case LogicalType.StringType _,
                    LogicalType.EnumType _,
                    LogicalType.JsonType _,
                    LogicalType.DateType _,
                    LogicalType.TimeType _,
                    LogicalType.TimestampType _,
                    LogicalType.DecimalType _,
                    LogicalType.UuidType _ -> DataType.TEXT;
            case null, default ->
                switch (node.type()) {
                    case BOOLEAN -> DataType.BOOL;
                    case INT32 -> DataType.INT32;
                    case INT64 -> DataType.INT64;
                    case FLOAT -> DataType.FLOAT32;
                    case DOUBLE -> DataType.FLOAT64;
                    case INT96 -> DataType.TEXT;
                    case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> DataType.BYTES;
                };
        };
    }

    String text(int index) {
        return switch (node.logicalType()) {
            case LogicalType.DateType _ -> LocalDate.ofEpochDay(integer(index)).toString();
            case LogicalType.TimeType time ->
                DateTimeFormatter.ISO_TIME.format(LocalTime.MIDNIGHT.plus(duration(index, time.unit())));
            case LogicalType.TimestampType stamp ->
                timestamp(duration(index, stamp.unit())) + (stamp.isAdjustedToUTC() ? "Z" : "");
            case LogicalType.DecimalType decimal -> new BigDecimal(unscaled(index), decimal.scale()).toString();
            case LogicalType.UuidType _ -> {
                ByteBuffer halves = binary(index);
                yield new UUID(halves.getLong(), halves.getLong()).toString();
            }
            case null, default -> node.type() == PhysicalType.INT96 ? legacyTimestamp(index) : utf8(index);
        };
    }

    private String utf8(int index) {
        try {
            return UTF_8.newDecoder().decode(binary(index)).toString();
        } catch (CharacterCodingException _) {
            throw new BadInputException("column `" + reader.getColumnSchema().fieldPath() + "` is not UTF-8 text");
        }
    }

    /** Spark's: the nanoseconds of the day, and then the Julian day. */
    private String legacyTimestamp(int index) {
        ByteBuffer parts = binary(index).order(ByteOrder.LITTLE_ENDIAN);
        return timestamp(Duration.ofNanos(parts.getLong()).plusDays(parts.getInt() - JULIAN_DAY_OF_1970));
    }

    private static String timestamp(Duration since1970) {
        return DateTimeFormatter.ISO_DATE_TIME.format(
                LocalDateTime.ofInstant(Instant.EPOCH.plus(since1970), ZoneOffset.UTC));
    }

    private Duration duration(int index, LogicalType.TimeUnit unit) {
        return Duration.of(integer(index), ChronoUnit.valueOf(unit.name()));
    }

    private BigInteger unscaled(int index) {
        return node.type() == PhysicalType.INT32 || node.type() == PhysicalType.INT64
                ? BigInteger.valueOf(integer(index))
                : new BigInteger(bytes(index));
    }

    private long integer(int index) {
        return node.type() == PhysicalType.INT32 ? reader.getInts()[index] : reader.getLongs()[index];
    }

    private byte[] bytes(int index) {
        return Arrays.copyOfRange(
                reader.getBinaryValues(), reader.getBinaryStarts()[index], reader.getBinaryEnds()[index]);
    }

    private ByteBuffer binary(int index) {
        int start = reader.getBinaryStarts()[index];
        return ByteBuffer.wrap(reader.getBinaryValues(), start, reader.getBinaryEnds()[index] - start);
    }
}
