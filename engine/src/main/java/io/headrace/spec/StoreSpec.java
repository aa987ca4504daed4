package io.headrace.spec;

import io.headrace.error.BadInputException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A store's options, declared fields and consumers. Immutable. */
public final class StoreSpec {
    final OptionValues options;
    private final List<ConsumerSpec> consumers;
    private final Map<String, Field> fields;
    private final List<String> fieldNames;

    private StoreSpec(Builder builder, OptionValues options) {
        this.options = options;
        consumers = List.copyOf(builder.consumers.values());
        fields = Collections.unmodifiableMap(new LinkedHashMap<>(builder.fields));
        Set<String> names = new LinkedHashSet<>(fields.keySet());
        for (ConsumerSpec consumer : consumers) {
            names.addAll(consumer.inputs());
            names.addAll(consumer.outputs());
            names.addAll(consumer.optional());
        }
        fieldNames = List.copyOf(names);
    }

    public static Builder builder() {
        return new Builder();
    }

    public int capacity() {
        return (int) options.get(Option.CAPACITY);
    }

    public long memoryBytes() {
        return (long) options.get(Option.MEMORY);
    }

    public Duration grace() {
        return (Duration) options.get(Option.GRACE);
    }

    public boolean keep() {
        return (boolean) options.get(Option.KEEP);
    }

    public WhenFull whenFull() {
        return (WhenFull) options.get(Option.WHEN_FULL);
    }

    /** Patterns for the partitions whose samples stay until they are dropped or cleared. */
    public List<String> retain() {
        return options.names(Option.RETAIN);
    }

    public Optional<Duration> maxAge() {
        return options.optional(Option.MAX_AGE);
    }

    public OptionalInt producers() {
        return options.optionalInt(Option.PRODUCERS);
    }

    /** The same store with these consumers in place of its own. Refuses any that it could not have been made with. */
    public StoreSpec withConsumers(List<ConsumerSpec> others) {
        Builder builder = builder();
        fields.forEach(builder::field);
        others.forEach(builder::consumer);
        return builder.build(options);
    }

    public List<ConsumerSpec> consumers() {
        return consumers;
    }

    /** The fields whose types are declared. */
    public Map<String, Field> fields() {
        return fields;
    }

    /** Every field that the spec names: the declared ones, then each consumer's inputs, outputs and optional inputs. */
    public List<String> fieldNames() {
        return fieldNames;
    }

    /** Throws {@link BadInputException} if the consumers could not work with the field under this type. */
    public void requireUsable(String name, Field field) {
        if (field.type() == DataType.NULL) {
            return;
        }
        boolean isLength =
                field.type().isSized() || field.rank() > 0 || field.type().isInteger();
        for (ConsumerSpec consumer : consumers) {
            if (!isLength && consumer.lengthField().equals(Optional.of(name))) {
                throw new BadInputException("field `" + name + "` is the length_field of " + consumer.name()
                        + ", and cannot be " + field + ": a length is an integer, an array, text or bytes");
            }
            if (field.rank() == 0 && consumer.chunkFields().contains(name)) {
                throw new BadInputException("field `" + name + "` is one of the chunk_fields of " + consumer.name()
                        + ", and cannot be " + field + ": a chunk is cut from an array of steps");
            }
        }
    }

    /** One phrase for each setting that differs, such as {@code "capacity is 1000, not 2000"}, this spec's first. */
    public List<String> differences(StoreSpec other) {
        Map<String, Object> mine = settings();
        Map<String, Object> theirs = other.settings();
        Set<String> names = new LinkedHashSet<>(mine.keySet());
        names.addAll(theirs.keySet());
        return names.stream()
                .filter(name -> !Objects.equals(mine.get(name), theirs.get(name)))
                .map(name -> name + " is " + OptionValues.show(mine.get(name)) + ", not "
                        + OptionValues.show(theirs.get(name)))
                .toList();
    }

    private Map<String, Object> settings() {
        Map<String, Object> settings = options.settings();
        fields.forEach((name, field) -> settings.put("fields." + name, field));
        for (ConsumerSpec consumer : consumers) {
            consumer.settings()
                    .forEach((key, value) -> settings.put("consumers." + consumer.name() + "." + key, value));
        }
        return settings;
    }

    /** The order in which consumers and fields were given does not count. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StoreSpec spec && settings().equals(spec.settings());
    }

    @Override
    public int hashCode() {
        return settings().hashCode();
    }

    @Override
    public String toString() {
        return settings().toString();
    }

    /** Each method refuses a wrong value with {@link BadInputException}. */
    public static final class Builder {
        private final Map<String, ConsumerSpec> consumers = new LinkedHashMap<>();
        private final Map<String, Field> fields = new LinkedHashMap<>();
        private final OptionValues options = new OptionValues(Option.Scope.STORE, "");

        private Builder() {}

        /** Sets any option of a store, to a value of the class that its {@link OptionType} names. */
        public Builder set(Option option, Object value) {
            options.set(option, value);
            return this;
        }

        /** The most samples that can be live at once. A million by default. */
        public Builder capacity(long samples) {
            return set(Option.CAPACITY, samples);
        }

        /** The room for values, such as {@code "4GiB"}. 1 GiB by default. The tables come on top. */
        public Builder memory(String size) {
            return memoryBytes(ByteSize.parse(size));
        }

        public Builder memoryBytes(long bytes) {
            return set(Option.MEMORY, bytes);
        }

        /** How long to wait for a dead host or writer to be replaced. A minute by default. */
        public Builder grace(Duration grace) {
            return set(Option.GRACE, grace);
        }

        /** Leaves the files when the host closes or dies, so that creating the store again resumes it. */
        public Builder keep(boolean keep) {
            return set(Option.KEEP, keep);
        }

        /** {@link WhenFull#BLOCK} by default. */
        public Builder whenFull(WhenFull policy) {
            return set(Option.WHEN_FULL, policy);
        }

        /**
         * Keeps the samples of the partitions that match until they are dropped or cleared. They are never evicted, and
         * do not age. {@code "*"} also matches the default partition. Such a store needs no consumer.
         */
        public Builder retain(String... patterns) {
            return set(Option.RETAIN, List.of(patterns));
        }

        /** Drops samples this long after their put. Time counts only while the store has a host. */
        public Builder maxAge(Duration age) {
            return set(Option.MAX_AGE, age);
        }

        /** Seals the store once each of so many producers has called {@link io.headrace.Client#finish}. */
        public Builder producers(int producers) {
            return set(Option.PRODUCERS, producers);
        }

        /** Declares a field's type, which its first write would otherwise fix. */
        public Builder field(String name, Field field) {
            if (fields.putIfAbsent(Names.check("a field's name", name), field) != null) {
                throw new BadInputException("field `" + name + "` is declared twice");
            }
            return this;
        }

        public Builder consumer(String name, int batch, String... inputs) {
            return consumer(ConsumerSpec.builder(name, batch, inputs).build());
        }

        public Builder consumer(ConsumerSpec consumer) {
            if (consumers.putIfAbsent(consumer.name(), consumer) != null) {
                throw new BadInputException("consumer `" + consumer.name() + "` is defined twice");
            }
            return this;
        }

        public StoreSpec build() {
            options.checkTogether();
            return build(options.copy());
        }

        private StoreSpec build(OptionValues fixed) {
            StoreSpec spec = new StoreSpec(this, fixed);
            SpecRules.check(spec);
            return spec;
        }
    }
}
