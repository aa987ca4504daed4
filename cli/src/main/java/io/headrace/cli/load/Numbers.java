package io.headrace.cli.load;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.spec.DataType;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/**
 * Writes JSON numbers as elements of a type that holds them. A fraction is rounded to the nearest float, but a whole
 * number is never changed, and nothing finite becomes infinite.
 */
final class Numbers {
    private static final long MAX_SAFE_INTEGER = 1L << 53;

    private Numbers() {}

    static boolean isLong(JsonParser parser) throws IOException {
        return parser.currentToken() == JsonToken.VALUE_NUMBER_INT
                && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER;
    }

    /** Whether float64 tells it from its neighbours. */
    static boolean isSafeInteger(long number) {
        return -MAX_SAFE_INTEGER <= number && number <= MAX_SAFE_INTEGER;
    }

    /** The parser's {@code isNaN} is true of a written {@code Infinity} too. */
    private static boolean overflows(JsonParser parser, double rounded) throws IOException {
        return Double.isInfinite(rounded) && !parser.isNaN();
    }

    /** Appends the parser's current value, or returns false if the type cannot hold it. */
    static boolean append(JsonParser parser, DataType type, ByteBuffer out) throws IOException {
        JsonToken token = parser.currentToken();
        if (token.isBoolean() && type == DataType.BOOL) {
            out.put((byte) (token == JsonToken.VALUE_TRUE ? 1 : 0));
            return true;
        }
        return token.isNumeric() && appendNumber(parser, type, out);
    }

    private static boolean appendNumber(JsonParser parser, DataType type, ByteBuffer out) throws IOException {
        return switch (type) {
            case INT8, INT16, INT32, INT64 -> appendInteger(parser, type.elementBytes(), true, out);
            case UINT8, UINT16, UINT32, UINT64 -> appendInteger(parser, type.elementBytes(), false, out);
            case FLOAT16, BFLOAT16, FLOAT32, FLOAT64 -> mayRoundTo(parser, round(parser.getDoubleValue(), type, out));
            case BOOL, TEXT, BYTES, JSON, NULL, OBJECT, NESTED -> false;
        };
    }

    private static boolean appendInteger(JsonParser parser, int bytes, boolean signed, ByteBuffer out)
            throws IOException {
        long number;
        int bitLength;
        boolean negative;
        if (isLong(parser)) {
            number = parser.getLongValue();
            negative = number < 0;
            bitLength = Long.SIZE - Long.numberOfLeadingZeros(negative ? ~number : number);
        } else if (isWhole(parser)) {
            BigInteger whole = new BigDecimal(parser.getText()).toBigInteger();
            number = whole.longValue();
            negative = whole.signum() < 0;
            bitLength = whole.bitLength();
        } else {
            return false;
        }
        switch (bytes) {
            case Byte.BYTES -> out.put((byte) number);
            case Short.BYTES -> out.putShort((short) number);
            case Integer.BYTES -> out.putInt((int) number);
            default -> out.putLong(number);
        }
        return signed ? (bitLength < bytes * Byte.SIZE) : (!negative && bitLength <= bytes * Byte.SIZE);
    }

    /** Such as 3.0 or 1e6. The double is asked first, so that no vast exponent is ever worked out. */
    private static boolean isWhole(JsonParser parser) throws IOException {
        String text = parser.getText();
        double size = Math.abs(Double.parseDouble(text));
        if (size < 1) {
            return text.matches("-?0\\.0+");
        }
        return Double.isFinite(size)
                && new BigDecimal(text).stripTrailingZeros().scale() <= 0;
    }

    /** Whether the parser's current number may be stored as this float. */
    static boolean mayRoundTo(JsonParser parser, double rounded) throws IOException {
        if (parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT || Double.isInfinite(rounded)) {
            return !overflows(parser, rounded);
        }
        return (isLong(parser) && isSafeInteger(parser.getLongValue()))
                ? rounded == (double) parser.getLongValue()
                : new BigDecimal(rounded).compareTo(new BigDecimal(parser.getText())) == 0;
    }

    /** Appends the nearest value of the type, and returns it. */
    private static double round(double number, DataType type, ByteBuffer out) {
        float single = (float) number;
        return switch (type) {
            case FLOAT16 -> {
                short half = Float.floatToFloat16(single);
                out.putShort(half);
                yield Float.float16ToFloat(half);
            }
            case BFLOAT16 -> {
                int bits = Float.floatToIntBits(single);
                int tiesToEven = (bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16;
                out.putShort((short) tiesToEven);
                yield Float.intBitsToFloat(tiesToEven << 16);
            }
            case FLOAT32 -> {
                out.putFloat(single);
                yield single;
            }
            default -> {
                out.putDouble(number);
                yield number;
            }
        };
    }
}
