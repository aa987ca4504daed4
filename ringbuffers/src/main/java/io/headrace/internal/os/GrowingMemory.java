package io.headrace.internal.os;

import java.lang.ref.Cleaner;
import org.agrona.UnsafeApi;

/** Private native memory that doubles as it is needed, and is freed once closed or unreachable. For one thread. */
public final class GrowingMemory implements AutoCloseable {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final long LEAST_BYTES = 1024;

    private static final class Block implements Runnable {
        volatile long address;

        @Override
        public void run() {
            UnsafeApi.freeMemory(address);
            address = 0;
        }
    }

    private final Block block = new Block();
    private Region region = new Region(0, 0);

    /** Keeps the contents, and adds bytes of any value. A region returned earlier must not be used again. */
    public Region atLeast(long sizeBytes) {
        if (sizeBytes > region.size()) {
            if (region.size() == 0) {
                CLEANER.register(this, block);
            }
            long grownBytes = Math.max(Math.max(sizeBytes, LEAST_BYTES), 2 * region.size());
            long address = UnsafeApi.reallocateMemory(block.address, grownBytes);
            block.address = address;
            region = new Region(address, grownBytes);
        }
        return region;
    }

    @Override
    public void close() {
        region = new Region(0, 0);
        block.run();
    }
}
