package io.headrace.internal.client;

import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.error.UpstreamLostException;
import io.headrace.internal.rings.Caller;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The wait for a reply that did not come at once. It watches the timeout, the thread's interrupt and the host. */
final class ReplyWait {
    static final long MINUTE_NS = 60_000_000_000L;

    /** Between looks at the host, once the call has been cancelled. */
    private static final long SLEEP_NS = 100_000_000;

    private static final long HOST_CHECK_NS = 50_000_000;
    /** How long a living host may take over a cancel, before a call that can do so goes on without the answer. */
    private static final long ANSWER_NS = 2_000_000_000L;

    private static final long NOT_YET = -1;

    enum End {
        REPLIED,
        /** The time is up, and the host has not answered. The call is still open. */
        UNANSWERED,
        /** The host has closed, and the tables show that what the call waited for has happened. */
        OVER
    }

    private final Caller caller;
    private final StoreView view;
    private final User user;
    private final BooleanSupplier isInterrupted;
    private final long graceNs;
    // Times count from the start of the wait.
    private long cancelledAtNs = NOT_YET;
    private long interruptedAtNs = NOT_YET;
    // These outlast a wait, so that a caller whose timeouts are short still runs out of grace.
    private int hostGoneEpoch;
    private long hostGoneSinceNs;

    ReplyWait(Caller caller, StoreView view, User user, BooleanSupplier isInterrupted) {
        this.caller = caller;
        this.view = view;
        this.user = user;
        this.isInterrupted = isInterrupted;
        graceNs = view.spec().grace().toNanos();
    }

    /**
     * Waits for the reply, and cancels the call after {@code cancelAfterNs}.
     *
     * @param isTimed false if the cancel is only to hear what the call is waiting for
     * @param isOver given for a call that changes nothing which cannot be given back, and so may be left unanswered
     */
    End await(long cancelAfterNs, boolean isTimed, @Nullable BooleanSupplier isOver) throws IOException {
        forget();
        long startNs = System.nanoTime();
        long lastCheckNs = 0;
        long nextLogNs = MINUTE_NS + ANSWER_NS;
        for (long nowNs = 0; ; nowNs = System.nanoTime() - startNs) {
            cancelIfDue(nowNs, cancelAfterNs);
            if (nowNs - lastCheckNs >= HOST_CHECK_NS || caller.hasHostStopped()) {
                lastCheckNs = nowNs;
                End end = checkHost(nowNs, isTimed, isOver);
                if (end != null) {
                    return end;
                }
            }
            if (!isTimed && nowNs >= nextLogNs) {
                nextLogNs += MINUTE_NS;
                user.onStillWaiting(silence());
            }
            long sleepNs = wasCancelled() ? SLEEP_NS : Math.min(cancelAfterNs - nowNs, user.sleepNs(nowNs));
            if (caller.restForReply(sleepNs)) {
                return End.REPLIED;
            }
        }
    }

    void forget() {
        cancelledAtNs = NOT_YET;
        interruptedAtNs = NOT_YET;
    }

    boolean wasCancelled() {
        return cancelledAtNs != NOT_YET;
    }

    boolean wasInterrupted() {
        return interruptedAtNs != NOT_YET;
    }

    String silence() {
        return "the host of " + view.directory() + ", process " + caller.hostPid()
                + (caller.isHostAlive() ? ", has not answered" : ", is gone and no other has taken over");
    }

    private void cancelIfDue(long nowNs, long cancelAfterNs) {
        if (!wasInterrupted() && isInterrupted.getAsBoolean()) {
            interruptedAtNs = nowNs;
            cancelledAtNs = nowNs;
            caller.cancel(true);
        } else if (!wasCancelled() && nowNs >= cancelAfterNs) {
            cancelledAtNs = nowNs;
            if (cancelAfterNs != 0) {
                caller.cancel(false);
            }
        }
    }

    private @Nullable End checkHost(long nowNs, boolean isTimed, @Nullable BooleanSupplier isOver) throws IOException {
        boolean isAlive = caller.isHostAlive();
        // Looked at after the host, which may have replied with its last breath.
        if (caller.hasReply()) {
            return End.REPLIED;
        }
        if (caller.isDismissed()) {
            throw new HostLostException("the host of " + view.directory() + " has dropped this client; see its log");
        }
        if (caller.hasHostStopped() && isOver != null && view.failure() == null && isOver.getAsBoolean()) {
            return End.OVER;
        }
        requireHope(isAlive);
        if (!wasInterrupted() && !(isTimed && wasCancelled())) {
            return null;
        }
        long unansweredNs = nowNs - cancelledAtNs;
        if (isAlive && unansweredNs < ANSWER_NS) {
            return null;
        }
        if (isOver != null) {
            return End.UNANSWERED;
        }
        if ((wasInterrupted() && !user.hearsWritesOut())
                || (isTimed && isAlive && unansweredNs >= Math.max(graceNs, MINUTE_NS))) {
            throw lost(silence());
        }
        return null;
    }

    private void requireHope(boolean isAlive) {
        if (isAlive) {
            return;
        }
        String fate = "the host of " + view.directory() + ", process " + caller.hostPid()
                + (caller.hasHostStopped() ? ", has closed" : ", has died");
        // A host that takes over is the supervisor only until it is alive, so that is looked at again.
        if (!(view.mayGetAnotherHost() || caller.isHostAlive()) || view.isRemoved()) {
            throw lost(fate + ", and the store has gone with it");
        }
        if (hostGoneEpoch != caller.epoch()) {
            hostGoneSinceNs = System.nanoTime();
            hostGoneEpoch = caller.epoch();
        }
        if (System.nanoTime() - hostGoneSinceNs >= graceNs && !view.isSupervised() && !caller.isHostAlive()) {
            throw lost(fate + ", and no other has taken over in " + graceNs / 1e9 + " s (`grace`)");
        }
    }

    private HeadraceException lost(String message) {
        String failure = view.failure();
        return failure == null
                ? new HostLostException(message)
                : new UpstreamLostException("the job has failed: " + failure);
    }
}
