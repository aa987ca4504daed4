package io.headrace;

import static io.headrace.TakeResult.READY;
import static io.headrace.spec.Select.UNIFORM;
import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static io.headrace.testing.Numbers.write;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.headrace.error.SealedException;
import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.pacing.Plan;
import io.headrace.pacing.Throughput;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.OnBothLanes;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How fast a paced job runs is tested under a simulated clock, in {@code PacedJobTest}. */
class PacedStoreTest extends OnBothLanes {
    private static StoreSpec.Builder limited(int batch, double ratio, double slack) {
        return small(train(batch).select(UNIFORM).reuseUntilEvicted().samplesPerInsert(ratio, slack))
                .whenFull(EVICT);
    }

    /** Holds {@code held} samples of {@code budget} draws, refills at 4, and has next to no cap. */
    private static Plan plan(int budget, int held) {
        return Plan.builder()
                .rates(1e9, 1e9 * budget)
                .chunksPerEpisode(budget, budget, budget)
                .profile("test", "test", true)
                .batchSize(4)
                .producerEnvs(1)
                .minCacheEpisodes(held + 1)
                .firstPublicationP95Seconds(1e-12)
                .build();
    }

    private static void putNow(Client client, long... numbers) {
        try (Draft draft = client.draft(numbers.length, ZERO)) {
            write(draft, "x", numbers);
            draft.put();
        }
    }

    private static int takeAll(Client client) {
        int draws = 0;
        for (Batch batch = new Batch(); client.take("train", batch, Duration.ofMillis(1)) == READY; batch.ack()) {
            draws += batch.size();
        }
        return draws;
    }

    @Test
    void aSlackThatCouldDeadlockIsRefusedWithTheLeastThatWorks() {
        assertBadInput(() -> limited(32, 2, 4), "slack must be at least 17");
        assertBadInput(() -> train(4).reuse(2).samplesPerInsert(3).build(), "more than reuse");

        Client client = host(limited(32, 2, 17));
        long draws = 0;
        for (int puts = 1; puts <= 100; puts++) {
            putNow(client, puts);
            draws += takeAll(client);
            assertThat(2L * puts - draws).isBetween(-17L, 17L);
        }
    }

    @Test
    void whicheverSideRunsAheadWaitsAndIsToldWhy() throws Exception {
        Client client = host(limited(4, 2, 6));
        putNow(client, 0, 1, 2);

        assertThatThrownBy(() -> putNow(client, 3))
                .isInstanceOf(StoreFullException.class)
                .hasMessageContainingAll("quota", "`samples_per_insert`");
        Background<long[]> putting = new Background<>(() -> put(client(), 3)).parked();
        next(client, "train");
        putting.result();
        assertThat(takeAll(client)).isEqualTo(8);
        assertThatThrownBy(() -> client.take("train", ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContainingAll("quota", "`samples_per_insert`");
    }

    @Test
    void aPutLargerThanTheSlackGoesInItsTurnOnceTakesHaveStopped() throws Exception {
        Client client = host(limited(4, 1, 4));
        putNow(client, 0);

        Background<long[]> large = new Background<>(() -> put(client(), range(1, 101)));
        Eventually.holds("it waits", () -> client.stats().waitingPuts() == 1);
        assertThatThrownBy(() -> putNow(client, 101)).isInstanceOf(StoreFullException.class);

        assertThat(takeAll(client)).isEqualTo(104);
        large.result();
    }

    @Test
    void aDropIsRefundedAndAnEvictionIsNot() {
        Client client = host(limited(4, 2, 6).capacity(3));
        long[] ids = put(client, 0, 1, 2);

        client.drop(ids[0], ids[1]);
        putNow(client, 3, 4);
        next(client, "train");
        putNow(client, 5, 6);

        assertThat(client.stats().consumer("train").evicted()).isEqualTo(2);
        assertThat(takeAll(client)).isEqualTo(12);
    }

    @Test
    void putsGoOnUntilAnEarlierStageHasABatch() {
        Client client = host(small(ConsumerSpec.builder("train", 2, "x", "y").samplesPerInsert(1, 2))
                .consumer("score", 8, "x"));

        for (int x = 0; x < 8; x++) {
            putNow(client, x);
        }

        assertThatThrownBy(() -> putNow(client, 8)).hasMessageContaining("`samples_per_insert`");
    }

    @Test
    void aSnapshotKeepsTheBalanceAndGivesBackWhatWasLent() {
        Client client = host(limited(4, 2, 6));
        putNow(client, 0, 1, 2);
        next(client, "train");
        client.take("train");

        assertThat(takeAll(restoreAs(limited(4, 2, 6)))).isEqualTo(8);
    }

    @Test
    void aTimeoutNamesTheCapWhichOutlastsASnapshot() {
        StoreSpec.Builder spec = small(train(1).maxRate(0.001));
        Client client = host(spec);
        put(client, 0, 1);
        next(client, "train");

        Client restored = restoreAs(spec);

        assertThatThrownBy(() -> restored.take("train", Duration.ofMillis(5)))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContainingAll("cap", "`max_rate`");
    }

    @Test
    void aCappedTakeIsAnsweredWithoutAnotherCallAndNeverEarly() {
        Client client = host(small(train(2).maxRate(500)));
        put(client, range(0, 22));
        client.seal();

        long startNs = System.nanoTime();
        assertThat(toTheEnd(client, "train")).hasSize(22);
        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThanOrEqualTo(Duration.ofMillis(40));
    }

    @Test
    void aPlanSetsTheQuotaAndHoldsPutsBack() {
        Client client = host(small(train(4)));
        client.pace("train", plan(3, 4));
        putNow(client, 0, 1, 2, 3);

        assertThatThrownBy(() -> putNow(client, 4))
                .isInstanceOf(StoreFullException.class)
                .hasMessageContainingAll("holds 4", "plan");
        assertThat(takeAll(client)).isEqualTo(12);
        putNow(client, 4, 5, 6, 7);
        next(client, "train");
        Client restored = restoreAs(small(train(4)));
        assertThatThrownBy(() -> putNow(restored, 8)).hasMessageContaining("plan");
        assertThat(takeAll(restored)).isEqualTo(8);
    }

    @ParameterizedTest
    @EnumSource
    void aNewPlanCountsTheDrawsAlreadyMade(Select order) {
        Client client = host(small(train(4).select(order).reuse(5)));
        put(client, range(0, 6));
        long drawnOnce = Arrays.stream(next(client, "train")).distinct().count();
        Batch held = client.take("train", ZERO);

        client.pace("train", plan(1, 8));
        held.release();
        assertThat(client.stats().size()).isEqualTo(6 - drawnOnce);
        assertThat(client.stats().consumer("train").dropped()).isZero();

        client.pace("train", plan(8, 8));
        client.seal();
        assertThat(toTheEnd(client, "train")).hasSize(8 * (int) (6 - drawnOnce));
    }

    @ParameterizedTest
    @EnumSource
    void aLowerPlanLeavesTheDrawsForTheLeadTime(Select order) {
        StoreSpec.Builder spec = small(train(4).select(order).reuse(100));
        Client client = host(spec);
        put(client, range(0, 4));
        for (int batches = 0; batches < 20; batches++) {
            next(client, "train");
        }
        Plan plan = Plan.builder()
                .rates(1e9, 2e9)
                .chunksPerEpisode(2, 2, 100)
                .profile("test", "test", true)
                .batchSize(4)
                .producerEnvs(1)
                .firstPublicationP95Seconds(8e-9)
                .build();
        assertThat(plan.refillRemainingChunks()).isBetween(20L, 21L);

        client.pace("train", plan);

        PlanStats during = client.stats().consumer("train").plan().orElseThrow();
        assertThat(during.plannedReuse()).isEqualTo(2);
        assertThat(during.reuse()).isBetween(20L, 26L);
        client.waitForRefill("train", ZERO);
        Client restored = restoreAs(spec);
        assertThat(restored.stats().consumer("train").plan()).hasValue(during);
        for (int batches = 0; batches < 5; batches++) {
            restored.take("train", ZERO).ack();
        }
        putNow(restored, range(4, 20));
        takeAll(restored);
        assertThat(restored.stats().consumer("train").plan().orElseThrow().reuse())
                .isEqualTo(2);
    }

    @Test
    void aRangeHoldsAtOnceAndOutlastsASnapshotUntilAPlanReplacesIt() {
        StoreSpec.Builder spec = small(train(4).select(UNIFORM).reuse(100));
        Client client = host(spec);
        put(client, range(0, 4));
        assertThat(client.stats().consumer("train").plan()).isEmpty();

        client.pace("train", 2, 6);

        Client restored = restoreAs(spec);
        assertThat(restored.stats().consumer("train").plan().orElseThrow().reuseRange())
                .hasValue(new PlanStats.Range(2, 6));
        assertThat(takeAll(restored)).isEqualTo(24);
        restored.pace("train", plan(3, 4));
        PlanStats replaced = restored.stats().consumer("train").plan().orElseThrow();
        assertThat(replaced.reuseRange()).isEmpty();
        assertThat(replaced.notes()).isEqualTo(plan(3, 4).notes());
    }

    @Test
    void aRangeIsRefusedBesideSamplesPerInsert() {
        Client client = host(limited(4, 2, 6));

        assertBadInput(() -> client.pace("train", 2, 6), "`samples_per_insert`");
    }

    @Test
    void aProducerIsWokenAtTheThreshold() throws Exception {
        Client client = host(small(train(4).select(UNIFORM).reuse(1)));
        assertBadInput(() -> client.waitForRefill("train"), "`pace`");
        client.pace("train", plan(3, 4));
        client.waitForRefill("train", ZERO);
        putNow(client, 0, 1, 2, 3);

        Background<Void> producer =
                Background.run(() -> client().waitForRefill("train")).parked();
        next(client, "train");
        assertThatThrownBy(() -> client.waitForRefill("train", ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContainingAll("8 draws left", "refills at 4");
        assertThat(producer.isDone()).isFalse();
        next(client, "train");
        producer.result();

        client.seal();
        assertThatThrownBy(() -> client.waitForRefill("train")).isInstanceOf(SealedException.class);
    }

    @Test
    void aPlanThatCouldNeverLetATakeStartIsRefused() {
        Client client = host(small(train(64).select(UNIFORM).reuse(1).minSize(10)));

        assertBadInput(() -> client.pace("train", plan(8, 9)), "min_size is 10", "min_cache_episodes");
        assertBadInput(() -> client.pace("train", plan(6, 10)), "cannot fill its batch of 64");
        assertBadInput(() -> client.pace("learn", plan(8, 10)), "no consumer `learn`");
    }

    @Test
    void aClientThatOnceSeededTheStoreIsNoBusyProducer() throws Exception {
        Client driver = host(limited(4, 2, 6));
        putNow(driver, 0, 1, 2);
        Background<long[]> producer = new Background<>(() -> put(client(), 3));
        Eventually.holds("it waits", () -> driver.stats().waitingPuts() == 1);
        driver.measure("train");

        // Counted as busy, the driver would leave half of this as active time.
        Thread.sleep(400);
        long restStartNs = System.nanoTime();
        next(driver, "train");
        producer.result();
        Throughput rates = driver.measure("train");

        assertThat(1 / rates.acceptedEpisodesPerActiveSecond())
                .isLessThanOrEqualTo((System.nanoTime() - restStartNs) / 1e9 + 0.1);
    }

    @Test
    void aStoreThatFillsUnderTheLimiterSaysWhy() {
        Client client = host(
                small(train(2).select(UNIFORM).reuse(9).samplesPerInsert(1)).capacity(2));
        putNow(client, 0, 1);
        takeAll(client);

        assertThatThrownBy(() -> putNow(client, 2)).hasMessageContaining("make the two equal");
    }

    @Test
    void aMeasurementCoversTheCallsSinceTheLast() {
        Client client = host(small(train(2).reuse(3)));
        put(client, 0, 1);
        client.measure("train");
        put(client, 2, 3, 4, 5);
        takeAll(client);

        Throughput rates = client.measure("train");

        assertThat(rates.acceptedEpisodesPerWallSecond() * rates.windowSeconds())
                .isCloseTo(4, within(1e-9));
        assertThat(rates.trainingChunksPerWallSecond() * rates.windowSeconds()).isCloseTo(18, within(1e-9));
        assertThat(rates.acceptedEpisodesPerActiveSecond()).isEqualTo(rates.acceptedEpisodesPerWallSecond());
        assertThat(client.measure("train").trainingChunksPerActiveSecond()).isZero();
    }
}
