package io.headrace.internal.rings;

import io.headrace.internal.os.FileStamp;
import java.nio.file.Path;
import org.agrona.concurrent.ringbuffer.RingBufferDescriptor;

/**
 * One client's file. The client makes it and grows it; the host removes it.
 *
 * <pre>
 *     0  stamp
 *     8  pid          i64   client
 *    16  ring epoch   i32   client, release. The host reads the ring only while this is its own epoch
 *    20  farewell     i32   client, release. 0 while connected, then CLOSED or ABORTED
 *    24  forgotten    i32   host, release. 1 once all that the client held has been given back
 *    32  withdrawn    i64   client, volatile. The number of a call that it has given up, which must not run from now on
 *    40  must knock   i32   host, release. 1 while it is not polling the ring: see {@link PolledRings}
 *   128  client's doorbell
 *   132  core         i32   client. Where it last ran: see {@link SharedCore}
 *   256  reason       text  client, before an ABORTED farewell
 *  1024  ring         Agrona's one-to-one ring of {@link EnvelopeLayout envelopes}: 8 KiB and its trailer
 *  9984  reply number i64   host, release, after the rest of the reply
 *  9992  status       i32   host
 *  9996  length       i32   host
 * 10000  reply body, as long as the call's reply limit; then the command, if it is too long for the ring
 * </pre>
 *
 * Everything before the ring is the same in every version, so a host can tell how any release's client ended.
 */
public final class ChannelLayout {
    public static final FileStamp STAMP = new FileStamp("HRCH", 2);
    public static final String NAME_PREFIX = "client-";

    public static final int PID = 8;
    public static final int RING_EPOCH = 16;
    public static final int FAREWELL = 20;
    public static final int FORGOTTEN = 24;
    public static final int WITHDRAWN = 32;
    public static final int MUST_KNOCK = 40;
    public static final int DOORBELL = 128;
    public static final int CORE = 132;
    public static final int REASON = 256;
    public static final int REASON_BYTES = 768;
    public static final int RING = 1024;
    public static final int RING_CAPACITY = 8192;
    public static final int RING_BYTES = RING_CAPACITY + RingBufferDescriptor.TRAILER_LENGTH;
    public static final int REPLY_NUMBER = RING + RING_BYTES;
    public static final int REPLY_STATUS = REPLY_NUMBER + 8;
    public static final int REPLY_LENGTH = REPLY_NUMBER + 12;
    public static final int REPLY_BODY = REPLY_NUMBER + 16;

    public static final int CLOSED = 1;
    public static final int ABORTED = 2;

    /** The status of a reply that would pass its limit. The call had no effect, and the body is the i32 limit needed. */
    public static final int REPLY_TOO_LONG = -1;

    public static final int MIN_REPLY_LIMIT = 8192;
    public static final int MAX_MESSAGE_BYTES = 1 << 30;
    public static final int INITIAL_BYTES = 32 * 1024;
    public static final long MAX_BYTES = REPLY_BODY + 2L * MAX_MESSAGE_BYTES;

    private ChannelLayout() {}

    public static Path path(Path directory, int place) {
        return directory.resolve(NAME_PREFIX + place);
    }
}
