package io.headrace.internal.client;

import static io.headrace.internal.layout.NetworkLayout.CALL_BYTES;
import static io.headrace.internal.layout.NetworkLayout.REPLY_BYTES;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Credentials;
import io.headrace.internal.net.Handshake;
import io.headrace.internal.net.Link;
import io.headrace.internal.net.Payload;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Socket;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.agrona.CloseHelper;

/** One connection to a gateway, from a remote client's side: frames out, and frames in. */
final class Line implements AutoCloseable {
    private static final int BOUNCE_BYTES = 256 << 10;

    private final Link link;
    private final Payload payload;
    private final Region header = Region.of(Arena.ofAuto().allocate(CALL_BYTES, Long.BYTES));
    private final GrowingMemory body = new GrowingMemory();
    private final GrowingMemory bounce = new GrowingMemory();

    /** Connects, and goes through the handshake. */
    Line(Credentials credentials, Socket.Patience patience) throws IOException {
        link = new Link(Socket.connect(credentials.address().resolve(), patience));
        payload = new Payload(link);
        try {
            Handshake.enter(link, credentials.token(), credentials.address());
        } catch (IOException | RuntimeException e) {
            link.close();
            throw e;
        }
    }

    Socket socket() {
        return link.socket();
    }

    void send(long number, long timeoutNs, Encoder command, List<MemorySegment> values) throws IOException {
        long payloadBytes = 0;
        for (int i = 0; i < values.size(); i++) {
            payloadBytes += values.get(i).byteSize();
        }
        writeHeader(number, timeoutNs, payloadBytes, command.length());
        link.write(command.memory(), 0, command.length());
        for (int i = 0; i < values.size(); i++) {
            write(values.get(i));
        }
        link.flush();
    }

    void interrupt(long number) throws IOException {
        writeHeader(number, 0, 0, 0);
        link.flush();
    }

    private void writeHeader(long number, long timeoutNs, long payloadBytes, int length) throws IOException {
        header.putLong(NetworkLayout.CALL_NUMBER, number);
        header.putLong(NetworkLayout.CALL_TIMEOUT, timeoutNs);
        header.putLong(NetworkLayout.CALL_PAYLOAD, payloadBytes);
        header.putInt(NetworkLayout.CALL_LENGTH, length);
        link.write(header, 0, CALL_BYTES);
    }

    private void write(MemorySegment value) throws IOException {
        if (value.isNative()) {
            link.write(Region.of(value), 0, value.byteSize());
            return;
        }
        Region step = bounce.atLeast(BOUNCE_BYTES);
        for (long at = 0; at < value.byteSize(); at += BOUNCE_BYTES) {
            long bytes = Math.min(BOUNCE_BYTES, value.byteSize() - at);
            MemorySegment.copy(value, at, step.asSegment(), 0, bytes);
            link.write(step, 0, bytes);
            link.flush();
        }
    }

    /** Waits for a beat or so. */
    boolean hasReply() throws IOException {
        return link.has(REPLY_BYTES, true);
    }

    /** Returns the status, and has the decoder read the body. Follow by reading the {@link #payload}. */
    int receive(long number, Decoder in) throws IOException {
        link.read(header, 0, REPLY_BYTES);
        int length = header.getInt(NetworkLayout.REPLY_LENGTH);
        payload.begin(header.getLong(NetworkLayout.REPLY_PAYLOAD));
        if (header.getLong(NetworkLayout.REPLY_NUMBER) != number || (length | payload.bytes()) < 0) {
            throw new IOException("the gateway sent something that is not the reply");
        }
        link.read(body.atLeast(length), 0, length);
        in.wrap(body.atLeast(length), length);
        return header.getInt(NetworkLayout.REPLY_STATUS);
    }

    Payload payload() {
        return payload;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(link, payload, body, bounce);
    }
}
