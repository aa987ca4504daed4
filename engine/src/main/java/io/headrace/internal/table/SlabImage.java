package io.headrace.internal.table;

import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The slab as it was at one moment. It is read in place, but for the blocks that have been rescued: copied to private
 * memory, before their pages were granted again. Any thread.
 */
public final class SlabImage implements AutoCloseable {
    public static final int BLOCK_SHIFT = 20;

    /** Fair, since the reader takes it again at once, and a write is waiting for the rescue. */
    private final Lock lock = new ReentrantLock(true);

    private final Resources resources = new Resources();
    private final MemorySegment slab;
    private final BitSet rescued = new BitSet();
    private MemorySegment copies;
    private volatile boolean closed;

    SlabImage(Region slab) {
        this.slab = slab.asSegment();
        copies = MemorySegment.NULL;
    }

    public boolean isClosed() {
        return closed;
    }

    public void rescue(int block) {
        lock.lock();
        try {
            if (closed || rescued.get(block)) {
                return;
            }
            if (rescued.isEmpty()) {
                copies = resources.memory(slab.byteSize()).asSegment();
            }
            long start = (long) block << BLOCK_SHIFT;
            MemorySegment.copy(slab, start, copies, start, Math.min(1L << BLOCK_SHIFT, slab.byteSize() - start));
            rescued.set(block);
        } finally {
            lock.unlock();
        }
    }

    public void read(long offset, MemorySegment target, long targetOffset, long lengthBytes) {
        lock.lock();
        try {
            for (long done = 0, step; done < lengthBytes; done += step) {
                int block = (int) ((offset + done) >>> BLOCK_SHIFT);
                step = Math.min(lengthBytes - done, ((block + 1L) << BLOCK_SHIFT) - offset - done);
                MemorySegment.copy(
                        rescued.get(block) ? copies : slab, offset + done, target, targetOffset + done, step);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Call once the last value has been read. */
    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            resources.close();
        } finally {
            lock.unlock();
        }
    }
}
