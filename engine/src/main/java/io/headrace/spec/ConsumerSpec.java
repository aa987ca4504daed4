package io.headrace.spec;

import io.headrace.error.BadInputException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A named stage: the fields that it reads, and how its batches are made. Immutable. */
public final class ConsumerSpec {
    final OptionValues options;
    private final String name;
    private final OptionalInt reuse;
    private final OptionalDouble slack;
    private final List<String> partitions;
    private final int windowSteps;

    /** Two options have defaults that follow from others. Given at those, they are unset, so that the specs are equal. */
    private ConsumerSpec(String name, OptionValues options) {
        this.name = name;
        this.options = options;
        if (!select().isRandom()) {
            options.unsetIf(Option.REUSE, 1);
        }
        reuse = options.isSet(Option.REUSE) ? options.optionalInt(Option.REUSE) : OptionalInt.of(1);
        double usualSlack = batch() + samplesPerInsert().orElse(0);
        options.unsetIf(Option.SLACK, usualSlack);
        slack = samplesPerInsert().isPresent() && !options.isSet(Option.SLACK)
                ? OptionalDouble.of(usualSlack)
                : options.optionalDouble(Option.SLACK);
        partitions = mix().isEmpty() ? options.names(Option.PARTITIONS) : List.copyOf(mix().keySet());
        windowSteps = 1
                + windows().values().stream().mapToInt(Window::last).reduce(0, Math::max)
                - windows().values().stream().mapToInt(Window::first).reduce(0, Math::min);
    }

    /** A consumer that gets {@code batch} samples at a time, each once it has all of {@code inputs}. */
    public static Builder builder(String name, int batch, String... inputs) {
        return builder(name).set(Option.BATCH, batch).set(Option.INPUTS, List.of(inputs));
    }

    /** A consumer whose batch and inputs are still to be {@linkplain Builder#set set}. */
    public static Builder builder(String name) {
        return new Builder(name);
    }

    public String name() {
        return name;
    }

    public int batch() {
        return (int) options.get(Option.BATCH);
    }

    public List<String> inputs() {
        return options.names(Option.INPUTS);
    }

    public List<String> optional() {
        return options.names(Option.OPTIONAL);
    }

    /** Whether it declares this field as an output, or one that it is nested in, or one of its leaves. */
    public boolean supplies(String field) {
        return outputs().stream().anyMatch(output -> Names.overlap(output, field));
    }

    /** The fields that a batch has: the inputs, and then the optional ones. */
    public List<String> reads() {
        return Stream.concat(inputs().stream(), optional().stream()).toList();
    }

    public List<String> outputs() {
        return options.names(Option.OUTPUTS);
    }

    public boolean dropLast() {
        return (boolean) options.get(Option.DROP_LAST);
    }

    public Optional<Duration> ackTimeout() {
        return options.optional(Option.ACK_TIMEOUT);
    }

    public OptionalInt maxDeliveries() {
        return options.optionalInt(Option.MAX_DELIVERIES);
    }

    public int groupSize() {
        return (int) options.get(Option.GROUP_SIZE);
    }

    public int ranks() {
        return (int) options.get(Option.RANKS);
    }

    public Optional<String> lengthField() {
        return options.optional(Option.LENGTH_FIELD);
    }

    public OptionalLong maxTokens() {
        return options.optionalLong(Option.MAX_TOKENS);
    }

    public OptionalLong maxStaleness() {
        return options.optionalLong(Option.MAX_STALENESS);
    }

    public OptionalInt maxPending() {
        return options.optionalInt(Option.MAX_PENDING);
    }

    /** Its patterns, or the partitions of its mix. Empty if it reads them all. */
    public List<String> partitions() {
        return partitions;
    }

    /** Each partition's share, in the order of their names. Empty unless it mixes them. */
    public Map<String, Double> mix() {
        return options.map(Option.MIX);
    }

    /** For each input that has one. */
    public Map<String, Window> windows() {
        return options.map(Option.WINDOW);
    }

    /** The steps from the first of any window to the last of any, counting the drawn one. */
    public int windowSteps() {
        return windowSteps;
    }

    public Select select() {
        return (Select) options.get(Option.SELECT);
    }

    /** The most times that a sample is delivered. Empty for no limit: until it is evicted. */
    public OptionalInt reuse() {
        return reuse;
    }

    public int minSize() {
        return (int) options.get(Option.MIN_SIZE);
    }

    public double alpha() {
        return (double) options.get(Option.ALPHA);
    }

    public OptionalLong seed() {
        return options.optionalLong(Option.SEED);
    }

    public OptionalInt chunk() {
        return options.optionalInt(Option.CHUNK);
    }

    public List<String> chunkFields() {
        return options.names(Option.CHUNK_FIELDS);
    }

    public OptionalDouble samplesPerInsert() {
        return options.optionalDouble(Option.SAMPLES_PER_INSERT);
    }

    /** Present whenever {@link #samplesPerInsert} is. */
    public OptionalDouble slack() {
        return slack;
    }

    public OptionalDouble maxRate() {
        return options.optionalDouble(Option.MAX_RATE);
    }

    public Optional<Duration> maxWait() {
        return options.optional(Option.MAX_WAIT);
    }

    public int replicas() {
        return (int) options.get(Option.REPLICAS);
    }

    public boolean lossy() {
        return (boolean) options.get(Option.LOSSY);
    }

    /** Every option that has a value, under the name that messages use for it. */
    Map<String, Object> settings() {
        Map<String, Object> settings = options.settings();
        reuse.ifPresent(times -> settings.put(Option.REUSE.toString(), times));
        slack.ifPresent(draws -> settings.put(Option.SLACK.toString(), draws));
        return settings;
    }

    BadInputException refusal(String cause) {
        return options.refusal(cause);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ConsumerSpec spec
                && name.equals(spec.name)
                && settings().equals(spec.settings());
    }

    @Override
    public int hashCode() {
        return 31 * name.hashCode() + settings().hashCode();
    }

    @Override
    public String toString() {
        return name + settings();
    }

    /** Each method refuses a wrong value with {@link BadInputException}. */
    public static final class Builder {
        private final String name;
        private final OptionValues options;

        private Builder(String name) {
            this.name = Names.check("a consumer's name", name);
            options = new OptionValues(Option.Scope.CONSUMER, "consumer `" + name + "`: ");
        }

        /** Sets any option of a consumer, to a value of the class that its {@link OptionType} names. */
        public Builder set(Option option, Object value) {
            options.set(option, value);
            return this;
        }

        /** The fields that every ack must write. Messages can then name the stage that a missing field comes from. */
        public Builder outputs(String... outputs) {
            return set(Option.OUTPUTS, List.of(outputs));
        }

        /** Fields that are read if they are there, and never waited for. A row without one reads as null. */
        public Builder optional(String... fields) {
            return set(Option.OPTIONAL, List.of(fields));
        }

        /** Drops a short last batch and counts it, instead of delivering it. */
        public Builder dropLast(boolean dropLast) {
            return set(Option.DROP_LAST, dropLast);
        }

        /** Gives a batch to another worker once it has been held this long. */
        public Builder ackTimeout(Duration timeout) {
            return set(Option.ACK_TIMEOUT, timeout);
        }

        /** Drops a sample, for every consumer, once it has come back this many times. Its last try is made alone. */
        public Builder maxDeliveries(int limit) {
            return set(Option.MAX_DELIVERIES, limit);
        }

        /** Delivers the samples of a group together and adjacent, once all are ready. Puts must then give groups. */
        public Builder groupSize(int samples) {
            return set(Option.GROUP_SIZE, samples);
        }

        /** Makes each batch a step, cut into one share for each rank. Every rank gets the same number of steps. */
        public Builder ranks(int ranks) {
            return set(Option.RANKS, ranks);
        }

        /**
         * The input that gives a sample's length, for {@link #maxTokens} or for balancing {@link #ranks}: an integer's
         * value, an array's first dimension, or the byte count of text, bytes or JSON.
         */
        public Builder lengthField(String field) {
            return set(Option.LENGTH_FIELD, field);
        }

        /** Closes a batch early when the next sample or group would pass this total length. A longer one comes alone. */
        public Builder maxTokens(long tokens) {
            return set(Option.MAX_TOKENS, tokens);
        }

        /** Drops samples whose version is more than this far behind the store's. */
        public Builder maxStaleness(long versions) {
            return set(Option.MAX_STALENESS, versions);
        }

        /** Makes puts wait while this consumer has so many samples that are neither acked nor dropped. */
        public Builder maxPending(int samples) {
            return set(Option.MAX_PENDING, samples);
        }

        /** Reads only the partitions that match one of these: {@code *} is any text, and {@code ?} any one character. */
        public Builder partitions(String... patterns) {
            return set(Option.PARTITIONS, List.of(patterns));
        }

        /** A random order also needs {@link #reuse} or {@link #reuseUntilEvicted}. */
        public Builder select(Select order) {
            return set(Option.SELECT, order);
        }

        /** Delivers each sample at most this many times. A draw that is given back does not count. */
        public Builder reuse(int times) {
            return set(Option.REUSE, times);
        }

        /** Delivers each sample any number of times. The store must {@linkplain WhenFull#EVICT evict}. */
        public Builder reuseUntilEvicted() {
            return set(Option.REUSE, Objects.requireNonNull(Option.REUSE.unlimited()));
        }

        /** Holds takes back while fewer samples than this are ready, until no more can come. */
        public Builder minSize(int samples) {
            return set(Option.MIN_SIZE, samples);
        }

        /** The power to which {@link Select#PRIORITY} raises priorities: 1 by default, and 0 makes them all alike. */
        public Builder alpha(double power) {
            return set(Option.ALPHA, power);
        }

        /** Makes the draws repeatable: the same calls, in the same order, get the same batches. */
        public Builder seed(long seed) {
            return set(Option.SEED, seed);
        }

        /**
         * Makes each draw a random window of so many steps along the first dimension of these inputs, which must be
         * equally long in each sample. A shorter sample comes whole, and so do the other inputs.
         */
        public Builder chunk(int steps, String... fields) {
            return set(Option.CHUNK_FIELDS, List.of(fields)).set(Option.CHUNK, steps);
        }

        /**
         * Gives this input for the steps from {@code first} to {@code last} around each drawn one, which is step 0. Puts
         * must then give episodes. Call it once for each such input.
         */
        public Builder window(String input, int first, int last) {
            return setEntry(Option.WINDOW, input, new Window(first, last));
        }

        /** Fills this share of each batch from this partition. Call it once for each. Only the shares' ratios count. */
        public Builder mix(String partition, double share) {
            return setEntry(Option.MIX, partition, share);
        }

        private Builder setEntry(Option option, String key, Object value) {
            Map<String, Object> entries = new HashMap<>(options.map(option));
            entries.put(key, value);
            return set(option, entries);
        }

        /** Keeps draws at this ratio to puts, with a slack of one batch and one insert. */
        public Builder samplesPerInsert(double ratio) {
            return set(Option.SAMPLES_PER_INSERT, ratio);
        }

        /** Makes takes or puts wait, whichever are more than {@code slack} draws ahead of this ratio. */
        public Builder samplesPerInsert(double ratio, double slack) {
            return samplesPerInsert(ratio).set(Option.SLACK, slack);
        }

        /** Lends at most this many draws a second: in any T seconds, T times as many plus one batch. */
        public Builder maxRate(double drawsPerSecond) {
            return set(Option.MAX_RATE, drawsPerSecond);
        }

        /** Delivers a short batch once its samples have been ready for this long. */
        public Builder maxWait(Duration wait) {
            return set(Option.MAX_WAIT, wait);
        }

        /** Gives each share to so many workers, as tensor or pipeline parallelism needs. It is done when all have acked. */
        public Builder replicas(int replicas) {
            return set(Option.REPLICAS, replicas);
        }

        /** For logging and evaluation: it gets what it can, keeps no sample alive, and holds up nobody. */
        public Builder lossy(boolean lossy) {
            return set(Option.LOSSY, lossy);
        }

        /** Refuses settings that cannot work together. */
        public ConsumerSpec build() {
            options.checkTogether();
            ConsumerSpec consumer = new ConsumerSpec(name, options.copy());
            SpecRules.check(consumer);
            return consumer;
        }
    }
}
