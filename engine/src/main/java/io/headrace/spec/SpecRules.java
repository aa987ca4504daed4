package io.headrace.spec;

import io.headrace.error.BadInputException;
import java.math.BigDecimal;
import java.util.List;

/**
 * The rules that weigh one option's value against another's, which a row of {@link Option} cannot say. A stored spec
 * must pass them too, so none may be made stricter for options that are released.
 */
final class SpecRules {
    private SpecRules() {}

    static void check(ConsumerSpec consumer) {
        int batch = consumer.batch();
        int unit = consumer.groupSize() * consumer.ranks();
        if (batch % unit != 0) {
            String name = consumer.ranks() == 1
                    ? "group_size"
                    : consumer.groupSize() == 1 ? "ranks" : "ranks times group_size";
            throw consumer.refusal("batch (" + batch + ") must be a multiple of " + name + " (" + unit + ")");
        }
        if ((long) consumer.ranks() * consumer.replicas() > Limits.RANKS) {
            throw consumer.refusal("ranks times replicas can be at most " + Limits.RANKS);
        }
        if ((long) batch * consumer.windowSteps() > Limits.BATCH) {
            throw consumer.refusal("batch times the steps of its windows (" + consumer.windowSteps()
                    + ") can be at most " + Limits.BATCH);
        }
        consumer.optional().stream()
                .filter(consumer.inputs()::contains)
                .findFirst()
                .ifPresent(name -> {
                    throw consumer.refusal("`" + name + "` cannot be both an input and optional");
                });
        consumer.maxPending().ifPresent(limit -> checkMaxPending(consumer, limit));
        consumer.samplesPerInsert().ifPresent(ratio -> checkRatio(consumer, ratio));
    }

    static void check(StoreSpec spec) {
        int consumers = spec.consumers().size();
        if (consumers > Limits.CONSUMERS) {
            throw new BadInputException(
                    "a store can have at most " + Limits.CONSUMERS + " consumers, not " + consumers);
        }
        if (spec.retain().isEmpty() && spec.consumers().stream().allMatch(ConsumerSpec::lossy)) {
            throw new BadInputException(
                    "a store needs a consumer that is not lossy, or `retain`: nothing else keeps a sample");
        }
        if (spec.maxAge().isPresent() && spec.retain().contains("*")) {
            throw new BadInputException(
                    "max_age would drop nothing: retained samples do not age, and `retain` has `*`");
        }
        if (spec.fieldNames().size() > Limits.FIELDS) {
            throw new BadInputException("a store can have at most " + Limits.FIELDS + " fields, not "
                    + spec.fieldNames().size());
        }
        spec.fields().forEach((name, field) -> {
            if (field.type() == DataType.NULL || !field.equals(field.firm())) {
                throw new BadInputException("field `" + name + "` cannot be declared as null, or as loose: a declared"
                        + " type never changes, and any field can hold nulls");
            }
            spec.requireUsable(name, field);
        });
        requireOneGroupSize(spec);
        spec.consumers().forEach(consumer -> requireRoomToReplay(spec, consumer));
    }

    /** The most rows of one batch that so many samples can fill. */
    static long rowsFrom(long samples, ConsumerSpec consumer) {
        boolean repeats = consumer.select().isRandom() && consumer.select() != Select.SHUFFLED;
        return repeats ? samples * consumer.reuse().orElse(Limits.BATCH) : samples;
    }

    private static void checkMaxPending(ConsumerSpec consumer, int limit) {
        if (consumer.maxTokens().isEmpty() && rowsFrom(limit, consumer) < consumer.batch()) {
            throw consumer.refusal("max_pending (" + limit + ") is less than batch (" + consumer.batch()
                    + "), so puts would stop before a batch could fill");
        }
        if (limit < consumer.minSize()) {
            throw consumer.refusal("max_pending (" + limit + ") is less than min_size (" + consumer.minSize()
                    + "), so puts would stop before takes could start");
        }
    }

    /** A take may overdraw by the slack, and a put overpay by it; between them one batch and one insert must fit. */
    private static void checkRatio(ConsumerSpec consumer, double ratio) {
        double slack = consumer.slack().orElseThrow();
        double leastSlack = (consumer.batch() + ratio) / 2;
        if (slack < leastSlack) {
            throw consumer.refusal("slack must be at least " + plain(leastSlack) + ". With " + plain(slack)
                    + ", a batch of " + consumer.batch() + " and samples_per_insert of " + plain(ratio)
                    + ", puts and takes could each be waiting for the other");
        }
        if (consumer.reuse().isPresent() && ratio > consumer.reuse().getAsInt()) {
            throw consumer.refusal("samples_per_insert (" + plain(ratio) + ") is more than reuse ("
                    + consumer.reuse().getAsInt() + "), so takes could never keep up");
        }
    }

    private static void requireRoomToReplay(StoreSpec spec, ConsumerSpec consumer) {
        boolean readsOnlyRetained = spec.retain().contains("*")
                || (!consumer.partitions().isEmpty() && spec.retain().containsAll(consumer.partitions()));
        boolean mayGoUnfinished =
                consumer.lossy() || readsOnlyRetained || spec.maxAge().isPresent();
        if (consumer.reuse().isEmpty() && spec.whenFull() == WhenFull.BLOCK && !mayGoUnfinished) {
            throw consumer.refusal("reuse with no limit needs when_full=evict: it never finishes a sample, so a store"
                    + " that blocks would fill up for good");
        }
        if (consumer.minSize() > spec.capacity()) {
            throw consumer.refusal(
                    "min_size (" + consumer.minSize() + ") is more than capacity (" + spec.capacity() + ")");
        }
        if (consumer.select().isRandom() && rowsFrom(spec.capacity(), consumer) < consumer.batch()) {
            String reuse = consumer.select() == Select.SHUFFLED
                    ? ""
                    : " times a reuse of " + consumer.reuse().orElseThrow();
            throw consumer.refusal(
                    "a capacity of " + spec.capacity() + reuse + " cannot fill a batch of " + consumer.batch());
        }
        if (consumer.windowSteps() > spec.capacity()) {
            throw consumer.refusal(
                    "its windows span " + consumer.windowSteps() + " steps, and capacity is only " + spec.capacity());
        }
    }

    /** Consumers that both have patterns may never meet; if they do, the put is refused. */
    private static void requireOneGroupSize(StoreSpec spec) {
        List<ConsumerSpec> grouped = spec.consumers().stream()
                .filter(consumer -> consumer.groupSize() > 1)
                .toList();
        for (ConsumerSpec consumer : grouped) {
            for (ConsumerSpec other : grouped) {
                if (consumer.partitions().isEmpty() && consumer.groupSize() != other.groupSize()) {
                    throw new BadInputException("consumers `" + consumer.name() + "` and `" + other.name()
                            + "` read the same samples, so they cannot have the group sizes " + consumer.groupSize()
                            + " and " + other.groupSize());
                }
            }
        }
    }

    private static String plain(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
    }
}
