package io.headrace.internal.layout;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.Select;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/**
 * What a store can know about each sample besides its fields: one word, in a column that costs nothing until it is
 * needed. A fact's row here is all that the catalog, the journal, puts, snapshots and the audit need. Files know it by
 * its name in lower case, so that never changes.
 */
public enum Fact {
    /** Its row in the table of partitions. */
    PARTITION(Scope.SAMPLE, 0, row -> row >= 0 && row <= Limits.PARTITIONS, _ -> false),
    GROUP(Scope.SAMPLE, Fact.NONE, _ -> true, _ -> false),
    /** 1 once its group has been given up, and the group's number is free for other samples. */
    LEFT_GROUP(Scope.SAMPLE, 0, flag -> flag == 0 || flag == 1, _ -> false),
    /** Of a group's latest member: one more than the place of the client that put it, or -1 once that is lost. */
    PRODUCER(Scope.SAMPLE, 0, place -> place >= -1 && place <= Limits.CLIENTS, _ -> false),
    /** The lowest of the next three. */
    VERSION(Scope.SAMPLE, Fact.NONE, version -> version >= Fact.NONE, _ -> false),
    /** That of the write which gave it this field's value. */
    FIELD_VERSION(Scope.FIELD, Fact.NONE, version -> version >= Fact.NONE, _ -> false),
    /** That of its latest write with no values. */
    BARE_VERSION(Scope.SAMPLE, Fact.NONE, version -> version >= Fact.NONE, _ -> false),
    /** That of the first ack which asked for another turn. */
    FIRST_TURN_VERSION(Scope.SAMPLE, Fact.NONE, version -> version >= Fact.NONE, _ -> false),
    /** 1 once an ack of the consumer has asked for another turn. */
    HAD_TURN(Scope.CONSUMER, 0, flag -> flag == 0 || flag == 1, _ -> false),
    /**
     * Its neighbours in its episode, each as one more than a slot or a constant of {@code StepLinks}: the previous step in
     * the low half, and the next in the high. A sample that is put with no episode is one by itself.
     */
    STEP_LINKS(Scope.SAMPLE, 0, _ -> true, _ -> false),
    /** The epoch of a shuffled order in which it was first ready. Only a hint, and not logged. */
    FIRST_EPOCH(
            Scope.CONSUMER,
            Fact.NONE,
            epoch -> epoch >= Fact.NONE && epoch < 1L << 62,
            consumer -> consumer.select() == Select.SHUFFLED),
    /** The store's {@linkplain CatalogLayout#UPTIME_NS uptime} at its put. */
    PUT_AT(Scope.SAMPLE, 0, uptime -> uptime >= 0, _ -> false),
    /** The gravest that the replicas have given it so far, until the last has acked. */
    VERDICT(
            Scope.CONSUMER,
            CommandLayout.VERDICT_DONE,
            verdict -> verdict >= 0 && verdict <= CommandLayout.VERDICT_AGAIN,
            _ -> false),
    /** The bits of a double that is finite and not negative. */
    PRIORITY(
            Scope.SAMPLE,
            Double.doubleToLongBits(1),
            bits -> bits >= 0 && Double.isFinite(Double.longBitsToDouble(bits)),
            consumer -> consumer.select() == Select.PRIORITY),
    /** Those that the consumer has acked. */
    DRAWS(
            Scope.CONSUMER,
            0,
            draws -> draws >= 0,
            consumer -> consumer.select().isRandom() || consumer.reuse().orElse(0) != 1),
    /** How often it has come back from the consumer's workers. It counts only while its came-back bit is set. */
    RETURNS(
            Scope.CONSUMER,
            0,
            times -> times >= 0 && times <= Integer.MAX_VALUE,
            consumer -> consumer.maxDeliveries().isPresent()),
    /** Its place in the pool that a seeded consumer draws from, as of the last snapshot. Only a hint, and not logged. */
    POOL_PLACE(
            Scope.CONSUMER,
            0,
            place -> place >= 0 && place < Limits.CAPACITY,
            consumer -> consumer.select().isRandom() && consumer.seed().isPresent());

    /** What samples have in a partition that is read in groups. */
    public static final List<Fact> OF_MEMBERS = List.of(GROUP, LEFT_GROUP, PRODUCER);

    /** The group or version of a sample that has none. */
    public static final long NONE = -1;

    /** The owner of a column whose scope is the sample. */
    public static final int SHARED = -1;

    /** Whether there is one column, one for each consumer, or one for each field. */
    public enum Scope {
        SAMPLE,
        CONSUMER,
        FIELD
    }

    private final Scope scope;
    private final long absent;

    @SuppressWarnings("ImmutableEnumChecker") // Functions with no state.
    private final LongPredicate isValid;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Predicate<ConsumerSpec> isNeededBy;

    Fact(Scope scope, long absent, LongPredicate isValid, Predicate<ConsumerSpec> isNeededBy) {
        this.scope = scope;
        this.absent = absent;
        this.isValid = isValid;
        this.isNeededBy = isNeededBy;
    }

    /** Throws {@link MalformedException} for the name of a fact that a later release has added. */
    public static Fact named(String name) {
        return Arrays.stream(values())
                .filter(fact -> fact.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> MalformedException.ofLaterRelease("the column", name));
    }

    public Scope scope() {
        return scope;
    }

    public boolean isVersionOfAWrite() {
        return this == FIELD_VERSION || this == BARE_VERSION || this == FIRST_TURN_VERSION;
    }

    /** What a sample has until it is given another value. */
    public long absent() {
        return absent;
    }

    public boolean isValid(long value) {
        return isValid.test(value);
    }

    /** Whether the column is there from the start, and does not wait for the first call that writes it. */
    public boolean isNeededBy(ConsumerSpec consumer) {
        return isNeededBy.test(consumer);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
