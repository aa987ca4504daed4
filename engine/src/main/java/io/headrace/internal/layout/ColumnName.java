package io.headrace.internal.layout;

/** Which column: a fact, and the number of the consumer whose it is, or {@link Fact#SHARED}. */
public record ColumnName(Fact fact, int consumer) {
    /** The column that this consumer would look in. */
    public static ColumnName of(Fact fact, int consumer) {
        return new ColumnName(fact, fact.isPerConsumer() ? consumer : Fact.SHARED);
    }

    public static ColumnName of(Fact fact) {
        return new ColumnName(fact, Fact.SHARED);
    }
}
