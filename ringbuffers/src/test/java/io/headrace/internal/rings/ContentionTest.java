package io.headrace.internal.rings;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Waits that come at a steady rate, under a clock of the test's own. */
class ContentionTest {
    private static final long MILLISECOND_NS = 1_000_000;
    private static final long QUICK_NS = 300;

    private final Contention contention = new Contention(0);
    private long nowNs;

    @Test
    void onABusyMachineHardlyAnyWaitGivesItsSliceAway() {
        assertThat(yieldsAmong(1000, 50 * MILLISECOND_NS)).isLessThan(10);
    }

    @Test
    void onceTheMachineIsQuietOneLostSliceStopsYieldsOnlyBriefly() {
        yieldsAmong(1000, 50 * MILLISECOND_NS);
        assertThat(yieldsAmong(1000, QUICK_NS)).isGreaterThan(500);
        assertThat(contention.spinLimit()).isEqualTo(Contention.MAX_SPINS);

        yieldsAmong(1, 3 * MILLISECOND_NS);

        assertThat(yieldsAmong(10, QUICK_NS)).isEqualTo(7);
    }

    private int yieldsAmong(int waits, long eachTakesNs) {
        int yields = 0;
        for (int wait = 0; wait < waits; wait++) {
            if (contention.mayYield(nowNs)) {
                contention.onYield(nowNs, nowNs + eachTakesNs);
                nowNs += eachTakesNs;
                yields++;
            }
            nowNs += 5 * MILLISECOND_NS;
        }
        return yields;
    }
}
