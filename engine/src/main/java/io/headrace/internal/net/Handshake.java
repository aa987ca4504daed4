package io.headrace.internal.net;

import static io.headrace.internal.layout.NetworkLayout.CLIENT_ROLE;
import static io.headrace.internal.layout.NetworkLayout.GATEWAY_ROLE;
import static io.headrace.internal.layout.NetworkLayout.NONCE_BYTES;
import static io.headrace.internal.layout.NetworkLayout.PROOF_BYTES;
import static io.headrace.internal.layout.NetworkLayout.STAMP;

import io.headrace.error.BadInputException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.cert.CertificateException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** How a connection begins: each end proves that it has the token, and neither sends it. */
public final class Handshake {
    private Handshake() {}

    /** The gateway's half. Returns whether the caller has the token. */
    public static boolean admit(Link link, Token token, @Nullable SSLContext tls) throws IOException {
        byte[] ours = Token.randomBytes(NONCE_BYTES);
        link.write(littleEndian(new byte[Long.BYTES + Integer.BYTES + NONCE_BYTES])
                .putLong(STAMP.word())
                .putInt(tls == null ? 0 : 1)
                .put(ours)
                .array());
        link.flush();
        if (tls != null) {
            link.encrypt(Tls.accept(link.socket(), tls));
        }
        byte[] theirs = link.read(NONCE_BYTES);
        boolean isProven = MessageDigest.isEqual(link.read(PROOF_BYTES), token.proof(CLIENT_ROLE, ours, theirs));
        link.write(isProven ? token.proof(GATEWAY_ROLE, ours, theirs) : new byte[PROOF_BYTES]);
        link.flush();
        return isProven;
    }

    /**
     * The client's half.
     *
     * @throws BadInputException if what listens there is not the store that the token is for
     */
    public static void enter(Link link, Token token, Address address) throws IOException {
        long stamp = littleEndian(link.read(Long.BYTES)).getLong();
        if (stamp != STAMP.word()) {
            throw new BadInputException(
                    STAMP.hasMagic(stamp)
                            ? "the store at " + address + " speaks version " + (stamp >>> Integer.SIZE)
                                    + " of the protocol, and this release version " + STAMP.version()
                            : "what listens at " + address + " is not a Headrace store");
        }
        boolean isTls = littleEndian(link.read(Integer.BYTES)).getInt() != 0;
        byte[] theirs = link.read(NONCE_BYTES);
        if (isTls != token.isForTls() || (isTls && !encrypt(link, token))) {
            throw wrongToken(address);
        }
        byte[] ours = Token.randomBytes(NONCE_BYTES);
        link.write(ours);
        link.write(token.proof(CLIENT_ROLE, theirs, ours));
        link.flush();
        if (!MessageDigest.isEqual(link.read(PROOF_BYTES), token.proof(GATEWAY_ROLE, theirs, ours))) {
            throw wrongToken(address);
        }
    }

    /** False if the token pins another certificate. */
    private static boolean encrypt(Link link, Token token) throws IOException {
        try {
            link.encrypt(Tls.connect(link.socket(), token::pins));
            return true;
        } catch (SSLHandshakeException e) {
            if (e.getCause() instanceof CertificateException) {
                return false;
            }
            throw e;
        }
    }

    private static BadInputException wrongToken(Address address) {
        return new BadInputException("the token is not that of the store at " + address);
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
