package io.headrace;

import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's batches, to the end of the stream. Asking for the next acks the last, if it is still held and has no
 * results: only {@link Batch#ack} can say that those are whole. After a loop that is left early, close this to release
 * the last; otherwise the client closes with it open, and counts as lost.
 */
public final class Batches implements Iterable<Batch>, AutoCloseable {
    private final Client client;
    private final Source source;
    private @Nullable Batch batch;
    private boolean handedOut = true;

    Batches(Client client, Source source) {
        this.client = client;
        this.source = source;
    }

    @Override
    public Iterator<Batch> iterator() {
        // A loop that was left early had not finished with its batch.
        close();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return peek() != null;
            }

            @Override
            public Batch next() {
                Batch next = peek();
                if (next == null) {
                    throw new NoSuchElementException("the stream of " + source + " has ended");
                }
                handedOut = true;
                return next;
            }
        };
    }

    private @Nullable Batch peek() {
        if (handedOut) {
            Batch next = null;
            if (batch != null && batch.isHeld()) {
                if (batch.results().write.columnCount() > 0) {
                    throw new IllegalStateException("the last batch of " + source
                            + " has results, which may be unfinished: ack or release it before asking for the next");
                }
                try (Batch last = batch) {
                    next = last.ackAndTake(source);
                }
            }
            batch = next == null ? client.take(source) : next;
            handedOut = false;
        }
        return batch;
    }

    @Override
    public void close() {
        if (batch != null) {
            batch.release();
        }
        handedOut = true;
    }
}
