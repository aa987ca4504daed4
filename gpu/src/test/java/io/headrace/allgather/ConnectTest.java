package io.headrace.allgather;

import static io.headrace.allgather.Rank.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.TimedOutException;
import io.headrace.gpu.BufferResource;
import io.headrace.internal.link.Card;
import io.headrace.rendezvous.Rendezvous;
import io.headrace.testing.Background;
import io.headrace.testing.RedisServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @TempDir
    Path directory;

    private Rendezvous rendezvous;

    @BeforeEach
    void open() {
        rendezvous = Rendezvous.open(directory, "job/");
    }

    @AfterEach
    void close() {
        rendezvous.close();
    }

    @Test
    void aRankThatNeverStartsIsNamed() throws Exception {
        Background.together(
                2,
                rank -> assertThatThrownBy(
                                () -> Communicator.builder(rendezvous, rank, 3).connect(Duration.ofMillis(300)))
                        .isInstanceOf(TimedOutException.class)
                        .hasMessageContaining("rank 2 to join"));
        assertThat(rendezvous.count()).isZero();
    }

    @Test
    void ranksMeetThroughRedisAndItsLossIsNamed() throws Exception {
        try (RedisServer server = RedisServer.start();
                Rendezvous redis = Rendezvous.open(server.url(), "job/")) {
            Background.together(2, rank -> gatherOnce(Communicator.builder(redis, rank, 2)));

            var waiting =
                    new Background<>(() -> Communicator.builder(redis, 0, 2).connect(Duration.ofSeconds(2)));
            server.kill();

            assertThat(waiting.failure()).isInstanceOf(HeadraceException.class).hasMessageContaining("Redis");
        }
    }

    @Test
    void aJobRestartsUnderItsOldNameAtAnotherSize() throws Exception {
        for (int size : new int[] {3, 3, 2}) {
            Background.together(
                    size,
                    i -> gatherOnce(
                            Communicator.builder(rendezvous, size - 1 - i, size).tcpOnly()));
        }
    }

    @Test
    void aListenerIsOnLoopbackAndAdmitsOnlyTheJobsToken() throws Exception {
        var joining =
                new Background<>(() -> Communicator.builder(rendezvous, 0, 2).connect(PATIENCE));
        try (var own = new ServerSocket(0, 1, LOOPBACK)) {
            Card card = introduceAsRankOne(thisMachine(), own.getLocalPort());
            rendezvous.exchange("communicator/inboxes", 1, 2, new byte[1], PATIENCE);
            assertThat(card.listener().getAddress().isLoopbackAddress()).isTrue();
            try (Socket fromRankZero = own.accept();
                    Socket silent = new Socket(LOOPBACK, card.listener().getPort());
                    Socket wrong = new Socket(LOOPBACK, card.listener().getPort())) {
                byte[] greeting = fromRankZero.getInputStream().readNBytes(28);
                greeting[24] = 1;
                greeting[8] ^= 1;
                wrong.getOutputStream().write(greeting);
                assertThat(wrong.getInputStream().read()).isEqualTo(-1);

                greeting[8] ^= 1;
                try (Socket right = new Socket(LOOPBACK, card.listener().getPort())) {
                    right.getOutputStream().write(greeting);
                    joining.result().close();
                }
                assertThat(silent.getInputStream().read()).isEqualTo(-1);
            }
        }
    }

    @Test
    void loopbackIsRefusedWhenANeighbourIsOnAnotherMachine() throws Exception {
        var joining =
                new Background<>(() -> Communicator.builder(rendezvous, 0, 2).connect(PATIENCE));
        try (var own = new ServerSocket(0, 1, LOOPBACK)) {
            introduceAsRankOne(UUID.randomUUID(), own.getLocalPort());

            assertThat(joining.failure()).hasMessageContaining("listens on loopback", "another machine");
        }
    }

    @Test
    void somethingElseUnderTheCommunicatorsKeyIsNamed() {
        var joining =
                new Background<>(() -> Communicator.builder(rendezvous, 0, 2).connect(PATIENCE));
        rendezvous.exchange("communicator/cards", 1, 2, new byte[3], PATIENCE);

        assertThat(joining.failure()).hasMessageStartingWith("rank 1 did not introduce itself");
    }

    @Test
    void impossibleSettingsAreRefused() {
        assertThatThrownBy(() -> Communicator.builder(rendezvous, 2, 2)).hasMessage("a world of 2 has no rank 2");
        assertThatThrownBy(() -> Communicator.builder(rendezvous, 0, 2).address(InetAddress.ofLiteral("0.0.0.0")))
                .isInstanceOf(BadInputException.class);
        assertThatThrownBy(() -> Communicator.builder(rendezvous, 0, 1025).connect(PATIENCE))
                .isInstanceOf(BadInputException.class);
    }

    /** Returns rank 0's card. */
    private Card introduceAsRankOne(UUID machine, int port) {
        Card card = new Card(machine, UUID.randomUUID(), UUID.randomUUID(), new InetSocketAddress(LOOPBACK, port));
        return Card.decode(
                0,
                rendezvous
                        .exchange("communicator/cards", 1, 2, card.encode(), PATIENCE)
                        .getFirst());
    }

    private static UUID thisMachine() throws Exception {
        return UUID.fromString(
                Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip());
    }

    private static boolean gatherOnce(Communicator.Builder builder) {
        try (Communicator communicator = builder.connect(PATIENCE);
                BufferResource resource = BufferResource.builder().build()) {
            new Rank(communicator, resource).gather(0, 0, rank -> new int[] {rank + 1});
            return true;
        }
    }
}
