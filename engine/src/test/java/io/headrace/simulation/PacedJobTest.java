package io.headrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.headrace.pacing.Note;
import io.headrace.pacing.Plan;
import io.headrace.pacing.PlanBuilder;
import io.headrace.pacing.Throughput;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** How fast jobs run, by a simulated clock. */
class PacedJobTest {
    private static final int BATCH = 16;
    private static final int PRODUCERS = 4;
    private static final double CHUNKS_PER_SECOND = 320;
    private static final double WINDOW_SECONDS = 50;
    /** Each episode and each batch takes up to this fraction more or less than the mean. */
    private static final double JITTER = 0.05;

    /** An episode may give from 4 to 12 chunks. */
    enum Regime {
        SUPPLY_LIMITED(Note.SUPPLY_LIMITED, 10),
        PRODUCTION_PACED(Note.PRODUCTION_PACED, 200),
        MEMORY_LIMITED(Note.MEMORY_LIMITED, 40);

        final Note note;
        final double episodesPerSecond;

        Regime(Note note, double episodesPerSecond) {
            this.note = note;
            this.episodesPerSecond = episodesPerSecond;
        }
    }

    private final SplittableRandom random = new SplittableRandom(1);

    @TempDir
    Path directory;

    static Stream<Arguments> jobs() {
        return Stream.of(Regime.values())
                .flatMap(regime -> Stream.of(
                        Arguments.of(regime, Select.OLDEST, 1),
                        Arguments.of(regime, Select.UNIFORM, 1),
                        Arguments.of(regime, Select.PRIORITY, 2)));
    }

    @ParameterizedTest(name = "{0}, {1}, {2} workers")
    @MethodSource("jobs")
    void aJobThatIsMeasuredPlannedAndPacedHoldsThePlannedRates(Regime regime, Select order, int workers)
            throws IOException {
        try (TimedJob job = new TimedJob(
                directory, store(learner(order).reuse(3).maxPending(64)).build())) {
            for (int i = 0; i < PRODUCERS; i++) {
                job.addProducer(about(PRODUCERS / regime.episodesPerSecond));
            }
            for (int i = 0; i < workers; i++) {
                job.addWorker(about(workers * BATCH / CHUNKS_PER_SECOND));
            }
            Plan plan = planFrom(measureAWindow(job, regime), regime, order, workers);
            assertThat(plan.notes()).contains(regime.note);

            job.pace(plan);
            assertHolds(plan, measureAWindow(job, regime));
            job.replaceHost();
            assertHolds(plan, measureAWindow(job, regime));
        }
    }

    @ParameterizedTest
    @EnumSource
    void noWindowHasMoreThanTheCapAndOneBatch(Select order) throws IOException {
        double rate = 100;
        StoreSpec spec = store(learner(order).reuseUntilEvicted().maxRate(rate))
                .whenFull(WhenFull.EVICT)
                .build();
        try (TimedJob job = new TimedJob(directory, spec)) {
            job.addProducer(about(0.01));
            // Every worker stops for a minute, after its first batch from the tenth second on.
            for (int i = 0; i < 3; i++) {
                job.addWorker(() -> job.draws() >= 10 * rate && job.draws() < 10 * rate + 3 * BATCH ? 60 : 0.001);
            }
            job.run(80);
            for (int kills = 0; kills < 20; kills++) {
                job.replaceHost();
                job.run(random.nextDouble(2 * BATCH / rate));
            }
            List<TimedJob.Loan> loans = job.loans();
            for (int first = 0; first < loans.size(); first++) {
                long draws = 0;
                for (TimedJob.Loan last : loans.subList(first, loans.size())) {
                    draws += last.draws();
                    long windowNs = last.atNs() - loans.get(first).atNs();
                    assertThat(draws - BATCH).isLessThanOrEqualTo((long) (rate * windowNs / 1e9));
                }
            }
            assertThat(IntStream.range(1, loans.size())
                            .mapToObj(
                                    i -> loans.get(i).atNs() - loans.get(i - 1).atNs())
                            .filter(gapNs -> gapNs > BATCH * 1e9 / rate))
                    .as("the gaps that are longer than the cap requires")
                    .singleElement()
                    .matches(pauseNs -> pauseNs > 59e9);
        }
    }

    /** Lets the job settle first. However much it waits, its active rates are its true speeds. */
    private static Throughput measureAWindow(TimedJob job, Regime regime) {
        job.run(WINDOW_SECONDS / 5);
        job.measure();
        long putsBefore = job.puts();
        long drawsBefore = job.draws();
        job.run(WINDOW_SECONDS);
        Throughput rates = job.measure();

        assertThat(rates.windowSeconds()).isEqualTo(WINDOW_SECONDS);
        assertThat(rates.acceptedEpisodesPerWallSecond()).isEqualTo((job.puts() - putsBefore) / WINDOW_SECONDS);
        assertThat(rates.trainingChunksPerWallSecond())
                .isCloseTo((job.draws() - drawsBefore) / WINDOW_SECONDS, withinPercentage(1));
        assertThat(rates.acceptedEpisodesPerActiveSecond()).isCloseTo(regime.episodesPerSecond, withinPercentage(1));
        assertThat(rates.trainingChunksPerActiveSecond()).isCloseTo(CHUNKS_PER_SECOND, withinPercentage(1));
        return rates;
    }

    /**
     * Oldest first, a batch is so many different episodes, which all run out together: the next batch's must be made
     * meanwhile, and have room. Each further worker needs room for a batch too.
     */
    private static Plan planFrom(Throughput rates, Regime regime, Select order, int workers) {
        int episodesPerRefill = order.isRandom() ? PRODUCERS : BATCH;
        int leastEpisodes = order.isRandom() ? 2 * PRODUCERS + (workers - 1) * BATCH : 2 * BATCH;
        PlanBuilder plan = Plan.builder()
                .rates(rates)
                .chunksPerEpisode(4, 12, 16)
                .profile("test", "test", true)
                .batchSize(BATCH)
                .producerEnvs(PRODUCERS)
                .firstPublicationP95Seconds((1 + JITTER) * episodesPerRefill / rates.acceptedEpisodesPerActiveSecond())
                .minCacheEpisodes(leastEpisodes);
        if (regime == Regime.MEMORY_LIMITED) {
            plan.latencySafetyFactor(8).memory(leastEpisodes, 1);
        }
        return plan.build();
    }

    private static void assertHolds(Plan plan, Throughput rates) {
        System.out.printf(
                "%.2f of %.2f chunks and %.2f of %.2f episodes a second%n",
                rates.trainingChunksPerWallSecond(),
                plan.trainingChunksPerSecondTarget(),
                rates.acceptedEpisodesPerWallSecond(),
                plan.publicationEpisodesPerSecondTarget());
        assertThat(rates.trainingChunksPerWallSecond())
                .isCloseTo(plan.trainingChunksPerSecondTarget(), withinPercentage(5));
        assertThat(rates.acceptedEpisodesPerWallSecond())
                .isCloseTo(plan.publicationEpisodesPerSecondTarget(), withinPercentage(5));
    }

    private DoubleSupplier about(double seconds) {
        return () -> seconds * random.nextDouble(1 - JITTER, 1 + JITTER);
    }

    private static ConsumerSpec.Builder learner(Select order) {
        return ConsumerSpec.builder("train", BATCH).select(order).seed(1);
    }

    private static StoreSpec.Builder store(ConsumerSpec.Builder learner) {
        return StoreSpec.builder().capacity(1000).memory("64KiB").consumer(learner.build());
    }
}
