package io.headrace.internal.layout;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.Select;
import java.util.Arrays;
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
    VERSION(Scope.SAMPLE, Fact.NONE, version -> version >= Fact.NONE, _ -> false),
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
            consumer -> consumer.maxDeliveries().isPresent());

    /** The group or version of a sample that has none. */
    public static final long NONE = -1;

    /** In place of a consumer's number, for a fact that is the same for all. */
    public static final int SHARED = -1;

    private enum Scope {
        SAMPLE,
        CONSUMER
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

    /** Whether each consumer has a column of its own. */
    public boolean isPerConsumer() {
        return scope == Scope.CONSUMER;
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
