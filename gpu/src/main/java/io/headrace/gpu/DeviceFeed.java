package io.headrace.gpu;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Source;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a consumer its batches in device memory, and copies the next while the caller uses the current one. That one
 * is {@linkplain Batch#renew checked again} when it is asked for. A feed belongs to its client's thread, and is to be
 * closed before the client.
 */
public final class DeviceFeed implements AutoCloseable {
    private final Client client;
    private final Source source;
    private final Uploader uploader;

    /** The batch that was taken ahead. It is held until its copy has ended. */
    private @Nullable Batch ahead;
    /** Its copy, unless there was no room for it. */
    private @Nullable DeviceBatch aheadOnDevice;

    private @Nullable RuntimeException failureAhead;
    private boolean closed;

    /**
     * Pins the store's memory, which is slow for a large one, so that no batch's {@code ack_timeout} is spent on it. The
     * resource needs a device, with room for two batches if copies are to overlap with their use.
     */
    public DeviceFeed(Client client, String consumer, BufferResource resource) {
        this(client, Source.of(consumer), resource);
    }

    /** Feeds one rank's shares, or one partition. */
    public DeviceFeed(Client client, Source source, BufferResource resource) {
        // Refuses a consumer that the store lacks.
        client.batches(source).close();
        this.client = client;
        this.source = source;
        uploader = new Uploader(resource, client.sharedMemory());
    }

    /**
     * Waits for the next batch to be on the device. Returns null at the end of the stream.
     *
     * @throws NoRoomException if it does not fit; it is then kept for the next call
     */
    public @Nullable DeviceBatch take() {
        return take(() -> client.take(source));
    }

    /** Throws {@link io.headrace.error.TimedOutException} if the store has no batch in time. */
    public @Nullable DeviceBatch take(Duration timeout) {
        return take(() -> client.take(source, timeout));
    }

    /** Gives back the batch that was taken ahead. Those already handed out are the caller's to close. */
    @Override
    public void close() {
        closed = true;
        try (uploader) {
            giveBackAhead();
        }
    }

    private void giveBackAhead() {
        Batch unused = ahead;
        try (Buffer copy = aheadOnDevice == null ? null : aheadOnDevice.buffer()) {
            ahead = null;
            aheadOnDevice = null;
            if (copy != null) {
                copy.awaitIdle();
            }
        } finally {
            if (unused != null) {
                unused.releaseUnused();
            }
        }
    }

    private @Nullable DeviceBatch take(Supplier<@Nullable Batch> fromStore) {
        if (closed) {
            throw new IllegalStateException("this feed is closed");
        }
        RuntimeException failure = failureAhead;
        failureAhead = null;
        if (failure != null) {
            throw failure;
        }
        if (ahead != null && !ahead.renew()) {
            giveBackAhead();
        }
        ahead = ahead != null ? ahead : fromStore.get();
        if (ahead == null) {
            return null;
        }
        DeviceBatch current = aheadOnDevice != null ? aheadOnDevice : uploader.start(ahead);
        ahead = null;
        aheadOnDevice = null;
        takeAhead();
        current.buffer().awaitIdle();
        return current;
    }

    /** Nothing that goes wrong here may cost the caller the batch that is ready. */
    private void takeAhead() {
        try {
            Batch batch = new Batch();
            if (client.takeAhead(source, batch)) {
                ahead = batch;
                aheadOnDevice = uploader.start(batch);
            }
        } catch (NoRoomException _) {
            // It is copied when it is asked for, by when the caller may have made room.
        } catch (RuntimeException e) {
            failureAhead = e;
        }
    }
}
