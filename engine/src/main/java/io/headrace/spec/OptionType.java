package io.headrace.spec;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The kinds of value that an option can have, each with the class that holds it. */
public enum OptionType {
    /** A {@code Boolean}. */
    FLAG,
    /** An {@code Integer}. */
    INT,
    /** A {@code Long}. */
    LONG,
    /** A {@code Long} of bytes. */
    SIZE,
    /** A finite {@code Double}. */
    REAL,
    /** A {@code Duration}, which a {@code long} of nanoseconds can hold. */
    TIME,
    /** A constant of an enum. */
    CHOICE,
    /** The name of one of the consumer's inputs. */
    INPUT,
    /** A {@code List} of the consumer's inputs, whose order does not count. */
    INPUTS,
    /** A {@code List} of fields' names. */
    FIELDS,
    /** A {@code List} of patterns for partitions. */
    PATTERNS,
    /** A {@code Map} from some of the consumer's inputs to a {@link Window} each. */
    WINDOWS,
    /** A {@code Map} from partitions' names to a {@code Double} each. */
    SHARES;

    public boolean isList() {
        return this == INPUTS || this == FIELDS || this == PATTERNS;
    }

    /** The value in the class that holds it. Null if it is of another type, or out of the row's bounds. */
    @Nullable
    Object accept(Row row, Object value) {
        return switch (this) {
            case FLAG -> value instanceof Boolean ? value : null;
            case INT -> isWithin(row, value) ? ((Number) value).intValue() : null;
            case LONG, SIZE -> isWithin(row, value) ? ((Number) value).longValue() : null;
            case REAL ->
                value instanceof Double real && Double.isFinite(real) && Math.signum(real) >= row.least
                        ? Math.abs(real) // -0.0 is the same setting as 0.
                        : null;
            case TIME ->
                value instanceof Duration time && TimeUnit.NANOSECONDS.convert(time) >= row.least
                        ? Duration.ofNanos(TimeUnit.NANOSECONDS.convert(time))
                        : null;
            case CHOICE -> row.choices.contains(value) ? value : null;
            case INPUT -> value instanceof String ? value : null;
            case INPUTS, FIELDS, PATTERNS ->
                value instanceof List<?> names && isWithin(row, names.size()) ? List.copyOf(names) : null;
            case WINDOWS -> mapOf(value, Limits.FIELDS, each -> each instanceof Window window && window.isValid());
            case SHARES ->
                mapOf(value, Limits.MIX, each -> each instanceof Double share && share > 0 && Double.isFinite(share));
        };
    }

    String requirement(Row row) {
        String sign = row.least == 0 ? ", 0 or more" : " above zero";
        return switch (this) {
            case FLAG -> "true or false";
            case INT, LONG -> "from " + row.least + " to " + row.most;
            case SIZE -> ("from " + ByteSize.format(row.least) + " to " + ByteSize.format(row.most)).replace(".0", "");
            case REAL -> "a finite number" + sign;
            case TIME -> "a number of seconds" + sign;
            case CHOICE -> "one of " + row.choices;
            case INPUT -> "a field's name";
            case INPUTS, FIELDS -> row.least == 0 ? "a list of fields" : "a list of at least one field";
            case PATTERNS -> row.least == 0 ? "a list of patterns" : "a list of at least one pattern";
            case WINDOWS -> "a table from at least one input to " + Window.RULE;
            case SHARES -> "a table from 1 to " + Limits.MIX + " partitions to shares above zero";
        };
    }

    private static @Nullable Map<?, ?> mapOf(Object value, int mostEntries, Predicate<Object> isValid) {
        return value instanceof Map<?, ?> map
                        && !map.isEmpty()
                        && map.size() <= mostEntries
                        && map.values().stream().allMatch(isValid)
                ? Collections.unmodifiableMap(new TreeMap<>(map))
                : null;
    }

    private static boolean isWithin(Row row, Object value) {
        return (value instanceof Integer || value instanceof Long)
                && ((Number) value).longValue() >= row.least
                && ((Number) value).longValue() <= row.most;
    }
}
