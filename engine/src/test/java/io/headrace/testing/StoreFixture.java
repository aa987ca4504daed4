package io.headrace.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Client;
import io.headrace.Store;
import io.headrace.error.BadInputException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test one store's directory and what the library logs, and closes whatever the test opened. */
public abstract class StoreFixture {
    private static final Logger LOG = Logger.getLogger("io.headrace");

    @TempDir
    protected Path folder;

    protected Store store;
    protected final List<String> warnings = new CopyOnWriteArrayList<>();

    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
    private final Handler warningCollector = new Handler() {
        @Override
        public void publish(LogRecord record) {
            warnings.add(record.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    @BeforeEach
    final void collectWarnings() {
        LOG.addHandler(warningCollector);
    }

    @AfterEach
    final void closeEverything() throws Exception {
        LOG.removeHandler(warningCollector);
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    protected static StoreSpec.Builder small() {
        return StoreSpec.builder().capacity(4096).memory("4MiB");
    }

    protected static StoreSpec.Builder small(ConsumerSpec.Builder consumer) {
        return small().consumer(consumer.build());
    }

    /** The consumer {@code train}, of the field {@code x}. */
    protected static ConsumerSpec.Builder train(int batch) {
        return ConsumerSpec.builder("train", batch, "x");
    }

    protected static void assertBadInput(ThrowingCallable call, String... phrases) {
        assertThatThrownBy(call).isInstanceOf(BadInputException.class).hasMessageContainingAll(phrases);
    }

    protected Lane lane() {
        return Lane.THREAD;
    }

    protected final String name() {
        return folder.resolve("store").toString();
    }

    /** Hosts the store in this process, and returns its first client. */
    protected final Client host(StoreSpec.Builder spec) {
        store = closeLater(Store.create(name(), spec.build()));
        return client();
    }

    /** Snapshots the store, and hosts one restored from that in its place. */
    protected final Client restoreAs(StoreSpec.Builder spec) {
        Path file = folder.resolve("snapshot");
        client().snapshot(file, new byte[0]);
        store.close();
        store = closeLater(Store.replace(name(), spec.build(), file));
        return client();
    }

    protected final Client client() {
        return closeLater(lane().connect(store));
    }

    /** A client of the store, wherever it is hosted. */
    protected final Client attach() {
        return closeLater(Client.attach(name(), Eventually.PATIENCE));
    }

    protected final Peer spawn(Peer.Job job) throws IOException {
        return spawn(PeerProcess.java(PeerProcess.ALL_FLAGS), job);
    }

    protected final Peer spawn(List<String> launcher, Peer.Job job) throws IOException {
        return closeLater(new Peer(launcher, job));
    }

    protected final void awaitWarning(String phrase) {
        Eventually.holds(
                "the log has: " + phrase, () -> warnings.stream().anyMatch(warning -> warning.contains(phrase)));
    }

    protected final <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }
}
