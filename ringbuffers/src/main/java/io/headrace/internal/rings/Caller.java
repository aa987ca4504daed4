package io.headrace.internal.rings;

import static io.headrace.internal.rings.ChannelLayout.REPLY_BODY;
import static io.headrace.internal.rings.EnvelopeLayout.CALL;
import static io.headrace.internal.rings.EnvelopeLayout.CANCEL;
import static io.headrace.internal.rings.EnvelopeLayout.INTERRUPT;

import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The client's end of a connection: one numbered call at a time. When a new host takes over, the call is sent again
 * under the same number, by which the host knows whether its predecessor applied it. Belongs to one thread.
 */
public final class Caller {
    private static final int NOT_CANCELLED = 0;
    private static final long FAREWELL_CHECK_NS = 100_000_000;
    private static final long FAREWELL_WAIT_NS = 2_000_000_000;

    private final Resources resources = new Resources();
    private final ControlFile control;
    private final LockFile locks;
    private final int place;
    private final Mapping mapping;
    private final GrowingMemory envelopeMemory = resources.add(new GrowingMemory());
    private final RingLane ringLane;
    private final Doorbell sequencerDoorbell;
    private final SharedCore core;
    private final SpinThenSleep idle;
    private Region envelope = envelopeMemory.atLeast(EnvelopeLayout.MAX_BYTES);
    private Region channel;
    private Region replyBody;
    private Lane lane;
    private int epoch;
    private long number;
    private int commandLength;
    private boolean callUnsent;
    private int cancelKind;
    private boolean cancelUnsent;

    /** Connects through a ring of its own. */
    public Caller(Path directory) throws IOException {
        this(directory, null, 0);
    }

    /** Connects on behalf of another process, which the host knows by this number. */
    public Caller(Path directory, long pid) throws IOException {
        this(directory, null, 0, pid);
    }

    Caller(Path directory, @Nullable ThreadLane threadLane, int threadLaneEpoch) throws IOException {
        this(directory, threadLane, threadLaneEpoch, ProcessHandle.current().pid());
    }

    private Caller(Path directory, @Nullable ThreadLane threadLane, int threadLaneEpoch, long pid) throws IOException {
        try {
            locks = resources.add(LockFile.open(directory.resolve(ControlFile.LOCK_NAME)));
            control = resources.add(ControlFile.open(directory));
            place = lockFreePlace();
            mapping = resources.add(Mapping.create(
                    ChannelLayout.path(locks.ownDirectory(), place),
                    ChannelLayout.INITIAL_BYTES,
                    ChannelLayout.MAX_BYTES));
        } catch (IOException | RuntimeException e) {
            resources.close();
            throw e;
        }
        channel = mapping.region();
        replyBody = channel.slice(REPLY_BODY, ChannelLayout.MIN_REPLY_LIMIT);
        ringLane = new RingLane(channel);
        sequencerDoorbell = control.sequencerDoorbell();
        core = new SharedCore(channel, ChannelLayout.CORE);
        idle = new SpinThenSleep(new Doorbell(channel, ChannelLayout.DOORBELL), Warden.DOZE_NS, core);
        lane = threadLane == null ? ringLane : threadLane;
        epoch = threadLaneEpoch;

        channel.putLong(ChannelLayout.PID, pid);
        ChannelLayout.STAMP.write(channel);
        control.setPlaceState(place, ControlFile.CLAIMED);
        control.wardenDoorbell().ring();
    }

    private int lockFreePlace() throws IOException {
        for (int candidate = 0; candidate < ControlFile.PLACES; candidate++) {
            if (control.placeState(candidate) == ControlFile.FREE && locks.tryLock(candidate)) {
                if (control.placeState(candidate) == ControlFile.FREE) {
                    return candidate;
                }
                locks.unlock(candidate);
            }
        }
        throw new IOException("the store has " + ControlFile.PLACES + " clients, which is the limit");
    }

    /**
     * Where to write the next command, which must stay as it is until the reply has come. It has room for at least so
     * many bytes, keeps what has been written, and replaces the region that was returned before.
     */
    public Region command(long leastBytes) {
        envelope = envelopeMemory.atLeast(EnvelopeLayout.COMMAND + leastBytes);
        return envelope.slice(EnvelopeLayout.COMMAND, envelope.size() - EnvelopeLayout.COMMAND);
    }

    /**
     * Sends the command.
     *
     * @throws IOException if it is too long for the ring and the file cannot grow. Nothing is sent
     */
    public void call(int lengthBytes) throws IOException {
        if (lengthBytes > EnvelopeLayout.MAX_INLINE_BYTES) {
            resize((int) replyBody.size(), lengthBytes);
        }
        commandLength = lengthBytes;
        cancelKind = NOT_CANCELLED;
        cancelUnsent = false;
        callAfresh();
    }

    /** Asks for the reply to the current call now: its result if it has one, and otherwise a refusal. */
    public void cancel(boolean interrupt) {
        cancelKind = interrupt ? INTERRUPT : CANCEL;
        cancelUnsent = true;
        flush();
    }

    /** No host begins the current call from now on, wherever it finds it. One may have applied it already. */
    public void withdraw() {
        channel.putLongVolatile(ChannelLayout.WITHDRAWN, number);
    }

    /**
     * Waits a few microseconds for the reply, without looking at a clock.
     *
     * @throws IOException if the reply needs a longer file than there is room for. The call had no effect
     */
    public boolean spinForReply() throws IOException {
        do {
            if (hasReply()) {
                return true;
            }
        } while (idle.spin());
        return false;
    }

    /** Like {@link #spinForReply}, but gives up the core once, for at most {@code limitNs}. */
    public boolean restForReply(long limitNs) throws IOException {
        flush();
        idle.rest(limitNs);
        return hasReply();
    }

    public int replyStatus() {
        return channel.getInt(ChannelLayout.REPLY_STATUS);
    }

    public int replyLength() {
        return channel.getInt(ChannelLayout.REPLY_LENGTH);
    }

    /** Valid until the next call. */
    public Region replyBody() {
        return replyBody;
    }

    public boolean isHostAlive() {
        return !control.isStopped() && locks.isHeldElsewhere(ControlFile.HOST_LOCK);
    }

    public boolean hasHostStopped() {
        return control.isStopped();
    }

    public long hostPid() {
        return control.hostPid();
    }

    /** Counts the hosts that the store has had. */
    public int epoch() {
        return control.epoch();
    }

    public boolean isDismissed() {
        return control.placeState(place) == ControlFile.DISMISSED;
    }

    /**
     * Leaves, and waits briefly for a living host to take back what the client held.
     *
     * @param reason why the client gives up; null if it has finished its work
     */
    public void close(@Nullable String reason) {
        if (reason != null) {
            channel.putText(ChannelLayout.REASON, ChannelLayout.REASON_BYTES, reason);
        }
        channel.putIntRelease(ChannelLayout.FAREWELL, reason == null ? ChannelLayout.CLOSED : ChannelLayout.ABORTED);
        locks.unlock(place);
        control.wardenDoorbell().ring();
        idle.reset();
        long deadlineNs = System.nanoTime() + FAREWELL_WAIT_NS;
        while (channel.getIntVolatile(ChannelLayout.FORGOTTEN) == 0
                && isHostAlive()
                && System.nanoTime() - deadlineNs < 0) {
            idle.rest(FAREWELL_CHECK_NS);
        }
        resources.close();
    }

    /** Like {@link #spinForReply}, but looks only once. */
    public boolean hasReply() throws IOException {
        if (channel.getLongVolatile(ChannelLayout.REPLY_NUMBER) != number) {
            return false;
        }
        idle.reset();
        if (replyStatus() != ChannelLayout.REPLY_TOO_LONG) {
            return true;
        }
        resize(replyBody.getInt(0), commandLength);
        callAfresh();
        return false;
    }

    private void callAfresh() {
        number++;
        callUnsent = true;
        cancelUnsent = cancelKind != NOT_CANCELLED;
        flush();
    }

    private void resize(int replyLimit, int commandBytes) throws IOException {
        mapping.grow((long) REPLY_BODY + replyLimit + commandBytes);
        channel = mapping.region();
        if (replyLimit != replyBody.size()) {
            replyBody = channel.slice(REPLY_BODY, replyLimit);
        }
    }

    private void flush() {
        int currentEpoch = control.epoch();
        if (currentEpoch != epoch) {
            joinEpoch(currentEpoch);
        }
        if (callUnsent) {
            callUnsent = !send(CALL, commandLength);
        }
        if (cancelUnsent && !callUnsent) {
            cancelUnsent = !send(cancelKind, 0);
        }
    }

    /** A thread that outlives the host in its own process also carries on through its ring. */
    private void joinEpoch(int newEpoch) {
        epoch = newEpoch;
        lane = ringLane;
        ringLane.clear();
        channel.putIntRelease(ChannelLayout.RING_EPOCH, newEpoch);
        callUnsent = true;
        cancelUnsent = cancelKind != NOT_CANCELLED;
    }

    private boolean send(int kind, int lengthBytes) {
        envelope.putLong(EnvelopeLayout.NUMBER, number);
        envelope.putInt(EnvelopeLayout.REPLY_LIMIT, (int) replyBody.size());
        envelope.putInt(EnvelopeLayout.LENGTH, lengthBytes);
        if (lengthBytes > EnvelopeLayout.MAX_INLINE_BYTES) {
            channel.copyFrom(REPLY_BODY + replyBody.size(), envelope, EnvelopeLayout.COMMAND, lengthBytes);
        }
        boolean sent = lane.offer(place, kind, envelope, EnvelopeLayout.bytes(lengthBytes));
        if (lane.equals(ringLane)) {
            VarHandle.fullFence();
            if (channel.getIntVolatile(ChannelLayout.MUST_KNOCK) != 0) {
                control.knock(place);
            }
        }
        sequencerDoorbell.ring();
        core.setPeer(control.sequencerCore());
        return sent;
    }
}
