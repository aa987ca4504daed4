package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Store;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Result;
import io.headrace.cli.testing.Running;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.testing.Programs;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PeersTest extends CommandTest {
    private static final int LINES = 6000;
    private static final int CAPACITY = 1000;

    @BeforeEach
    void writeInput() throws IOException {
        // Only the last line shows that `x` is no integer.
        file("in", lines(LINES, i -> "{\"n\":" + i + ",\"x\":" + (i == LINES - 1 ? "0.5" : "1") + "}"));
        host(spec().capacity(CAPACITY).consumer("c", 10, "n", "x"));
    }

    @Test
    void peersLoadEachLineOnceAndTheJobStaysDone() throws IOException {
        assertPeersShare();

        assertThat(callPeer().assertSuccess().err()).contains("loaded 0 samples in 0 of ");

        host(spec().consumer("c", 10, "n", "x"));
        callPeer().assertFailure(2, "the store has been replaced", "give --job a new name");
        assertThat(client.stats().sealed()).isFalse();

        String other = cli.home().resolve("other").toString();
        try (Store _ = Store.create(other, spec().consumer("c", 10, "n").build())) {
            assertThat(cli.run("load", other, "in", "--peer", "d", "--job", "j")
                            .assertSuccess()
                            .err())
                    .contains("loaded 0 samples in 0 of ", "give --job a new name");
        }

        Files.writeString(
                directory.resolve("in"),
                Files.readString(directory.resolve("in")).replace("0.5", "0.6"));
        callPeer().assertFailure(2, "the input has changed");
        assertThat(client.stats().put()).isZero();
    }

    @Test
    void peersMeetInRedis() throws IOException {
        Programs.require("redis-server");
        int port;
        try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = probe.getLocalPort();
        }
        Path log = directory.resolve("redis.log");
        Process server = new ProcessBuilder(
                        "redis-server",
                        "--bind",
                        "127.0.0.1",
                        "--port",
                        "" + port,
                        "--save",
                        "",
                        "--requirepass",
                        "secret")
                .directory(directory.toFile())
                .redirectOutput(log.toFile())
                .start();
        Running redis = new Running(server, log, log);
        try {
            redis.awaitErr("Ready to accept connections");
            assertThat(peer("a", "--rendezvous", "redis://:hunter2@127.0.0.1:" + port)
                            .finish()
                            .err())
                    .contains("127.0.0.1:" + port, "Loaded 0 samples")
                    .doesNotContain("hunter2");
            assertPeersShare("--rendezvous", "redis://:secret@127.0.0.1:" + port);
            assertThat(cli.home().resolve(".rendezvous")).doesNotExist();
        } finally {
            redis.kill();
        }
    }

    @Test
    void afterAKillEachLineComesOnce() {
        fillStore().kill();
        Running heir = peer("a");
        assertThat(drain("c").stream().sorted()).isEqualTo(upTo(LINES));
        assertThat(heir.finish().assertSuccess().err()).doesNotContain("warning");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%d", "\"p%d\""})
    void aResumedShardFillsTheGroupsThatWereOpen(String value) throws IOException {
        // The lines of a group are 10 apart.
        file("in", lines(LINES, i -> "{\"n\":" + i + ",\"g\":" + value.formatted(i / 30 * 10 + i % 10) + "}"));
        host(spec().capacity(CAPACITY)
                .consumer(ConsumerSpec.builder("c", 3, "n").groupSize(3).build()));
        fillStore("--group-by", "g").signal("TERM").awaitExit();
        assertThat(client.stats().consumer("c").incompleteGroups()).isPositive();
        Running heir = peer("b", "--group-by", "g");
        List<Long> numbers = drain("c");
        heir.finish().assertSuccess();
        assertThat(numbers.stream().sorted()).isEqualTo(upTo(LINES));
        for (int row = 0; row < numbers.size(); row++) {
            assertThat(numbers.get(row)).isEqualTo(numbers.get(row - row % 3) + row % 3 * 10L);
        }
        assertThat(client.stats().consumer("c").dropped()).isZero();
    }

    @Test
    void aPeerOfAnotherStoreGoesOnWhereAWaitingPeerStopped() throws IOException {
        fillStore().awaitErr("waiting: the store is full").signal("TERM").awaitExit();
        client.seal();
        List<Long> numbers = new ArrayList<>(drain("c"));
        String name = cli.home().resolve("other").toString();
        try (Store other = Store.create(name, spec().consumer("c", 10, "n").build());
                Client reader = other.client()) {
            cli.run("load", name, "in", "--seal", "--peer", "b", "--job", "j").assertSuccess();
            for (Batch batch : reader.batches("c")) {
                LongStream.of(batch.column("n").values().toArray(ValueLayout.JAVA_LONG_UNALIGNED))
                        .forEach(numbers::add);
            }
        }
        assertThat(numbers.stream().sorted()).isEqualTo(upTo(LINES));
    }

    @Test
    void aPausedPeerLosesItsShardAndEndsWellAfterTheSeal() throws IOException {
        Running paused = fillStore();
        // Holding the peers' turn makes sure that the pause falls between puts.
        try (var pending = FileChannel.open(cli.home().resolve(".s.peers/pending"), StandardOpenOption.WRITE);
                FileLock _ = pending.lock()) {
            paused.signal("STOP");
        }
        Running other = peer("b");
        assertThat(drain("c").stream().sorted()).isEqualTo(upTo(LINES));
        other.finish().assertSuccess();
        assertThat(paused.signal("CONT").finish().assertSuccess().err()).contains("other peers or earlier runs");
    }

    @Test
    void aSignalledPeerGivesItsShardBack() throws IOException {
        fillStore().signal("TERM").awaitExit().assertFailure(143, "interrupted", "Loaded " + CAPACITY + " samples");
        try (Stream<Path> keys = Files.walk(cli.home().resolve(".rendezvous"))) {
            List<String> names = keys.map(key -> key.getFileName().toString()).toList();
            assertThat(names.stream().filter(name -> name.contains("outcome")))
                    .isNotEmpty()
                    .hasSameSizeAs(names.stream()
                            .filter(name -> name.contains("grant"))
                            .toList());
        }
    }

    @Test
    void mistakesAreRefused() {
        call("load", store(), directory.resolve("in"), "--job", "j").assertFailure(2, "--peer NAME and --job NAME");
        callPeer("-").assertFailure(2, "standard input is not one");
        callPeer("--group-by", "nn").assertFailure(2, "`nn`, which this line lacks");
        assertThat(client.stats().put()).isZero();
    }

    private void assertPeersShare(String... options) {
        List<Running> peers =
                Stream.of("a", "b", "c").map(name -> peer(name, options)).toList();
        assertThat(drain("c").stream().sorted()).isEqualTo(upTo(LINES));
        peers.forEach(peer -> peer.finish().assertSuccess());
        assertThat(client.fields().get("x")).isEqualTo(Field.of(DataType.FLOAT64));
    }

    /** Returns a peer that has finished some shards, and is waiting for room within another. */
    private Running fillStore(String... options) {
        return peer("a", options).await(() -> client.stats().put() == CAPACITY);
    }

    /** A peer in this JVM, which meets the others where they meet by default. */
    private Result callPeer(String... more) {
        List<Object> arguments = new ArrayList<>(List.of("load", store(), directory.resolve("in")));
        arguments.addAll(List.of(more));
        arguments.addAll(List.of(
                "--seal",
                "--peer",
                "a",
                "--job",
                "j",
                "--rendezvous",
                cli.home().resolve(".rendezvous")));
        return call(arguments.toArray());
    }

    private Running peer(String name, String... options) {
        List<Object> arguments = new ArrayList<>(List.of("load", "s", "in", "--seal", "--peer", name, "--job", "j"));
        arguments.addAll(List.of(options));
        return cli.start(arguments.toArray());
    }
}
