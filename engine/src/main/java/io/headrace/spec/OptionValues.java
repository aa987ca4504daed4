package io.headrace.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The options of one store or one consumer, held to the table's bounds and rules. Reading one allocates nothing. */
@SuppressWarnings("EnumOrdinal") // The indices never leave this class, and puts and takes read options.
final class OptionValues {
    private static final int ROWS = Option.values().length;

    private final Option.Scope scope;
    private final String messageOpening;
    private final @Nullable Object[] values = new Object[ROWS];
    /** Each value as an {@code Optional} of its kind. */
    private final Object[] optionals = new Object[ROWS];

    OptionValues(Option.Scope scope, String messageOpening) {
        this.scope = scope;
        this.messageOpening = messageOpening;
        for (Option option : scope.options()) {
            store(option, option.defaultValue());
        }
    }

    OptionValues copy() {
        OptionValues copy = new OptionValues(scope, messageOpening);
        System.arraycopy(values, 0, copy.values, 0, ROWS);
        System.arraycopy(optionals, 0, copy.optionals, 0, ROWS);
        return copy;
    }

    void set(Option option, Object given) {
        if (option.scope() != scope) {
            throw refusal(option + " is an option of " + (scope == Option.Scope.STORE ? "a consumer" : "the store"));
        }
        Object value = given.equals(option.unlimited()) ? given : option.type().accept(option.row, given);
        if (value == null) {
            throw refusal(option + " must be " + option.requirement() + ", not " + show(given));
        }
        if (value instanceof List<?> names) {
            checkNames(option, names);
        }
        if (option.type() == OptionType.SHARES) {
            ((Map<?, ?>) value).keySet().forEach(name -> checkPartition(option, (String) name));
        }
        checkInputs(option, value);
        store(option, value);
    }

    void unsetIf(Option option, Object value) {
        if (value.equals(values[option.ordinal()])) {
            store(option, option.defaultValue());
        }
    }

    /** Refuses options that the table says are missing, or cannot go together. */
    void checkTogether() {
        for (Option option : scope.options()) {
            if (isSet(option)) {
                checkInputs(option, get(option));
                checkRules(option);
            } else if (option.isRequired()) {
                throw refusal(option + " is missing");
            }
        }
    }

    /** Whether it is off its default. */
    boolean isSet(Option option) {
        return !Objects.equals(values[option.ordinal()], option.defaultValue());
    }

    /** For an option that is required, has a default, or {@link #isSet}. */
    Object get(Option option) {
        return Objects.requireNonNull(values[option.ordinal()]);
    }

    @SuppressWarnings("unchecked")
    List<String> names(Option option) {
        return (List<String>) get(option);
    }

    /** Empty unless it is set. */
    @SuppressWarnings("unchecked")
    <T> Map<String, T> map(Option option) {
        return isSet(option) ? (Map<String, T>) get(option) : Map.of();
    }

    /** Empty also if it is unlimited. */
    OptionalInt optionalInt(Option option) {
        return (OptionalInt) optionals[option.ordinal()];
    }

    OptionalLong optionalLong(Option option) {
        return (OptionalLong) optionals[option.ordinal()];
    }

    OptionalDouble optionalDouble(Option option) {
        return (OptionalDouble) optionals[option.ordinal()];
    }

    @SuppressWarnings("unchecked")
    <T> Optional<T> optional(Option option) {
        return (Optional<T>) optionals[option.ordinal()];
    }

    /** Every option that has a value, by name, in the form in which values are compared. */
    Map<String, Object> settings() {
        Map<String, Object> settings = new LinkedHashMap<>();
        for (Option option : scope.options()) {
            if (values[option.ordinal()] != null) {
                settings.put(
                        option.toString(),
                        option.type() == OptionType.INPUTS ? Set.copyOf(names(option)) : get(option));
            }
        }
        return settings;
    }

    BadInputException refusal(String cause) {
        return new BadInputException(messageOpening + cause);
    }

    static Object show(@Nullable Object value) {
        return value instanceof Duration time
                ? time.getSeconds() + time.getNano() / 1e9 + " s"
                : Objects.requireNonNullElse(value, "unset");
    }

    private void store(Option option, @Nullable Object value) {
        values[option.ordinal()] = value;
        optionals[option.ordinal()] = switch (option.type()) {
            case INT -> value instanceof Integer number ? OptionalInt.of(number) : OptionalInt.empty();
            case LONG, SIZE -> value instanceof Long number ? OptionalLong.of(number) : OptionalLong.empty();
            case REAL -> value instanceof Double number ? OptionalDouble.of(number) : OptionalDouble.empty();
            default -> Optional.ofNullable(value);
        };
    }

    private void checkRules(Option option) {
        String subject = option.type() == OptionType.CHOICE ? option + "=" + get(option) : option.toString();
        option.row.needs.forEach((other, phrase) -> {
            if (!isSet(Option.named(other))) {
                throw refusal(subject + " needs " + phrase);
            }
        });
        option.row.excludes.forEach((other, reason) -> {
            if (isSet(Option.named(other))) {
                throw refusal(other + " cannot be used with " + subject + ", " + reason);
            }
        });
    }

    private void checkNames(Option option, List<?> names) {
        boolean arePatterns = option.type() == OptionType.PATTERNS;
        Set<String> seen = new HashSet<>();
        long bytes = 0;
        for (Object each : names) {
            String name = Names.check(arePatterns ? "a pattern for partitions" : "a field's name", (String) each);
            if (!seen.add(name) && !arePatterns) {
                throw refusal(option + " names `" + name + "` twice");
            }
            bytes += Integer.BYTES + name.getBytes(UTF_8).length;
        }
        if (arePatterns && bytes > Limits.PATTERN_BYTES) {
            throw refusal(option + " takes at most " + Limits.PATTERN_BYTES
                    + " bytes of patterns, counting four more for each");
        }
    }

    private void checkPartition(Option option, String name) {
        if (Names.check("a partition's name", name).contains("*") || name.contains("?")) {
            throw refusal(option + " takes the names of partitions, and `" + name + "` is a pattern");
        }
    }

    private void checkInputs(Option option, Object value) {
        Collection<?> named = switch (option.type()) {
            case INPUT -> List.of(value);
            case INPUTS -> (List<?>) value;
            case WINDOWS -> ((Map<?, ?>) value).keySet();
            default -> List.of();
        };
        for (Object name : isSet(Option.INPUTS) ? named : List.of()) {
            if (!names(Option.INPUTS).contains(name)) {
                throw refusal(option + " `" + name + "` must be one of its inputs, " + names(Option.INPUTS));
            }
        }
    }
}
