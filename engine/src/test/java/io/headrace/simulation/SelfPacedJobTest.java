package io.headrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.headrace.model.PlanModel;
import io.headrace.pacing.Note;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs that the host paces, by a simulated clock. Nobody tells it the speeds. */
class SelfPacedJobTest {
    private static final int BATCH = 16;
    private static final int PRODUCERS = 4;
    private static final int LEAST = 4;
    private static final int MOST = 16;
    /** Each episode and each batch takes up to this fraction more or less than the mean. */
    private static final double JITTER = 0.1;

    private final SplittableRandom random = new SplittableRandom(1);
    private double episodesPerSecond = 100;
    private double drawsPerSecond = 850;
    private double pauseSeconds;

    @TempDir
    Path directory;

    /** From a balance within the range, each side in turn becomes ten times as fast, or as slow, and then as it was. */
    @ParameterizedTest(name = "{0}, {1} workers, min_size {2}, producers rest: {3}")
    @CsvSource({"OLDEST, 1, 1, true", "OLDEST, 2, 1, false", "UNIFORM, 1, 100, false", "PRIORITY, 2, 1, true"})
    void itSettlesAndSettlesAgainAfterEitherSideChangesSpeedTenfold(
            Select order, int workers, int minSize, boolean rests) throws IOException {
        try (TimedJob job =
                new TimedJob(directory, store(learner(order).minSize(minSize)).build())) {
            job.pace(LEAST, MOST);
            staff(job, workers, rests);
            assertSettles(job, 10);
            for (double factor : new double[] {10, 0.1, 0.1, 10}) {
                episodesPerSecond *= factor;
                assertSettles(job, 30);
            }
            for (double factor : new double[] {10, 0.1, 0.1, 10}) {
                drawsPerSecond *= factor;
                assertSettles(job, 30);
            }
        }
    }

    @Test
    void aJobWhoseEpisodesTakeSecondsSettlesToo() throws IOException {
        episodesPerSecond = 0.5;
        drawsPerSecond = 4.25;
        try (TimedJob job =
                new TimedJob(directory, store(learner(Select.UNIFORM)).build())) {
            job.pace(LEAST, MOST);
            staff(job, 1, true);
            job.run(200);
            assertHolds(job, 1000);
            episodesPerSecond *= 10;
            job.run(200);
            assertHolds(job, 1000);
        }
    }

    @Test
    void aNewHostKeepsThePlanAndGoesOnPlanning() throws IOException {
        try (TimedJob job =
                new TimedJob(directory, store(learner(Select.UNIFORM)).build())) {
            job.pace(LEAST, MOST);
            staff(job, 1, true);
            assertSettles(job, 10);
            PlanModel plan = job.plan();

            job.replaceHost();

            assertThat(job.plan()).isEqualTo(plan);
            drawsPerSecond *= 10;
            assertSettles(job, 10);
        }
    }

    @Test
    void aPauseForACheckpointChangesNoPlan() throws IOException {
        try (TimedJob job =
                new TimedJob(directory, store(learner(Select.UNIFORM)).build())) {
            job.pace(LEAST, MOST);
            staff(job, 1, false);
            assertSettles(job, 10);

            pauseSeconds = 5;

            assertThat(budgetsOver(job, 15)).containsOnly(8L);
            assertThat(pauseSeconds).as("the pause that has yet to begin").isZero();
        }
    }

    /** Every sample has had far more draws than the range allows. */
    @Test
    void theFirstPaceOfAnOldBufferDoesNotStopTheLearner() throws IOException {
        episodesPerSecond = 10;
        StoreSpec spec = store(learner(Select.UNIFORM).reuseUntilEvicted().minSize(20))
                .whenFull(WhenFull.EVICT)
                .build();
        try (TimedJob job = new TimedJob(directory, spec)) {
            staff(job, 1, false);
            job.run(5);
            episodesPerSecond = 1;
            job.run(20);
            episodesPerSecond = 200;
            int firstLoan = job.loans().size();

            job.pace(LEAST, MOST);
            assertSettles(job, 30);

            List<TimedJob.Loan> loans =
                    job.loans().subList(firstLoan, job.loans().size());
            for (int i = 1; loans.get(i).atNs() - loans.getFirst().atNs() < 4e9; i++) {
                assertThat((loans.get(i).atNs() - loans.get(i - 1).atNs()) / 1e9)
                        .isLessThanOrEqualTo((1 + JITTER) * BATCH / drawsPerSecond);
            }
        }
    }

    @Test
    void aStoreWithLittleRoomAboveItsMinSizeStillComesDownAndSaysSo() throws IOException {
        StoreSpec spec = store(learner(Select.UNIFORM).reuse(MOST).minSize(100))
                .capacity(130)
                .build();
        episodesPerSecond = 1000;
        try (TimedJob job = new TimedJob(directory, spec)) {
            job.pace(LEAST, MOST);
            staff(job, 1, false);
            job.run(30);

            assertThat(job.plan().quota()).isEqualTo(LEAST);
            assertThat(job.notes()).containsExactly(Note.PRODUCTION_PACED, Note.MEMORY_LIMITED);
        }
    }

    @Test
    void maxRateStaysAndCountsAsTheLearnersSpeed() throws IOException {
        try (TimedJob job = new TimedJob(
                directory, store(learner(Select.UNIFORM).maxRate(550)).build())) {
            job.pace(LEAST, MOST);
            staff(job, 1, false);
            job.run(10);

            assertThat(job.plan().quota()).isEqualTo(5);
            assertThat(job.plan().drawsPerSecond()).isEqualTo(550);
        }
    }

    private void staff(TimedJob job, int workers, boolean rests) {
        for (int i = 0; i < PRODUCERS; i++) {
            DoubleSupplier seconds = () -> about(PRODUCERS / episodesPerSecond);
            if (rests) {
                job.addProducer(seconds);
            } else {
                job.addEagerProducer(seconds);
            }
        }
        for (int i = 0; i < workers; i++) {
            job.addWorker(() -> {
                double seconds = pauseSeconds + about(workers * BATCH / drawsPerSecond);
                pauseSeconds = 0;
                return seconds;
            });
        }
    }

    private void assertSettles(TimedJob job, int seconds) {
        job.run(seconds);
        // Draws come in bursts of a batch of episodes, and the time must span many.
        assertHolds(job, (int) Math.max(10, 25 * BATCH / episodesPerSecond));
    }

    /** The reuse is the best one and stays, and the job runs as fast as that allows. */
    private void assertHolds(TimedJob job, int seconds) {
        double balance = drawsPerSecond / episodesPerSecond;
        long best = Math.clamp((long) balance, LEAST, MOST);
        long drawsBefore = job.draws();
        long putsBefore = job.puts();
        assertThat(job.plan().quota())
                .as("the reuse at a balance of " + balance)
                .isEqualTo(best);

        assertThat(budgetsOver(job, seconds)).containsOnly(best);

        double draws = (double) (job.draws() - drawsBefore) / seconds;
        double puts = (double) (job.puts() - putsBefore) / seconds;
        System.out.printf(
                "balance %5.2f: reuse %2d, %7.1f draws and %6.1f puts a second%n", balance, best, draws, puts);
        assertThat(draws).isCloseTo(Math.min(drawsPerSecond, best * episodesPerSecond), withinPercentage(5));
        assertThat(puts).isCloseTo(draws / best, withinPercentage(10));
        assertThat(job.notes())
                .isEqualTo(
                        balance > MOST
                                ? List.of(Note.SUPPLY_LIMITED)
                                : balance < LEAST ? List.of(Note.PRODUCTION_PACED) : List.of());
    }

    private static List<Long> budgetsOver(TimedJob job, int seconds) {
        List<Long> budgets = new ArrayList<>();
        for (int second = 0; second < seconds; second++) {
            job.run(1);
            budgets.add(job.plan().budget());
        }
        return budgets;
    }

    private double about(double seconds) {
        return seconds * random.nextDouble(1 - JITTER, 1 + JITTER);
    }

    private static ConsumerSpec.Builder learner(Select order) {
        return ConsumerSpec.builder("train", BATCH).select(order).reuse(1).seed(1);
    }

    private static StoreSpec.Builder store(ConsumerSpec.Builder learner) {
        return StoreSpec.builder().capacity(2000).memory("64KiB").consumer(learner.build());
    }
}
