package io.headrace.internal.net;

import io.headrace.internal.os.Parts;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Socket;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/** The JDK's TLS over a socket. It encrypts from, and decrypts to, the caller's own memory, many records to a system call. */
final class Tls {
    static final String PROTOCOL = "TLSv1.3";

    private static final String[] CIPHERS = {"TLS_AES_128_GCM_SHA256"};
    private static final int BUFFER_BYTES = 128 << 10;
    private static final int RECORD_BYTES = 16 << 10;
    /** More than a record takes, sealed or open. */
    static final int RECORD_ROOM = RECORD_BYTES + 1024;

    private final Socket socket;
    private final SSLEngine engine;
    private final ByteBuffer arrived = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final Region arrivedMemory = Region.of(MemorySegment.ofBuffer(arrived));
    private final ByteBuffer leaving = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final Region leavingMemory = Region.of(MemorySegment.ofBuffer(leaving));
    private final Parts records = new Parts();
    private final ByteBuffer[] sources = new ByteBuffer[16];

    private Tls(Socket socket, SSLContext context, boolean isClient) {
        this.socket = socket;
        engine = context.createSSLEngine();
        engine.setUseClientMode(isClient);
        engine.setEnabledProtocols(new String[] {PROTOCOL});
        engine.setEnabledCipherSuites(CIPHERS);
        arrived.limit(0);
    }

    static Tls accept(Socket socket, SSLContext context) throws IOException {
        return new Tls(socket, context, false).shakeHands();
    }

    static Tls connect(Socket socket, Predicate<byte[]> isPinned) throws IOException {
        try {
            SSLContext context = SSLContext.getInstance(PROTOCOL);
            context.init(null, trusting(isPinned), null);
            return new Tls(socket, context, true).shakeHands();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK has no " + PROTOCOL, e);
        }
    }

    static TrustManager[] trusting(Predicate<byte[]> isPinned) {
        return new TrustManager[] {
            new X509TrustManager() {
                @Override
                public void checkServerTrusted(X509Certificate[] chain, String kind) throws CertificateException {
                    if (!isPinned.test(chain[0].getEncoded())) {
                        throw new CertificateException("the certificate is not the one that the token pins");
                    }
                }

                @Override
                public void checkClientTrusted(X509Certificate[] chain, String kind) throws CertificateException {
                    throw new CertificateException("a client proves itself by the token");
                }

                @Override
                public X509Certificate[] getAcceptedIssuers() {
                    return new X509Certificate[0];
                }
            }
        };
    }

    private Tls shakeHands() throws IOException {
        ByteBuffer nothing = ByteBuffer.allocate(RECORD_ROOM);
        engine.beginHandshake();
        for (attend(); engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING; attend()) {
            if (!open(nothing)) {
                fetch(true);
            }
        }
        return this;
    }

    /** Does what the protocol itself needs, such as a change of keys. */
    private void attend() throws IOException {
        while (true) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> seal(0);
                default -> {
                    flush();
                    return;
                }
            }
        }
    }

    /** Like {@link Socket#receive}, into at least {@link #RECORD_ROOM}. */
    long receive(Region target, long offset, long mostBytes, boolean waits) throws IOException {
        ByteBuffer opened = target.asSegment()
                .asSlice(offset, Math.min(mostBytes, BUFFER_BYTES))
                .asByteBuffer();
        do {
            while (opened.remaining() >= RECORD_ROOM && open(opened)) {
                attend();
            }
        } while (opened.position() == 0 && fetch(waits));
        return opened.position();
    }

    /** False if no whole record has arrived. */
    private boolean open(ByteBuffer target) throws IOException {
        return arrived.hasRemaining() && isDone(engine.unwrap(arrived, target));
    }

    private boolean fetch(boolean waits) throws IOException {
        arrived.compact().flip();
        long bytes = socket.receive(arrivedMemory, arrived.limit(), BUFFER_BYTES - arrived.limit(), waits);
        arrived.limit(arrived.limit() + (int) bytes);
        return bytes > 0;
    }

    void send(Parts parts) throws IOException {
        while (!parts.isEmpty()) {
            int count = 0;
            for (long room = RECORD_BYTES; room > 0 && count < Math.min(sources.length, parts.count()); count++) {
                sources[count] = parts.part(count, room).asByteBuffer();
                room -= sources[count].remaining();
            }
            parts.advance(seal(count));
        }
        flush();
    }

    private int seal(int sourceCount) throws IOException {
        if (leaving.remaining() < RECORD_ROOM) {
            flush();
        }
        SSLEngineResult result = engine.wrap(sources, 0, sourceCount, leaving);
        return isDone(result) ? result.bytesConsumed() : 0;
    }

    private void flush() throws IOException {
        records.add(leavingMemory, 0, leaving.position());
        socket.send(records);
        leaving.clear();
    }

    private static boolean isDone(SSLEngineResult result) throws IOException {
        return switch (result.getStatus()) {
            case OK -> true;
            case BUFFER_UNDERFLOW -> false;
            case BUFFER_OVERFLOW -> throw new IOException("a record of TLS is too long");
            case CLOSED -> throw new EOFException("the connection was closed");
        };
    }
}
