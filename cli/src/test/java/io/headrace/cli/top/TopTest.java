package io.headrace.cli.top;

import static java.util.concurrent.CompletableFuture.runAsync;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.cli.store.StoreArgument;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import io.headrace.pacing.Plan;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jline.utils.AttributedString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopTest extends CommandTest {
    private static StoreSpec.Builder pipeline() {
        return spec().consumer(
                        ConsumerSpec.builder("score", 4, "n").outputs("reward").build())
                .consumer("train", 4, "n", "reward");
    }

    @Test
    void theBusyStageIsTheBottleneckAndTheNextLacksItsField() throws Exception {
        host(pipeline());
        load(10);
        assertThat(frame()).contains("Bottleneck: score, which has no worker and 10 ready.");

        CompletableFuture<Void> trainer = waitingWorker("train");
        try (Batch _ = client.batches("score").iterator().next()) {
            assertThat(frame())
                    .contains("Bottleneck: score, with 1 worker busy 100% of the time and 6 ready.")
                    .containsPattern("\nscore +6 +4 +0 +0 +1 +0% +\\S+\n")
                    .containsPattern("\ntrain +0 +0 +0 +0 +1 +\\d+% +\\S+  `reward` from score \\(10\\)");
        }

        client.fail("out of\ntokens");
        assertThat(trainer).failsWithin(Duration.ofMinutes(1));
        assertThat(frame()).contains("The job has failed: out of\\ntokens");
    }

    @Test
    void aStageThatOutrunsALaterOneIsNotTheBottleneckHoweverLongItsQueue() throws IOException {
        host(pipeline());
        load(100);
        for (int i = 0; i < 3; i++) {
            Batch batch = client.batches("score").iterator().next();
            batch.results().text("reward", List.of("a", "b", "c", "d"));
            batch.ack();
        }

        try (Batch _ = client.batches("train").iterator().next()) {
            assertThat(frame()).contains("Bottleneck: train, with 1 worker busy 100% of the time and 8 ready.");
        }
    }

    @Test
    void withNoQueueTheBottleneckIsUpstream() throws Exception {
        host(spec().consumer("train", 4, "n", "reward"));
        assertThat(frame()).contains("Bottleneck: the producers.");
        load(3);
        assertThat(frame()).contains("Bottleneck: whatever writes `reward` (3).");
    }

    @Test
    void aStageThatItsRateHoldsBackIsNotCalledBusy() throws Exception {
        host(spec().consumer(
                        ConsumerSpec.builder("train", 4, "n").maxRate(0.001).build()));
        load(20);
        assertThat(frameAfterOneBatch()).contains("Bottleneck: train, which is held back by max_rate.");
    }

    @Test
    void aPacedStageIsHeldBackByItsPlan() throws Exception {
        host(spec().consumer("train", 4, "n"));
        load(20);
        client.pace(
                "train",
                Plan.builder()
                        .rates(0.001, 0.001)
                        .chunksPerEpisode(1, 1, 1)
                        .profile("test", "test", true)
                        .batchSize(4)
                        .producerEnvs(1)
                        .minCacheEpisodes(30)
                        .firstPublicationP95Seconds(1)
                        .build());
        assertThat(frameAfterOneBatch())
                .contains(
                        "Bottleneck: train, which is held back by its plan's rate cap.",
                        "train is paced: reuse 1, a buffer of 29, refills at 4 draws, at most 0.00100 draws/s.",
                        "scope_unspecified: the two rates");
    }

    @Test
    void aStageThatPacesItselfShowsItsRange() throws Exception {
        host(spec().consumer("train", 4, "n"));
        client.pace("train", 4, 16);
        assertThat(frame()).contains("train is paced: reuse 4 (range 4 to 16). The host has yet to measure");
    }

    @Test
    void oneSampleMakesABatchIfItMayBeDrawnWithoutEnd() throws Exception {
        host(spec().whenFull(WhenFull.EVICT)
                .consumer(ConsumerSpec.builder("train", 64, "n")
                        .select(Select.UNIFORM)
                        .reuseUntilEvicted()
                        .maxRate(0.001)
                        .build()));
        load(1);
        assertThat(frame()).contains("Bottleneck: train, which has no worker and 1 ready.");
        assertThat(frameAfterOneBatch()).contains("Bottleneck: train, which is held back by max_rate.");
    }

    @Test
    void aTokenBudgetMakesABatchOfFewerSamples() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("train", 512, "n")
                .lengthField("n")
                .maxTokens(10)
                .build()));
        load(20);
        assertThat(frame()).contains("Bottleneck: train, which has no worker and 20 ready.");
    }

    @Test
    void aLossyConsumerHoldsNothingBackAndNeitherDoRetainedSamples() throws IOException {
        host(spec().retain("*"));
        load(10);
        Reading before = Reading.of(StoreArgument.of(store()));
        assertThat(frame())
                .contains("Bottleneck: none. Samples wait for no consumer.")
                .doesNotContain("ready");

        client.addConsumer(ConsumerSpec.builder("log", 4, "n").lossy(true).build());
        assertThat(Reading.of(StoreArgument.of(store())).follows(before)).isFalse();
        assertThat(frame()).contains("Bottleneck: none.").containsPattern("\nlog +10 ");
        client.seal();
        assertThat(frame()).contains("The stream has ended, and the store retains 10 samples.");
    }

    @Test
    void retriesThatWaitAreTheBottleneck() throws IOException {
        host(spec().consumer("score", 2, "n"));
        load(2);
        Batch batch = client.batches("score").iterator().next();
        batch.retry(0);
        batch.delay(Duration.ofHours(1));
        batch.ack();

        assertThat(frame())
                .contains("Bottleneck: score, which is held back by the delay of 1 retried sample.", "delayed");
    }

    @Test
    void partitionsCausesAndMisspellingsAreShown() throws IOException {
        host(spec().consumer("train", 4, "n", "reward"));
        String lines = file("in", lines(2, i -> "{\"n\":0,\"rewrad\":0}"));
        for (String partition : List.of("a", "old", "second")) {
            call("load", store(), lines, "--partition", partition).assertSuccess();
        }
        client.clear("old");

        assertThat(frame())
                .contains("2 in second, 2 in a", "train has dropped 2 cleared")
                .contains("Warning: nobody has written the field `reward`, and nobody reads `rewrad`");
    }

    @Test
    void ratesAreTakenBetweenTwoReadings() throws IOException {
        host(spec().consumer("train", 4, "n"));
        Reading before = Reading.of(StoreArgument.of(store()));
        load(10);
        client.seal();
        drain("train");
        Reading after = Reading.of(StoreArgument.of(store()));
        long twoSecondsLater = before.timeNs() + 2_000_000_000L;

        Flow flow = Flow.between(before, new Reading(twoSecondsLater, after.stats(), after.lacking()));

        assertThat(String.join("\n", Frame.of("s", flow, 200)))
                .contains("put     10 at 5/s", "The stream has ended.")
                .containsPattern("\ntrain +0 +0 +10 +5 ");
    }

    @Test
    void atAnyWidthNoLineOverflowsAndNoNameDrivesTheTerminal() throws IOException {
        host(spec().consumer("a\033[2J%s\u202e", 4, "n", "b\u009b\n")
                .consumer("训练".repeat(30), 4, "n")
                .consumer("e\u0301 😀 ".repeat(9), 4, "n"));
        load(10);
        Reading reading = Reading.of(StoreArgument.of(store()));

        for (int width = 1; width <= 250; width++) {
            for (AttributedString line : Frame.of("s\007", Flow.between(reading, reading), width)) {
                assertThat(line.columnLength()).isLessThanOrEqualTo(width);
                assertThat(line.toString()).doesNotContainPattern("[\\p{Cc}\\p{Cs}\\u202e]");
            }
        }
    }

    @Test
    void aPipeGetsOnePlainFrameEvenFromADeadHost() throws IOException {
        String spec = "name = 's'\ncapacity = 100\nmemory = '1MiB'\nconsumers.c = { inputs = ['n'], batch = 4 }"
                + "\nconsumers.w = { inputs = ['n'], batch = 40 }";
        Running host = cli.start("serve", file("s.toml", spec));
        load(10);
        cli.start("take", "s", "w")
                .await(() -> Reading.of(StoreArgument.of(store()))
                                .stats()
                                .consumer("w")
                                .waitingWorkers()
                        == 1);
        host.kill();

        assertThat(cli.run("top", "s").assertSuccess().out())
                .contains("no host", "10%  10 of 100", "The host is gone")
                .containsPattern("\nc +10 +0 +0 ")
                .containsPattern("\nw +10 +0 +0 +0 +1 +100% ")
                .doesNotContain("\033");
        assertThat(cli.run("top", "s", "--json").assertSuccess().json())
                .isEqualTo(cli.run("stats", "s", "--json").json());
        call("top", store() + "-not").assertFailure(2, "there is no store");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {"9999 9,999", "12345 12K", "999999 1M", "1250001 1.3M", "45000000000 45B"})
    void numbersAreShortened(long number, String text) {
        assertThat(Figures.brief(number)).isEqualTo(text);
    }

    private void load(int samples) throws IOException {
        call("load", store(), file("in", numbered(samples))).assertSuccess();
    }

    private CompletableFuture<Void> waitingWorker(String consumer) throws InterruptedException {
        CompletableFuture<Void> worker = runAsync(
                () -> {
                    try (Client own = Client.attach(store())) {
                        own.batches(consumer).forEach(Batch::ack);
                    }
                },
                work -> new Thread(work).start());
        while (client.stats().consumer(consumer).waitingWorkers() == 0) {
            Thread.sleep(1);
        }
        return worker;
    }

    /** Once a worker of `train` has had a batch and waits for the next. Ends the job. */
    private String frameAfterOneBatch() throws InterruptedException {
        CompletableFuture<Void> trainer = waitingWorker("train");
        while (client.stats().consumer("train").acked() == 0
                || client.stats().consumer("train").waitingWorkers() == 0) {
            Thread.sleep(1);
        }
        String frame = frame();
        client.fail("over");
        assertThat(trainer).failsWithin(Duration.ofMinutes(1));
        return frame;
    }

    private String frame() {
        Reading now = Reading.of(StoreArgument.of(store()));
        List<AttributedString> lines = Frame.of("s", Flow.between(now, now), 200);
        return String.join("\n", lines);
    }
}
