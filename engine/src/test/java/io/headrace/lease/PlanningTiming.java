package io.headrace.lease;

import static java.util.stream.Collectors.toMap;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Prints figures for the performance page. Its name keeps it out of the test run: ask for it with -Dtest. */
class PlanningTiming {
    @Test
    void aMillionShards() {
        var random = new Random(1);
        List<Microshard> shards = IntStream.range(0, 1_000_000)
                .mapToObj(i -> new Microshard("shard-" + i, i, random.nextInt(1, 161), 0, 0))
                .toList();
        var planner = new LeasePlanner(LeaseConfig.DEFAULT);
        var ids = new LeaseIds("n", "s", "e", "r", "p", "v");
        time("one lease", () -> planner.plan(ids, 1, Instant.EPOCH, 1000, shards));
        for (int peerCount : new int[] {8, 64, 1024}) {
            Map<String, Long> budgets =
                    IntStream.range(0, peerCount).boxed().collect(toMap(i -> "peer-" + i, _ -> 10_000_000L));
            time("window plan for " + peerCount + " peers", () -> planner.planWindow(1, budgets, shards));
        }
    }

    private static void time(String what, Runnable work) {
        long[] timesMs = LongStream.range(0, 3)
                .map(_ -> {
                    long startNs = System.nanoTime();
                    work.run();
                    return (System.nanoTime() - startNs) / 1_000_000;
                })
                .sorted()
                .toArray();
        System.out.printf("%s: median %d ms%n", what, timesMs[1]);
    }
}
