package io.headrace.internal.gateway;

import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.ErrorKind;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Link;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import java.io.IOException;

/** The frame that answers one call. Reusable. */
final class Reply implements AutoCloseable {
    private final GrowingMemory memory = new GrowingMemory();
    private final Encoder frame = new Encoder(memory::atLeast, Integer.MAX_VALUE);
    private int status;

    /** Returns where to write the body. */
    Encoder begin(int newStatus) {
        status = newStatus;
        frame.reset().skip(NetworkLayout.REPLY_BYTES);
        return frame;
    }

    void refuse(HeadraceException refusal) {
        begin(statusOf(refusal)).putText(String.valueOf(refusal.getMessage()));
    }

    private static int statusOf(HeadraceException refusal) {
        return switch (refusal) {
            case HostLostException _ -> NetworkLayout.HOST_LOST;
            case WaitInterruptedException _ -> NetworkLayout.INTERRUPTED;
            default -> ErrorKind.of(refusal).status();
        };
    }

    int status() {
        return status;
    }

    void copyFrom(Reply other) {
        begin(other.status)
                .putCopy(
                        other.frame.memory(),
                        NetworkLayout.REPLY_BYTES,
                        other.frame.length() - NetworkLayout.REPLY_BYTES);
    }

    /** Follow with the payload, and a flush. */
    void write(Link link, long number, long payloadBytes) throws IOException {
        Region header = frame.memory();
        header.putLong(NetworkLayout.REPLY_NUMBER, number);
        header.putLong(NetworkLayout.REPLY_PAYLOAD, payloadBytes);
        header.putInt(NetworkLayout.REPLY_STATUS, status);
        header.putInt(NetworkLayout.REPLY_LENGTH, frame.length() - NetworkLayout.REPLY_BYTES);
        link.write(header, 0, frame.length());
    }

    @Override
    public void close() {
        memory.close();
    }
}
