package io.headrace.lease;

import java.util.List;
import java.util.Optional;

/**
 * Hands out a lease's shard ids once each, by {@linkplain LeasePlanner#plan H}(window, shard id), greatest first. It
 * belongs to one thread.
 */
public final class LeaseSampler {
    private final List<String> order;
    private int handedOut;

    public LeaseSampler(Lease lease) {
        order = Ranked.shuffle(lease.windowId(), lease.selected(), id -> id).stream()
                .map(Ranked::item)
                .toList();
    }

    /** The next id, or nothing once all have been handed out. */
    public Optional<String> next() {
        return handedOut < order.size() ? Optional.of(order.get(handedOut++)) : Optional.empty();
    }

    /** The whole order, however far the sampler has come. */
    public List<String> order() {
        return order;
    }
}
