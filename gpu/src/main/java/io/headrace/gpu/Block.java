package io.headrace.gpu;

import io.headrace.internal.cuda.Device;
import io.headrace.internal.cuda.Event;
import io.headrace.internal.cuda.Stream;
import io.headrace.internal.os.Mapping;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * One allocation, and the last work that a stream was given on it. That work follows the block into the pool and to its
 * next buffer, so closing a buffer never waits for the device. Its buffer's lock guards it, or else its pool's.
 */
final class Block {
    private static final long LEAST_MAPPED_BYTES = 128 << 10;

    final Tier tier;
    /** On the device, only its address and size may be used. */
    final MemorySegment memory;
    /** Where kernels find it, on the device or pinned. */
    final long kernelAddress;

    private final Runnable release;
    private @Nullable Event lastUse;
    private boolean busy;

    private Block(Tier tier, MemorySegment memory, Runnable release) {
        this(tier, memory, memory.address(), release);
    }

    private Block(Tier tier, MemorySegment memory, long kernelAddress, Runnable release) {
        this.tier = tier;
        this.kernelAddress = kernelAddress;
        this.memory = memory;
        this.release = release;
    }

    static Block empty(Tier tier) {
        return new Block(tier, MemorySegment.NULL, () -> {});
    }

    /** Null, here and below, if the machine has no room. */
    static @Nullable Block onDevice(Device device, long bytes) {
        long address = device.allocate(bytes);
        return address == 0 ? null : new Block(Tier.DEVICE, at(address, bytes), () -> device.free(address));
    }

    static @Nullable Block pinned(Device device, long bytes) {
        Block mapped = mapped(bytes);
        if (mapped == null) {
            return null;
        }
        long kernelAddress = device.pinForKernels(mapped.memory);
        if (kernelAddress == 0) {
            mapped.free();
            return null;
        }
        return new Block(Tier.PINNED, mapped.memory, kernelAddress, () -> {
            device.unpin(mapped.memory);
            mapped.free();
        });
    }

    static @Nullable Block onHost(long bytes) {
        if (bytes >= LEAST_MAPPED_BYTES) {
            return mapped(bytes);
        }
        long address = UnsafeApi.allocateMemory(bytes);
        return new Block(Tier.HOST, at(address, bytes), () -> UnsafeApi.freeMemory(address));
    }

    @SuppressWarnings("MustBeClosedChecker") // The block closes the arena when it is freed.
    private static @Nullable Block mapped(long bytes) {
        Mapping mapping;
        try {
            mapping = Mapping.anonymous(bytes);
        } catch (UncheckedIOException _) {
            return null;
        }
        // Closing the arena makes a stray view throw, where it would otherwise crash the JVM.
        Arena arena = Arena.ofShared();
        return new Block(
                Tier.HOST, mapping.region().asSegment().reinterpret(arena, _ -> mapping.close()), arena::close);
    }

    private static MemorySegment at(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    long capacity() {
        return memory.byteSize();
    }

    /** Call before queueing work on the block. */
    void beforeUse(Stream stream) {
        if (busy && lastUse != null) {
            stream.follow(lastUse);
        }
    }

    void afterUse(Device device, Stream stream) {
        if (capacity() > 0) {
            lastUse = lastUse == null ? new Event(device) : lastUse;
            lastUse.record(stream);
            busy = true;
        }
    }

    boolean isIdle() {
        busy = busy && lastUse != null && !lastUse.hasPassed();
        return !busy;
    }

    void awaitIdle() {
        if (busy && lastUse != null) {
            lastUse.await();
            busy = false;
        }
    }

    void free() {
        awaitIdle();
        if (lastUse != null) {
            lastUse.close();
        }
        release.run();
    }
}
