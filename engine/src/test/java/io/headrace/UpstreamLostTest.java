package io.headrace;

import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putGrouped;
import static io.headrace.testing.Numbers.putKeyed;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.error.UpstreamLostException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Peer;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class UpstreamLostTest extends StoreFixture {
    private static final Duration GRACE = Duration.ofMillis(150);
    private static final Duration WELL_PAST_GRACE = GRACE.multipliedBy(3);

    private static StoreSpec.Builder twoStages() {
        return small().grace(GRACE)
                .consumer(
                        ConsumerSpec.builder("score", 2, "x").outputs("reward").build())
                .consumer("train", 2, "x", "reward");
    }

    @Test
    void aProducersCrashIsNeverReadAsTheEndOfTheStream() throws Exception {
        Client client = host(small().grace(GRACE).consumer("train", 4, "x"));
        String name = name();
        Peer producer = spawn(() -> put(Client.attach(name), range(0, 5))).finished();

        long startNs = System.nanoTime();
        producer.kill();

        assertThat(next(client, "train")).containsExactly(0, 1, 2, 3);
        assertLost(() -> client.take("train"), producer.name(), "`x`", "died", "train has 1 of 4");
        assertThat(System.nanoTime() - startNs).isGreaterThan(GRACE.toNanos() / 2);
        assertLost(client::join, producer.name());
    }

    @Test
    void aStageKilledBeforeItsFirstAckIsMissedToo() throws Exception {
        Client client = host(twoStages());
        put(client, 0, 1);
        String name = name();
        Peer scorer = spawn(() -> Client.attach(name).take("score")).finished();

        scorer.kill();

        assertLost(() -> client.take("train"), scorer.name(), "`reward`");
    }

    @Test
    void aWriterThatAbortsIsLostUntilAnotherTakesItsPlace() {
        Client client = host(twoStages());
        Client producer = client();
        put(producer, 0);

        producer.abort("line 7 is not JSON");
        assertLost(() -> client.take("score"), "gave up (line 7 is not JSON)");

        try (Client replacement = client()) {
            put(replacement, 1);
        }
        assertThat(client.take("score").size()).isEqualTo(2);
        assertStillWaiting(client, "score");
    }

    @Test
    void aClientThatClosesWithADraftOrABatchOpenIsLost() {
        Client trainer = host(twoStages());
        try (Client producer = client()) {
            put(producer, 0, 1);
        }
        try (Client scorer = client()) {
            scorer.take("score").release();
        }
        assertStillWaiting(trainer, "train");

        try (Client scorer = client()) {
            scorer.take("score");
        }
        assertLost(() -> trainer.take("train"), "`reward`", "batch still open");

        ackWith(trainer.take("score"), "reward");
        try (Client producer = client()) {
            put(producer, 2);
            producer.draft(1);
        }
        assertLost(() -> trainer.take("score"), "`x`", "draft or batch still open");
    }

    @Test
    void anExceptionThatClosesADraftAndThenItsClientIsALoss() {
        Client trainer = host(small().grace(GRACE).consumer("train", 4, "x"));
        try (Client producer = client()) {
            producer.draft(1).close();
            put(producer, 0);
        }
        assertStillWaiting(trainer, "train");

        assertThatThrownBy(() -> {
                    try (Client producer = client();
                            Draft draft = producer.draft(1)) {
                        draft.births(new long[2]);
                    }
                })
                .isInstanceOf(BadInputException.class);
        assertLost(() -> trainer.take("train"), "right after an unfinished draft");
    }

    @Test
    void aStageThatStopsForALostInputPassesTheLossOn() {
        Client trainer = host(small().grace(GRACE).consumer("score", 1, "x").consumer("train", 2, "reward"));
        Client producer = client();
        put(producer, 0);
        producer.abort("out of memory");

        try (Client scorer = client()) {
            assertLost(() -> scorer.batches("score").forEach(batch -> ackWith(batch, "reward")), "out of memory");
        }

        assertLost(() -> trainer.take("train"), "`reward`", "its own upstream was lost");
    }

    @Test
    void aLivingWorkerOfTheStageOrWriterOfTheFieldKeepsHopeAlive() {
        Client trainer = host(twoStages());
        put(client(), 0);
        Client idleScorer = client();
        poll(idleScorer, "score");
        Client lost = client();
        put(lost, 1);
        ackWith(lost.take("score"), "reward");
        next(trainer, "train");

        lost.abort("preempted");

        assertStillWaiting(trainer, "train");
        idleScorer.close();
        assertLost(() -> trainer.take("train"), "`reward`", "preempted");
    }

    @Test
    void aWriterLostAfterTheSealAndItsLastWriteHarmsNobody() {
        Client trainer = host(twoStages());
        Client producer = client();
        put(producer, 0, 1);
        producer.seal();
        producer.abort("crashed on the way out");

        assertStillWaiting(trainer, "train");

        ackWith(client().take("score"), "reward");
        assertThat(toTheEnd(trainer, "train")).containsExactly(0, 1);
    }

    @Test
    void aSealedStoreInWhichNothingMovesNamesTheMissingField() {
        Client client = host(small().grace(GRACE).consumer("train", 2, "x", "reward"));
        long[] ids = put(client, 0, 1, 2);
        amend(client, new long[] {ids[0]}, "reward", 0);
        assertStillWaiting(client, "train");

        client.seal();

        assertLost(() -> client.take("train"), "sealed", "2 samples lack `reward`");
        assertLost(client::join, "2 samples lack `reward`");
        client.drop(ids[1], ids[2]);
        assertThat(toTheEnd(client, "train")).containsExactly(0);
    }

    @Test
    void aSlowStageInASealedStoreIsNeverTakenForLost() throws Exception {
        Client scorer = host(twoStages());
        put(scorer, 0, 1);
        scorer.seal();
        Client trainer = client();
        var trained = new Background<>(() -> toTheEnd(trainer, "train")).parked();

        Thread.sleep(WELL_PAST_GRACE);
        Batch batch = scorer.take("score");
        Thread.sleep(WELL_PAST_GRACE);
        ackWith(batch, "reward");

        assertThat(trained.result()).containsExactly(0, 1);
    }

    @Test
    void aLossIsRememberedByTheNextHost() {
        Client producer = host(twoStages().keep(true));
        put(producer, 0);
        producer.abort("preempted");
        awaitWarning("preempted");
        store.close();

        Client client = host(twoStages().keep(true));

        assertLost(
                () -> client.take("score"), "process " + ProcessHandle.current().pid(), "`x`");
    }

    @Test
    void aProducerThatFailsBeforeItsFirstPutIsLostUntilAnotherPuts() {
        Client trainer = host(twoStages());
        client().abort("no such file");

        assertLost(() -> trainer.take("score"), "may have had samples to put", "no such file");
        put(client(), 0);
        assertStillWaiting(trainer, "score");
    }

    @Test
    void aConsumersOnlyWorkerIsMissedByJoinsAndPutsWithWhatItHeld() {
        Client producer = host(small(train(2)).capacity(2).grace(GRACE));
        putKeyed(producer, 4, 5);
        Client worker = client();
        worker.take("train");
        worker.abort("out of memory");

        assertLost(producer::join, "worked for train", "out of memory", "held the samples `k4`, `k5`");
        assertLost(() -> put(producer, 6), "worked for train");
        poll(client(), "train");
        assertThatThrownBy(() -> producer.join(WELL_PAST_GRACE)).isInstanceOf(TimedOutException.class);
    }

    @Test
    void aLostRankIsMissedThoughTheOthersLive() {
        Client producer = host(small(train(2).ranks(2)).grace(GRACE));
        put(producer, 0, 1);
        next(client(), Source.of("train").rank(0));
        Client lost = client();
        lost.take(Source.of("train").rank(1));
        lost.abort("preempted");

        assertLost(producer::join, "worked for train", "preempted");
    }

    @Test
    void aSlowAmenderIsWaitedForUntilItLeaves() {
        Client trainer = host(small().grace(GRACE).consumer("train", 3, "x", "reward"));
        long[] ids = put(trainer, 0, 1, 2);
        trainer.seal();
        Client amender = client();
        amend(amender, new long[] {ids[0]}, "reward", 0);

        assertStillWaiting(trainer, "train");
        amender.close();
        assertLost(() -> trainer.take("train"), "sealed", "2 samples lack `reward`");
    }

    @Test
    void aReplacementThatWaitsForRoomKeepsHopeAlive() {
        Client trainer = host(small(train(3)).capacity(3).grace(GRACE));
        Client producer = client();
        put(producer, 0, 1);
        producer.abort("preempted");
        Client replacement = client();
        try (Draft draft = replacement.draft(2, Duration.ZERO)) {
            write(draft, "x", 2, 3);
            assertThatThrownBy(draft::put).isInstanceOf(StoreFullException.class);
        }
        var waiting = Background.run(() -> put(replacement, 2, 3)).parked();

        assertStillWaiting(trainer, "train");
        waiting.interrupt().failure();
    }

    @Test
    void aWriterThatOnlyWaitsForItsOwnFieldGivesNoHope() {
        Client trainer = host(small(train(4)).grace(GRACE));
        put(trainer, 0);
        Client actor = client();
        put(actor, 1);
        actor.abort("crashed");

        assertLost(() -> trainer.take("train"), "`x`", "crashed");
    }

    @Test
    void aLostProducersIncompleteGroupsAreDroppedAndNobodyElses() {
        Client client = host(small(train(2).groupSize(2).maxPending(3)).grace(GRACE));
        putGrouped(client, 10);
        try (Client finished = client()) {
            putGrouped(finished, 20);
        }
        Client lost = client();
        putGrouped(lost, 30);
        lost.abort("preempted");

        putGrouped(client, 40, 41);
        putGrouped(client, 11, 21, 31);
        client.seal();
        assertThat(toTheEnd(client, "train")).containsExactly(10, 11, 20, 21, 40, 41);
        assertThat(client.stats().consumer("train").dropped()).isEqualTo(2);
    }

    @Test
    void noClientOfARestoredStoreCountsAsTheProducerOfItsSavedGroups() {
        StoreSpec.Builder spec = small(train(2).groupSize(2)).grace(GRACE);
        putGrouped(host(spec), 10);
        Client inTheSamePlace = restoreAs(spec);
        Client lost = client();
        putGrouped(lost, 20);
        inTheSamePlace.abort("preempted");
        lost.abort("preempted");
        awaitWarning("dropped the incomplete groups");

        Client client = client();
        putGrouped(client, 11, 21);
        client.seal();
        assertThat(toTheEnd(client, "train")).containsExactly(10, 11);
    }

    private static void assertStillWaiting(Client client, String consumer) {
        assertThatThrownBy(() -> client.take(consumer, WELL_PAST_GRACE)).isInstanceOf(TimedOutException.class);
    }

    private static void assertLost(ThrowingCallable wait, String... phrases) {
        assertThatThrownBy(wait).isInstanceOf(UpstreamLostException.class).hasMessageContainingAll(phrases);
    }
}
