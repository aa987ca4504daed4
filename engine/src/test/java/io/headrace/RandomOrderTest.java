package io.headrace;

import static io.headrace.spec.Select.PRIORITY;
import static io.headrace.spec.Select.UNIFORM;
import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Numbers.concat;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RandomOrderTest extends StoreFixture {
    /** Chi-squared with 9 degrees of freedom passes this once in a thousand seeds. */
    private static final double CHI_SQUARED_LIMIT = 27.88;

    private static StoreSpec.Builder endless(ConsumerSpec.Builder consumer) {
        return small(consumer.reuseUntilEvicted().seed(1)).whenFull(EVICT);
    }

    private static long[] putWith(Client client, double... priorities) {
        return put(client, draft -> draft.priorities(priorities), range(0, priorities.length));
    }

    /** Draws 100 batches of samples numbered from 0, and checks each row's probability and the counts. */
    private static void assertDrawnBy(Client client, double... weights) {
        double total = Arrays.stream(weights).sum();
        long[] counts = new long[weights.length];
        for (int i = 0; i < 100; i++) {
            try (Batch batch = client.take("train", ZERO)) {
                long[] numbers = read(batch, "x");
                for (int row = 0; row < numbers.length; row++) {
                    counts[(int) numbers[row]]++;
                    assertThat(batch.probability(row))
                            .isPositive()
                            .isCloseTo(weights[(int) numbers[row]] / total, within(1e-12));
                }
                batch.ack();
            }
        }
        assertThat(chiSquared(counts, weights)).isLessThan(CHI_SQUARED_LIMIT);
    }

    private static double chiSquared(long[] counts, double[] weights) {
        double perWeight = Arrays.stream(counts).sum() / Arrays.stream(weights).sum();
        return IntStream.range(0, counts.length)
                .filter(i -> weights[i] > 0)
                .mapToDouble(i -> Math.pow(counts[i] - weights[i] * perWeight, 2) / (weights[i] * perWeight))
                .sum();
    }

    @Test
    void uniformDrawsIgnorePriorities() {
        Client client = host(endless(train(256).select(UNIFORM)));
        putWith(client, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);

        assertDrawnBy(client, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
    }

    @Test
    void priorityDrawsFollowThePowerAlpha() {
        Client client = host(endless(train(256).select(PRIORITY).alpha(0.5)));
        putWith(client, 0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100);

        assertDrawnBy(client, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    }

    @Test
    void withEveryPriorityZeroTheDrawIsUniform() {
        Client client = host(endless(train(256).select(PRIORITY)));
        long[] ids = putWith(client, 0, 0, 0, 0, 7, 0, 0, 0, 0, -0.0);
        client.prioritize(new long[] {ids[4]}, new double[] {0});

        assertDrawnBy(client, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
    }

    @Test
    void prioritiesAtTheEndsOfTheRangeKeepTheirRatio() {
        Client client = host(endless(train(256).select(PRIORITY)));
        long[] ids = putWith(client, Double.MAX_VALUE, Double.MAX_VALUE, Double.MAX_VALUE / 2);
        assertDrawnBy(client, 2, 2, 1);

        client.prioritize(ids, new double[] {0, Double.MIN_VALUE, 0});
        assertDrawnBy(client, 0, 1, 0);
    }

    /** The second row of a batch is drawn from what the first left: with reuse 1, a draw without replacement. */
    @Test
    void aSampleThatRunsOutLeavesTheRestTheirProportions() {
        Client client = host(small(train(2).select(PRIORITY).reuse(1).seed(2)));
        double[] priorities = {100, 1, 2, 3, 4, 5, 6, 7, 8, 9};
        putWith(client, priorities);
        long[] seconds = new long[priorities.length];
        for (int i = 0; i < 20_000; i++) {
            try (Batch batch = client.take("train", ZERO)) {
                seconds[(int) read(batch, "x")[1]]++;
            }
        }

        double[] expected = new double[priorities.length];
        for (int first = 0; first < expected.length; first++) {
            for (int second = 0; second < expected.length; second++) {
                expected[second] +=
                        first == second ? 0 : priorities[first] * priorities[second] / (145 - priorities[first]);
            }
        }
        assertThat(chiSquared(seconds, expected)).isLessThan(CHI_SQUARED_LIMIT);
    }

    @Test
    void aSampleWithNoPriorityGetsTheHighestAmongTheLiveOnes() {
        Client client = host(endless(train(256).select(PRIORITY)));
        long[] ids = putWith(client, 0.25, 0.5);
        put(client, 2);
        client.prioritize(new long[] {ids[0], ids[0], ids[1] + 4096}, new double[] {90, 3, 80});
        client.prioritize(new long[] {ids[0]}, new double[] {1});
        put(client, 3);

        assertDrawnBy(client, 1, 0.5, 0.5, 1);
    }

    @Test
    void prioritiesFollowTheirRowsWhenBirthsReorderThem() {
        Client client = host(endless(train(256).select(PRIORITY)));
        put(
                client,
                draft -> {
                    draft.births(new long[] {30, 10, 20});
                    draft.priorities(new double[] {1, 2, 5});
                },
                0,
                1,
                2);

        assertDrawnBy(client, 1, 2, 5);
    }

    @Test
    void aWrongPriorityChangesNothing() {
        Client client = host(endless(train(256).select(PRIORITY)));
        long[] ids = putWith(client, 1, 3);

        for (double wrong : new double[] {Double.NaN, Double.POSITIVE_INFINITY, -1e-300}) {
            assertBadInput(() -> client.prioritize(ids, new double[] {50, wrong}), "finite", "index 1");
            assertBadInput(() -> putWith(client, 50, wrong), "finite", "index 1");
        }
        assertBadInput(() -> client.prioritize(ids, new double[1]), "1 priorities for 2 ids");
        put(client, 2);

        assertDrawnBy(client, 1, 3, 3);
    }

    @Test
    void aLatePriorityLeavesTheSlotsNextSampleAlone() {
        Client client = host(endless(train(256).select(PRIORITY)).capacity(2));
        long[] evicted = putWith(client, 5, 5);
        putWith(client, 1, 2);

        assertThat(client.prioritize(evicted, new double[] {9, 0})).isZero();
        assertDrawnBy(client, 1, 2);
    }

    @Test
    void aPartitionIsDrawnByTheWeightThatItHolds() {
        Client client = host(endless(train(1).select(PRIORITY)));
        client.prioritize(concat(List.of(putTo(client, "a", 0, 1), putTo(client, "b", 2))), new double[] {1, 1, 6});

        assertDrawnBy(client, 1, 1, 6);
        try (Batch batch = client.take(Source.of("train").partition("a"))) {
            assertThat(batch.partition()).isEqualTo("a");
            assertThat(batch.probability(0)).isEqualTo(0.5);
        }
    }

    @Test
    void aSeedRepeatsTheDrawsAndNoSeedDoesNot() {
        assertThat(firstDraws(train(64).seed(7))).isEqualTo(firstDraws(train(64).seed(7)));
        assertThat(firstDraws(train(64).seed(7)))
                .isNotEqualTo(firstDraws(train(64).seed(8)));
        assertThat(firstDraws(train(64))).isNotEqualTo(firstDraws(train(64)));
    }

    private long[] firstDraws(ConsumerSpec.Builder consumer) {
        Client client = host(small(consumer.select(UNIFORM).reuse(9)));
        put(client, range(0, 100));
        long[] drawn = concat(List.of(next(client, "train"), next(client, "train")));
        client.close();
        store.close();
        return drawn;
    }

    @Test
    void aSnapshotKeepsPrioritiesAndSoTheHighest() {
        StoreSpec.Builder spec = endless(train(256).select(PRIORITY));
        Client client = host(spec);
        client.prioritize(putWith(client, 8, 2, 0), new double[] {1, 2, 0});

        Client restored = restoreAs(spec);
        put(restored, 3);

        assertDrawnBy(restored, 1, 2, 0, 2);
    }
}
