package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.HostLostException;
import io.headrace.error.UpstreamLostException;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The ways in which a creator ends. One with another process id makes this JVM's clients workers elsewhere. */
class CreatorTest extends StoreFixture {
    private static final long ANOTHER_PID = -1;

    private static StoreSpec.Builder spec() {
        return small(train(1)).grace(Duration.ofHours(1));
    }

    private Client workerOfASealedStore(StoreSpec.Builder spec) {
        Client worker = host(spec);
        put(worker, 1, 2, 3);
        worker.seal();
        assertThat(next(worker, "train")).containsExactly(1);
        return worker;
    }

    private Background<?> closeWithDrain() {
        Creator creator = store.createdBy(ANOTHER_PID);
        return Background.run(() -> creator.close(true));
    }

    private Background<?> orphan() {
        Creator creator = store.createdBy(ANOTHER_PID);
        var serving = new Background<>(() -> {
            creator.outlive();
            return true;
        });
        try (StoreMonitor monitor = StoreMonitor.open(name())) {
            Eventually.holds("it is an orphan", () -> monitor.stats().orphaned());
        }
        return serving;
    }

    @Test
    void closeLetsWorkersElsewhereFinish() throws Exception {
        Client worker = workerOfASealedStore(spec());
        var closing = closeWithDrain().blocked();

        assertThat(toTheEnd(worker, "train")).containsExactly(2, 3);

        closing.result();
        assertThat(folder).isEmptyDirectory();
        assertThat(warnings).isEmpty();
    }

    @Test
    void aDrainEndsWithTheLastWorkerOrAnInterruptOrGraceWithoutProgress() throws Exception {
        Client worker = workerOfASealedStore(spec());
        var closing = closeWithDrain().blocked();
        worker.close();
        closing.result();

        workerOfASealedStore(spec());
        closeWithDrain().blocked().interrupt().result();

        workerOfASealedStore(spec().grace(Duration.ofMillis(50)));
        closeWithDrain().result();

        assertThat(warnings).hasSize(3).allMatch(warning -> warning.contains("closed with 2 samples"));
    }

    @Test
    void closeDoesNotWaitForItsOwnWorkersOrAnUnsealedStoreOrAConsumerWithNoWorker() throws Exception {
        workerOfASealedStore(spec());
        store.close();

        workerOfASealedStore(spec().consumer("log", 1, "x"));
        closeWithDrain().result();

        Client worker = host(spec());
        put(worker, 1, 2);
        next(worker, "train");
        closeWithDrain().result();

        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anOrphanIsRemovedOnlyWithNobodyAttached() throws Exception {
        Client client = host(spec());
        var serving = orphan();
        assertBadInput(
                () -> Stores.remove(name()), "[" + ProcessHandle.current().pid() + "] are still attached");
        client.close();

        Stores.remove(name());

        serving.result();
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void theClientsOfAReplacedOrphanReachNothingOfItsSuccessor() throws Exception {
        Client old = host(spec());
        Store first = store;
        var serving = orphan();

        store = closeLater(Store.replace(name(), spec().build()));

        serving.result();
        assertThatThrownBy(() -> put(old, 1)).isInstanceOf(HostLostException.class);
        assertThatThrownBy(first::client).isInstanceOf(HostLostException.class);
        assertThat(client().stats()).returns(0L, Stats::put).returns(1L, Stats::clients);
    }

    @Test
    void theMainThreadsUncaughtExceptionFailsTheJobUntilItIsResumed() throws Exception {
        Thread main = Thread.ofPlatform()
                .name("main")
                .uncaughtExceptionHandler((_, error) -> warnings.add("handled " + error.getMessage()))
                .start(() -> {
                    put(host(spec().keep(true)), 1);
                    throw new IllegalStateException("no GPU");
                });
        main.join();

        assertThatThrownBy(() -> client().join(Eventually.PATIENCE))
                .isInstanceOf(UpstreamLostException.class)
                .hasMessageContainingAll("its creator threw", "no GPU");
        assertThat(warnings).contains("handled no GPU");
        store.close();
        assertThat(next(host(spec().keep(true)), "train")).containsExactly(1);
    }

    @Test
    void aFaultInTheSequencerLeavesAnUnkeptStoreToBeResumed() {
        Client client = host(spec());
        put(client, 1);
        store.observe(new StoreObserver() {
            @Override
            public void onCall(Call call, long elapsedNs) {
                throw new OutOfMemoryError("as the sequencer's own might be");
            }

            @Override
            public void onTake(int consumer, long ageNs, int samples) {}
        });
        assertThatThrownBy(() -> {
                    while (true) {
                        client.advance(1);
                    }
                })
                .isInstanceOf(HostLostException.class);
        store.close();

        assertThat(next(host(spec().keep(true)), "train")).containsExactly(1);
    }
}
