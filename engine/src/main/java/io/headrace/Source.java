package io.headrace;

import io.headrace.internal.client.TakeArguments.Wanted;
import io.headrace.internal.client.Utf8;
import java.util.OptionalInt;

/**
 * What a worker takes from: a consumer, as one of its ranks, in one of its partitions. Immutable.
 *
 * {@snippet :
 * client.batches(Source.of("train").rank(3).partition("val"))
 * }
 */
public final class Source {
    final String consumer;
    final Wanted wanted;

    private Source(String consumer, Wanted wanted) {
        this.consumer = consumer;
        this.wanted = wanted;
    }

    /** With no rank, from whichever of its partitions has the oldest batch. */
    public static Source of(String consumer) {
        return new Source(consumer, Wanted.ANY);
    }

    /** Each take gives this rank's share of its next step. */
    public Source rank(int rank) {
        return new Source(
                consumer, new Wanted(OptionalInt.of(rank), wanted.replica(), wanted.batch(), wanted.partition()));
    }

    /** For a consumer with replicas: which of the workers that get the rank's share this is. */
    public Source replica(int replica) {
        return new Source(
                consumer, new Wanted(wanted.rank(), OptionalInt.of(replica), wanted.batch(), wanted.partition()));
    }

    /** Asks for another size than the consumer's. With ranks it is the whole step's, and the first to ask decides. */
    public Source batch(int samples) {
        return new Source(
                consumer, new Wanted(wanted.rank(), wanted.replica(), OptionalInt.of(samples), wanted.partition()));
    }

    /** The stream ends when this partition is sealed and drained. */
    public Source partition(String partition) {
        return new Source(
                consumer,
                new Wanted(
                        wanted.rank(), wanted.replica(), wanted.batch(), Utf8.check("a partition's name", partition)));
    }

    /** Whether an ack could bring its next batch. */
    boolean isPlain() {
        return wanted.rank().isEmpty()
                && wanted.replica().isEmpty()
                && wanted.batch().isEmpty();
    }

    @Override
    public String toString() {
        return consumer
                + (wanted.rank().isEmpty() ? "" : ", rank " + wanted.rank().getAsInt())
                + (wanted.replica().isEmpty()
                        ? ""
                        : ", replica " + wanted.replica().getAsInt())
                + (wanted.partition() == null ? "" : ", partition " + wanted.partition());
    }
}
