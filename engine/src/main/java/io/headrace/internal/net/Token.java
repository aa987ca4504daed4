package io.headrace.internal.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.headrace.error.BadInputException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** The secret that lets a caller in. It also says whether the link is TLS, so that nobody in between can turn that off. */
public final class Token {
    private static final int SECRET_BYTES = 16;
    private static final Pattern FORM = Pattern.compile("[0-9a-f]{32}(\\.[0-9a-f]{64})?");
    private static final SecureRandom RANDOM = new SecureRandom();

    private final String text;

    private Token(String text) {
        this.text = text;
    }

    public static Token generate(@Nullable Identity identity) {
        String secret = HexFormat.of().formatHex(randomBytes(SECRET_BYTES));
        return new Token(identity == null ? secret : secret + pinOf(identity.certificate()));
    }

    public static Token parse(String text) {
        if (!FORM.matcher(text.strip()).matches()) {
            throw new BadInputException("this is not a store's token, which has 32 or 97 characters, nearly all hex");
        }
        return new Token(text.strip());
    }

    public static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    public String reveal() {
        return text;
    }

    public boolean isForTls() {
        return text.contains(".");
    }

    boolean pins(byte[] certificate) {
        return text.endsWith(pinOf(certificate));
    }

    byte[] proof(String role, byte[] gatewayNonce, byte[] clientNonce) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(text.getBytes(US_ASCII), mac.getAlgorithm()));
            mac.update(role.getBytes(US_ASCII));
            mac.update(gatewayNonce);
            return mac.doFinal(clientNonce);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK has no HMAC-SHA-256", e);
        }
    }

    private static String pinOf(byte[] certificate) {
        try {
            return "."
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(certificate));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this JDK has no SHA-256", e);
        }
    }

    @Override
    public String toString() {
        return "(a token)";
    }
}
