package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.keys;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putKeyed;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.headrace.error.HostLostException;
import io.headrace.error.TimedOutException;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.Eventually;
import io.headrace.testing.Peer;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HostDeathTest extends StoreFixture {
    private static StoreSpec.Builder kept() {
        return small().capacity(64)
                .memory("1MiB")
                .keep(true)
                .consumer("score", 4, "x")
                .consumer("train", 4, "x", "blob", "reward");
    }

    @Test
    void aPipelineRunsOnThroughKillsOfItsHostAndEachCallIsAppliedOnce() throws Exception {
        Peer host = spawnHost();
        Client producer = attach();
        Client scorer = attach();
        Client trainer = attach();
        Client watcher = attach();
        var stop = new AtomicBoolean();
        var produced = new Background<>(() -> {
            long count = 0;
            for (; !stop.get(); count += 3) {
                Blobs.put(producer, 5000, range(count, count + 3));
            }
            producer.seal();
            return count;
        });
        var scored = Background.run(() -> scorer.batches("score").forEach(batch -> ackWith(batch, "reward")));
        var trained = new Background<>(() -> {
            long count = 0;
            for (Batch batch : trainer.batches("train")) {
                assertThat(Blobs.check(batch, "blob")).isEqualTo(range(count, count + batch.size()));
                assertThat(read(batch, "reward")[0]).isEqualTo(10 * count);
                count += batch.size();
            }
            return count;
        });

        for (int kills = 0; kills < 6; kills++) {
            long goal = watcher.stats().put() + 1000;
            Eventually.holds("the pipeline moves", () -> watcher.stats().put() > goal || trained.isDone());
            host.kill();
            host = spawnHost();
        }
        stop.set(true);

        long count = trained.result();
        scored.result();
        assertThat(produced.result()).isEqualTo(count).isEqualTo(watcher.stats().put());
        assertThat(watcher.stats().consumers().values())
                .allMatch(consumer -> consumer.acked() == count && consumer.redelivered() == 0);
    }

    @Test
    void batchesDraftsKeysAndPendingCallsOutliveTheHost() throws Exception {
        Peer host = spawnHost();
        Client client = attach();
        long[] ids = putKeyed(client, range(0, 7));
        Batch held = client.take("score");
        write(held.results(), "reward", 5, 6, 7, 8);
        Client taker = attach();
        var take = new Background<>(() -> next(taker, "score")).parked();
        Client producer = attach();
        Draft draft = producer.draft(1);
        write(draft, "x", 7);

        host.kill();
        var put = new Background<>(() -> draft.put()).parked();
        assertThat(read(held, "x")).containsExactly(0, 1, 2, 3);
        assertThat(client.stats().hostAlive()).isFalse();
        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);
        Client local = host(kept());

        assertThat(put.result()).hasSize(1);
        assertThat(take.result()).containsExactly(4, 5, 6, 7);
        held.ack();
        assertThat(local.find(keys(range(0, 7)))).isEqualTo(ids);
        assertBadInput(() -> putKeyed(local, 6), "already live");
        assertThat(read(local.get(Arrays.copyOf(ids, 4), "reward"), "reward")).containsExactly(5, 6, 7, 8);
        assertThat(local.stats().put()).isEqualTo(8);
    }

    @Test
    void quotasPrioritiesTheLimiterAndAPlanOutliveTheHost() throws Exception {
        String name = name();
        Peer host =
                spawn(() -> Store.create(name, SnapshotFixture.REPLAY.spec())).finished();
        Client worker = attach();
        ReplayJob.begin(worker);
        Client client = attach();

        host.kill();
        spawn(() -> Store.create(name, SnapshotFixture.REPLAY.spec())).finished();

        assertThat(client.stats().consumer("train").lent()).isEqualTo(2);
        worker.close();
        Eventually.holds(
                "its batch is back", () -> client.stats().consumer("train").lent() == 0);
        ReplayJob.assertCarriesOn(client);
    }

    @Test
    void aLearnerDrawsEverySampleItsQuotaOfTimesThroughKillsOfItsHost() throws Exception {
        String name = name();
        Peer.Job hosting = () -> Store.create(
                name,
                small(train(3).select(Select.PRIORITY).reuse(3).samplesPerInsert(3, 60))
                        .keep(true)
                        .build());
        Peer host = spawn(hosting).finished();
        Client producer = attach();
        Client learner = attach();
        Client watcher = attach();
        var stop = new AtomicBoolean();
        var produced = new Background<>(() -> {
            long count = 0;
            for (; !stop.get(); count += 2) {
                put(producer, count, count + 1);
            }
            producer.seal();
            return count;
        });
        var drawn = new Background<>(() -> {
            LongStream.Builder numbers = LongStream.builder();
            for (Batch batch : learner.batches("train")) {
                Arrays.stream(read(batch, "x")).forEach(numbers);
                learner.prioritize(batch.ids(), new double[] {0, 0.5, 2});
            }
            return numbers.build().sorted().toArray();
        });

        for (int kills = 0; kills < 2; kills++) {
            long goal = watcher.stats().put() + 500;
            Eventually.holds("the job moves", () -> watcher.stats().put() > goal || drawn.isDone());
            host.kill();
            host = spawn(hosting).finished();
        }
        stop.set(true);

        assertThat(drawn.result())
                .isEqualTo(LongStream.range(0, 3 * produced.result())
                        .map(draw -> draw / 3)
                        .toArray());
    }

    @Test
    void whatTheHostsOwnThreadsHeldGoesToOthersAndItsSealStands() throws Exception {
        String name = name();
        spawn(() -> {
                    Client client = Store.create(name, kept().build()).client();
                    put(client, range(0, 6));
                    client.seal();
                    client.take("score");
                })
                .finished()
                .kill();

        Client client = host(kept());

        assertThat(toTheEnd(client, "score")).containsExactlyInAnyOrder(range(0, 6));
        assertThat(client.stats().clients()).isOne();
    }

    @Test
    void aThreadsClientCarriesOnWhenItsStoreIsClosedAndResumed() {
        Client client = host(kept());
        put(client, range(0, 4));
        Batch batch = client.take("score");

        store.close();
        host(kept());

        ackWith(batch, "reward");
        assertThat(client.stats().consumer("score").acked()).isEqualTo(4);
    }

    @Test
    void withNoNewHostEveryCallEndsInHostLostAfterTheGrace() throws Exception {
        String name = name();
        Peer host = spawn(
                () -> Store.create(name, kept().grace(Duration.ofMillis(400)).build()));
        Client waiter = attach();
        Client poller = attach();
        Client producer = attach();
        var take = new Background<>(() -> waiter.take("score")).parked();

        long startNs = System.nanoTime();
        host.kill();

        assertThat(take.failure())
                .isInstanceOf(HostLostException.class)
                .hasMessageContainingAll(host.name(), "has died", "0.4 s (`grace`)");
        assertThat(System.nanoTime() - startNs).isGreaterThan(400_000_000);
        assertThatThrownBy(() -> Eventually.holds("a poll fails", () -> poll(poller, "score") != TIMED_OUT))
                .isInstanceOf(HostLostException.class);
        assertThatThrownBy(() -> put(producer, 1)).isInstanceOf(HostLostException.class);
        assertThatThrownBy(() -> Client.attach(name, Duration.ZERO)).hasMessageContaining("has no host");
    }

    @Test
    void aStoppedHostIsAliveAndATakeThatGaveUpOnItStrandsNoBatch() throws Exception {
        String name = name();
        Peer host = spawn(() -> Store.create(name, kept().grace(Duration.ZERO).build()));
        Client client = attach();
        put(client, range(0, 4));
        host.process().pause();

        assertThatThrownBy(() -> client.take("score", Duration.ofMillis(10)))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContainingAll(host.name(), "has not answered");
        assertBadInput(() -> host(kept()), "is live");
        host.process().resume();

        assertThat(next(client, "score")).containsExactly(0, 1, 2, 3);
        assertThat(client.stats().consumer("score").redelivered()).isZero();
    }

    @Test
    void aPutThatGaveUpOnAStoppedHostDoesNotLandWhenItGoesOn() throws Exception {
        Peer host = spawnHost();
        Client producer = attach();
        Client watcher = attach();
        put(producer, 0);
        host.process().pause();

        var put = Background.run(() -> {
            Thread.currentThread().interrupt();
            put(producer, 1);
        });
        assertThat(put.failure()).isInstanceOf(HostLostException.class).hasMessageContaining("outcome is unknown");
        host.process().resume();

        put(watcher, 2);
        watcher.seal();
        assertThat(toTheEnd(watcher, "score")).containsExactly(0, 2);
    }

    @Test
    void aSnapshotThatWasInterruptedDoesNotAppearLater() throws Exception {
        Peer host = spawnHost();
        Client client = attach();
        Path file = folder.resolve("snapshot");
        host.process().pause();
        var snapshot = Background.run(() -> client.snapshot(file, new byte[8 << 20]))
                .parked()
                .interrupt();
        host.process().resume();

        var _ = catchThrowable(snapshot::result);
        boolean hadLanded = Files.exists(file);
        attach().snapshot(folder.resolve("after it"), new byte[0]);

        assertThat(Files.exists(file)).isEqualTo(hadLanded);
    }

    @Test
    void resumingUnderAnotherSpecIsRefusedWithTheDifferenceAndHarmsNothing() {
        put(host(kept()), range(0, 4));
        store.close();

        assertBadInput(() -> host(kept().capacity(128)), "another spec", "capacity is 64, not 128");
        assertBadInput(() -> host(kept().consumer("log", 2)), "consumers.log.batch is unset, not 2");
        assertBadInput(() -> host(kept().keep(false)), "keep is true, not false");

        assertThat(next(host(kept()), "score")).containsExactly(0, 1, 2, 3);
    }

    @Test
    void theDeathOfAnUnkeptStoreIsNeverACleanEndEvenIfAnotherTakesItsName() throws Exception {
        String name = name();
        Peer host = spawn(() -> {
            Client client = Store.create(name, kept().keep(false).build()).client();
            put(client, 1);
            client.seal();
        });
        host.finished();
        Client waiter = attach();
        Client idler = attach();
        var take = new Background<>(() -> waiter.take("train")).parked();

        host.kill();

        assertThat(take.failure()).isInstanceOf(HostLostException.class).hasMessageContaining(host.name());
        host(kept().keep(false)).seal();
        assertThatThrownBy(() -> idler.take("train")).isInstanceOf(HostLostException.class);
    }

    @Test
    void resumeTakesOverFromADeadHostEvenIfTheStoreIsNotKept() throws Exception {
        String name = name();
        assertBadInput(() -> Store.resume(name), "there is no store");
        Peer host = spawn(() ->
                        put(Store.create(name, kept().keep(false).build()).client(), range(0, 4)))
                .finished();
        assertBadInput(() -> Store.resume(name), "is live");
        host.kill();

        try (Store resumed = Store.resume(name)) {
            assertThat(resumed.hasResumed()).isTrue();
            assertThat(next(attach(), "score")).containsExactly(0, 1, 2, 3);
        }

        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aProducerThatReplacesADeadOneCanTrustTheCountOfPuts() throws Exception {
        Peer host = spawnHost();
        String name = name();
        Peer producer = spawn(() -> {
            Client client = Client.attach(name);
            put(client, 0);
            Peer.checkpoint();
            new Background<>(() -> put(client, 1)).parked();
        });
        producer.atCheckpoint();
        host.process().pause();
        producer.proceed().finished().kill();
        var replaced = new Background<>(() -> {
            Client client = attach();
            put(client, range(client.stats().put(), 4));
            client.seal();
            return toTheEnd(client, "score");
        });

        replaced.parked();
        host.process().resume();

        assertThat(replaced.result()).containsExactly(0, 1, 2, 3);
    }

    private Peer spawnHost() throws IOException {
        String name = name();
        return spawn(() -> Store.create(name, kept().build())).finished();
    }
}
