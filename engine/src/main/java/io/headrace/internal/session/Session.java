package io.headrace.internal.session;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.RepeatedName;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.internal.rings.Mailbox;
import io.headrace.internal.table.ClientRow;
import io.headrace.spec.Names;
import org.jspecify.annotations.Nullable;

/** A connected client, and its current call. */
public final class Session {
    public final int place;
    public final ClientRow row;
    public final Mailbox mailbox;
    public final TakeRequest take = new TakeRequest();
    public final RoomRequest room = new RoomRequest();

    private final RepeatedName partitionName = new RepeatedName();
    private long number;
    private Region command;
    private int commandLength;
    private int flags;
    private long arrivedNs;
    private boolean isCancelled;
    private boolean isInterrupted;
    private volatile long lastInterrupted;
    private @Nullable Outcome waiting;
    private @Nullable RefusalException choreFailure;

    public Session(int place, ClientRow row, Mailbox mailbox, Region noCommand) {
        this.place = place;
        this.row = row;
        this.mailbox = mailbox;
        command = noCommand;
    }

    /** The time of arrival is by the machine's own timer, or 0 if nobody asks for it. */
    public void begin(long number, Region command, int lengthBytes, long arrivedNs) {
        this.number = number;
        this.command = command;
        this.arrivedNs = arrivedNs;
        commandLength = lengthBytes;
        isCancelled = false;
        isInterrupted = false;
        choreFailure = null;

        room.begin();
    }

    /** Leaves the decoder at the call's arguments. Each try reads them afresh. */
    public void rewind(Decoder in) {
        flags = in.wrap(command, commandLength).getInt();
    }

    /** Reads a partition's name, which is mostly the one that this client named last. */
    public String readPartition(Decoder in) {
        String name = partitionName.decode(in);
        return name.isEmpty() ? Names.check("a partition's name", name) : name;
    }

    public void cancel(boolean interrupt) {
        isCancelled = true;
        isInterrupted = interrupt;
        if (interrupt) {
            lastInterrupted = number;
        }
    }

    void setWaiting(@Nullable Outcome reason) {
        waiting = reason;
    }

    void failChore(RefusalException failure) {
        choreFailure = failure;
    }

    public long number() {
        return number;
    }

    public int opcode() {
        return flags & CommandLayout.OPCODE_MASK;
    }

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean putsGroups() {
        return opcode() == CommandLayout.PUT && has(CommandLayout.HAS_GROUPS | CommandLayout.HAS_GROUP_TEXTS);
    }

    public long arrivedNs() {
        return arrivedNs;
    }

    public boolean isInterrupted() {
        return isInterrupted;
    }

    /** Any thread. For slow work that a call waits for: whether that call has been interrupted. */
    public boolean hasGivenUp(long call) {
        return lastInterrupted >= call;
    }

    /** Set when slow work done for this call has failed. */
    public @Nullable RefusalException choreFailure() {
        return choreFailure;
    }

    /** What the call is parked for. */
    public @Nullable Outcome waiting() {
        return waiting;
    }

    /** Whether the call may wait for data or room. */
    public boolean mayWait() {
        return !isCancelled && !has(CommandLayout.POLL);
    }

    /** Whether the client will send the call again, once it has been answered with this status. */
    public boolean comesAgainAfter(int status) {
        return status == ChannelLayout.REPLY_TOO_LONG
                || (isCancelled && !isInterrupted && status == CommandLayout.STORE_FULL && has(CommandLayout.UNTIMED));
    }

    /** Whether the client can do nothing until another has acted. */
    public boolean isBlocked() {
        return waiting != null && waiting != Outcome.AWAIT_CHORE && !has(CommandLayout.BACKGROUND);
    }

    /** Null if a reply of this size fits. Otherwise it asks the client to make room and call again. */
    public @Nullable Outcome unlessReplyFits(long bytes, Encoder reply) {
        if (bytes <= mailbox.limit()) {
            return null;
        }
        if (bytes > ChannelLayout.MAX_MESSAGE_BYTES) {
            throw RefusalException.badInput("one reply can describe at most 1 GiB of ids and sizes: ask for fewer");
        }
        reply.reset().putInt((int) Math.min(ChannelLayout.MAX_MESSAGE_BYTES, bytes + bytes / 4));
        return Outcome.REPLY_TOO_LONG;
    }
}
