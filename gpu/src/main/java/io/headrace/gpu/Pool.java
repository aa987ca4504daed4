package io.headrace.gpu;

import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One tier's budget, and its spare blocks. Used and spare blocks together never pass the budget, nor twice the peak.
 * Freeing a block waits for the device, and so is done without the lock.
 */
final class Pool {
    /** A spare block is reused for a buffer that it exceeds by at most this fraction. */
    private static final int SLACK_DIVISOR = 8;

    interface Allocator {
        @Nullable
        Block allocate(long bytes);
    }

    final Tier tier;
    final long budgetBytes;

    private final Allocator allocator;
    private final NavigableMap<Long, SequencedSet<Block>> spareByCapacity = new TreeMap<>();
    private final SequencedSet<Block> spareByAge = new LinkedHashSet<>();
    private long spareBytes;
    /** In blocks that are no longer spare, and not yet freed. */
    private long leavingBytes;

    private long usedBytes;
    private long peakBytes;

    Pool(Tier tier, long budgetBytes, Allocator allocator) {
        this.tier = tier;
        this.budgetBytes = budgetBytes;
        this.allocator = allocator;
    }

    /** In buffers and reservations. */
    synchronized long usedBytes() {
        return usedBytes;
    }

    synchronized long peakBytes() {
        return peakBytes;
    }

    synchronized long freeBytes() {
        return budgetBytes - usedBytes;
    }

    synchronized boolean tryReserve(long bytes) {
        if (bytes > freeBytes()) {
            return false;
        }
        usedBytes += bytes;
        peakBytes = Math.max(peakBytes, usedBytes);
        return true;
    }

    synchronized void unreserve(long bytes) {
        usedBytes -= bytes;
    }

    /** Turns reserved bytes into a block. If the machine has no room it returns null, and they stay reserved. */
    @Nullable
    Block take(long bytes) {
        Block block = bytes == 0 ? Block.empty(tier) : takeSpare(bytes);
        if (block != null) {
            return block;
        }
        trimTo(mostUnusedBytes());
        block = allocator.allocate(bytes);
        return block == null && trimTo(0) ? allocator.allocate(bytes) : block;
    }

    synchronized void giveBack(Block block) {
        if (block.capacity() > 0) {
            usedBytes -= block.capacity();
            spareBytes += block.capacity();
            spareByAge.add(block);
            spareByCapacity
                    .computeIfAbsent(block.capacity(), _ -> new LinkedHashSet<>())
                    .add(block);
        }
    }

    /** Frees the oldest spare blocks, or waits for the thread that is doing so. Returns whether there were any. */
    boolean trimTo(long mostUnusedBytes) {
        boolean trims = unusedBytes() > mostUnusedBytes;
        for (Block block = nextToFree(mostUnusedBytes); block != null; block = nextToFree(mostUnusedBytes)) {
            try {
                block.free();
            } finally {
                onFreed(block);
            }
        }
        return trims;
    }

    private synchronized long unusedBytes() {
        return spareBytes + leavingBytes;
    }

    private synchronized long mostUnusedBytes() {
        return (peakBytes > budgetBytes / 2 ? budgetBytes : 2 * peakBytes) - usedBytes;
    }

    /** Null once no more than so much is unused. */
    private synchronized @Nullable Block nextToFree(long mostUnusedBytes) {
        boolean isInterrupted = false;
        while (spareBytes == 0 && leavingBytes > mostUnusedBytes) {
            try {
                wait();
            } catch (InterruptedException _) {
                isInterrupted = true;
            }
        }
        if (isInterrupted) {
            Thread.currentThread().interrupt();
        }
        if (unusedBytes() <= mostUnusedBytes) {
            return null;
        }
        Block oldest = remove(spareByAge.getFirst());
        leavingBytes += oldest.capacity();
        return oldest;
    }

    private synchronized void onFreed(Block block) {
        leavingBytes -= block.capacity();
        notifyAll();
    }

    private synchronized @Nullable Block takeSpare(long bytes) {
        Map.Entry<Long, SequencedSet<Block>> nearest = spareByCapacity.ceilingEntry(bytes);
        if (nearest != null) {
            long slack = nearest.getKey() - bytes;
            if (slack <= bytes / SLACK_DIVISOR && tryReserve(slack)) {
                return remove(nearest.getValue().getLast());
            }
        }
        return null;
    }

    private Block remove(Block block) {
        SequencedSet<Block> alike = Objects.requireNonNull(spareByCapacity.get(block.capacity()));
        alike.remove(block);
        if (alike.isEmpty()) {
            spareByCapacity.remove(block.capacity());
        }
        spareByAge.remove(block);
        spareBytes -= block.capacity();
        return block;
    }
}
