package io.headrace.network;

import io.headrace.internal.net.Address;
import io.headrace.testing.Background;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.agrona.CloseHelper;

/** A TCP relay on loopback, which records what passes, and can delay it, lose it or cut the connections. */
final class Wiretap implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final ByteArrayOutputStream calls = new ByteArrayOutputStream();
    private final ByteArrayOutputStream replies = new ByteArrayOutputStream();
    private volatile boolean losesNextReply;
    private volatile long cutsCallsAt = Long.MAX_VALUE;
    private volatile Duration delay = Duration.ZERO;

    Wiretap(String storeAddress) throws IOException {
        int port = Address.parse(storeAddress).port();
        Background.run(() -> {
            while (!listener.isClosed()) {
                try {
                    Socket client = keep(listener.accept());
                    Socket gateway = keep(new Socket(InetAddress.getLoopbackAddress(), port));
                    Background.run(() -> forward(client, gateway, calls));
                    Background.run(() -> forward(gateway, client, replies));
                } catch (IOException _) {
                    cut();
                }
            }
        });
    }

    private Socket keep(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    byte[] calls() {
        return calls.toByteArray();
    }

    byte[] replies() {
        return replies.toByteArray();
    }

    /** Each way. */
    void delayBy(Duration time) {
        delay = time;
    }

    /** The connection is cut in its place. */
    void loseNextReply() {
        losesNextReply = true;
    }

    void cutAfterCallBytes(int count) {
        cutsCallsAt = (long) calls.size() + count;
    }

    void cut() {
        for (Socket socket : List.copyOf(sockets)) {
            CloseHelper.quietClose(socket);
            sockets.remove(socket);
        }
    }

    private void forward(Socket from, Socket to, ByteArrayOutputStream record) {
        byte[] buffer = new byte[1 << 16];
        try (from;
                to) {
            for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                if (record.equals(replies) && losesNextReply) {
                    losesNextReply = false;
                    return;
                }
                if (record.equals(calls) && calls.size() + count > cutsCallsAt) {
                    cutsCallsAt = Long.MAX_VALUE;
                    return;
                }
                record.write(buffer, 0, count);
                Thread.sleep(delay);
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException | InterruptedException _) {
            // Closing both ends passes the cut on.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut();
    }
}
