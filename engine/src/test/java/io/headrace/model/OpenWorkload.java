package io.headrace.model;

import io.headrace.internal.layout.PublicationLayout;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;

/** Makes up the settings and calls by which a job looks into its store and changes it, for a {@link Workload}. */
final class OpenWorkload extends Chooser {
    private static final List<String> NAMES = List.of("weights", "weights", "critic");
    private static final List<Integer> BLOCKS = List.of(1, 1, 3, 70, 200);

    final boolean changesLineup;

    private final boolean isSimulated;
    private final List<String> retained;
    private final boolean ages;
    private final int producers;
    private final boolean publishes;
    private final boolean rewinds;

    /** @param isSimulated whether the model has the host's clock, and the wire */
    OpenWorkload(RandomGenerator random, boolean isSimulated, boolean usesVersions, boolean usesPartitions) {
        super(random);
        this.isSimulated = isSimulated;
        changesLineup = chance(40);
        retained = chance(25) ? List.of(usesPartitions ? oneOf(List.of("a", "*b", "*")) : "*") : List.of();
        ages = isSimulated && !retained.contains("*") && chance(20);
        producers = chance(25) ? random.nextInt(1, 4) : 0;
        publishes = chance(usesVersions ? 50 : 15);
        rewinds = usesVersions && chance(50);
    }

    boolean retains() {
        return !retained.isEmpty();
    }

    void configure(StoreSpec.Builder spec) {
        spec.retain(retained.toArray(String[]::new));
        if (ages) {
            spec.maxAge(Duration.ofSeconds(3));
        }
        if (producers > 0) {
            spec.producers(producers);
        }
    }

    /** Null if the next call should be one of the others. */
    Call next(Model model, List<ConsumerSpec> candidates, boolean ending) {
        if (changesLineup && chance(6)) {
            ConsumerSpec consumer = oneOf(candidates);
            boolean isThere = model.lineup().find(consumer.name()).isPresent();
            return chance(isThere ? 75 : 10)
                    ? new Call.RemoveConsumer(consumer.name())
                    : new Call.AddConsumer(consumer);
        }
        if (publishes && chance(10)) {
            return chance(50)
                    ? new Call.Publish(
                            oneOf(NAMES), Math.max(1, nearVersion(model)), listOf(random.nextInt(1, 4), this::array))
                    : new Call.Latest(oneOf(NAMES), chance(30) ? Row.NONE : Math.max(0, nearVersion(model)));
        }
        if (rewinds && chance(3)) {
            return new Call.Rewind(model.version() - random.nextInt(-1, 3));
        }
        if (chance(rewinds ? 2 : 1)) {
            return chance(50)
                    ? new Call.AwaitVersion(Math.max(0, nearVersion(model)))
                    : new Call.AwaitChange(model.changes.latest());
        }
        // One producer stays until the job is ending.
        return chance(producers == 0 ? 0 : ending ? 20 : 2)
                ? new Call.Finish(random.nextInt(ending ? 0 : 1, producers + 1))
                : null;
    }

    Call scan(List<Long> ids, List<String> fields, String partition) {
        List<String> read = chance(5) ? List.of("misspelled") : someOf(fields, 50);
        List<String> lacking = chance(5) ? List.of("misspelled") : someOf(fields, 20);
        if (!isSimulated) {
            return new Call.Scan(read, partition, lacking);
        }
        return chance(50) ? new Call.Listing(partition, lacking) : new Call.Page(ids, read, lacking);
    }

    private long nearVersion(Model model) {
        return model.version() + random.nextInt(-1, 3);
    }

    private Value array() {
        int blocks = oneOf(BLOCKS);
        byte[] bytes = new byte[blocks * PublicationLayout.BLOCK_BYTES];
        random.nextBytes(bytes);
        return new Value(List.of(blocks), ByteBuffer.wrap(bytes));
    }
}
