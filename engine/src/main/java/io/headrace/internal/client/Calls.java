package io.headrace.internal.client;

import static io.headrace.internal.layout.CommandLayout.ENDED;
import static io.headrace.internal.layout.CommandLayout.OK;
import static io.headrace.internal.layout.CommandLayout.TIMED_OUT;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.error.UpstreamLostException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.ErrorKind;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One client's calls, with their timeouts and errors. Each goes: {@link #enter}, {@link #command}, {@link #call}, read
 * the reply, {@link #leave}. The first and last keep another thread's {@link #stop} from unmapping memory in use.
 */
public abstract sealed class Calls permits RingCalls, RemoteCalls {
    public static final long FOREVER = Long.MAX_VALUE;

    static final System.Logger LOG = System.getLogger("io.headrace");
    public static final String OUTCOME_UNKNOWN = ". The call's outcome is unknown: it has landed by now, or never will";

    private static final long CLOSE_POLL_NS = 1_000_000;

    private final AtomicBoolean inUse = new AtomicBoolean();
    private volatile boolean closing;
    private boolean lastGaveUp;
    private boolean lostUpstream;

    final Encoder out;
    final Decoder in;
    /** Why no call can be made any more. */
    @Nullable
    HeadraceException broken;

    int head;
    String refusal = "";

    Calls(Encoder out) {
        this.out = out;
        in = new Decoder(out.memory());
    }

    /** Sends the command, and returns its status. {@link #in} then has the reply, or {@link #refusal} the cause. */
    abstract int send(long timeoutNs, @Nullable BooleanSupplier isOver);

    /** Hears out any call that was left unanswered. Returns OK once there is none. */
    abstract int settle(long timeoutNs, @Nullable BooleanSupplier isOver);

    abstract void disconnect(@Nullable String reason);

    public static long nanos(Duration timeout) {
        if (timeout.isNegative()) {
            throw new BadInputException("a timeout cannot be negative");
        }
        return TimeUnit.NANOSECONDS.convert(timeout);
    }

    public void enter() {
        if (closing || !inUse.compareAndSet(false, true)) {
            throw new IllegalStateException(
                    closing ? "this client is closed" : "two threads are using one client; give each its own");
        }
        lastGaveUp = false;
    }

    /** Until the next call. */
    void noteGivingUp() {
        lastGaveUp = true;
    }

    boolean lastGaveUp() {
        return lastGaveUp;
    }

    public void leave() {
        inUse.setRelease(false);
    }

    /** Starts a command. {@code head} is its opcode and flags. */
    public Encoder command(int head) {
        requireUnbroken();
        settle(FOREVER, null);
        this.head = head;
        return out.reset().putInt(head);
    }

    /** Sends the command, and returns its reply or throws its refusal. */
    public Decoder call(long timeoutNs) {
        int status = send(timeoutNs, null);
        if (status != OK) {
            throw ErrorKind.of(status).exception(refusal);
        }
        return in;
    }

    /** All of a call, for those that need not be free of allocation. */
    <T> T call(int opcode, Consumer<Encoder> arguments, Function<Decoder, T> reply) {
        enter();
        try {
            arguments.accept(command(opcode));
            return reply.apply(call(FOREVER));
        } finally {
            leave();
        }
    }

    /** Like {@link #call(long)}, for a command whose status may be ENDED. Returns false if it is. */
    boolean callUnlessEnded(long timeoutNs) {
        int status = send(timeoutNs, null);
        if (status > ENDED) {
            throw ErrorKind.of(status).exception(refusal);
        }
        return status == OK;
    }

    /**
     * For a take or a join: these keep to their timeout even while there is no host. Returns OK, ENDED or TIMED_OUT.
     *
     * @param isOver whether the tables show that there is nothing left to wait for
     */
    public int watch(int head, Consumer<Encoder> arguments, long timeoutNs, BooleanSupplier isOver) {
        requireUnbroken();
        int settled = settle(timeoutNs, isOver);
        if (settled != OK) {
            return settled;
        }
        arguments.accept(command(timeoutNs == FOREVER ? head & ~CommandLayout.TERSE : head));
        int status = send(timeoutNs, isOver);
        lostUpstream = status == CommandLayout.UPSTREAM_LOST;
        if (status > TIMED_OUT) {
            throw ErrorKind.of(status).exception(refusal);
        }
        return status;
    }

    public Decoder reply() {
        return in;
    }

    /** Why the last call timed out. */
    public String refusal() {
        return refusal;
    }

    /** Lets go of a hold. With the client closed or its host lost, there is nothing to let go of. */
    public void release(int hold) {
        release(hold, 0);
    }

    public void release(int hold, int flags) {
        if (closing || broken != null) {
            return;
        }
        enter();
        try {
            command(CommandLayout.RELEASE | flags).putInt(hold);
            call(FOREVER);
        } catch (HostLostException | UpstreamLostException e) {
            LOG.log(Level.DEBUG, "a hold outlived its host", e);
        } finally {
            leave();
        }
    }

    /** Any thread. Ends a call in progress as an interrupt would. Returns false if the client was closed already. */
    synchronized boolean stop() {
        if (closing) {
            return false;
        }
        closing = true;
        while (!inUse.compareAndSet(false, true)) {
            LockSupport.parkNanos(CLOSE_POLL_NS);
        }
        return true;
    }

    /** Follows {@link #stop}. The reason is why the client gives up; null if it has finished its work. */
    void hangUp(@Nullable String reason) {
        // A stage that stops because its input was lost has not finished, and its own consumers must hear of it.
        disconnect(reason == null && lostUpstream ? "its own upstream was lost" : reason);
    }

    boolean isInterrupted() {
        return closing || Thread.currentThread().isInterrupted();
    }

    WaitInterruptedException interruption() {
        return new WaitInterruptedException(
                (closing ? "closed" : "interrupted") + " while waiting" + (refusal.isEmpty() ? "" : ": " + refusal));
    }

    private void requireUnbroken() {
        if (broken != null) {
            throw broken instanceof HostLostException
                    ? new HostLostException(String.valueOf(broken.getMessage()))
                    : new UpstreamLostException(String.valueOf(broken.getMessage()));
        }
    }
}
