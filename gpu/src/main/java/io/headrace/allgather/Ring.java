package io.headrace.allgather;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.link.Links;
import io.headrace.internal.os.Resources;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One rank's place in the ring: what it does with each call, and with each piece of news. It knows no threads; whoever
 * holds {@link Progress}'s lock drives it.
 */
final class Ring implements AutoCloseable {
    final int rank;
    final int worldSize;
    final int next;
    final Operations operations;
    final Sender sender;
    final Receiver receiver;

    private final int previous;
    private final Resources scratch = new Resources();
    private long serials;
    /** Why nothing more can arrive. */
    private @Nullable String breakage;

    private boolean hasPostedEnd;

    Ring(int rank, int worldSize, Links links, Duration sendTimeout) {
        this.rank = rank;
        this.worldSize = worldSize;
        next = (rank + 1) % worldSize;
        previous = Math.floorMod(rank - 1, worldSize);
        operations = new Operations(worldSize, next);
        sender = new Sender(this, links.toNext(), scratch.memory(Sender.SCRATCH_BYTES), sendTimeout);
        receiver = new Receiver(this, links.fromPrevious(), scratch.memory(Receiver.SCRATCH_BYTES));
    }

    /** Sends first: the neighbour may be waiting for it, and its answer cannot have come yet. */
    int doWork() {
        if (breakage != null && !hasPostedEnd && !sender.hasChunksWaiting()) {
            hasPostedEnd = true;
            byte[] reason = breakage.getBytes(UTF_8);
            sender.post(new Frame(Frame.END, rank, 0, 0, 0, reason.length), reason, null);
        }
        int work = sender.doWork();
        try {
            return work + receiver.doWork();
        } catch (MalformedException e) {
            onMalformed(e);
            return 1;
        }
    }

    boolean isBroken() {
        return breakage != null;
    }

    boolean hasSaidAll() {
        return hasPostedEnd && !sender.isWaitingForLink() && !sender.isWaitingForDevice();
    }

    void open(Participant participant) {
        if (breakage != null) {
            participant.end(breakage);
            return;
        }
        Part part = operations.open(participant.id, rank, ++serials);
        Operation operation = part.operation;
        participant.part = part;
        operation.participant = participant;
        announce(part, Frame.OPEN, participant.id, Frame.NO_PAYLOAD);
        if (operation.isOver) {
            participant.end(operation.failure);
            return;
        }
        try {
            receiver.replay(operation);
        } catch (MalformedException e) {
            onMalformed(e);
        }
    }

    void insert(Participant participant, Parcel parcel) {
        if (participant.isOver()) {
            parcel.buffer.close();
        } else {
            participant.part().parcels.add(parcel);
            sender.offer(participant.part());
        }
    }

    void finish(Participant participant) {
        if (!participant.isOver()) {
            Part part = participant.part();
            part.total = part.parcels.size();
            announce(part, Frame.FINISH, part.total, Frame.NO_PAYLOAD);
            review(part.operation);
        }
    }

    /** Fails an operation that this rank has opened, here and on every other. */
    void abort(Participant participant, String reason) {
        if (!participant.isOver()) {
            fail(participant.part().operation, reason);
            announce(participant.part(), Frame.ABORT, 0, reason.getBytes(UTF_8));
        }
    }

    void abort(Operation operation, RuntimeException cause) {
        abort(operation.participant(), "rank " + rank + " failed: " + cause.getMessage());
    }

    /** Fails every operation, and tells the others why. */
    void leave(String reason) {
        breakage = breakage == null ? reason : breakage;
        operations.live().forEach(operation -> fail(operation, reason));
    }

    /** Any frame that carries no data. It is passed on at once, even for an operation that this rank has not opened. */
    void onNews(Frame frame, byte[] payload) {
        if (frame.type() == Frame.END) {
            onBreak(textOf(payload));
            return;
        }
        Part part = frame.type() == Frame.OPEN
                ? operations.open(frame.value(), frame.origin(), frame.serial())
                : operations.partOf(frame);
        if (frame.origin() != next) {
            sender.post(frame, payload, part == null ? null : part.operation);
        }
        if (part == null) {
            return;
        }
        if (frame.type() == Frame.ABORT) {
            fail(part.operation, textOf(payload));
        } else if (frame.type() == Frame.FINISH) {
            Frame.require(frame.value() >= part.parcels.size(), "a count of fewer chunks than have come");
            part.total = frame.value();
            review(part.operation);
        } else if (frame.origin() == next) {
            part.operation.parts.forEach(sender::offer);
        }
    }

    void onGrowth(Part part) {
        sender.offer(part);
        review(part.operation);
    }

    /** One of the operation's pending frames or copies is done. */
    void settle(Operation operation) {
        operation.pending--;
        review(operation);
    }

    /** The others hear of it only if that rank reads again. */
    void onNextStalled(long timeoutMs) {
        leave("rank " + next + " has read nothing from rank " + rank + " for " + timeoutMs + " ms (`sendTimeout`)");
    }

    void onPreviousLost() {
        onBreak("rank " + previous + " has died, or can no longer be reached");
    }

    @Override
    public void close() {
        scratch.close();
    }

    private void onMalformed(MalformedException fault) {
        onBreak("rank " + previous + " sent " + fault.getMessage());
    }

    /** A rank may leave as soon as it has finished, so an operation that needs nothing more from upstream goes on. */
    private void onBreak(String reason) {
        breakage = reason;
        operations.live().stream()
                .filter(operation -> !operation.hasArrived())
                .forEach(operation -> fail(operation, reason));
    }

    private void announce(Part part, int type, long value, byte[] payload) {
        if (part.goesOn) {
            sender.post(part.frame(type, value, 0, payload.length), payload, part.operation);
        }
    }

    private void review(Operation operation) {
        if (!operation.isOver && operation.isComplete()) {
            operations.retire(operation);
            operation.participant().end(null);
        }
    }

    private void fail(Operation operation, String reason) {
        operation.failure = reason;
        operations.retire(operation);
        sender.forget(operation);
        receiver.forget(operation);
        for (Part part : operation.parts) {
            part.parcels.forEach(parcel -> parcel.buffer.close());
            part.parcels.clear();
        }
        if (operation.participant != null) {
            operation.participant.end(reason);
        }
    }

    private static String textOf(byte[] payload) {
        return new String(payload, UTF_8).replaceAll("\\p{C}", "?");
    }
}
