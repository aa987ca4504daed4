package io.headrace.network;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Samples;
import io.headrace.Store;
import io.headrace.error.BatchExpiredException;
import io.headrace.error.HostLostException;
import io.headrace.error.TimedOutException;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.Eventually;
import io.headrace.testing.Numbers;
import io.headrace.testing.Peer;
import io.headrace.testing.PeerProcess;
import io.headrace.testing.Programs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Cuts links, and kills clients, hosts and gateways. */
class LostLinkTest extends NetworkFixture {
    @Test
    void aCallThatIsCutOffIsAppliedExactlyOnce() throws Exception {
        Client local = listen(small(train(1).outputs("y")).consumer("sink", 1, "y"));
        Wiretap tap = wiretap();
        Client client = through(tap);
        Blobs.put(client, 200_000, 0);

        tap.loseNextReply();
        long[] ids = Blobs.put(client, 200_000, 1);
        tap.cutAfterCallBytes(100_000);
        Blobs.put(client, 200_000, 2);
        assertThat(local.stats().put()).isEqualTo(3);
        try (Samples samples = local.get(ids, "x", "blob")) {
            assertThat(Blobs.check(samples, "blob")).containsExactly(1);
        }

        Numbers.ackWith(client.take("train"), "y");
        tap.loseNextReply();
        Batch batch = client.take("train");
        assertThat(Numbers.read(batch, "x")).containsExactly(1);
        tap.loseNextReply();
        Numbers.ackWith(batch, "y");
        assertThat(local.stats().consumer("train").acked()).isEqualTo(2);

        tap.loseNextReply();
        assertThat(client.drop(ids)).isOne();
    }

    @Test
    void aPipelineLosesAndRepeatsNothingThroughCutsAndNewHosts() throws Exception {
        int each = Integer.getInteger("headrace.rounds", 150);
        StoreSpec.Builder spec =
                small(train(2).outputs("y")).capacity(16).keep(true).consumer("sink", 2, "x", "y", "blob");
        listen(spec);
        Wiretap tap = wiretap();
        List<Client> clients = Stream.generate(() -> through(tap)).limit(4).toList();
        Client sink = attach();
        Background<List<Object>> stages = new Background<>(() -> Background.together(4, number -> {
            if (number < 2) {
                LongStream.range(0, each).forEach(i -> Blobs.put(clients.get(number), 30_000, 2 * i + number));
            } else {
                scoreToTheEnd(clients.get(number));
            }
            return number;
        }));

        Random random = new Random(4);
        List<long[]> seen = new ArrayList<>();
        while (seen.size() < each) {
            try (Batch batch = sink.take("sink", Eventually.PATIENCE)) {
                seen.add(Blobs.check(batch, "blob"));
                assertThat(Numbers.tens(Numbers.read(batch, "y"))).isEqualTo(seen.getLast());
                batch.ack();
            }
            if (random.nextInt(5) == 0) {
                tap.cut();
            }
            if (random.nextInt(40) == 0) {
                store.close();
                tap.cut();
                store = closeLater(Store.create(name(), spec.build())).listen("0");
            }
        }
        sink.seal();
        stages.result();
        assertThat(Numbers.concat(seen)).containsExactlyInAnyOrder(Numbers.range(0, 2L * each));
        assertThat(sink.stats().put()).isEqualTo(2L * each);
    }

    private static void scoreToTheEnd(Client client) {
        for (Batch batch : client.batches("train")) {
            try (batch) {
                Numbers.ackWith(batch, "y");
            } catch (BatchExpiredException _) {
                // It comes again.
            }
        }
    }

    @Test
    void aClientThatComesBackFindsItsBatchesTakenBack() throws Exception {
        Client local = listen(small(train(1)));
        Wiretap tap = wiretap();
        Client client = through(tap);
        put(local, 1);
        Batch stale = client.take("train");
        tap.cut();

        Batch again = client.take("train");
        assertThat(Numbers.read(stale, "x")).containsExactly(1);
        assertThat(stale.renew()).isFalse();
        assertThatThrownBy(stale::ack).isInstanceOf(BatchExpiredException.class).hasMessageContaining("connection");
        stale.close();
        again.ack();
        assertThat(local.stats().consumer("train").redelivered()).isOne();

        Background<long[]> waiting = new Background<>(() -> next(client, "train"));
        awaitWaitingWorker(local);
        tap.loseNextReply();
        put(local, 2);
        assertThat(waiting.result()).containsExactly(2);
    }

    @Test
    void aStoppedClientHoldsUpNobodyAndKeepsItsBatchUntilItIsKilled() throws Exception {
        Client local =
                listen(small().memory("128MiB").grace(Duration.ofSeconds(1)).consumer("train", 1, "x", "blob"));
        String address = store.address();
        String token = store.token();
        Peer worker = spawn(() -> Client.attach(address, token).take("train"));
        awaitWaitingWorker(local);
        worker.process().pause();
        Blobs.put(local, 32 << 20, 1);
        Eventually.holds(
                "it has been lent", () -> local.stats().consumer("train").lent() == 1);

        Client other = remote();
        Blobs.put(other, 32 << 20, 2);
        assertThat(next(other, "train")).containsExactly(2);
        assertThatThrownBy(() -> other.take("train", Duration.ofSeconds(3))).isInstanceOf(TimedOutException.class);

        worker.kill();
        assertThat(next(other, "train")).containsExactly(1);
        awaitWarning(worker.name());
    }

    @Test
    void clientsAndTheirBatchesOutliveTheHost() throws Exception {
        String name = name();
        Peer host = spawn(() ->
                        Store.create(name, small(train(1)).keep(true).build()).listen("0"))
                .finished();
        Client local = attach();
        Client client = closeLater(Client.attach(local.address(), local.token()));
        put(client, 1);
        Batch batch = client.take("train");
        host.kill();

        Background<long[]> put = new Background<>(() -> put(client, 2));
        store = closeLater(Store.create(name, small(train(1)).keep(true).build()))
                .listen("0");
        assertThat(put.result()).hasSize(1);
        batch.ack();
        assertThat(List.of(store.address(), store.token())).containsExactly(client.address(), client.token());
        assertThat(next(client, "train")).containsExactly(2);
        assertThat(client.stats().consumer("train").redelivered()).isZero();
    }

    @Test
    void aGatewayThatDiesIsReplacedAndOwnsUpToWhatItCannotKnow() throws Exception {
        Client local = listen(small(train(1)).capacity(1));
        Client idle = remote();
        Client producer = remote();
        put(producer, 1);
        Batch batch = idle.take("train");
        Background<long[]> put = new Background<>(() -> put(producer, 2));
        Eventually.holds("the put waits", () -> local.stats().waitingPuts() == 1);

        gateway().orElseThrow().destroyForcibly();
        assertThat(put.failure()).isInstanceOf(HostLostException.class).hasMessageContaining("outcome is unknown");
        assertThatThrownBy(batch::ack).isInstanceOf(BatchExpiredException.class);
        assertThat(next(idle, "train")).containsExactly(1);
        put(producer, 3);
        assertThat(next(idle, "train")).containsExactly(3);
    }

    @Test
    void aSilentLinkIsADeathAfterGrace() throws Exception {
        String trial = "unshare -rn ip link add v0 type veth peer name v1 && command -v nsenter";
        assumeTrue(
                new ProcessBuilder("sh", "-c", trial).start().waitFor() == 0,
                "this user may not make network namespaces");
        String name = name();
        Peer host = spawn(under(List.of("unshare", "-rn")), () -> {
                    Peer.checkpoint();
                    Store.create(
                                    name,
                                    small(train(1)).grace(Duration.ofSeconds(2)).build())
                            .listen("192.0.2.1:7000");
                })
                .atCheckpoint();
        String besideHost =
                "nsenter --preserve-credentials -U -t " + host.process().pid();
        Peer worker = spawn(under(List.of((besideHost + " unshare -n").split(" "))), () -> {
                    Peer.checkpoint();
                    String token;
                    try (Client local = Client.attach(name)) {
                        token = local.token();
                    }
                    assertThat(token).as("a token for TLS").contains(".");
                    Client client = Client.attach("192.0.2.1:7000", token);
                    Batch batch = client.take("train");
                    Peer.checkpoint();
                    assertThatThrownBy(batch::ack).isInstanceOf(BatchExpiredException.class);
                    assertThat(next(client, "train")).containsExactly(1);
                    Peer.checkpoint();
                    assertThatThrownBy(() -> client.take("train"))
                            .isInstanceOf(HostLostException.class)
                            .hasMessageContaining("`grace`");
                })
                .atCheckpoint();
        ip(
                host,
                "link add port up type veth peer name eth0 netns "
                        + worker.process().pid(),
                "address add 192.0.2.1/24 dev port");
        ip(worker, "address add 192.0.2.2/24 dev eth0", "link set eth0 up");
        host.proceed().finished();
        Client local = attach();
        put(local, 1);
        worker.proceed().atCheckpoint();

        ip(host, "link set port down");
        Eventually.holds(
                "its batch is taken back", () -> local.stats().consumer("train").ready() == 1);
        ip(host, "link set port up");
        worker.proceed().atCheckpoint();

        ip(host, "link set port down");
        worker.proceed().finished();
    }

    private static List<String> under(List<String> launcher) {
        return Stream.concat(launcher.stream(), PeerProcess.java(PeerProcess.ALL_FLAGS).stream())
                .toList();
    }

    private static void ip(Peer machine, String... commands) {
        String pid = Long.toString(machine.process().pid());
        Programs.run(
                List.of("nsenter", "--preserve-credentials", "-U", "-n", "-t", pid, "ip", "-batch", "-"),
                String.join("\n", commands) + "\n");
    }
}
