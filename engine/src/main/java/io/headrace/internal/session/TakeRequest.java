package io.headrace.internal.session;

import io.headrace.internal.layout.CommandLayout;
import org.jspecify.annotations.Nullable;

/** What a client's latest take has asked for. */
public final class TakeRequest {
    private int consumer;
    private int rank;
    private @Nullable String partition;

    public void ask(int consumer, int rank, @Nullable String partition) {
        this.consumer = consumer;
        this.rank = rank;
        this.partition = partition;
    }

    public int consumer() {
        return consumer;
    }

    /** Or {@link CommandLayout#NO_RANK}. */
    public int rank() {
        return rank;
    }

    /** Null for any. */
    public @Nullable String partition() {
        return partition;
    }
}
