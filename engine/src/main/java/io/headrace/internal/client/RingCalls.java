package io.headrace.internal.client;

import static io.headrace.internal.layout.CommandLayout.ENDED;
import static io.headrace.internal.layout.CommandLayout.OK;
import static io.headrace.internal.layout.CommandLayout.STORE_FULL;
import static io.headrace.internal.layout.CommandLayout.TIMED_OUT;

import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.rings.Caller;
import io.headrace.internal.rings.ChannelLayout;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Calls through shared memory. */
final class RingCalls extends Calls {
    private final Caller caller;
    private final User user;
    private final ReplyWait wait;
    private boolean leftUnanswered;
    private int unseenHold = CommandLayout.NO_HOLD;

    RingCalls(Caller caller, StoreView view, User user) {
        super(new Encoder(caller::command, ChannelLayout.MAX_MESSAGE_BYTES));
        this.caller = caller;
        this.user = user;
        wait = new ReplyWait(caller, view, user, () -> isInterrupted() || user.wantsOut());
    }

    @Override
    int settle(long timeoutNs, @Nullable BooleanSupplier isOver) {
        return leftUnanswered ? settleUnanswered(timeoutNs, isOver) : OK;
    }

    @Override
    void disconnect(@Nullable String reason) {
        caller.close(reason);
    }

    @Override
    int send(long timeoutNs, @Nullable BooleanSupplier isOver) {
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
                user.onStillWaiting(refusal);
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
            throw interruption();
        }
    }

    /** Hears out a call that was left, and gives back any batch that it got. Returns OK once that is done. */
    private int settleUnanswered(long timeoutNs, @Nullable BooleanSupplier isOver) {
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
