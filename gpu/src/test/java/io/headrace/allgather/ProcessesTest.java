package io.headrace.allgather;

import static io.headrace.allgather.Rank.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.headrace.error.TimedOutException;
import io.headrace.error.UpstreamLostException;
import io.headrace.gpu.BufferResource;
import io.headrace.gpu.Tier;
import io.headrace.gpu.testing.Contents;
import io.headrace.rendezvous.Rendezvous;
import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.PeerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rings with ranks in other processes. */
class ProcessesTest {
    /** Ranks 0 and 1 share a machine's memory; rank 2 is across a veth pair, and has a directory of its own. */
    private static final String TWO_MACHINES = """
            set -e
            rank() { "$JAVA" "@$ROOT/jvm.options" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
                io.headrace.allgather.RankMain "$PWD" "$1" 3 "$2" finishes; }
            unshare -n sleep 170 >/dev/null &
            far=$!
            trap 'kill $far' EXIT
            while [ "$(readlink /proc/$far/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.01; done
            ip link add near type veth peer name far netns $far
            ip address add 192.0.2.1/24 dev near
            ip link set near up
            nsenter -t $far -n sh -c 'ip address add 192.0.2.2/24 dev far && ip link set far up'
            export -f rank
            HEADRACE_HOME=$PWD/far nsenter -t $far -n bash -c 'rank 2 192.0.2.2' &
            third=$!
            HEADRACE_HOME=$PWD/near rank 1 192.0.2.1 &
            second=$!
            HEADRACE_HOME=$PWD/near rank 0 192.0.2.1
            wait $second $third
            """;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "tcp"})
    void aPausedRankIsAliveAndAKilledOneFailsTheOthersByName(String link) throws Exception {
        try (var victim = new PeerProcess(RankMain.class, directory, 2, 3, link, "stalls");
                Rendezvous rendezvous = Rendezvous.open(directory, "job/");
                BufferResource resource = BufferResource.builder().build()) {
            List<Rank> ranks = Background.together(
                    2,
                    rank -> new Rank(Communicator.builder(rendezvous, rank, 3).connect(PATIENCE), resource));
            assertThat(victim.readLine()).isEqualTo("inserted");
            List<AllGather> gathers = ranks.stream()
                    .map(rank -> rank.give(rank.start(0), Tier.HOST, 0, 16 * Contents.MIB))
                    .toList();

            victim.pause();
            assertThatThrownBy(() -> gathers.getFirst().waitAndExtract(true, Duration.ofMillis(300)))
                    .isInstanceOf(TimedOutException.class)
                    .hasMessageContaining("rank 2");
            victim.kill();

            for (AllGather gather : gathers) {
                assertThatThrownBy(() -> gather.waitAndExtract(true, PATIENCE))
                        .isInstanceOf(UpstreamLostException.class)
                        .hasMessage("allgather 0 cannot finish: rank 2 has died, or can no longer be reached");
                gather.close();
            }
            Contents.assertUnused(resource);
            ranks.forEach(rank -> rank.communicator().close());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "tcp"})
    void aRankThatStopsReadingFailsItsSenderInTime(String link) throws Exception {
        try (var victim = new PeerProcess(RankMain.class, directory, 1, 2, link, "stalls");
                Rendezvous rendezvous = Rendezvous.open(directory, "job/");
                BufferResource resource = BufferResource.builder().build();
                Communicator communicator = Communicator.builder(rendezvous, 0, 2)
                        .sendTimeout(Duration.ofMillis(200))
                        .connect(PATIENCE)) {
            Rank rank = new Rank(communicator, resource);
            assertThat(victim.readLine()).isEqualTo("inserted");
            try (AllGather gather = rank.start(0)) {
                Eventually.holds("its chunk is coming", () -> resource.usedBytes(Tier.HOST) > 0);
                victim.pause();
                rank.give(gather, Tier.HOST, 0, 48 * Contents.MIB);

                assertThatThrownBy(() -> gather.waitAndExtract(true, PATIENCE))
                        .isInstanceOf(UpstreamLostException.class)
                        .hasMessageEndingWith("rank 1 has read nothing from rank 0 for 200 ms (`sendTimeout`)");
            }
            Contents.assertUnused(resource);
            victim.kill();
        }
    }

    @Test
    void eachLinkIsChosenForItselfAcrossNetworkNamespaces() throws Exception {
        assumeTrue(
                new ProcessBuilder(
                                        "sh",
                                        "-c",
                                        "unshare -rn nsenter -V && unshare -rn ip link add v0 type veth peer name v1")
                                .start()
                                .waitFor()
                        == 0,
                "this user may not make network namespaces");
        var builder = new ProcessBuilder("unshare", "-rn", "bash", "-c", TWO_MACHINES)
                .directory(directory.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        Path home = Files.createDirectory(directory.resolve("near"));
        Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxr-xr-x"));
        builder.environment().put("JAVA", System.getProperty("java.home") + "/bin/java");
        builder.environment().put("ROOT", System.getProperty("headrace.root"));
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));

        assertThat(builder.start().inputReader(UTF_8).lines()).containsExactlyInAnyOrder("0 shared", "1 tcp", "2 tcp");
        assertThat(directory.resolve("near/.inboxes")).isEmptyDirectory();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(home)))
                .isEqualTo("rwxr-xr-x");
    }
}
