package io.headrace.perf.compare;

import io.headrace.error.HeadraceException;
import io.headrace.perf.ChildJvm;
import io.headrace.perf.Subject;
import java.io.IOException;
import java.util.Optional;
import org.openjdk.jmh.util.ListStatistics;

/**
 * A fresh process of each build, timed in pairs of short rounds so that both meet the same noise.
 *
 * @param logRatio the median over the pairs of the logarithm of ours over theirs
 */
record Trial(double ourMicros, double theirMicros, double logRatio, boolean hadTwoCores) {
    private static final long ROUND_NS = 4_000_000;
    private static final long WARM_UP_ROUND_NS = 50_000_000;
    private static final long WARM_UP_NS = 600_000_000;
    /** Well past the threshold that {@link Build} gives the compiler. Only a cycle that is all copying stops short. */
    private static final int COMPILING_CYCLES = 4000;

    private static final long MOST_COMPILING_NS = 3_000_000_000L;
    private static final long TIMING_NS = 1_200_000_000;
    private static final int LEAST_PAIRS = 20;
    private static final int COLD_CYCLES = 1100;

    /** Empty if theirs lacks the workload. */
    static Optional<Trial> run(Subject subject, Build ours, Build theirs) throws IOException {
        try (ChildJvm ourProcess = ours.start(subject);
                ChildJvm theirProcess = theirs.start(subject)) {
            if (ourProcess.answer() == Subject.LACKING) {
                throw new HeadraceException(subject + " does not link against this clone's own build");
            }
            return theirProcess.answer() == Subject.LACKING
                    ? Optional.empty()
                    : Optional.of(
                            subject.isCold() ? timeCold(ourProcess, theirProcess) : time(ourProcess, theirProcess));
        }
    }

    /** A process is cold only once, so there is one pair. Each makes its store when it is asked. */
    private static Trial timeCold(ChildJvm ours, ChildJvm theirs) throws IOException {
        CpuTimes start = CpuTimes.now();
        double ourMicros = timeNs(ours, COLD_CYCLES) / 1e3 / COLD_CYCLES;
        double theirMicros = timeNs(theirs, COLD_CYCLES) / 1e3 / COLD_CYCLES;
        boolean hadTwoCores = CpuTimes.now().hadCoresSince(start, 2);
        return new Trial(ourMicros, theirMicros, Math.log(ourMicros / theirMicros), hadTwoCores);
    }

    private static Trial time(ChildJvm ours, ChildJvm theirs) throws IOException {
        int cycles = warmUp(ours, theirs);
        CpuTimes start = CpuTimes.now();
        ListStatistics ourMicros = new ListStatistics();
        ListStatistics theirMicros = new ListStatistics();
        ListStatistics logRatios = new ListStatistics();
        for (int pair = 0; pair < LEAST_PAIRS || System.nanoTime() - start.wallNs() < TIMING_NS; pair++) {
            boolean oursFirst = pair % 2 == 0;
            double first = timeNs(oursFirst ? ours : theirs, cycles) / 1e3 / cycles;
            double second = timeNs(oursFirst ? theirs : ours, cycles) / 1e3 / cycles;
            ourMicros.addValue(oursFirst ? first : second);
            theirMicros.addValue(oursFirst ? second : first);
            logRatios.addValue(Math.log(oursFirst ? first / second : second / first));
        }
        return new Trial(
                ourMicros.getPercentile(50),
                theirMicros.getPercentile(50),
                logRatios.getPercentile(50),
                CpuTimes.now().hadCoresSince(start, 2));
    }

    /** Both do the same number of cycles. Returns how many make a round. */
    private static int warmUp(ChildJvm ours, ChildJvm theirs) {
        int cycles = 1;
        double leastNs = Double.MAX_VALUE;
        // Counted at the best speed so far, so that time spent compiling or without a core does not count.
        for (long done = 0; done * leastNs < (done < COMPILING_CYCLES ? MOST_COMPILING_NS : WARM_UP_NS); ) {
            // Most of the first cycles' time is the compiler's, which needs only one core.
            boolean atOnce = done < COMPILING_CYCLES;
            ours.tell(cycles);
            long ns = atOnce ? timeNs(theirs, cycles) + ours.answer() : ours.answer() + timeNs(theirs, cycles);
            leastNs = Math.min(leastNs, ns / 2.0 / cycles);
            done += cycles;
            cycles = Math.clamp((long) (WARM_UP_ROUND_NS / leastNs), 1, 4 * cycles);
        }
        return (int) Math.ceil(ROUND_NS / leastNs);
    }

    private static long timeNs(ChildJvm process, int cycles) {
        process.tell(cycles);
        return process.answer();
    }
}
