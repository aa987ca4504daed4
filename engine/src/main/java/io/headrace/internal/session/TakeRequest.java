package io.headrace.internal.session;

import io.headrace.internal.layout.CommandLayout;
import org.jspecify.annotations.Nullable;

/** What a client's latest take has asked for. */
public final class TakeRequest {
    private int consumer;
    private int rank;
    private int batch;
    private @Nullable String partition;

    public void ask(int consumer, int rank, int batch, @Nullable String partition) {
        this.batch = batch;
        this.consumer = consumer;
        this.rank = rank;
        this.partition = partition;
    }

    public int consumer() {
        return consumer;
    }

    public int batch() {
        return batch;
    }

    /** Counting each replica as a rank; or {@link CommandLayout#NO_RANK}. */
    public int rank() {
        return rank;
    }

    /** Null for any. */
    public @Nullable String partition() {
        return partition;
    }
}
