package io.headrace.simulation;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.Mailbox;
import io.headrace.model.Expect;

/** What a host has left for one client. Like the real one, it outlives the host. */
final class SimulatedMailbox implements Mailbox {
    private final Region body;

    /** Less than a real client's, so that more replies outgrow it. */
    int limit = 2048;

    int status;
    /** Whether there is a reply that has yet to be committed. */
    boolean written;

    long published;
    long withdrawn;
    boolean dismissed;
    /** The host asks about a withdrawal each time that it tries a call. */
    long tries;

    private int length;

    SimulatedMailbox(Region body) {
        this.body = body;
    }

    Decoder body() {
        return new Decoder(body).wrap(body.slice(0, length), length);
    }

    @Override
    public int limit() {
        return limit;
    }

    @Override
    public void write(int status, Region reply, int lengthBytes) {
        Expect.that(lengthBytes <= limit, "a reply is past its limit", lengthBytes);
        body.copyFrom(0, reply, 0, lengthBytes);
        this.status = status;
        length = lengthBytes;
        written = true;
    }

    @Override
    public void publish(long number) {
        published = number;
    }

    @Override
    public boolean isWithdrawn(long number) {
        tries++;
        return withdrawn == number;
    }

    @Override
    public void dismiss() {
        dismissed = true;
    }
}
