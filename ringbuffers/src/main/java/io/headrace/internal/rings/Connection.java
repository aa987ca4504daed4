package io.headrace.internal.rings;

import static io.headrace.internal.rings.ChannelLayout.REPLY_BODY;
import static io.headrace.internal.rings.ChannelLayout.RING_CAPACITY;
import static org.agrona.concurrent.ringbuffer.RecordDescriptor.HEADER_LENGTH;

import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import org.agrona.BitUtil;
import org.agrona.concurrent.ringbuffer.RecordDescriptor;
import org.agrona.concurrent.ringbuffer.RingBuffer;
import org.agrona.concurrent.ringbuffer.RingBufferDescriptor;
import org.jspecify.annotations.Nullable;

/** The host's end of one client's file. It believes nothing that it reads there until it has checked it. */
final class Connection implements Mailbox, AutoCloseable {
    private final Resources resources = new Resources();
    private final int place;
    private final int version;
    private final ControlFile control;
    private final CallHandler handler;
    private final SharedCore core;
    private final Mapping mapping;
    private final GrowingMemory commandMemory = resources.add(new GrowingMemory());
    private final Region ringMemory;
    private final Doorbell doorbell;
    private Region channel;
    private boolean ringIsCurrent;
    private boolean dismissed;
    private long head;
    private int replyLimit;

    Connection(Path directory, int place, ControlFile control, CallHandler handler, SharedCore core)
            throws IOException {
        this.core = core;
        this.place = place;
        this.control = control;
        this.handler = handler;
        Path path = ChannelLayout.path(directory, place);
        try {
            mapping = resources.add(Mapping.open(path, ChannelLayout.MAX_BYTES));
            channel = mapping.region();
            version = FileStamp.versionOf(channel);
            ChannelLayout.STAMP.withVersion(version).check(channel, ChannelLayout.INITIAL_BYTES, path);
        } catch (IOException | RuntimeException e) {
            resources.close();
            throw e;
        }
        ringMemory = channel.slice(ChannelLayout.RING, ChannelLayout.RING_BYTES);
        doorbell = new Doorbell(channel, ChannelLayout.DOORBELL);
    }

    int place() {
        return place;
    }

    /** Of the client's file, and so of its commands. */
    int version() {
        return version;
    }

    long pid() {
        return channel.getLong(ChannelLayout.PID);
    }

    /** Delivers at most one envelope from the client's ring. */
    int poll(int epoch) {
        int recordLength = nextRecordLength(epoch);
        return recordLength == 0 ? 0 : read(headIndex(), recordLength);
    }

    boolean hasRecord(int epoch) {
        return nextRecordLength(epoch) != 0;
    }

    /** From now on the client either sees this, or has already sent what {@link #hasRecord} then finds. */
    void setMustKnock(boolean mustKnock) {
        channel.putIntRelease(ChannelLayout.MUST_KNOCK, mustKnock ? 1 : 0);
        VarHandle.fullFence();
    }

    private int nextRecordLength(int epoch) {
        if (!ringIsCurrent) {
            if (dismissed || channel.getIntVolatile(ChannelLayout.RING_EPOCH) != epoch) {
                return 0;
            }
            ringIsCurrent = true;
        }
        return ringMemory.getIntVolatile(headIndex());
    }

    private int headIndex() {
        return (int) head & (RING_CAPACITY - 1);
    }

    /**
     * Reads Agrona's record format directly. Its own reader trusts lengths, and fetches them from shared memory again
     * after any check that we make. A negative length is a record still being written.
     */
    private int read(int index, int recordLength) {
        long claimed = Math.abs((long) recordLength);
        if (claimed < HEADER_LENGTH || claimed > RING_CAPACITY - index) {
            handler.onGarbage(place, "a record of " + recordLength + " bytes at position " + head);
            return 1;
        }
        if (recordLength < 0) {
            return 0;
        }
        int kind = ringMemory.getInt(index + Integer.BYTES);
        if (kind != RingBuffer.PADDING_MSG_TYPE_ID || recordLength != RING_CAPACITY - index) {
            accept(kind, ringMemory, index + HEADER_LENGTH, recordLength - HEADER_LENGTH);
        }
        head += BitUtil.align(recordLength, RecordDescriptor.ALIGNMENT);
        ringMemory.putLongRelease(RING_CAPACITY + RingBufferDescriptor.HEAD_POSITION_OFFSET, head);
        return 1;
    }

    /** Opens an envelope from either lane. */
    void accept(int kind, Region memory, long offset, int envelopeBytes) {
        if (dismissed) {
            return;
        }
        if (envelopeBytes < EnvelopeLayout.COMMAND || kind < EnvelopeLayout.CALL || kind > EnvelopeLayout.INTERRUPT) {
            handler.onGarbage(place, "an envelope of kind " + kind + " and " + envelopeBytes + " bytes");
            return;
        }
        long number = memory.getLong(offset + EnvelopeLayout.NUMBER);
        if (kind != EnvelopeLayout.CALL) {
            handler.onCancel(place, number, kind == EnvelopeLayout.INTERRUPT);
            return;
        }
        int limit = memory.getInt(offset + EnvelopeLayout.REPLY_LIMIT);
        int length = memory.getInt(offset + EnvelopeLayout.LENGTH);
        boolean inline = length <= EnvelopeLayout.MAX_INLINE_BYTES;
        if (length < 0
                || length > ChannelLayout.MAX_MESSAGE_BYTES
                || limit < ChannelLayout.MIN_REPLY_LIMIT
                || limit > ChannelLayout.MAX_MESSAGE_BYTES
                || EnvelopeLayout.bytes(length) > envelopeBytes) {
            handler.onGarbage(place, describe(length, limit));
            return;
        }
        Region command;
        try {
            mapUpTo((long) REPLY_BODY + limit + (inline ? 0 : length));
            command = commandMemory.atLeast(length);
        } catch (IOException | OutOfMemoryError e) {
            handler.onGarbage(place, describe(length, limit) + ": " + e.getMessage());
            return;
        }
        if (inline) {
            command.copyFrom(0, memory, offset + EnvelopeLayout.COMMAND, length);
        } else {
            command.copyFrom(0, channel, (long) REPLY_BODY + limit, length);
        }
        replyLimit = limit;
        handler.onCall(place, number, command, length);
    }

    private static String describe(int length, int limit) {
        return "a command of " + length + " bytes with a reply limit of " + limit;
    }

    private void mapUpTo(long sizeBytes) throws IOException {
        if (sizeBytes > channel.size()) {
            mapping.refresh();
            if (sizeBytes > mapping.region().size()) {
                throw new IOException("its file is shorter");
            }
            channel = mapping.region();
        }
    }

    @Override
    public int limit() {
        return replyLimit;
    }

    @Override
    public void write(int status, Region body, int lengthBytes) {
        channel.copyFrom(REPLY_BODY, body, 0, lengthBytes);
        channel.putInt(ChannelLayout.REPLY_STATUS, status);
        channel.putInt(ChannelLayout.REPLY_LENGTH, lengthBytes);
    }

    @Override
    public void publish(long number) {
        channel.putLongRelease(ChannelLayout.REPLY_NUMBER, number);
        doorbell.ring();
        core.setPeer(channel.getInt(ChannelLayout.CORE));
    }

    @Override
    public boolean isWithdrawn(long number) {
        return channel.getLongVolatile(ChannelLayout.WITHDRAWN) == number;
    }

    @Override
    public void dismiss() {
        dismissed = true;
        ringIsCurrent = false;
        control.setPlaceState(place, ControlFile.DISMISSED);
        doorbell.ring();
    }

    /** Any thread. */
    boolean hasSaidFarewell() {
        return farewell() != 0;
    }

    /** Any thread, once the client has gone. Null if it closed in good order. */
    @Nullable
    String fault() {
        return switch (farewell()) {
            case ChannelLayout.CLOSED -> null;
            case ChannelLayout.ABORTED ->
                "gave up (" + mapping.region().getText(ChannelLayout.REASON, ChannelLayout.REASON_BYTES) + ")";
            default -> "died";
        };
    }

    private int farewell() {
        return mapping.region().getIntVolatile(ChannelLayout.FAREWELL);
    }

    void markForgotten() {
        mapping.region().putIntRelease(ChannelLayout.FORGOTTEN, 1);
        wakeClient();
    }

    void wakeClient() {
        doorbell.ring();
    }

    @Override
    public void close() {
        resources.close();
    }
}
