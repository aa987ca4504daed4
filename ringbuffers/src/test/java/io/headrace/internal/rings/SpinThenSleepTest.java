package io.headrace.internal.rings;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SpinThenSleepTest {
    private static final long A_DAY_NS = Duration.ofDays(1).toNanos();

    @AutoClose
    private final Mapping memory = Mapping.anonymous(Integer.BYTES);

    private final Doorbell doorbell = new Doorbell(memory.region(), 0);
    private final SpinThenSleep idle = new SpinThenSleep(doorbell, A_DAY_NS);

    @Test
    void workDisarmsTheBellSoThatRingingCostsNoSystemCall() {
        idleUntilArmed();
        assertThat(idle.isSpinning()).isFalse();

        idle.idle(1);

        assertThat(idle.isSpinning()).isTrue();
        assertThat(doorbell.ring()).isFalse();
    }

    @Test
    void aRingBetweenTheLastLookAndTheSleepIsNotLost() {
        idleUntilArmed();
        assertThat(doorbell.ring()).isTrue();

        idle.idle();

        assertThat(isArmed()).isFalse();
    }

    @Test
    void aSleepEndsAtItsLimit() {
        idleUntilArmed();

        idle.rest(1_000_000);

        assertThat(isArmed()).isFalse();
    }

    @Test
    void aRingWakesASleeper() throws InterruptedException {
        AtomicBoolean hasWork = new AtomicBoolean();
        Thread sleeper = Thread.ofPlatform().daemon().start(() -> {
            while (!hasWork.get()) {
                idle.idle();
            }
        });
        while (!isArmed()) {
            Thread.sleep(1);
        }
        assertThat(sleeper.join(Duration.ofMillis(50))).isFalse();

        hasWork.set(true);
        doorbell.ring();

        sleeper.join();
    }

    @Test
    void aWaiterOnItsPeersCoreDoesNotSpin() {
        Region word = Region.of(Arena.ofAuto().allocate(Integer.BYTES));
        SharedCore core = new SharedCore(word, 0);
        SpinThenSleep waiter = new SpinThenSleep(doorbell, A_DAY_NS, core);
        core.look();

        core.setPeer(word.getInt(0));
        assertThat(spinsOf(waiter)).isOne();
        core.setPeer(word.getInt(0) + 1);
        assertThat(spinsOf(waiter)).isEqualTo(Contention.MAX_SPINS);
    }

    private static int spinsOf(SpinThenSleep waiter) {
        waiter.reset();
        int spins = 0;
        while (waiter.spin()) {
            spins++;
        }
        return spins;
    }

    private void idleUntilArmed() {
        while (!isArmed()) {
            idle.idle();
        }
    }

    private boolean isArmed() {
        return memory.region().getIntVolatile(0) != Doorbell.AWAKE;
    }
}
