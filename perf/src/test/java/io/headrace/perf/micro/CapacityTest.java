package io.headrace.perf.micro;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Cost must not grow with capacity. It is counted in memory touched, which a busy machine does not change. */
class CapacityTest {
    private static final int ROWS = 256;
    /** In a smaller store, the places that a relay touches lie close enough to be mapped together. */
    private static final int SMALL = 1 << 22;
    /** One bit for each slot is 2 MiB, so a single scan of a bitset is well past the slack. */
    private static final int LARGE = 1 << 24;
    /** The kernel maps 64 KiB round each page that is read, and tables do not all start at the same place in that. */
    private static final int SLACK_KIBIBYTES = 512;

    @Test
    void aRelayBesideABacklogTouchesNoMoreInAStoreFourTimesTheSize() throws Throwable {
        long small = touchedByRelays(SMALL);

        assertThat(small).isPositive();
        assertThat(touchedByRelays(LARGE)).isLessThan(small + SLACK_KIBIBYTES);
    }

    @Test
    void aClearTouchesNoMoreBesideEightTimesAsManySamples() throws Throwable {
        assertThat(touchedByClear(SMALL / 4)).isLessThan(touchedByClear(SMALL / 32) + SLACK_KIBIBYTES);
    }

    private static long touchedByClear(int others) throws Throwable {
        try (WatchedStorage storage = new WatchedStorage()) {
            var sequencer = new BareSequencer(
                    storage,
                    BareSequencer.relaySpec(ROWS).capacity(SMALL).memory("1MiB").build());
            for (int put = 0; put < others; put += ROWS) {
                sequencer.putTo("old", ROWS);
            }
            sequencer.putTo("step", ROWS);
            return storage.kibibytesTouchedBy(() -> sequencer.clear("step"));
        }
    }

    /** An eighth of the slots wait for fields that never come. */
    private static long touchedByRelays(int capacity) throws Throwable {
        try (WatchedStorage storage = new WatchedStorage()) {
            var sequencer = new BareSequencer(
                    storage,
                    BareSequencer.relaySpec(ROWS)
                            .capacity(capacity)
                            .memoryBytes(20L * capacity)
                            .build());
            for (int put = 0; put < capacity / 8; put += ROWS) {
                sequencer.put(ROWS, BareSequencer.PROMPT);
            }
            sequencer.relay(ROWS);
            return storage.kibibytesTouchedBy(() -> {
                for (int cycle = 0; cycle < 100; cycle++) {
                    sequencer.relay(ROWS);
                    sequencer.tick();
                }
            });
        }
    }
}
