package io.headrace.internal.session;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.FieldSet;

/** What a client's current write needs before it can go on, and what has been done to find it. */
public final class RoomRequest {
    public static final int NO_GATE = -1;

    private final FieldSet fields = new FieldSet();
    private boolean writesLater;
    private int gate;
    private long evicted;
    private long evictionPausedNs;

    void begin() {
        writesLater = false;
        gate = NO_GATE;
        evicted = 0;
        evictionPausedNs = Clock.NEVER;
    }

    /** Reads the fields that the pages are for. */
    public void askForPages(boolean writesLater, Decoder in) {
        this.writesLater = writesLater;
        fields.decode(in);
    }

    public void waitAt(int gate) {
        this.gate = gate;
    }

    public void countEvicted(int samples) {
        evicted += samples;
    }

    public void pauseEviction(long nowNs) {
        evictionPausedNs = Math.min(evictionPausedNs, nowNs);
    }

    /** Whether it is an amend or an ack, and not a put. */
    public boolean writesLater() {
        return writesLater;
    }

    public boolean writes(int field) {
        return fields.contains(field);
    }

    /** The consumer that a put waits for, or {@link #NO_GATE} if it waits for room. */
    public int gate() {
        return gate;
    }

    public long evicted() {
        return evicted;
    }

    /** When eviction first stopped for readers. */
    public long evictionPausedNs() {
        return evictionPausedNs;
    }
}
