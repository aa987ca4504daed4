package io.headrace.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.testing.Background;
import io.headrace.testing.PeerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every back end must do. */
abstract class RendezvousContract {
    static final Duration LONG = Duration.ofSeconds(60);

    final String prefix = UUID.randomUUID() + "/";
    private final List<PeerProcess> children = new ArrayList<>();

    @AutoClose
    Rendezvous run;

    abstract String location();

    /** Runs before each test, and not once for all, so that every skipped test is reported. */
    void startBackend() throws IOException {}

    @BeforeEach
    void openRun() throws IOException {
        startBackend();
        run = Rendezvous.open(location(), prefix);
    }

    @AfterEach
    void killChildren() {
        children.forEach(PeerProcess::kill);
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    PeerProcess child(Class<?> main, Object argument) throws IOException {
        children.add(new PeerProcess(main, location(), prefix, argument));
        return children.getLast();
    }

    @Test
    void valuesAreAnyBytes() {
        var binary = new byte[1 << 20];
        new Random(1).nextBytes(binary);
        run.set("binary", binary);
        run.set("empty", new byte[0]);

        assertThat(run.get("binary", Duration.ZERO)).isEqualTo(binary);
        assertThat(run.get("empty", Duration.ZERO)).isEmpty();
        assertThat(run.check(List.of("empty", "binary", "empty"))).isTrue();
        assertThat(run.check(List.of("empty", "absent"))).isFalse();
        assertThat(run.peek("absent")).isEmpty();
    }

    @Test
    void aKeyIsSetOnceUntilItIsDeleted() {
        run.set("key", bytes("first"));
        assertThatThrownBy(() -> run.set("key", bytes("second")))
                .isInstanceOf(BadInputException.class)
                .hasMessageContainingAll("\"key\"", "run id");
        assertThat(run.get("key", LONG)).isEqualTo(bytes("first"));

        assertThat(run.delete("key")).isTrue();
        assertThat(run.delete("key")).isFalse();
        run.set("key", bytes("third"));
        assertThat(run.get("key", LONG)).isEqualTo(bytes("third"));
    }

    @Test
    void oneOfManyWinsAKey() throws Exception {
        for (int round = 0; round < 20; round++) {
            String name = "race" + round;
            List<Boolean> won = Background.together(6, racer -> run.trySet(name, bytes("" + racer)));
            assertThat(won).containsOnlyOnce(true);
            assertThat(run.get(name, LONG)).isEqualTo(bytes("" + won.indexOf(true)));
        }
    }

    @Test
    void namesAreText() {
        List<String> names = List.of(
                "..",
                ".",
                "../../x",
                "/etc/x",
                "a/b",
                "a_b",
                "A/B",
                "\0",
                "a\r\nb",
                "*",
                "?",
                "ü😀",
                ".lock",
                "é".repeat(512));
        names.forEach(name -> run.set(name, bytes(name)));

        names.forEach(name -> assertThat(run.get(name, LONG)).isEqualTo(bytes(name)));
        assertThat(run.count()).isEqualTo(names.size());
    }

    @Test
    void badInputIsRefusedAndChangesNothing() {
        for (String name : List.of("", "x".repeat(1025), "\ud800")) {
            assertThatThrownBy(() -> run.set(name, bytes("v"))).isInstanceOf(BadInputException.class);
            assertThatThrownBy(() -> Rendezvous.open(location(), name)).isInstanceOf(BadInputException.class);
        }
        assertThatThrownBy(() -> run.set("k", new byte[(16 << 20) + 1])).hasMessageContaining("16 MiB");
        assertThatThrownBy(() -> run.get("k", Duration.ofMillis(-1))).isInstanceOf(BadInputException.class);
        assertThatThrownBy(() -> run.barrier("b", 2, 2, LONG)).hasMessageContaining("ranks 0 to 1, not 2");
        assertThatThrownBy(() -> run.barrier("b", 0, 1025, LONG)).hasMessageContaining("1024");
        assertThat(run.count()).isZero();
    }

    @Test
    void countersAreDecimalText() {
        assertThat(run.add("n", 5)).isEqualTo(5);
        assertThat(run.add("n", -7)).isEqualTo(-2);
        assertThat(run.get("n", LONG)).isEqualTo(bytes("-2"));
        run.set("seeded", bytes("40"));
        assertThat(run.add("seeded", 2)).isEqualTo(42);

        for (String value : List.of("", "text", "+1", "01", "1 ", "9223372036854775807", "9223372036854775808")) {
            run.set("bad" + value, bytes(value));
            assertThatThrownBy(() -> run.add("bad" + value, 1)).isInstanceOf(BadInputException.class);
            assertThat(run.get("bad" + value, LONG)).isEqualTo(bytes(value));
        }
    }

    static final class Adder {
        public static void main(String[] arguments) throws Exception {
            try (var run = Rendezvous.open(arguments[0], arguments[1])) {
                run.barrier("start", Integer.parseInt(arguments[2]), 3, LONG);
                IO.println(String.join(" ", addFromTwoThreads(run)));
            }
        }

        static List<String> addFromTwoThreads(Rendezvous run) throws Exception {
            return Background.together(
                    2,
                    _ -> String.join(
                            " ",
                            IntStream.range(0, 100)
                                    .mapToObj(_ -> "" + run.add("n", 1))
                                    .toList()));
        }
    }

    @Test
    void addIsAtomicAcrossThreadsAndProcesses() throws Exception {
        PeerProcess first = child(Adder.class, 1);
        PeerProcess second = child(Adder.class, 2);
        run.barrier("start", 0, 3, LONG);
        String totals =
                String.join(" ", Adder.addFromTwoThreads(run)) + " " + first.readLine() + " " + second.readLine();

        assertThat(Arrays.stream(totals.split(" "))
                        .mapToLong(Long::parseLong)
                        .sorted()
                        .toArray())
                .isEqualTo(LongStream.rangeClosed(1, 600).toArray());
    }

    @Test
    void waitsEndWhenTheKeysArrive() throws Exception {
        var getter = new Background<>(() -> run.get("a", Duration.ofSeconds(Long.MAX_VALUE))).waiting();
        var awaiter = new Background<>(() -> {
                    run.await(List.of("a", "b"), LONG);
                    return run.check(List.of("a", "b"));
                })
                .waiting();
        try (var other = Rendezvous.open(location(), prefix)) {
            other.set("a", bytes("value"));
            assertThat(getter.result()).isEqualTo(bytes("value"));
            awaiter.waiting();
            other.add("b", 1);
        }
        assertThat(awaiter.result()).isTrue();
    }

    @Test
    void noKeysAreThereAtOnce() {
        run.await(List.of(), Duration.ZERO);
        assertThat(run.check(List.of())).isTrue();
    }

    @Test
    void aTimeoutIsNotRoundedAndNamesWhatIsMissing() {
        run.set("here", bytes(""));
        long startNs = System.nanoTime();
        assertThatThrownBy(() -> run.await(List.of("here", "gone", "\u001b[2J"), Duration.ofMillis(75)))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContaining("75 ms waiting for \"gone\", \"\\u001b[2J\" in");
        assertThat(Duration.ofNanos(System.nanoTime() - startNs))
                .isBetween(Duration.ofMillis(75), Duration.ofMillis(999));
        assertThatThrownBy(() -> run.get("gone", Duration.ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContaining("\"gone\"");
    }

    @Test
    void everyWaitCanBeInterrupted() throws Exception {
        List<Runnable> waits = List.of(
                () -> run.get("k", LONG), () -> run.await(List.of("k"), LONG), () -> run.barrier("b", 0, 2, LONG));
        for (Runnable wait : waits) {
            var waiter = new Background<>(() -> {
                assertThatThrownBy(wait::run)
                        .isInstanceOf(WaitInterruptedException.class)
                        .hasMessageContaining("waiting for");
                return Thread.currentThread().isInterrupted();
            });
            assertThat(waiter.waiting().interrupt().result()).isTrue();
        }
    }

    @Test
    void anInterruptedThreadCanStillCleanUp() throws Exception {
        var cleaner = new Background<>(() -> {
            Thread.currentThread().interrupt();
            run.set("k", bytes("1"));
            return run.add("k", 1) == 2 && run.peek("k").isPresent() && run.delete("k") && Thread.interrupted();
        });
        assertThat(cleaner.result()).isTrue();
    }

    @Test
    void closingFailsWaitsAndLaterCalls() throws Exception {
        var waiter = new Background<>(() -> run.get("k", LONG)).waiting();
        run.close();
        assertThat(waiter.failure()).hasMessageContaining("is closed");
        assertThatThrownBy(run::count).hasMessageContaining("is closed");
    }

    @Test
    void aRunDoesNotOwnTheKeysOfRunsWhosePrefixesExtendItsOwn() {
        try (var one = Rendezvous.open(location(), prefix + "job-1");
                var ten = Rendezvous.open(location(), prefix + "job-10")) {
            for (Rendezvous each : List.of(run, one, ten)) {
                each.set("k", bytes("v"));
                each.add("n", 1);
                each.barrier("met", 0, 1, LONG);
            }
            assertThat(List.of(run.count(), one.count(), ten.count())).containsOnly(3L);
            run.clear();
            assertThat(List.of(run.count(), one.count(), ten.count())).containsExactly(0L, 3L, 3L);
            one.clear();
            assertThat(one.peek("k")).isEmpty();
            assertThat(ten.check(List.of("k", "n", "met/0"))).isTrue();
        }
    }

    @Test
    void countAndClearTouchOneRunWhateverItsPrefixHolds() {
        try (var neighbour = Rendezvous.open(location(), prefix + "x/")) {
            neighbour.set("k", bytes("kept"));
            for (String pattern : List.of("*/", "?/", "[x]/", "\\x/")) {
                try (var odd = Rendezvous.open(location(), prefix + pattern)) {
                    odd.set("a", bytes(""));
                    odd.add("b", 1);
                    assertThat(odd.count()).isEqualTo(2);
                    odd.clear();
                    assertThat(odd.count()).isZero();
                    assertThat(odd.add("b", 1)).isOne();
                }
            }
            assertThat(neighbour.get("k", Duration.ZERO)).isEqualTo(bytes("kept"));
        }
    }

    @Test
    void aBarrierHoldsEveryRoundUnderOneName() throws Exception {
        var arrivals = new AtomicInteger();
        Background.together(4, rank -> {
            for (int round = 1; round <= 25; round++) {
                arrivals.incrementAndGet();
                run.barrier("step", rank, 4, LONG);
                assertThat(arrivals.get()).isBetween(4 * round, 4 * round + 3);
            }
            return rank;
        });
        assertThat(run.count()).isEqualTo(4);
    }

    @Test
    void anExchangeNeverMixesRoundsOrWorldSizes() throws Exception {
        for (int worldSize : new int[] {3, 1, 5, 2}) {
            Background.together(worldSize, rank -> {
                for (int round = 0; round < 15; round++) {
                    String tag = worldSize + "/" + round + "/";
                    assertThat(run.exchange("x", rank, worldSize, bytes(tag + rank), LONG))
                            .containsExactlyElementsOf(IntStream.range(0, worldSize)
                                    .mapToObj(r -> bytes(tag + r))
                                    .toList());
                }
                return rank;
            });
        }
    }

    @Test
    void anExchangeExplainsRanksThatDisagree() {
        assertThatThrownBy(() -> run.barrier("b", 1, 4, Duration.ZERO))
                .hasMessageContaining("rank 0, rank 2, rank 3 to join");
        assertThatThrownBy(() -> run.barrier("b", 0, 2, Duration.ZERO))
                .hasMessageContaining("rank 1 (last seen in a world of 4)");

        run.set("taken/0", bytes("something else"));
        assertThatThrownBy(() -> run.barrier("taken", 0, 1, LONG)).isInstanceOf(BadInputException.class);
    }

    @Test
    void aRankThatIsTakenOverIsTold() throws Exception {
        var first = new Background<>(() -> run.exchange("x", 0, 2, bytes("first"), LONG));
        run.await(List.of("x/0"), LONG);
        var second = new Background<>(() -> run.exchange("x", 0, 2, bytes("second"), LONG));

        assertThat(first.failure()).hasMessageContaining("another process has joined \"x\" as rank 0");
        assertThat(run.exchange("x", 1, 2, bytes(""), LONG)).containsExactly(bytes("second"), bytes(""));
        assertThat(second.result()).hasSize(2);
    }

    /** Three ranks meet, are killed, and start again on new ports. The last finds the old entries all in place. */
    @Test
    void ranksMeetAgainAfterARestartAndTrustNoOldAddress() throws Exception {
        for (int attempt = 0; attempt < 2; attempt++) {
            List<PeerProcess> ranks =
                    List.of(child(RankMain.class, 0), child(RankMain.class, 1), child(RankMain.class, 2));
            String ports = ranks.get(0).readLine() + " " + ranks.get(1).readLine() + " "
                    + ranks.get(2).readLine();
            for (int rank : new int[] {2, 1, 0}) {
                byte[] before = run.peek("ports/" + rank).orElse(null);
                ranks.get(rank).writeLine(LONG.toString());
                while (Arrays.equals(before, run.peek("ports/" + rank).orElse(null))) {
                    Thread.sleep(5);
                }
            }
            for (PeerProcess rank : ranks) {
                assertThat(rank.readLine()).isEqualTo(ports);
                rank.kill();
            }
        }
    }

    @Test
    void survivorsNameARankThatNeverStartsOrHasDied() throws Exception {
        List<PeerProcess> survivors = List.of(child(RankMain.class, 0), child(RankMain.class, 2));
        for (PeerProcess survivor : survivors) {
            survivor.readLine();
        }
        assertSurvivorsNameRankOne(survivors);

        PeerProcess victim = child(RankMain.class, 1);
        victim.writeLine(LONG.toString());
        run.await(List.of("ports/1"), LONG);
        victim.kill();
        assertSurvivorsNameRankOne(survivors);
    }

    private static void assertSurvivorsNameRankOne(List<PeerProcess> survivors) throws Exception {
        long startNs = System.nanoTime();
        survivors.forEach(survivor -> survivor.writeLine("PT2S"));
        for (PeerProcess survivor : survivors) {
            assertThat(survivor.readLine()).startsWith("timed out after 2000 ms waiting for rank 1 to join");
        }
        assertThat(Duration.ofNanos(System.nanoTime() - startNs))
                .isBetween(Duration.ofSeconds(2), Duration.ofSeconds(3));
    }
}
