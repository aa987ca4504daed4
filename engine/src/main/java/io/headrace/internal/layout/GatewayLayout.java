package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;

/**
 * How a store is reached over the network. Its gateway writes the file whole, and renames it into place. It counts only
 * while somebody holds the listener's lock or the gateway's.
 *
 * <pre>
 * 0  stamp
 * 8  address: text, token: text, where it was asked to listen: text, whether callers may name paths i32,
 *    private key in PKCS #8: list of u8, certificate in DER: list of u8. Both are empty without TLS
 * </pre>
 */
public final class GatewayLayout {
    public static final String NAME = "gateway";
    public static final String NEXT_NAME = "gateway-next";
    public static final FileStamp STAMP = new FileStamp("HRGW", 1);
    public static final int BODY = 8;

    private GatewayLayout() {}
}
