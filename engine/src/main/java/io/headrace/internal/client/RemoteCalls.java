package io.headrace.internal.client;

import static io.headrace.internal.layout.CommandLayout.ENDED;
import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.CommandLayout.OK;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.ErrorKind;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Payload;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.rings.ChannelLayout;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Calls through a gateway, which keeps their timeouts. One whose connection is lost is sent again on another. */
final class RemoteCalls extends Calls {
    /** Takes the payload of a reply. */
    interface Receiver {
        void receive(Payload payload) throws IOException;
    }

    /** How long a gateway may take over an interrupt or a goodbye, before the connection is given up. */
    private static final long ANSWER_NS = 5_000_000_000L;
    /** After so long a pause, a connection is looked at before it is trusted with a call. */
    private static final long PAUSE_NS = 50_000_000;

    private static final int MOST_TRIES = 100;

    private final RemoteDialer dialer;
    private final List<MemorySegment> values = new ArrayList<>();
    private Receiver receiver = Payload::end;
    private @Nullable Receiver nextReceiver;
    private @Nullable Line line;
    private long number;
    private long sentUpTo;
    private long lastReplyNs;
    private boolean wasInterrupted;
    private long interruptedAtNs;

    /** @throws IOException if no host has let the client in, within the time */
    RemoteCalls(RemoteDialer dialer, long timeoutNs) throws IOException {
        super(new Encoder(new GrowingMemory()::atLeast, ChannelLayout.MAX_MESSAGE_BYTES));
        this.dialer = dialer;
        line = dial(timeoutNs);
    }

    static HeadraceException errorOf(int status, String text) {
        return status == NetworkLayout.HOST_LOST
                ? new HostLostException(text)
                : ErrorKind.of(status).exception(text);
    }

    /** For the values of every manifest. */
    void setReceiver(Receiver usual) {
        receiver = usual;
    }

    @Override
    public Encoder command(int head) {
        values.clear();
        nextReceiver = null;
        return super.command(head);
    }

    /** Adds to the command's payload. The bytes must stay as they are until it is answered. */
    void attach(MemorySegment bytes) {
        values.add(bytes);
    }

    /** For this command's reply only. */
    void receiveWith(Receiver special) {
        nextReceiver = special;
    }

    @Override
    public void release(int hold, int flags) {
        if (hold != NO_HOLD && line != null) {
            super.release(hold, flags);
        }
    }

    @Override
    int settle(long timeoutNs, @Nullable BooleanSupplier isOver) {
        return OK;
    }

    @Override
    int send(long timeoutNs, @Nullable BooleanSupplier isOver) {
        if (out.length() > NetworkLayout.MAX_COMMAND_BYTES) {
            throw new BadInputException("a remote call can describe at most 256 MiB of ids, sizes and keys: split it");
        }
        number++;
        wasInterrupted = false;
        refusal = "";
        int status = exchangeOnSomeLine(timeoutNs, isOver != null);
        values.clear();
        if (status > ENDED) {
            refusal = in.getText(Integer.MAX_VALUE);
        }
        if (status == NetworkLayout.INTERRUPTED) {
            refusal = refusal.replaceFirst("^interrupted while waiting(: )?", "");
            throw interruption();
        }
        if (status == NetworkLayout.HOST_LOST) {
            throw errorOf(status, refusal);
        }
        return status;
    }

    private int exchangeOnSomeLine(long timeoutNs, boolean onlyWaits) {
        long startNs = System.nanoTime();
        boolean mayHaveEnded = startNs - lastReplyNs > PAUSE_NS;
        for (int tries = 1; ; tries++) {
            Line current = line != null ? line : redial(onlyWaits);
            try {
                if (mayHaveEnded && current.socket().hasEnded()) {
                    throw new IOException("the connection was closed");
                }
                sentUpTo = number;
                long spentNs = tries == 1 || timeoutNs == FOREVER ? 0 : System.nanoTime() - startNs;
                current.send(number, Math.max(0, timeoutNs - spentNs), out, values);
                return awaitReply(current);
            } catch (IOException e) {
                drop();
                if (isInterrupted() || tries == MOST_TRIES) {
                    throw giveUp(
                            onlyWaits,
                            "the connection to the store at "
                                    + dialer.credentials().address() + " was lost: " + e.getMessage());
                }
            } catch (RuntimeException | Error e) {
                drop(); // It may be half-way through a frame.
                throw e;
            }
        }
    }

    private int awaitReply(Line current) throws IOException {
        boolean isInterruptSent = false;
        while (true) {
            if (current.hasReply()) {
                int status = current.receive(number, in);
                if (status != NetworkLayout.STILL_WAITING) {
                    (nextReceiver == null ? receiver : nextReceiver).receive(current.payload());
                    current.payload().end();
                    lastReplyNs = System.nanoTime();
                    return status;
                }
                User.THIS_THREAD.onStillWaiting(in.getText(Integer.MAX_VALUE));
            } else if (wasInterrupted && !isInterruptSent) {
                current.interrupt(number);
                isInterruptSent = true;
            }
        }
    }

    private Line dial(long timeoutNs) throws IOException {
        Line dialled = dialer.dial(sentUpTo, timeoutNs, this::isInterrupted);
        dialled.socket().setPatience(this::requirePatience);
        return dialled;
    }

    private void requirePatience() throws IOException {
        if (!wasInterrupted && isInterrupted()) {
            wasInterrupted = true;
            interruptedAtNs = System.nanoTime();
        }
        if (wasInterrupted && System.nanoTime() - interruptedAtNs > ANSWER_NS) {
            throw new IOException("it does not answer");
        }
    }

    private Line redial(boolean onlyWaits) {
        long graceNs = dialer.spec().grace().toNanos();
        String store = "the store at " + dialer.credentials().address();
        try {
            line = dial(graceNs);
            return line;
        } catch (IOException e) {
            throw giveUp(
                    onlyWaits,
                    store + " has been out of reach for " + graceNs / 1e9 + " s (`grace`): " + e.getMessage());
        } catch (BadInputException _) {
            throw giveUp(onlyWaits, store + " has gone, and something else listens there");
        } catch (HostLostException _) {
            throw giveUp(onlyWaits, store + " has been closed or removed");
        }
    }

    /** With no connection the client holds nothing, so only a call that may have changed the store ends it for good. */
    private HeadraceException giveUp(boolean onlyWaits, String cause) {
        boolean isInDoubt = sentUpTo == number && !onlyWaits;
        if (isInterrupted() && !isInDoubt) {
            return interruption();
        }
        broken = new HostLostException(cause);
        return isInDoubt ? new HostLostException(cause + OUTCOME_UNKNOWN) : broken;
    }

    private void drop() {
        CloseHelper.close(line);
        line = null;
    }

    @Override
    void disconnect(@Nullable String reason) {
        try (Line last = line) {
            if (last != null) {
                wasInterrupted = false;
                out.reset().putInt(NetworkLayout.GOODBYE).putText(Objects.requireNonNullElse(reason, ""));
                last.send(++number, 0, out, List.of());
                last.receive(number, in);
            }
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "a client could not say goodbye", e);
        } finally {
            line = null;
        }
    }
}
