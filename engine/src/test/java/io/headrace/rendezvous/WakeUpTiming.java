package io.headrace.rendezvous;

import io.headrace.testing.Background;
import io.headrace.testing.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Prints figures for the performance page. Its name keeps it out of the test run: ask for it with -Dtest. */
class WakeUpTiming {
    private static final int WARM_UP_ROUNDS = 500;
    private static final int ROUNDS = 1000;

    @Test
    void fromSetToTheWaitersReturn() throws Exception {
        try (var redis = RedisServer.start();
                var writer = Rendezvous.open(redis.url(), "run/");
                var reader = Rendezvous.open(redis.url(), "run/")) {
            var random = new Random(1);
            var wakeUpsUs = new long[WARM_UP_ROUNDS + ROUNDS];
            for (int round = 0; round < wakeUpsUs.length; round++) {
                String name = "key" + round;
                var waiter = new Background<>(() -> {
                    reader.get(name, Duration.ofSeconds(10));
                    return System.nanoTime();
                });
                Thread.sleep(Duration.ofNanos(random.nextLong(5_000_000, 15_000_000)));
                long startNs = System.nanoTime();
                writer.set(name, new byte[16]);
                wakeUpsUs[round] = (waiter.result() - startNs) / 1000;
            }
            long[] sorted =
                    Arrays.stream(wakeUpsUs).skip(WARM_UP_ROUNDS).sorted().toArray();
            System.out.printf(
                    "wake-up: median %d us, p90 %d us, p99 %d us, worst %d us%n",
                    sorted[ROUNDS / 2], sorted[ROUNDS * 9 / 10], sorted[ROUNDS * 99 / 100], sorted[ROUNDS - 1]);
        }
    }
}
