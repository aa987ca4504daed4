package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Manifest;
import io.headrace.internal.client.Packing;
import io.headrace.internal.client.RowLengths;
import io.headrace.spec.ConsumerSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * How {@link Batch#minibatches(Minibatching)} cuts a batch. Immutable.
 *
 * {@snippet :
 * batch.minibatches(Minibatching.ofTokens(8192).size(16).epochs(2).shuffle())
 * }
 */
public final class Minibatching {
    private static final long NO_BUDGET = Long.MAX_VALUE;
    private static final Minibatching WHOLE =
            new Minibatching(Integer.MAX_VALUE, NO_BUDGET, 1, false, OptionalLong.empty());

    private final int size;
    private final long maxTokens;
    private final int epochs;
    private final boolean shuffles;
    private final OptionalLong seed;

    private Minibatching(int size, long maxTokens, int epochs, boolean shuffles, OptionalLong seed) {
        requireAtLeast(1, "a minibatch's size", size);
        requireAtLeast(1, "max_tokens", maxTokens);
        requireAtLeast(0, "epochs", epochs);
        this.size = size;
        this.maxTokens = maxTokens;
        this.epochs = epochs;
        this.shuffles = shuffles;
        this.seed = seed;
    }

    /** At most this many rows in a part. */
    public static Minibatching ofSize(int size) {
        return WHOLE.size(size);
    }

    /**
     * A part's lengths add up to at most this, and a longer row comes alone. They are those of the consumer's length
     * field. Without one, or ranks, a row is as long as its longest ragged input.
     */
    public static Minibatching ofTokens(long maxTokens) {
        return new Minibatching(WHOLE.size, maxTokens, WHOLE.epochs, WHOLE.shuffles, WHOLE.seed);
    }

    /** At most this many rows in a part, whatever their lengths. */
    public Minibatching size(int size) {
        return new Minibatching(size, maxTokens, epochs, shuffles, seed);
    }

    public Minibatching epochs(int epochs) {
        return new Minibatching(size, maxTokens, epochs, shuffles, seed);
    }

    /** Takes the rows in a new random order for each epoch. Replicas get the same orders. */
    public Minibatching shuffle() {
        return new Minibatching(size, maxTokens, epochs, true, OptionalLong.empty());
    }

    /** The same, with orders that are repeatable. */
    public Minibatching shuffle(long seed) {
        return new Minibatching(size, maxTokens, epochs, true, OptionalLong.of(seed));
    }

    List<Minibatch> cut(Batch batch, ConsumerSpec consumer) {
        Manifest manifest = batch.manifest;
        boolean byLength = maxTokens != NO_BUDGET;
        Packing packing = new Packing(
                size, maxTokens, consumer.ranks() > 1 ? RowLengths.boundsOf(manifest, consumer, byLength) : null);
        long[] lengths = byLength ? RowLengths.of(manifest, consumer) : new long[batch.size()];
        SplittableRandom random = randomFor(batch, consumer);
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, batch.size()).boxed().toList());
        List<Minibatch> parts = new ArrayList<>();
        for (int epoch = 0; epoch < epochs; epoch++) {
            if (shuffles) {
                Collections.shuffle(order, random);
            }
            packing.cut(order.stream().mapToInt(Integer::intValue).toArray(), lengths)
                    .forEach(rows -> parts.add(new Minibatch(manifest, rows)));
        }
        return List.copyOf(parts);
    }

    private SplittableRandom randomFor(Batch batch, ConsumerSpec consumer) {
        if (seed.isPresent()) {
            return new SplittableRandom(seed.getAsLong());
        }
        // Replicas work on the same rows at the same time.
        return consumer.replicas() > 1 ? new SplittableRandom(Arrays.hashCode(batch.ids())) : new SplittableRandom();
    }

    private static void requireAtLeast(long least, String role, long value) {
        if (value < least) {
            throw new BadInputException(role + " must be at least " + least + ", not " + value);
        }
    }
}
