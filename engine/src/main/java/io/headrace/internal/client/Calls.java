package io.headrace.internal.client;

import static io.headrace.internal.layout.CommandLayout.ENDED;
import static io.headrace.internal.layout.CommandLayout.OK;
import static io.headrace.internal.layout.CommandLayout.STORE_FULL;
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
import io.headrace.internal.rings.Caller;
import io.headrace.internal.rings.ChannelLayout;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One client's calls, with their timeouts and errors. Each goes: {@link #enter}, {@link #command}, {@link #call}, read
 * the reply, {@link #leave}. The first and last keep another thread's {@link #stop} from unmapping memory in use.
 */
public final class Calls {
    public static final long FOREVER = Long.MAX_VALUE;

    private static final System.Logger LOG = System.getLogger("io.headrace");
    private static final String OUTCOME_UNKNOWN =
            ". The call's outcome is unknown: it has landed by now, or never will";
    private static final long CLOSE_POLL_NS = 1_000_000;

    private final Caller caller;
    private final ReplyWait wait;
    private final Encoder out;
    private final Decoder in;
    private final AtomicBoolean inUse = new AtomicBoolean();
    private volatile boolean closing;
    private @Nullable HeadraceException broken;
    private boolean leftUnanswered;
    private boolean lastGaveUp;
    private boolean lostUpstream;
    private int unseenHold = CommandLayout.NO_HOLD;
    private int head;
    private String refusal = "";

    Calls(Caller caller, StoreView view) {
        this.caller = caller;
        wait = new ReplyWait(
                caller, view, () -> closing || Thread.currentThread().isInterrupted());
        out = new Encoder(caller::command, ChannelLayout.MAX_MESSAGE_BYTES);
        in = new Decoder(caller.replyBody());
    }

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
        if (leftUnanswered || broken != null) {
            settleUnanswered(FOREVER, null);
        }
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

    /** Like {@link #call}, for a command whose status may be ENDED. Returns false if it is. */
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
        if (leftUnanswered) {
            int status = settleUnanswered(timeoutNs, isOver);
            if (status != OK) {
                return status;
            }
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

    void release(int hold, int flags) {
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
        caller.close(reason == null && lostUpstream ? "its own upstream was lost" : reason);
    }

    private int send(long timeoutNs, @Nullable BooleanSupplier isOver) {
        if (timeoutNs == 0) {
            out.memory().putInt(0, head | CommandLayout.POLL);
        } else if (timeoutNs == FOREVER) {
            out.memory().putInt(0, head | CommandLayout.UNTIMED);
        }
        try {
            while (true) {
                wait.forget();
                caller.call(out.length());
                ReplyWait.End end = caller.spinForReply() ? ReplyWait.End.REPLIED : await(timeoutNs, isOver);
                int status = end == ReplyWait.End.REPLIED ? readReply() : withoutReply(end);
                if (!wait.wasCancelled() || (status != TIMED_OUT && status != STORE_FULL)) {
                    return status;
                }
                requireUninterrupted();
                if (timeoutNs != FOREVER) {
                    return status;
                }
                LOG.log(Level.WARNING, () -> "still waiting: " + refusal);
            }
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    private ReplyWait.End await(long timeoutNs, @Nullable BooleanSupplier isOver) throws IOException {
        try {
            return wait.await(timeoutNs == FOREVER ? ReplyWait.MINUTE_NS : timeoutNs, timeoutNs != FOREVER, isOver);
        } catch (HeadraceException e) {
            broken = e;
            caller.withdraw();
            throw e instanceof HostLostException && isOver == null
                    ? new HostLostException(e.getMessage() + OUTCOME_UNKNOWN)
                    : e;
        }
    }

    private int readReply() {
        int status = caller.replyStatus();
        in.wrap(caller.replyBody(), caller.replyLength());
        if (status > ENDED) {
            refusal = caller.replyLength() == Integer.BYTES ? "" : in.getText(Integer.MAX_VALUE);
        }
        return status;
    }

    private int withoutReply(ReplyWait.End end) {
        leftUnanswered = true;
        refusal = wait.silence();
        return end == ReplyWait.End.OVER ? ENDED : TIMED_OUT;
    }

    private void requireUninterrupted() {
        if (wait.wasInterrupted()) {
            throw new WaitInterruptedException((closing ? "closed" : "interrupted") + " while waiting"
                    + (refusal.isEmpty() ? "" : ": " + refusal));
        }
    }

    /** Hears out a call that was left, and gives back any batch that it got. Returns OK once that is done. */
    private int settleUnanswered(long timeoutNs, @Nullable BooleanSupplier isOver) {
        if (broken != null) {
            throw broken instanceof HostLostException
                    ? new HostLostException(String.valueOf(broken.getMessage()))
                    : new UpstreamLostException(String.valueOf(broken.getMessage()));
        }
        try {
            caller.cancel(true);
            ReplyWait.End end = await(timeoutNs, isOver);
            if (end != ReplyWait.End.REPLIED) {
                int status = withoutReply(end);
                requireUninterrupted();
                return status;
            }
        } catch (IOException _) {
            // The batch was too large to describe, so there is none to give back.
            leftUnanswered = false;
            return releaseUnseen(timeoutNs, isOver);
        }
        leftUnanswered = false;
        int opcode = head & CommandLayout.OPCODE_MASK;
        if (readReply() == OK && (opcode == CommandLayout.TAKE || opcode == CommandLayout.LATEST)) {
            unseenHold = in.getInt();
        }
        return releaseUnseen(timeoutNs, isOver);
    }

    private int releaseUnseen(long timeoutNs, @Nullable BooleanSupplier isOver) {
        if (unseenHold == CommandLayout.NO_HOLD) {
            return OK;
        }
        command(CommandLayout.RELEASE | CommandLayout.UNSEEN).putInt(unseenHold);
        unseenHold = CommandLayout.NO_HOLD;
        return send(timeoutNs, isOver);
    }
}
