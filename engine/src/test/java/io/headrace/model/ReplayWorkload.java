package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Makes up the settings and calls of replay, for a {@link Workload}. */
final class ReplayWorkload extends Chooser {
    /** The fields that can be cut to windows together, if they are equally long. */
    static final List<String> EPISODE = List.of("tokens", "image");

    /** Sums of these are exact, and so is a limiter's balance. */
    private static final List<Double> RATIOS = List.of(0.25, 0.5, 1.0, 1.0, 1.5, 2.0, 4.0);

    private static final List<Double> RATES = List.of(1e6, 1e6, 1e6, 40.0, 3.0);
    private static final List<Double> PRIORITIES = List.of(0.0, 0.0, -0.0, 0.3, 1.0, 2.0, 7.0, 1e-12, 1e12);
    private static final List<Double> WRONG_PRIORITIES = List.of(-1.0, Double.NaN, Double.POSITIVE_INFINITY);

    final boolean evicts;

    final boolean hasSteps;
    private final boolean isSimulated;
    private final boolean paces;
    private final boolean pacesByItself;
    private final int mostRows;

    /** @param isSimulated whether the model can see evictions and the host's clock */
    ReplayWorkload(RandomGenerator random, int mostRows, boolean isSimulated) {
        super(random);
        this.mostRows = mostRows;
        this.isSimulated = isSimulated;
        evicts = isSimulated && chance(50);
        paces = isSimulated && chance(60);
        pacesByItself = paces && chance(40);
        hasSteps = chance(35);
    }

    Select order() {
        return oneOf(List.of(Select.values()));
    }

    /** Returns its min_size. */
    int configure(ConsumerSpec.Builder consumer, Select order, int batch, boolean isLossy) {
        int reuse = evicts && chance(40) ? Integer.MAX_VALUE : random.nextInt(1, 5);
        (reuse == Integer.MAX_VALUE ? consumer.reuseUntilEvicted() : consumer.reuse(reuse))
                .select(order)
                .alpha(oneOf(List.of(1.0, 1.0, 0.6, 2.0, 0.0)))
                .seed(random.nextLong());
        int minSize = chance(30) ? random.nextInt(batch + mostRows) + 1 : 1;
        consumer.minSize(minSize);
        if (!isLossy && chance(35)) {
            double ratio = Math.min(reuse, oneOf(RATIOS));
            consumer.samplesPerInsert(ratio, (batch + ratio) / 2 * oneOf(List.of(1, 1, 2, 6)));
        }
        if (isSimulated && chance(20)) {
            consumer.maxRate(oneOf(RATES));
        }
        return minSize;
    }

    /** Returns whether the consumer now has chunks. */
    boolean mayChunk(ConsumerSpec.Builder consumer, List<String> inputs) {
        String[] fields = (chance(75) ? EPISODE.stream() : Stream.of("frame"))
                .filter(inputs::contains)
                .toArray(String[]::new);
        if (fields.length == 0 || chance(40)) {
            return false;
        }
        consumer.chunk(oneOf(List.of(1, 3, 8, 1400)), fields);
        return true;
    }

    /** Returns the steps that they span. */
    int addWindows(ConsumerSpec.Builder consumer, List<String> fields) {
        for (String field : fields) {
            int first = random.nextInt(-3, 2);
            consumer.window(field, first, first + random.nextInt(1, 4));
        }
        return consumer.build().windowSteps();
    }

    void addMix(ConsumerSpec.Builder consumer) {
        consumer.mix("a", oneOf(RATIOS)).mix("b", oneOf(RATIOS));
    }

    /** Mostly of this client's own episodes. */
    List<Call.Step> steps(int client, int count) {
        return listOf(
                count,
                () -> new Call.Step(10L * (chance(97) ? client : random.nextInt(4)) + random.nextInt(2), chance(12)));
    }

    /** Null if the next call should be one of the others. */
    Call next(Model model, List<Long> ids) {
        ConsumerModel consumer = oneOf(model.consumers());
        boolean isLent = consumer.replay.lent() > 0;
        boolean isDue = pacesByItself && consumer.replay.plan == null && consumer.acked > 0;
        if (paces && chance(isDue ? 50 : !isLent ? 3 : model.isSealed() ? 25 : 10)) {
            if (chance(pacesByItself ? 90 : 10)) {
                int least = random.nextInt(chance(3) ? 0 : 1, 4);
                return new Call.PaceByItself(
                        consumer.spec.name(), least, least + random.nextInt(chance(3) ? -1 : 0, 4));
            }
            return new Call.Pace(
                    consumer.spec.name(),
                    random.nextInt(chance(3) ? 0 : 1, 6),
                    random.nextInt(2, 8),
                    oneOf(RATES),
                    random.nextInt(1, 5 * mostRows + 1),
                    random.nextInt(4 * mostRows));
        }
        if (paces && chance(consumer.replay.plan == null ? 1 : 8)) {
            return new Call.Refill(consumer.spec.name());
        }
        return chance(model.priorities().areUsed() ? 10 : 1) ? new Call.Prioritize(ids, priorities(ids.size())) : null;
    }

    List<Double> priorities(int count) {
        List<Double> choices = chance(15) ? List.of(0.0) : PRIORITIES;
        boolean isCareless = chance(5);
        return listOf(count, () -> oneOf(isCareless && chance(50) ? WRONG_PRIORITIES : choices));
    }
}
