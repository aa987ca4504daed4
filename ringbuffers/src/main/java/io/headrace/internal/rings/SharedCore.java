package io.headrace.internal.rings;

import io.headrace.internal.os.Cores;
import io.headrace.internal.os.Region;

/**
 * Whether a waiter is on the same core as the peer that it waits for, and so can only delay it. Each shows its core in a
 * shared word. That is a hint: one that is out of date makes a wait rest, and each rest looks again.
 */
final class SharedCore {
    private final Region region;
    private final long offset;
    private int own;
    private int peer;

    SharedCore(Region region, long offset) {
        this.region = region;
        this.offset = offset;
    }

    void look() {
        int current = Cores.current();
        if (own != current) {
            own = current;
            region.putInt(offset, current);
        }
    }

    void setPeer(int core) {
        peer = core;
    }

    boolean isShared() {
        return own == peer && own != 0;
    }
}
