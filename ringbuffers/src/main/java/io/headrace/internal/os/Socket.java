package io.headrace.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A TCP socket that moves native memory, with one system call and no allocation. The JDK's cannot both block and time
 * out on such memory, closes at an interrupt, and does not say when its peer was last heard. For one thread, but for
 * {@link #shutDown}.
 *
 * <p>No wait lasts longer than a <i>beat</i> without a look at the socket's {@link Patience}.
 */
public final class Socket implements AutoCloseable {
    /** Ends a wait by throwing. */
    public interface Patience {
        void check() throws IOException;
    }

    private static final long BEAT_NS = 100_000_000;
    private static final long VIRTUAL_POLL_NS = 200_000;
    private static final int BACKLOG = 1024;
    private static final MemorySegment RECV = Libc.function("recv");
    private static final MemorySegment SENDMSG = Libc.function("sendmsg");

    private static final int SOCK_STREAM = 1;
    private static final int SOCK_CLOEXEC = 02000000;
    private static final int SOL_SOCKET = 1;
    private static final int SO_REUSEADDR = 2;
    private static final int SO_KEEPALIVE = 9;
    private static final int SO_LINGER = 13;
    private static final int SO_RCVTIMEO = 20;
    private static final int SO_SNDTIMEO = 21;
    private static final int SOL_TCP = 6;
    private static final int TCP_NODELAY = 1;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_KEEPCNT = 6;
    private static final int TCP_INFO = 11;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int SHUT_RDWR = 2;
    private static final int EISCONN = 106;
    private static final int EALREADY = 114;
    private static final int EINPROGRESS = 115;

    // Of struct msghdr, and of struct tcp_info.
    private static final int MESSAGE_BYTES = 56;
    private static final int MESSAGE_PARTS = 16;
    private static final int MESSAGE_PART_COUNT = 24;
    private static final int INFO_STATE = 0;
    private static final int INFO_RETRANSMITS = 2;
    private static final int INFO_PROBES = 3;
    private static final int INFO_LAST_ACK_MS = 56;
    private static final int INFO_BYTES = 64;
    private static final int ESTABLISHED = 1;

    private final int descriptor;
    private final MemorySegment errno = Libc.newErrno();
    private final Region message = Region.of(Arena.ofAuto().allocate(MESSAGE_BYTES, Long.BYTES));
    private Patience patience = () -> {};
    private long silenceLimitNs = Long.MAX_VALUE;
    private boolean isSuspect;
    private long suspectSinceNs;
    private boolean closed;

    private Socket(int descriptor) throws IOException {
        this.descriptor = descriptor;
        int beatMicros = (int) (BEAT_NS / 1000);
        set(SOL_SOCKET, SO_RCVTIMEO, 0, 0, beatMicros, 0);
        set(SOL_SOCKET, SO_SNDTIMEO, 0, 0, beatMicros, 0);
        set(SOL_TCP, TCP_NODELAY, 1);
    }

    private static Socket open(InetSocketAddress address) throws IOException {
        return new Socket(
                Libc.require("open a socket", "socket", SocketAddresses.familyOf(address), SOCK_STREAM | SOCK_CLOEXEC));
    }

    public static Socket listen(InetSocketAddress address) throws IOException {
        Socket socket = open(address);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = SocketAddresses.encode(address, arena);
            socket.set(SOL_SOCKET, SO_REUSEADDR, 1);
            Libc.require("listen", "bind", socket.descriptor, name.address(), name.byteSize());
            Libc.require("listen", "listen", socket.descriptor, BACKLOG);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    /** Its close, and so its process's death, is a reset, which does not queue behind bytes that the peer has yet to read. */
    public static Socket connect(InetSocketAddress address, Patience patience) throws IOException {
        Socket socket = open(address);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = SocketAddresses.encode(address, arena);
            socket.patience = patience;
            socket.set(SOL_SOCKET, SO_LINGER, 1, 0);
            while (true) {
                long result = Libc.attempt(
                        Libc.function("connect"), socket.errno, socket.descriptor, name.address(), name.byteSize(), 0);
                if (result == 0 || result == -EISCONN) {
                    return socket;
                }
                if (result != -EINPROGRESS && result != -EALREADY && result != -Libc.EINTR) {
                    throw new IOException(Libc.describe((int) -result));
                }
                patience.check();
            }
        } catch (IOException | RuntimeException e) {
            socket.close();
            throw e;
        }
    }

    /** Null if nobody has come within a beat. */
    public @Nullable Socket accept() throws IOException {
        long result = Libc.attempt(Libc.function("accept4"), errno, descriptor, 0, 0, SOCK_CLOEXEC);
        return hasFailedForNow(result) ? null : new Socket((int) result);
    }

    public InetSocketAddress localAddress() throws IOException {
        return SocketAddresses.ask("getsockname", descriptor);
    }

    public InetSocketAddress peerAddress() throws IOException {
        return SocketAddresses.ask("getpeername", descriptor);
    }

    public void setPatience(Patience patience) {
        this.patience = patience;
    }

    /**
     * Has waits fail once the peer's machine has answered nothing for so long. A peer that is only slow or stopped still
     * answers, even if it reads nothing, which TCP_USER_TIMEOUT would count as silence.
     */
    public void limitSilence(long limitNs) throws IOException {
        silenceLimitNs = limitNs;
        int seconds = Math.clamp(limitNs / 4_000_000_000L, 1, 3600);
        set(SOL_SOCKET, SO_KEEPALIVE, 1);
        set(SOL_TCP, TCP_KEEPIDLE, seconds);
        set(SOL_TCP, TCP_KEEPINTVL, seconds);
        set(SOL_TCP, TCP_KEEPCNT, 10);
    }

    /** Returns how many bytes have come: 0 if none did within a beat or, unless it waits, at once. */
    public long receive(Region target, long offset, long mostBytes, boolean waits) throws IOException {
        long address = target.addressOf(offset, mostBytes);
        long result = transfer(RECV, address, mostBytes, waits ? 0 : MSG_DONTWAIT);
        if (result == 0) {
            throw new EOFException("the connection was closed");
        }
        return Math.max(0, result);
    }

    /** Sends all of the parts, and leaves none. */
    public void send(Parts parts) throws IOException {
        while (!parts.isEmpty()) {
            message.putLong(MESSAGE_PARTS, parts.vectorAddress());
            message.putLong(MESSAGE_PART_COUNT, parts.count());
            parts.advance(Math.max(0, transfer(SENDMSG, message.addressOf(0, MESSAGE_BYTES), MSG_NOSIGNAL, 0)));
        }
    }

    /** Negative if nothing has moved. The flags of {@code sendmsg} are its third argument, and of {@code recv} its fourth. */
    private long transfer(MemorySegment function, long address, long third, long fourth) throws IOException {
        boolean waits = fourth == 0;
        long result = waits && Thread.currentThread().isVirtual()
                ? poll(function, address, function.equals(SENDMSG) ? third | MSG_DONTWAIT : third)
                : Libc.attempt(function, errno, descriptor, address, third, fourth);
        if (hasFailedForNow(result) && waits) {
            requireSignsOfLife();
            patience.check();
        }
        return result;
    }

    /** A call that blocks would pin a virtual thread's carrier. */
    private long poll(MemorySegment function, long address, long third) {
        long startNs = System.nanoTime();
        while (true) {
            long result = Libc.attempt(function, errno, descriptor, address, third, MSG_DONTWAIT);
            if (result != -Libc.EAGAIN || System.nanoTime() - startNs > BEAT_NS) {
                return result;
            }
            LockSupport.parkNanos(VIRTUAL_POLL_NS);
        }
    }

    private static boolean hasFailedForNow(long result) throws IOException {
        if (result < 0 && result != -Libc.EAGAIN && result != -Libc.EINTR) {
            throw new IOException(Libc.describe((int) -result));
        }
        return result < 0;
    }

    /** Throws if the peer has been silent for too long. */
    public void requireSignsOfLife() throws IOException {
        if (silenceLimitNs == Long.MAX_VALUE) {
            return;
        }
        MemorySegment info = info();
        boolean wasSuspect = isSuspect;
        isSuspect = (info.get(JAVA_BYTE, INFO_RETRANSMITS) != 0 || info.get(JAVA_BYTE, INFO_PROBES) != 0)
                && Integer.toUnsignedLong(info.get(JAVA_INT, INFO_LAST_ACK_MS)) * 1_000_000 >= silenceLimitNs;
        suspectSinceNs = wasSuspect ? suspectSinceNs : System.nanoTime();
        // Probes of a full window can be minutes apart, so the last may only just have left.
        if (isSuspect && System.nanoTime() - suspectSinceNs >= 5 * BEAT_NS) {
            throw new IOException("it has been silent for " + silenceLimitNs / 1e9 + " s (`grace`)");
        }
    }

    /** Whether either end has closed or reset the connection, whatever is still to be read. */
    public boolean hasEnded() throws IOException {
        return info().get(JAVA_BYTE, INFO_STATE) != ESTABLISHED;
    }

    private MemorySegment info() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = arena.allocate(INFO_BYTES, Long.BYTES);
            long length = arena.allocateFrom(JAVA_INT, INFO_BYTES).address();
            Libc.require("ask about a socket", "getsockopt", descriptor, SOL_TCP, TCP_INFO, info.address(), length);
            return MemorySegment.ofArray(info.toArray(JAVA_INT));
        }
    }

    private void set(int level, int option, int... words) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocateFrom(JAVA_INT, words);
            Libc.require("set up a socket", "setsockopt", descriptor, level, option, value.address(), value.byteSize());
        }
    }

    /** Any thread. Every wait and later transfer fails. */
    public synchronized void shutDown() {
        if (!closed) {
            Libc.attempt(Libc.function("shutdown"), Libc.newErrno(), descriptor, SHUT_RDWR, 0, 0);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Libc.close(descriptor);
        }
    }
}
