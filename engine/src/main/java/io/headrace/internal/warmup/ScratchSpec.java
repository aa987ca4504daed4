package io.headrace.internal.warmup;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.time.Duration;
import java.util.List;

/** A tiny store whose consumers have the policies of a real one's, so that no other policy's code is compiled. */
public final class ScratchSpec {
    /** The first consumer. It reads {@link #INPUT} and writes {@link #OUTPUT}, and the others read both. */
    public static final String SCORER = "scorer";

    public static final String INPUT = "input";
    public static final String OUTPUT = "output";
    /** No consumer waits for it. */
    public static final String EXTRA = "extra";

    /** Some words of a bitset, and part of another. */
    public static final int BATCH = 144;

    public static final int GROUP_SIZE = 8;

    private static final int MOST_READERS = 3;
    private static final int MOST_REUSE = 2;

    private ScratchSpec() {}

    public static StoreSpec like(StoreSpec real) {
        StoreSpec.Builder spec = StoreSpec.builder()
                .capacity(8 * BATCH)
                .memory("4MiB")
                .grace(Duration.ofSeconds(1))
                .whenFull(
                        real.consumers().stream()
                                        .anyMatch(consumer -> consumer.reuse().isEmpty())
                                ? WhenFull.EVICT
                                : real.whenFull())
                .consumer(ConsumerSpec.builder(SCORER, BATCH, INPUT)
                        .outputs(OUTPUT)
                        .build());
        List<ConsumerSpec> consumers = real.consumers().reversed();
        for (int i = 0; i < Math.min(consumers.size(), MOST_READERS); i++) {
            if (consumers.get(i).outputs().isEmpty() || i == 0) {
                spec.consumer(like(consumers.get(i), "reader-" + i));
            }
        }
        return spec.build();
    }

    /** No limit is ever reached by a client that puts a batch and takes it once for each reuse. */
    private static ConsumerSpec like(ConsumerSpec real, String name) {
        ConsumerSpec.Builder like =
                ConsumerSpec.builder(name, BATCH, INPUT, OUTPUT).select(real.select());
        int reuse = Math.min(real.reuse().orElse(1), MOST_REUSE);
        if (real.reuse().isEmpty()) {
            like.reuseUntilEvicted();
        } else {
            like.reuse(reuse);
            real.maxPending().ifPresent(_ -> like.maxPending(4 * BATCH));
        }
        if (real.groupSize() > 1) {
            like.groupSize(GROUP_SIZE);
        }
        if (real.ranks() > 1) {
            like.ranks(2);
        }
        if (!real.optional().isEmpty()) {
            like.optional(EXTRA);
        }
        real.lengthField().ifPresent(_ -> like.lengthField(INPUT));
        real.maxTokens().ifPresent(_ -> like.maxTokens(Integer.MAX_VALUE));
        real.maxStaleness().ifPresent(_ -> like.maxStaleness(Integer.MAX_VALUE));
        real.chunk().ifPresent(_ -> like.chunk(2, INPUT));
        real.samplesPerInsert().ifPresent(_ -> like.samplesPerInsert(reuse, 8 * BATCH));
        real.ackTimeout().ifPresent(_ -> like.ackTimeout(Duration.ofDays(1)));
        real.maxDeliveries().ifPresent(_ -> like.maxDeliveries(Integer.MAX_VALUE));
        return like.build();
    }
}
