package io.headrace.internal.rings;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Callers and a switchboard, which the test's own thread polls. */
class CallsTest {
    private static final String CONNECTS =
            "0 connects from " + ProcessHandle.current().pid();
    private static final long REST_NS = 1_000_000;

    @TempDir
    Path directory;

    private final List<Caller> callers = new ArrayList<>();
    private EchoHost host;

    @BeforeEach
    void startHost() throws IOException {
        host = new EchoHost(directory);
    }

    @AfterEach
    void closeAll() {
        host.close();
        callers.forEach(caller -> caller.close(null));
    }

    @ParameterizedTest(name = "as a thread: {0}")
    @ValueSource(booleans = {true, false})
    void commandsOfEveryLengthArriveWholeAsTheRingWraps(boolean asThread) throws Exception {
        Caller caller = connect(asThread);
        for (int length = 0; length <= EnvelopeLayout.MAX_INLINE_BYTES + 2; length++) {
            assertEchoes(caller, send(caller, length));
        }
        assertThat(host.events).containsExactly(CONNECTS);
    }

    @ParameterizedTest(name = "as a thread: {0}")
    @ValueSource(booleans = {true, false})
    void theFileGrowsForLongCommandsAndReplies(boolean asThread) throws Exception {
        Caller caller = connect(asThread);
        for (int length : new int[] {ChannelLayout.MIN_REPLY_LIMIT, ChannelLayout.MIN_REPLY_LIMIT + 1, 3 << 20, 5}) {
            assertEchoes(caller, send(caller, length));
        }
    }

    @ParameterizedTest(name = "as a thread: {0}")
    @ValueSource(booleans = {true, false})
    void aNewHostIsSentTheCallAndItsCancelAgain(boolean asThread) throws Exception {
        Caller caller = connect(asThread);
        assertEchoes(caller, send(caller, 8));
        host.answers = false;
        send(caller, 8);
        caller.cancel(false);
        caller.cancel(true);
        pollUntil(() -> host.events.size() == 4);
        assertThat(host.events).containsExactly(CONNECTS, "0 calls 2", "0 cancels 2", "0 interrupts 2");

        host.close();
        assertThat(caller.isHostAlive()).isFalse();
        assertThat(caller.hasHostStopped()).isFalse();
        startHost();
        host.answers = false;
        pollUntil(() -> !caller.restForReply(REST_NS) && host.events.size() == 3);

        assertThat(host.events).containsExactly(CONNECTS, "0 calls 2", "0 interrupts 2");
        assertThat(caller.isHostAlive()).isTrue();
        assertThat(caller.epoch()).isEqualTo(2);
    }

    @ParameterizedTest(name = "as a thread: {0}")
    @ValueSource(booleans = {true, false})
    void aCallWaitsForRoomInAFullLane(boolean asThread) throws Exception {
        Caller caller = connect(asThread);
        assertEchoes(caller, send(caller, 8));
        for (int i = 0; i < 1000; i++) {
            caller.cancel(false);
        }
        assertEchoes(caller, send(caller, 500));
        assertThat(host.events).hasSizeBetween(100, 999);
    }

    @Test
    void manyCallersOnBothLanesEachGetTheirOwnReplies() throws Exception {
        List<Future<?>> jobs = new ArrayList<>();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (int i = 0; i < 6; i++) {
                Caller caller = connect(i % 3 != 0);
                int firstLength = i * 200;
                jobs.add(threads.submit(() -> {
                    for (int length = firstLength; length < firstLength + 200; length++) {
                        byte[] command = send(caller, length);
                        while (!caller.restForReply(REST_NS)) {}
                        assertThat(replyOf(caller)).isEqualTo(command);
                    }
                    return null;
                }));
            }
            pollUntil(() -> jobs.stream().allMatch(Future::isDone));
        }
        for (Future<?> job : jobs) {
            job.get();
        }
    }

    @Test
    void ofACrowdOnlyAFewRingsArePolledAndTheRestAreHeardWhenTheyKnock() throws Exception {
        // Enough for some to share a bit.
        int crowd = Long.SIZE + 16;
        while (callers.size() < crowd) {
            assertEchoes(connect(false), send(callers.getLast(), 8));
        }
        for (Caller caller : callers) {
            for (int i = 0; i <= PolledRings.QUIET_POLLS; i++) {
                host.switchboard.poll();
            }
            assertEchoes(caller, send(caller, 16));
        }

        int polled = 0;
        for (int place = 0; place < crowd; place++) {
            try (Mapping file = Mapping.open(ChannelLayout.path(directory, place), 0)) {
                polled += 1 - file.region().getInt(ChannelLayout.MUST_KNOCK);
            }
        }
        assertThat(polled).isBetween(1, PolledRings.ALWAYS_POLLED + 1);
    }

    @Test
    void aPlaceAndItsFileComeBackWhenItsClientCloses() throws Exception {
        for (String reason : new String[] {null, "no data"}) {
            Caller caller = host.connect(false);
            assertEchoes(caller, send(caller, 8));
            CompletableFuture<Void> closing = CompletableFuture.runAsync(() -> caller.close(reason));
            pollUntil(() -> closing.isDone() && host.control.placeState(0) == ControlFile.FREE);
            closing.get();
            assertThat(ChannelLayout.path(directory, 0)).doesNotExist();
        }
        assertThat(host.events).containsExactly(CONNECTS, "0 closes", CONNECTS, "0 gave up (no data)");
    }

    @Test
    void aReleasedLockIsADeath() throws Exception {
        try (LockFile locks = LockFile.open(directory.resolve(ControlFile.LOCK_NAME));
                Mapping file = Mapping.create(ChannelLayout.path(directory, 0), ChannelLayout.INITIAL_BYTES, 0)) {
            assertThat(locks.tryLock(0)).isTrue();
            ChannelLayout.STAMP.write(file.region());
            host.control.setPlaceState(0, ControlFile.CLAIMED);
            pollUntil(() -> !host.events.isEmpty());
            assertThat(host.events).containsExactly("0 connects from 0");
        }
        pollUntil(() -> host.control.placeState(0) == ControlFile.FREE);
        assertThat(host.events).containsExactly("0 connects from 0", "0 died");
    }

    @Test
    void aClientOfAnotherVersionIsDismissedAndItsFarewellIsStillHeard() throws Exception {
        try (LockFile locks = LockFile.open(directory.resolve(ControlFile.LOCK_NAME));
                Mapping file = Mapping.create(ChannelLayout.path(directory, 0), ChannelLayout.INITIAL_BYTES, 0)) {
            assertThat(locks.tryLock(0)).isTrue();
            ChannelLayout.STAMP.withVersion(1).write(file.region());
            host.control.setPlaceState(0, ControlFile.CLAIMED);
            pollUntil(() -> host.control.placeState(0) == ControlFile.DISMISSED);
            file.region().putIntRelease(ChannelLayout.FAREWELL, ChannelLayout.CLOSED);
            pollUntil(() -> host.control.placeState(0) == ControlFile.FREE);
        }
        assertThat(host.events).containsExactly("0 closes");
    }

    @Test
    void aRecordLeftHalfWrittenHoldsUpNobodyElse() throws Exception {
        connect(false);
        Caller other = connect(false);
        writeRecordLength(-64);

        assertEchoes(other, send(other, 8));
        assertThat(host.events).hasSize(2).allMatch(event -> event.contains("connects"));
    }

    @Test
    void aDismissedClientIsToldAndIsNotHeardByTheNextHost() throws Exception {
        Caller culprit = connect(false);
        writeRecordLength(ChannelLayout.RING_CAPACITY + 1);
        pollUntil(culprit::isDismissed);
        assertThat(host.events).containsExactly(CONNECTS, "0 sends a record of 8193 bytes at position 0");

        host.close();
        startHost();
        Caller other = connect(false);
        send(culprit, 8);
        assertEchoes(other, send(other, 8));
        assertThat(culprit.hasReply()).isFalse();
        assertThat(host.events).singleElement().asString().startsWith("1 connects");
    }

    private Caller connect(boolean asThread) throws IOException {
        callers.add(host.connect(asThread));
        return callers.getLast();
    }

    /** At the start of the first client's ring, which the host is then made to read. */
    private void writeRecordLength(int length) throws IOException {
        try (Mapping file = Mapping.open(ChannelLayout.path(directory, 0), 0)) {
            file.region().putIntRelease(ChannelLayout.RING, length);
            file.region().putIntRelease(ChannelLayout.RING_EPOCH, host.control.epoch());
        }
    }

    private static byte[] send(Caller caller, int length) throws IOException {
        byte[] command = new byte[length];
        new SplittableRandom(length).nextBytes(command);
        caller.command(command.length).putBytes(0, command);
        caller.call(length);
        return command;
    }

    private void assertEchoes(Caller caller, byte[] command) throws Exception {
        pollUntil(() -> caller.restForReply(REST_NS));
        assertThat(caller.replyStatus()).isEqualTo(EchoHost.STATUS);
        assertThat(replyOf(caller)).isEqualTo(command);
    }

    private static byte[] replyOf(Caller caller) {
        return caller.replyBody().getBytes(0, caller.replyLength());
    }

    private void pollUntil(Callable<Boolean> condition) throws Exception {
        do {
            if (Thread.interrupted()) {
                throw new InterruptedException("the host has heard " + host.events);
            }
            if (host.switchboard.poll() == 0) {
                LockSupport.parkNanos(REST_NS / 10);
            }
        } while (!condition.call());
    }
}
