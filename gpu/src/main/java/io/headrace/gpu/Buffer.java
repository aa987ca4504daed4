package io.headrace.gpu;

import io.headrace.error.BadInputException;
import io.headrace.internal.cuda.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Bytes in one {@link Tier}, which can move to another. It belongs to one thread at a time, but any may spill it.
 *
 * <p>A buffer remembers the last work that a stream was given on it, and every call here is ordered after that work. So
 * no caller synchronises, and memory is never moved or reused under a copy or a kernel.
 */
public final class Buffer implements AutoCloseable {
    private final BufferResource resource;
    private final long byteSize;
    /** The order in which two buffers are locked. */
    private final long serial;

    private @Nullable Block block;
    private int uses;

    Buffer(BufferResource resource, Block block, long byteSize) {
        this.resource = resource;
        this.block = block;
        this.byteSize = byteSize;
        serial = resource.nextSerial();
    }

    public BufferResource resource() {
        return resource;
    }

    public long byteSize() {
        return byteSize;
    }

    public synchronized Tier tier() {
        return block().tier;
    }

    /** Whether all queued work on it has ended. */
    public synchronized boolean isIdle() {
        return block().isIdle();
    }

    /** The bytes of a host or pinned buffer, once it is idle. The view is valid until the buffer moves or is closed. */
    public synchronized MemorySegment segment() {
        if (tier() == Tier.DEVICE && byteSize > 0) {
            throw new IllegalStateException("this buffer is on the device: read it, or move it to host memory");
        }
        return hostRange(0, byteSize);
    }

    /** Copies bytes in, whatever the tier, and returns when they have arrived. */
    public synchronized void write(long offset, MemorySegment source) {
        if (!reachesDevice(offset, source.byteSize())) {
            hostRange(offset, source.byteSize()).copyFrom(source);
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            upload(
                    offset,
                    source.isNative()
                            ? source
                            : arena.allocate(source.byteSize()).copyFrom(source));
            awaitIdle();
        }
    }

    /** Fills {@code target}, whatever the tier. */
    public synchronized void read(long offset, MemorySegment target) {
        if (!reachesDevice(offset, target.byteSize())) {
            target.copyFrom(hostRange(offset, target.byteSize()));
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            boolean isDirect = target.isNative() && !target.isReadOnly();
            MemorySegment landing = isDirect ? target : arena.allocate(target.byteSize());
            resource.copier().download(block(), offset, requireAlive(landing));
            awaitIdle();
            if (!isDirect) {
                target.copyFrom(landing);
            }
        }
    }

    /** Copies from another buffer of the same resource. If either is on the device, the copy is only queued. */
    public void copyFrom(long offset, Buffer source, long sourceOffset, long bytes) {
        if (source.resource != resource || source.serial == serial) {
            throw new BadInputException("a copy needs two different buffers of one buffer resource");
        }
        synchronized (serial < source.serial ? this : source) {
            synchronized (serial < source.serial ? source : this) {
                boolean fromDevice = source.reachesDevice(sourceOffset, bytes);
                if (reachesDevice(offset, bytes) || fromDevice) {
                    resource.copier().copy(block(), offset, source.block(), sourceOffset, bytes);
                } else {
                    hostRange(offset, bytes).copyFrom(source.hostRange(sourceOffset, bytes));
                }
            }
        }
    }

    /**
     * Lets the caller queue its own work, such as a kernel, on a device or pinned buffer. The stream is first made to
     * wait for earlier work on the buffer. The buffer does not move during the call; nest calls for more buffers.
     *
     * @param stream a {@code CUstream} or {@code cudaStream_t} of the device's primary context, or 0 for the default
     * @param work is given the address at which the device sees the buffer, which it must not keep
     * @throws IllegalStateException if the buffer is in plain host memory
     */
    public void useOn(long stream, LongConsumer work) {
        Stream borrowed = Stream.borrow(resource.copier().device, stream);
        Block used = beginUse(borrowed);
        try {
            work.accept(used.kernelAddress);
        } finally {
            endUse(used, borrowed);
        }
    }

    /**
     * Moves a device buffer to pinned memory, or to host memory if that is spent, and returns the bytes freed. Returns 0
     * if it is not on the device, is in {@link #useOn}, is closed, or has nowhere to go.
     */
    public synchronized long spill() {
        if (block == null || block.tier != Tier.DEVICE || byteSize == 0 || uses > 0) {
            return 0;
        }
        long freed = block.capacity();
        try (Buffer target = resource.tryAllocate(byteSize, Tier.PINNED, Tier.HOST)) {
            if (target == null) {
                return 0;
            }
            swapWith(target);
        }
        resource.countSpilled(freed);
        return freed;
    }

    /**
     * Moves the bytes to a tier, unless they are there. This is how a spilled buffer is brought back.
     *
     * @throws NoRoomException if the tier has no room, and then the buffer stays where it was
     */
    public void moveTo(Tier tier) {
        if (tier() != tier) {
            // Allocating may spill other buffers, so it is done without this one's lock.
            try (Buffer target = resource.allocate(tier, byteSize)) {
                swapWith(target);
            }
        }
    }

    /** Gives the bytes to a new buffer, and leaves this one closed, so that its old owner cannot free or spill them. */
    public synchronized Buffer handOver() {
        requireUnused();
        Buffer heir = new Buffer(resource, block(), byteSize);
        block = null;
        return heir;
    }

    /** Returns at once: the memory is reused only after the work on it has ended. */
    @Override
    public synchronized void close() {
        requireUnused();
        Block last = block;
        block = null;
        if (last != null) {
            resource.giveBack(last);
        }
    }

    /** Queues a copy to a device buffer. The caller keeps the source until this is idle. */
    synchronized void upload(long offset, MemorySegment source) {
        if (reachesDevice(offset, source.byteSize())) {
            resource.copier().upload(block(), offset, requireAlive(source));
        }
    }

    synchronized void awaitIdle() {
        block().awaitIdle();
    }

    /** No other thread has seen {@code fresh}, so the order of the locks does not matter. */
    private synchronized void swapWith(Buffer fresh) {
        requireUnused();
        fresh.copyFrom(0, this, 0, byteSize);
        Block old = block();
        block = fresh.block();
        fresh.block = old;
    }

    private synchronized Block beginUse(Stream stream) {
        if (tier() == Tier.HOST) {
            throw new IllegalStateException("this buffer is in host memory: move it to the device first");
        }
        block().beforeUse(stream);
        uses++;
        return block();
    }

    private synchronized void endUse(Block used, Stream stream) {
        uses--;
        // The work may have queued a copy on another stream, whose event is about to be overwritten.
        used.beforeUse(stream);
        used.afterUse(resource.copier().device, stream);
    }

    private boolean reachesDevice(long offset, long bytes) {
        Objects.checkFromIndexSize(offset, bytes, byteSize);
        return tier() == Tier.DEVICE && bytes > 0;
    }

    private MemorySegment hostRange(long offset, long bytes) {
        awaitIdle();
        return block().memory.asSlice(offset, bytes);
    }

    private void requireUnused() {
        if (uses > 0) {
            throw new IllegalStateException("a buffer cannot be moved, handed over or closed from inside useOn");
        }
    }

    private Block block() {
        if (block == null) {
            throw new IllegalStateException("this buffer has been closed, or handed over");
        }
        return block;
    }

    private static MemorySegment requireAlive(MemorySegment segment) {
        if (!segment.scope().isAlive()) {
            throw new IllegalStateException("the memory segment has been closed");
        }
        return segment;
    }
}
