package io.headrace.internal.host;

import io.headrace.internal.env.Probe;
import io.headrace.internal.flow.Drain;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.rings.SpinThenSleep;
import io.headrace.internal.rings.Switchboard;
import io.headrace.internal.rings.Warden;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.LongSupplier;
import org.agrona.concurrent.Agent;
import org.jspecify.annotations.Nullable;

/** Feeds the state machine with calls and the time. */
final class SequencerAgent implements Agent {
    private static final long OVERSLEEP_NS = 120_000;
    private static final long DOZE_AFTER_NS = 1_000_000_000;

    private final StateMachine machine;
    private final Warden warden;
    private final LongSupplier clock;
    private final Switchboard switchboard;
    private final SpinThenSleep idle;
    private long lastWorkNs;
    private boolean stopping;
    private @Nullable Drain drain;

    SequencerAgent(StateMachine machine, LongSupplier clock, Switchboard switchboard, Warden warden) {
        this.warden = warden;
        this.machine = machine;
        this.clock = clock;
        this.switchboard = switchboard;
        idle = switchboard.idleStrategy(Warden.DOZE_NS);
    }

    /** Nanoseconds since 1970, which never step when the machine's clock is set. */
    static LongSupplier steadyClock() {
        long offsetNs = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();
        return () -> System.nanoTime() + offsetNs;
    }

    /** Any thread. {@link #run} returns between two commands. */
    void stop() {
        switchboard.execute(() -> stopping = true);
    }

    /** Any thread. Like {@link #stop}, once the workers outside this process have finished or cannot. */
    void drainAndStop(long creatorPid) {
        switchboard.execute(() -> drain = machine.drainFor(creatorPid));
    }

    /** Any thread. */
    void onCreatorFailed(String reason) {
        switchboard.execute(() -> machine.onCreatorFailed(reason));
    }

    /** Any thread. */
    void onCreatorLost(long pid) {
        switchboard.execute(() -> machine.onCreatorLost(pid));
    }

    void run() {
        while (!stopping && (drain == null || !drain.isOver())) {
            if (doWork() > 0) {
                idle.reset();
                warden.setDozing(false);
            } else if (!idle.spin()) {
                rest();
            }
        }
    }

    /** Time that a capped take is late by is lost for good, so the last of its wait is not slept. */
    @SuppressWarnings("ThreadPriorityCheck") // The yield only spares the core; nothing depends on it.
    private void rest() {
        boolean dozes = clock.getAsLong() - lastWorkNs > DOZE_AFTER_NS && machine.isAtRest();
        warden.setDozing(dozes);
        // Waking for the tick keeps its work off the next call.
        long sleepNs = Math.min(dozes ? Warden.DOZE_NS : machine.untilTickNs(), machine.untilAlarmNs() - OVERSLEEP_NS);
        if (sleepNs > 0) {
            idle.rest(sleepNs);
        } else {
            Thread.yield();
        }
    }

    /** Any thread. */
    void reportTo(Probe probe) {
        switchboard.execute(() -> machine.reportTo(probe));
    }

    /** The clock is read after a reply has gone and after a rest, and never between a call's arrival and its reply. */
    @Override
    public int doWork() {
        int work = idle.isSpinning() ? 0 : machine.advance(clock.getAsLong());
        work += switchboard.poll();
        if (work == 0) {
            machine.prefetch();
            return 0;
        }
        lastWorkNs = clock.getAsLong();
        return work + machine.advance(lastWorkNs);
    }

    @Override
    public String roleName() {
        return "headrace-sequencer";
    }
}
