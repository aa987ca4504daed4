package io.headrace.simulation;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.CallHandler;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.model.Expect;
import io.headrace.model.Status;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** One client's connection: a numbered command at a time, which is sent again to each new host until it is answered. */
final class Line {
    static final int MEMORY_BYTES = 1 << 18;

    final int place;
    final SimulatedMailbox mailbox;

    private final Encoder command;
    private BiConsumer<Status, Decoder> onAnswer;
    private long number;
    private long answered;
    private boolean polls;
    private boolean cancelled;
    private boolean interrupted;
    private boolean choreFailed;
    private boolean gone;
    private String fault;

    // What the present host has been told.
    private boolean connectSent;
    private boolean callSent;
    private boolean cancelSent;

    Line(int place, Region memory) {
        this.place = place;
        command = new Encoder(memory.slice(0, MEMORY_BYTES / 2));
        mailbox = new SimulatedMailbox(memory.slice(MEMORY_BYTES / 2, MEMORY_BYTES / 2));
    }

    /** {@code onAnswer} runs when the answer is committed, which may be long before the client can see it. */
    void send(Consumer<Encoder> encode, boolean poll, BiConsumer<Status, Decoder> onAnswer) {
        encode.accept(command.reset());
        Wire.addFlag(poll ? CommandLayout.POLL : 0, command);
        this.onAnswer = onAnswer;
        polls = poll;
        cancelled = false;
        interrupted = false;
        choreFailed = false;
        number++;
        callSent = false;
    }

    void cancel(boolean interrupt) {
        cancelled = true;
        interrupted |= interrupt;
        cancelSent = false;
    }

    /** As a client does that raises an error without the answer. A release goes on all the same. */
    void withdraw() {
        mailbox.withdrawn = number;
        cancel(true);
    }

    /** The fault is null for a client that closes in good order. */
    void hangUp(String fault) {
        gone = true;
        this.fault = fault;
    }

    void noteChoreFailure() {
        choreFailed = true;
    }

    boolean isGone() {
        return gone;
    }

    boolean isIdle() {
        return mailbox.published == number;
    }

    boolean isImpatient() {
        return polls || cancelled;
    }

    /** Whether the host may refuse in this way, whatever the model says, because slow work was cut short. */
    boolean excuses(Status status) {
        return (interrupted && status == Status.TIMED_OUT) || (choreFailed && status == Status.STORE_FULL);
    }

    void onHostDeath() {
        mailbox.written = false;
        connectSent = false;
        callSent = false;
        cancelSent = false;
    }

    void deliverPresence(CallHandler host) {
        if (gone) {
            host.onDisconnect(place, fault);
        } else if (!connectSent && !mailbox.dismissed) {
            connectSent = true;
            host.onConnect(place, pid(), mailbox);
        }
    }

    /** Returns whether there was anything to send. */
    boolean deliverCall(CallHandler host) {
        Expect.that(mailbox.published <= answered, "a reply was published before its commit", place);
        if (isIdle() || mailbox.dismissed) {
            return false;
        }
        if (!callSent) {
            callSent = true;
            host.onCall(place, number, command.memory(), command.length());
            return true;
        }
        if (cancelled && !cancelSent) {
            cancelSent = true;
            host.onCancel(place, number, interrupted);
            return true;
        }
        return false;
    }

    /** Call at each commit. Returns whether it was that of this client's command. */
    boolean onCommit() {
        if (!mailbox.written) {
            return false;
        }
        mailbox.written = false;
        Expect.that(answered < number, "a call was answered twice", place);
        answered = number;
        boolean isRelease = (command.memory().getInt(0) & CommandLayout.OPCODE_MASK) == CommandLayout.RELEASE;
        Expect.that(
                !mailbox.isWithdrawn(number) || isRelease || mailbox.status > CommandLayout.ENDED,
                "a call has landed after it was given up",
                place);
        if (mailbox.status == ChannelLayout.REPLY_TOO_LONG) {
            mailbox.limit = mailbox.body().getInt();
        } else {
            onAnswer.accept(Replies.statusOf(mailbox.status), mailbox.body());
        }
        return true;
    }

    /** Sends the command again if its reply did not fit. Returns whether it did so. */
    boolean retryWithMoreRoom() {
        if (mailbox.status != ChannelLayout.REPLY_TOO_LONG) {
            return false;
        }
        number++;
        callSent = false;
        cancelSent = false;
        return true;
    }

    /** Clients 1 and 2 share a process, as threads do; and so do 3 and 4. */
    long pid() {
        return 100L + (place + 1) / 2;
    }
}
