package io.headrace.internal.layout;

import io.headrace.spec.ConsumerSpec;
import java.util.Arrays;
import java.util.List;

/** Which column: a fact, and the consumer or field whose it is, or else {@link Fact#SHARED}. */
public record ColumnName(Fact fact, int owner) {
    /** The column that this consumer or field would look in. */
    public static ColumnName of(Fact fact, int owner) {
        return new ColumnName(fact, fact.scope() == Fact.Scope.SAMPLE ? Fact.SHARED : owner);
    }

    public static ColumnName of(Fact fact) {
        return new ColumnName(fact, Fact.SHARED);
    }

    /** Those that must be in use before the consumer in this row is. */
    public static List<ColumnName> neededBy(ConsumerSpec consumer, int row) {
        return Arrays.stream(Fact.values())
                .filter(fact -> fact.isNeededBy(consumer))
                .map(fact -> of(fact, row))
                .toList();
    }
}
