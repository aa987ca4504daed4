package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;

/**
 * What a remote client and a store's gateway say over TCP, in the notation of {@link CommandLayout}.
 *
 * <pre>
 * gateway  stamp, whether TLS follows i32, nonce: 32 bytes
 *          [the handshake of TLS 1.3. The client goes on only if the certificate is the one that its token pins]
 * client   nonce: 32 bytes, proof: 32 bytes
 * gateway  proof: 32 bytes, or zeroes if the client's is wrong
 * </pre>
 *
 * A token is a secret in hex; for TLS, a dot and the SHA-256 of the certificate follow. A proof is the HMAC-SHA-256,
 * keyed by the token's whole text, of the prover's role, the gateway's nonce and the client's. Then come frames:
 *
 * <pre>
 * call     number i64, timeout in ns i64 or FOREVER, payload's bytes i64, command's bytes i32, command, payload
 * reply    number i64, payload's bytes i64, status i32, body's bytes i32, body, payload
 * </pre>
 *
 * Calls are numbered upwards from 1, and answered in order. One with no command has no reply: it interrupts the call
 * of its number, if that still waits. The commands are the store's own, less RESERVE and the flags REHEARSAL and
 * KEEP_VIEW, and the gateway sets POLL and UNTIMED. They differ only in this:
 *
 * <pre>
 * write     [version i64], list of column. The payload is the columns' values, end to end
 * column    field i32, type, [present: u8 × rows], sizes
 * PUBLISH   name: text, version i64, values i32, the count 1 i32, its FIELD i32, blocks: i32 × values
 * manifest  Its offsets are into the payload, where each column starts at a multiple of ALIGNMENT and has its values
 *           end to end. A batch's hold is a number of the gateway's. A GET or a LATEST has NO_HOLD
 * SNAPSHOT  With an empty path, the reply's payload is the file
 * RESTORE   With an empty path, the call's payload is the file
 * </pre>
 *
 * The gateway answers these itself, even while there is no host, and only these for a monitor:
 *
 * <pre>
 * HELLO     the client's id: 16 random bytes, its pid i64,     the spec that made the store: text, its directory: text
 *           the highest number that it has sent before i64
 * GOODBYE   why it gives up, or empty if it has finished: text
 * WORD      offset in the catalog i32                          i64
 * STATS                                                        host's pid i64, table bytes i64, whether it is served i32,
 *                                                              and orphaned i32, the catalog up to its last consumer:
 *                                                              list of u8, the reply to DESCRIBE for the fields that
 *                                                              have types, list of (partition: text, size i64, put i64,
 *                                                              sealed i32)
 * META                                                         list of u8
 * LACKING   consumer: text                                     list of (input: text, samples i64)
 * WRITTEN                                                      list of (name: text, type): the fields that samples may have
 * </pre>
 *
 * HELLO is each connection's first call, and has the number 0. A connection that ends without GOODBYE is its client's
 * death. The client may come back under the same id and send its unanswered calls again, under their numbers: the
 * gateway keeps the reply to the last that it could not run twice.
 */
public final class NetworkLayout {
    public static final FileStamp STAMP = new FileStamp("HRNW", 1);
    public static final String TOKEN_VARIABLE = "HEADRACE_TOKEN";
    public static final String CLIENT_ROLE = "client";
    public static final String GATEWAY_ROLE = "gateway";
    public static final int NONCE_BYTES = 32;
    public static final int PROOF_BYTES = 32;
    public static final int ID_BYTES = 16;

    public static final int CALL_NUMBER = 0;
    public static final int CALL_TIMEOUT = 8;
    public static final int CALL_PAYLOAD = 16;
    public static final int CALL_LENGTH = 24;
    public static final int CALL_BYTES = 28;

    public static final int REPLY_NUMBER = 0;
    public static final int REPLY_PAYLOAD = 8;
    public static final int REPLY_STATUS = 16;
    public static final int REPLY_LENGTH = 20;
    public static final int REPLY_BYTES = 24;

    public static final long FOREVER = Long.MAX_VALUE;
    public static final int MAX_COMMAND_BYTES = 256 << 20;
    public static final int ALIGNMENT = 64;

    public static final int HELLO = 128;
    public static final int GOODBYE = 129;
    public static final int WORD = 130;
    public static final int STATS = 131;
    public static final int META = 132;
    public static final int LACKING = 133;
    public static final int WRITTEN = 134;

    /** HELLO: it only looks, so the store does not count it as a client. */
    public static final int MONITOR = 1 << 10;
    /** HELLO: it only carries a snapshot for a client that has another connection, so its end is no death. */
    public static final int ERRAND = 1 << 11;

    // More statuses. The body of each is a text.

    /** Not yet the reply: what a call with no timeout is waiting for, each minute. */
    public static final int STILL_WAITING = 64;

    public static final int INTERRUPTED = 65;
    /** The store has gone or has dropped this client; or a new gateway cannot tell whether this call has landed. */
    public static final int HOST_LOST = 66;

    private NetworkLayout() {}
}
