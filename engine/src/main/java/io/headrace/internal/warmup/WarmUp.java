package io.headrace.internal.warmup;

import io.headrace.internal.host.Host;
import io.headrace.internal.os.Threads;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Gets a store ready for its first calls, on a thread that works only while the store has none. */
public final class WarmUp implements AutoCloseable {
    /** A system property, which turns it off if it is {@code false}. */
    public static final String SWITCH = "headrace.warmUp";

    private static final System.Logger LOG = System.getLogger("io.headrace");
    private static final Duration DELAY = Duration.ofSeconds(1);
    private static final Duration TURN_POLL = Duration.ofMillis(200);

    // Compiled code is the JVM's, so its stores play the rounds between them, one at a time.
    private static final Semaphore TURN = new Semaphore(1);
    private static final AtomicInteger ROUNDS_PLAYED = new AtomicInteger();

    /** Makes a round's calls, for as long as {@code mayGoOn} says so. */
    public interface Player {
        void play(Host scratch, Round round, BooleanSupplier mayGoOn) throws IOException;
    }

    private final Host host;
    private final Player player;
    private final Lulls lulls;
    private final Thread thread;

    private WarmUp(Host host, Player player) {
        this.host = host;
        this.player = player;
        lulls = new Lulls(host);
        thread = Thread.ofPlatform().name("headrace-warm-up").daemon().unstarted(this::run);
    }

    /** It ends before the host lets go of its files. */
    public static void start(Host host, Player player) {
        if (!"false".equals(System.getProperty(SWITCH))) {
            WarmUp warmUp = new WarmUp(host, player);
            host.startHelper(warmUp.thread, warmUp);
        }
    }

    private void run() {
        try {
            lulls.sleep(DELAY);
            if (lulls.await()) {
                KeyClasses.startLoading();
                host.prepareFiles();
            }
            while (ROUNDS_PLAYED.get() < Round.ALL.size() && lulls.await()) {
                takeTurn();
            }
        } catch (Throwable failure) {
            LOG.log(Level.DEBUG, "the warm-up has given up", failure);
        }
    }

    private void takeTurn() throws IOException {
        if (!TURN.tryAcquire()) {
            lulls.sleep(TURN_POLL);
            return;
        }
        try (Host scratch = host.newScratch(ScratchSpec.like(host.spec()))) {
            player.play(scratch, nextRound(), lulls::await);
            ROUNDS_PLAYED.incrementAndGet();
        } finally {
            TURN.release();
        }
    }

    private static Round nextRound() {
        Round round = Round.ALL.get(ROUNDS_PLAYED.get());
        return round.values() == Round.Values.KEYED && !KeyClasses.areLoaded()
                ? new Round(Round.Values.RAGGED, round.cycles(), round.usesThreadLane())
                : round;
    }

    @Override
    public void close() {
        lulls.end();
        LockSupport.unpark(thread);
        Threads.joinUninterruptibly(thread);
    }
}
