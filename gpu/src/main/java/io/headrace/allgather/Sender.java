package io.headrace.allgather;

import io.headrace.error.HeadraceException;
import io.headrace.gpu.Buffer;
import io.headrace.gpu.Tier;
import io.headrace.internal.link.Pipe;
import io.headrace.internal.os.Region;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends to the next rank. Parts take turns, a frame each, to join a short queue; a piece on the device starts its copy
 * to pinned memory as it joins, while earlier ones are being sent. The queue leaves in flights: headers and small
 * payloads, gathered for one write, and then at most one large payload, written from where it lies.
 */
final class Sender {
    private static final int GATHER_BYTES = 64 << 10;
    static final int SCRATCH_BYTES = GATHER_BYTES + Frame.BYTES + Frame.MAX_PAYLOAD_BYTES;

    private static final int LARGEST_GATHERED_BYTES = 16 << 10;
    private static final int QUEUE_FRAMES = 128;
    private static final int QUEUE_BYTES = 2 * Frame.MAX_PAYLOAD_BYTES;

    private static final class Outgoing {
        final Frame frame;
        final @Nullable Operation operation;
        byte[] payload = Frame.NO_PAYLOAD;

        /** Where a piece's payload is. */
        @Nullable
        Buffer source;

        long offset;
        boolean isStaged;

        Outgoing(Frame frame, @Nullable Operation operation) {
            this.frame = frame;
            this.operation = operation;
        }

        void freeStaging() {
            if (isStaged && source != null) {
                source.close();
            }
        }
    }

    private final Ring ring;
    private final Pipe pipe;
    private final Stall stall;
    private final Deque<Part> turns = new ArrayDeque<>();
    private final Deque<Outgoing> queue = new ArrayDeque<>();
    private long queuedBytes;

    private final List<Outgoing> flight = new ArrayList<>();
    private final Region gathered;
    private int gatheredBytes;
    private @Nullable Region large;
    /** Of the gathered bytes and then the large payload. */
    private int writtenBytes;

    Sender(Ring ring, Pipe pipe, Region scratch, Duration timeout) {
        stall = new Stall(timeout);
        this.ring = ring;
        this.pipe = pipe;
        gathered = scratch;
    }

    /** Queues a frame that carries no data, ahead of the chunks that are waiting their turn. */
    void post(Frame frame, byte[] payload, @Nullable Operation operation) {
        enqueue(frame, operation).payload = payload;
    }

    /** Call when the part may have more to send. */
    void offer(Part part) {
        if (part.goesOn && !part.isScheduled) {
            part.isScheduled = true;
            turns.add(part);
        }
    }

    boolean hasChunksWaiting() {
        return !turns.isEmpty();
    }

    boolean isWaitingForLink() {
        return !flight.isEmpty();
    }

    boolean isWaitingForDevice() {
        return flight.isEmpty() && !queue.isEmpty();
    }

    int doWork() {
        int work = fillQueue();
        if (flight.isEmpty()) {
            board();
        }
        return flight.isEmpty() ? work : work + write();
    }

    /** Stops using the operation's buffers. The rest of a half-written piece must still go, so it is copied. */
    void forget(Operation operation) {
        queue.removeIf(outgoing -> {
            boolean isDropped = outgoing.operation == operation && outgoing.frame.carriesData();
            if (isDropped) {
                queuedBytes -= outgoing.frame.payloadBytes();
                outgoing.freeStaging();
            }
            return isDropped;
        });
        if (large != null && flight.getLast().operation == operation) {
            gathered.copyFrom(gatheredBytes, large, 0, large.size());
            gatheredBytes += (int) large.size();
            large = null;
            flight.getLast().freeStaging();
        }
    }

    private int fillQueue() {
        int work = 0;
        for (; !turns.isEmpty() && queue.size() < QUEUE_FRAMES && queuedBytes < QUEUE_BYTES; work++) {
            Part part = turns.remove();
            part.isScheduled = false;
            try {
                if (enqueueNext(part)) {
                    offer(part);
                }
            } catch (HeadraceException | IllegalStateException e) {
                ring.abort(part.operation, e);
            }
        }
        return work;
    }

    private boolean enqueueNext(Part part) {
        if (part.operation.isOver || part.sent == part.parcels.size()) {
            return false;
        }
        Parcel parcel = part.parcels.get(part.sent);
        Frame frame = part.isMidChunk
                ? part.frame(Frame.PIECE, 0, 0, (int)
                        Math.min(parcel.arrivedBytes - parcel.sentBytes(), Frame.MAX_PAYLOAD_BYTES))
                : part.frame(Frame.CHUNK, parcel.sequenceNumber, parcel.buffer.byteSize(), parcel.metadata.length);
        if ((part.isMidChunk && frame.payloadBytes() == 0) || !mayBeSent(frame, part.operation)) {
            return false;
        }
        Outgoing outgoing = enqueue(frame, part.operation);
        if (part.isMidChunk) {
            locate(outgoing, parcel, part.operation.participant().holdings);
            parcel.unsentBytes = parcel.buffer.byteSize() - parcel.sentBytes() - frame.payloadBytes();
        } else {
            outgoing.payload = parcel.metadata;
        }
        part.isMidChunk = parcel.unsentBytes > 0;
        part.sent += part.isMidChunk ? 0 : 1;
        return true;
    }

    /** The next rank has nowhere to put much of an operation that it has not opened. */
    private boolean mayBeSent(Frame frame, Operation operation) {
        if (operation.isOpenedBy(ring.next)) {
            return true;
        }
        boolean fits = operation.earlyBytesSent + frame.totalBytes() <= Frame.MAX_EARLY_BYTES;
        operation.earlyBytesSent += fits ? frame.totalBytes() : 0;
        return fits;
    }

    /** Only a device buffer can be spilled, so any other can be read in place later. */
    private static void locate(Outgoing piece, Parcel parcel, Holdings holdings) {
        if (parcel.buffer.tier() == Tier.DEVICE) {
            piece.source = holdings.allocateStaging(piece.frame.payloadBytes());
            piece.isStaged = true;
            piece.source.copyFrom(0, parcel.buffer, parcel.sentBytes(), piece.frame.payloadBytes());
        } else {
            piece.source = parcel.buffer;
            piece.offset = parcel.sentBytes();
        }
    }

    private Outgoing enqueue(Frame frame, @Nullable Operation operation) {
        Outgoing outgoing = new Outgoing(frame, operation);
        queue.add(outgoing);
        queuedBytes += frame.payloadBytes();
        if (operation != null) {
            operation.pending++;
        }
        return outgoing;
    }

    private void board() {
        while (!queue.isEmpty() && large == null && gatheredBytes < GATHER_BYTES) {
            Outgoing outgoing = queue.element();
            Buffer source = outgoing.source;
            if (source != null && !source.isIdle()) {
                return;
            }
            int bytes = outgoing.frame.payloadBytes();
            flight.add(queue.remove());
            queuedBytes -= bytes;
            outgoing.frame.write(gathered, gatheredBytes);
            gatheredBytes += Frame.BYTES;
            if (source == null) {
                gathered.putBytes(gatheredBytes, outgoing.payload);
                gatheredBytes += bytes;
            } else if (bytes <= LARGEST_GATHERED_BYTES) {
                gathered.copyFrom(gatheredBytes, Region.of(source.segment()), outgoing.offset, bytes);
                gatheredBytes += bytes;
                outgoing.freeStaging();
            } else {
                large = Region.of(source.segment()).slice(outgoing.offset, bytes);
            }
        }
    }

    private int write() {
        int before = writtenBytes;
        int largeBytes = large == null ? 0 : (int) large.size();
        if (writtenBytes < gatheredBytes) {
            writtenBytes += write(gathered, writtenBytes, gatheredBytes - writtenBytes);
        }
        if (writtenBytes >= gatheredBytes && large != null) {
            int done = writtenBytes - gatheredBytes;
            writtenBytes += write(large, done, largeBytes - done);
        }
        int work = writtenBytes - before;
        if (writtenBytes == gatheredBytes + largeBytes) {
            land();
        }
        if (work > 0) {
            stall.end();
        } else if (stall.passesLimit()) {
            ring.onNextStalled(stall.limitMs());
        }
        return work;
    }

    /** What a rank that is gone would have been sent is dropped. The news of its end comes round the ring. */
    private int write(Region memory, int offset, int bytes) {
        int written = pipe.transfer(memory, offset, bytes);
        return written == Pipe.ENDED ? bytes : written;
    }

    private void land() {
        gatheredBytes = 0;
        writtenBytes = 0;
        large = null;
        for (Outgoing outgoing : flight) {
            outgoing.freeStaging();
            if (outgoing.operation != null) {
                ring.settle(outgoing.operation);
            }
        }
        flight.clear();
    }
}
