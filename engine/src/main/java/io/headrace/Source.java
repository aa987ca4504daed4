package io.headrace;

import io.headrace.internal.client.Utf8;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What a worker takes from: a consumer, as one of its ranks, in one of its partitions. Immutable.
 *
 * {@snippet :
 * client.batches(Source.of("train").rank(3).partition("val"))
 * }
 */
public final class Source {
    final String consumer;
    final OptionalInt rank;
    final @Nullable String partition;

    private Source(String consumer, OptionalInt rank, @Nullable String partition) {
        this.consumer = consumer;
        this.rank = rank;
        this.partition = partition;
    }

    /** With no rank, from whichever of its partitions has the oldest batch. */
    public static Source of(String consumer) {
        return new Source(consumer, OptionalInt.empty(), null);
    }

    /** Each take gives this rank's share of its next step. */
    public Source rank(int rank) {
        return new Source(consumer, OptionalInt.of(rank), partition);
    }

    /** The stream ends when this partition is sealed and drained. */
    public Source partition(String partition) {
        return new Source(consumer, rank, Utf8.check("a partition's name", partition));
    }

    @Override
    public String toString() {
        return consumer
                + (rank.isEmpty() ? "" : ", rank " + rank.getAsInt())
                + (partition == null ? "" : ", partition " + partition);
    }
}
