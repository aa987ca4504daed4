package io.headrace.spec;

import static io.headrace.spec.Option.Scope.CONSUMER;
import static io.headrace.spec.Option.Scope.STORE;
import static io.headrace.spec.Row.choice;
import static io.headrace.spec.Row.count;
import static io.headrace.spec.Row.list;
import static io.headrace.spec.Row.value;

import io.headrace.error.BadInputException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The table of options, which storage, TOML, Python and messages all read. The builders say what each one does.
 *
 * <p>{@link SpecText} stores a row's name and leaves out its default, so neither may change once it is released.
 */
public enum Option {
    CAPACITY(STORE, count(Limits.CAPACITY).byDefault(1_000_000)),
    MEMORY(
            STORE,
            value(OptionType.SIZE)
                    .within(Limits.MIN_MEMORY_BYTES, Limits.MEMORY_BYTES)
                    .byDefault(1L << 30)),
    GRACE(STORE, value(OptionType.TIME).byDefault(Duration.ofSeconds(60))),
    KEEP(STORE, value(OptionType.FLAG).byDefault(false)),
    WHEN_FULL(STORE, choice(WhenFull.values()).byDefault(WhenFull.BLOCK)),
    RETAIN(STORE, list(OptionType.PATTERNS)),
    MAX_AGE(STORE, value(OptionType.TIME).nonZero()),
    PRODUCERS(STORE, count(Limits.PRODUCERS)),

    INPUTS(CONSUMER, list(OptionType.FIELDS).required()),
    BATCH(CONSUMER, count(Limits.BATCH).required()),
    OUTPUTS(CONSUMER, list(OptionType.FIELDS)),
    OPTIONAL(CONSUMER, list(OptionType.FIELDS)),
    DROP_LAST(CONSUMER, value(OptionType.FLAG).byDefault(false)),
    ACK_TIMEOUT(CONSUMER, value(OptionType.TIME).nonZero()),
    MAX_DELIVERIES(CONSUMER, count()),
    GROUP_SIZE(CONSUMER, count(Limits.BATCH).byDefault(1)),
    RANKS(
            CONSUMER,
            count(Limits.RANKS).byDefault(1).excludes("whose shares have equal numbers of samples", "max_tokens")),
    LENGTH_FIELD(CONSUMER, value(OptionType.INPUT)),
    MAX_TOKENS(
            CONSUMER,
            value(OptionType.LONG).nonZero().needs("length_field", "a length_field, to tell how long a sample is")),
    MAX_STALENESS(CONSUMER, value(OptionType.LONG)),
    MAX_PENDING(CONSUMER, count()),
    PARTITIONS(CONSUMER, list(OptionType.PATTERNS).nonZero()),
    SELECT(
            CONSUMER,
            choice(Select.values())
                    .byDefault(Select.OLDEST)
                    .needs("reuse", "`reuse`: how many times a sample may be drawn, or no limit in a store that evicts")
                    .excludes(
                            "which draws each row of a batch by itself",
                            "group_size",
                            "ranks",
                            "replicas",
                            "max_tokens",
                            "max_deliveries",
                            "max_wait")),
    REUSE(CONSUMER, count().orUnlimited("until_evicted")),
    MIN_SIZE(CONSUMER, count(Limits.CAPACITY).byDefault(1)),
    ALPHA(CONSUMER, value(OptionType.REAL).byDefault(1.0)),
    SEED(CONSUMER, value(OptionType.LONG).within(Long.MIN_VALUE, Long.MAX_VALUE)),
    CHUNK(
            CONSUMER,
            count().needs("chunk_fields", "chunk_fields, the inputs to cut")
                    .excludes("which sets the length", "length_field")),
    CHUNK_FIELDS(CONSUMER, list(OptionType.INPUTS).nonZero().needs("chunk", "chunk, the steps in a window")),
    SAMPLES_PER_INSERT(CONSUMER, value(OptionType.REAL).nonZero()),
    SLACK(CONSUMER, value(OptionType.REAL).needs("samples_per_insert", "samples_per_insert")),
    MAX_RATE(CONSUMER, value(OptionType.REAL).nonZero()),
    MAX_WAIT(CONSUMER, value(OptionType.TIME).excludes("which delivers short batches", "drop_last")),
    REPLICAS(
            CONSUMER,
            count(Limits.RANKS).byDefault(1).excludes("whose shares cannot be tried apart", "max_deliveries")),
    LOSSY(
            CONSUMER,
            value(OptionType.FLAG)
                    .byDefault(false)
                    .excludes(
                            "for which nothing waits",
                            "outputs",
                            "group_size",
                            "ranks",
                            "replicas",
                            "max_pending",
                            "max_deliveries",
                            "samples_per_insert",
                            "window")),
    WINDOW(
            CONSUMER,
            value(OptionType.WINDOWS)
                    .excludes(
                            "whose rows are steps with their neighbours",
                            "chunk",
                            "group_size",
                            "ranks",
                            "replicas",
                            "length_field")),
    MIX(
            CONSUMER,
            value(OptionType.SHARES)
                    .needs("select", "a random order, such as select=uniform")
                    .excludes("which names the partitions and uses them up", "partitions", "drop_last"));

    /** What an option belongs to. */
    public enum Scope {
        STORE,
        CONSUMER;

        /** In the table's order. */
        public List<Option> options() {
            return Arrays.stream(Option.values())
                    .filter(option -> option.scope == this)
                    .toList();
        }
    }

    private final Scope scope;

    @SuppressWarnings("ImmutableEnumChecker") // A row does not change once it is in the table.
    final Row row;

    Option(Scope scope, Row row) {
        this.scope = scope;
        this.row = row;
    }

    /** The option with this name, such as {@code "batch"}. */
    public static Option named(String name) {
        for (Option option : values()) {
            if (option.toString().equals(name)) {
                return option;
            }
        }
        throw new BadInputException("no option is called `" + name + "` in this version of Headrace");
    }

    public Scope scope() {
        return scope;
    }

    public OptionType type() {
        return row.type;
    }

    public boolean isRequired() {
        return row.isRequired;
    }

    /** Null if the option is unset until it is given. */
    public @Nullable Object defaultValue() {
        return row.defaultValue;
    }

    /** The bound on a whole number or a list's length. For a time or a real number, 1 says that zero is refused. */
    public long least() {
        return row.least;
    }

    public long most() {
        return row.most;
    }

    /** Empty unless its type is {@link OptionType#CHOICE}. */
    public List<?> choices() {
        return row.choices;
    }

    /** The word that can be given in place of a number, to say that there is no limit. Null if there is none. */
    public @Nullable String unlimited() {
        return row.unlimited;
    }

    /** What a value must be, as messages say it. */
    public String requirement() {
        return row.type.requirement(row);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
