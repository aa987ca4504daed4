package io.headrace.spec;

/**
 * Refuses a new store that has no room for a batch of one of its consumers. A kept store is not held to this, since an
 * earlier version may have made it.
 *
 * <p>A store that blocks may be smaller than a batch that can come short: it delivers at the seal, and a put that finds
 * it full says so. One that evicts would instead lose all but its last samples, in silence.
 */
public final class BatchRoom {
    private BatchRoom() {}

    public static void require(StoreSpec spec) {
        spec.consumers().forEach(consumer -> require(spec, consumer));
    }

    public static void require(StoreSpec spec, ConsumerSpec consumer) {
        require(spec, consumer, spec.capacity(), "capacity (" + spec.capacity() + ")");
        long sampleBytes = leastInputBytes(spec, consumer);
        if (sampleBytes > 0) {
            long samples = spec.memoryBytes() / sampleBytes;
            String memory = ByteSize.format(spec.memoryBytes());
            require(spec, consumer, samples, "memory (" + memory + ") has room for with its inputs (" + samples + ")");
        }
    }

    private static void require(StoreSpec spec, ConsumerSpec consumer, long samples, String limit) {
        boolean evicts = spec.whenFull() == WhenFull.EVICT;
        int group = consumer.groupSize();
        if (group > 1 && group > samples) {
            throw refusal(consumer, "group_size (" + group + ")", limit, "no group could ever be complete");
        }
        boolean needsFullBatch = consumer.maxTokens().isEmpty()
                && (evicts || consumer.dropLast() || consumer.select().isRandom());
        if (needsFullBatch && SpecRules.rowsFrom(samples, consumer) < consumer.batch()) {
            throw refusal(consumer, "batch (" + consumer.batch() + ")", limit, "it could never fill");
        }
        if (evicts && consumer.minSize() > samples / group * group) {
            String minSize = "min_size (" + consumer.minSize() + ")" + (group > 1 ? ", in whole groups," : "");
            throw refusal(consumer, minSize, limit, "takes could never start");
        }
    }

    /** Only a declared field of one size is known to take any room. */
    private static long leastInputBytes(StoreSpec spec, ConsumerSpec consumer) {
        long bytes = 0;
        for (String input : consumer.inputs()) {
            Field field = spec.fields().get(input);
            bytes += field != null && field.sizesPerValue() == 0 ? field.unitBytes() : 0;
        }
        return bytes;
    }

    private static RuntimeException refusal(ConsumerSpec consumer, String option, String limit, String result) {
        return consumer.refusal(option + " is more than " + limit + ", so " + result);
    }
}
