package io.headrace.internal.rings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeathWatchTest {
    private static final int THREADS = 1000;
    private static final int LONER = THREADS;

    private final BitSet released = new BitSet();
    private int asked;
    private final DeathWatch watch = new DeathWatch(place -> {
        asked++;
        return !released.get(place);
    });

    @BeforeEach
    void connect() {
        IntStream.range(0, THREADS).forEach(place -> watch.add(place, 1));
        watch.add(LONER, 2);
    }

    @Test
    void aProcessCostsAFewQuestionsHoweverManyClientsItHas() {
        released.set(LONER);

        assertThat(watch.findDead()).containsExactly(LONER);
        assertThat(asked).isEqualTo(DeathWatch.ASKED_PER_PROCESS + 1);
    }

    @Test
    void allTheClientsOfADeadProcessAreFoundAtOnceUntilTheyAreRemoved() {
        released.set(0, THREADS);
        assertThat(watch.findDead()).isEqualTo(released.stream().boxed().toList());

        released.stream().forEach(watch::remove);
        assertThat(watch.findDead()).isEmpty();
    }

    @Test
    void oneLockOfManyIsFoundInItsTurn() {
        released.set(THREADS - 1);

        assertThat(IntStream.rangeClosed(0, THREADS / DeathWatch.ASKED_PER_PROCESS)
                        .boxed()
                        .flatMap(_ -> watch.findDead().stream()))
                .containsOnly(THREADS - 1);
    }
}
