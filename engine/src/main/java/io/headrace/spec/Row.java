package io.headrace.spec;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The words in which a row of {@link Option} is written. Its rules apply once the option is off its default. */
final class Row {
    final OptionType type;
    /** By the other option's name: the end of the message. */
    final Map<String, String> needs = new LinkedHashMap<>();

    final Map<String, String> excludes = new LinkedHashMap<>();
    long least;
    long most = Long.MAX_VALUE;
    boolean isRequired;
    List<?> choices = List.of();

    @Nullable
    Object defaultValue;

    @Nullable
    String unlimited;

    private Row(OptionType type) {
        this.type = type;
    }

    /** From zero up, and unset by default. */
    static Row value(OptionType type) {
        return new Row(type);
    }

    static Row count() {
        return count(Integer.MAX_VALUE);
    }

    static Row count(int most) {
        return value(OptionType.INT).within(1, most);
    }

    static Row list(OptionType type) {
        return value(type).byDefault(List.of());
    }

    static Row choice(Enum<?>[] choices) {
        Row row = value(OptionType.CHOICE);
        row.choices = List.of(choices);
        return row;
    }

    Row within(long least, long most) {
        this.least = least;
        this.most = most;
        return this;
    }

    /** Refuses zero, or an empty list. */
    Row nonZero() {
        return within(1, most);
    }

    Row byDefault(Object value) {
        defaultValue = value;
        return this;
    }

    Row required() {
        isRequired = true;
        defaultValue = null;
        return this;
    }

    Row orUnlimited(String word) {
        unlimited = word;
        return this;
    }

    /** Refuses with "THIS needs PHRASE". */
    Row needs(String option, String phrase) {
        needs.put(option, phrase);
        return this;
    }

    /** Refuses with "OPTION cannot be used with THIS, REASON". */
    Row excludes(String reason, String... options) {
        for (String option : options) {
            excludes.put(option, reason);
        }
        return this;
    }
}
