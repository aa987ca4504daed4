package io.headrace.value;

import io.headrace.error.BadInputException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map's keys, as a Python dict sees them. */
final class Keys {
    private Keys() {}

    static void requireHashable(@Nullable Object key) {
        if (key instanceof Tuple tuple) {
            tuple.items().forEach(Keys::requireHashable);
        } else if (key instanceof List
                || key instanceof Map
                || (key instanceof ArrayValue array && array.kind() != ArrayValue.Kind.SCALAR)) {
            throw new BadInputException("a key cannot be or hold a list, a map, an array or a tensor");
        }
    }

    /** Equal for keys that Python takes for one, such as 1, 1.0 and true. */
    static @Nullable Object identity(@Nullable Object key) {
        return switch (key) {
            case Boolean flag -> flag ? BigInteger.ONE : BigInteger.ZERO;
            case BigInteger integer -> integer;
            case Long integer -> BigInteger.valueOf(integer);
            case Number number -> {
                double real = number.doubleValue();
                yield real % 1 == 0 ? new BigDecimal(real).toBigInteger() : real;
            }
            case byte[] bytes -> ByteBuffer.wrap(bytes);
            case ArrayValue scalar -> identity(scalar.element(0));
            case Tuple tuple ->
                tuple.items().stream().<@Nullable Object>map(Keys::identity).toList();
            case null, default -> key;
        };
    }
}
