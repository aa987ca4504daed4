package io.headrace.internal.net;

import io.headrace.internal.os.Parts;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Socket;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one connection, plain or in TLS. Short stretches share a buffer and so a system call; long ones go
 * straight between the socket and the caller's memory. For one thread.
 */
public final class Link implements AutoCloseable {
    private static final int BUFFER_BYTES = 64 << 10;
    /** The kernel's cost for one more part of a write is about that of copying this much. */
    private static final int COPIED_BYTES = 512;

    private final Socket socket;
    private final Region inbox = newBuffer();
    private final Region outbox = newBuffer();
    private final Parts parts = new Parts();
    private @Nullable Tls tls;
    private long unreadFrom;
    private long unreadTo;
    private long outboxBytes;

    public Link(Socket socket) {
        this.socket = socket;
    }

    private static Region newBuffer() {
        return Region.of(Arena.ofAuto().allocate(BUFFER_BYTES, Long.BYTES));
    }

    public Socket socket() {
        return socket;
    }

    /** Whatever came in the clear must have been read. */
    void encrypt(Tls session) throws IOException {
        if (unreadFrom != unreadTo) {
            throw new IOException("the peer sent more than its greeting before TLS");
        }
        tls = session;
    }

    /** Whether so many bytes, which must be few, can be read at once. If it waits, that is for a beat or so. */
    public boolean has(int bytes, boolean waits) throws IOException {
        while (unreadTo - unreadFrom < bytes) {
            inbox.copyFrom(0, inbox, unreadFrom, unreadTo - unreadFrom);
            unreadTo -= unreadFrom;
            unreadFrom = 0;
            long received = receive(inbox, unreadTo, BUFFER_BYTES - unreadTo, waits);
            if (received == 0) {
                return false;
            }
            unreadTo += received;
        }
        return true;
    }

    /** Copies bytes that it {@link #has}, and leaves them to be read. */
    public void peek(Region target, int bytes) {
        target.copyFrom(0, inbox, unreadFrom, bytes);
    }

    public void read(Region target, long offset, long bytes) throws IOException {
        for (long at = offset, end = offset + bytes; at < end; ) {
            if (unreadFrom == unreadTo && end - at >= Tls.RECORD_ROOM) {
                at += receive(target, at, end - at, true);
            } else if (has(1, true)) {
                long taken = Math.min(end - at, unreadTo - unreadFrom);
                target.copyFrom(at, inbox, unreadFrom, taken);
                unreadFrom += taken;
                at += taken;
            }
        }
    }

    byte[] read(int count) throws IOException {
        Region bytes = Region.of(Arena.ofAuto().allocate(count));
        read(bytes, 0, count);
        return bytes.getBytes(0, count);
    }

    public void skip(long bytes) throws IOException {
        for (long left = bytes; left > 0; ) {
            long taken = has(1, true) ? Math.min(left, unreadTo - unreadFrom) : 0;
            unreadFrom += taken;
            left -= taken;
        }
    }

    private long receive(Region target, long offset, long mostBytes, boolean waits) throws IOException {
        return tls == null
                ? socket.receive(target, offset, mostBytes, waits)
                : tls.receive(target, offset, mostBytes, waits);
    }

    /** The memory must stay as it is until {@link #flush}. */
    public void write(Region source, long offset, long bytes) throws IOException {
        boolean isCopied = bytes <= COPIED_BYTES;
        if (parts.isFull() || (isCopied && bytes > BUFFER_BYTES - outboxBytes)) {
            flush();
        }
        if (isCopied) {
            outbox.copyFrom(outboxBytes, source, offset, bytes);
            parts.add(outbox, outboxBytes, bytes);
            outboxBytes += bytes;
        } else {
            parts.add(source, offset, bytes);
        }
    }

    /** Of a few bytes. */
    void write(byte[] bytes) throws IOException {
        MemorySegment copy = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, bytes);
        write(Region.of(copy), 0, bytes.length);
    }

    public void flush() throws IOException {
        if (tls == null) {
            socket.send(parts);
        } else {
            tls.send(parts);
        }
        outboxBytes = 0;
    }

    @Override
    public void close() {
        socket.close();
    }
}
