package io.headrace;

import static io.headrace.spec.Select.PRIORITY;
import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.read;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.headrace.testing.OnBothLanes;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The calls as a user makes them. Their rules are held to a model, in {@code ModelTest} and {@code SimulationTest}. */
class StepsTest extends OnBothLanes {
    @Test
    void aWindowHasARowForEachStepAndRepeatsThoseAtTheEndsOfItsEpisode() {
        Client client = host(small(train(2).window("x", -1, 1)));
        put(client, draft -> draft.episodes(new long[] {7, 8, 7}, new boolean[] {false, false, true}), 1, 50, 2);

        try (Batch batch = client.take("train")) {
            Column x = batch.column("x");
            assertThat(x.windowSteps()).isEqualTo(3);
            assertThat(x.values().toArray(JAVA_LONG)).containsExactly(1, 1, 2, 1, 2, 2);
            assertThat(IntStream.range(0, x.rows()).mapToObj(x::isInEpisode))
                    .containsExactly(false, true, true, true, true, false);
        }
    }

    @Test
    void aMixWeighsItsRowsWithinEachPartition() {
        Client client = host(small(train(8).select(PRIORITY)
                        .reuseUntilEvicted()
                        .mix("demos", 1)
                        .mix("online", 3))
                .whenFull(EVICT));
        put(client, draft -> draft.partition("demos"), 0);
        client.prioritize(put(client, draft -> draft.partition("online"), 1, 3), new double[] {1, 3});

        try (Batch batch = client.take("train")) {
            long[] numbers = read(batch, "x");
            assertThat(IntStream.range(0, 8).mapToObj(batch::partition))
                    .filteredOn("demos"::equals)
                    .hasSize(2);
            for (int row = 0; row < 8; row++) {
                assertThat(batch.weight(row, 1)).isCloseTo(numbers[row] == 0 ? 0.5 : 1.0 / numbers[row], within(1e-12));
            }
        }
    }
}
