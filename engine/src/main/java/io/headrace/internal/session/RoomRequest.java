package io.headrace.internal.session;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;

/** What a client's current write is for. */
public final class RoomRequest {
    private final FieldSet fields = new FieldSet();
    private final IdRuns amended = new IdRuns();
    private boolean writesLater;
    private long putBytes;
    private int refilled;

    void begin() {
        writesLater = false;
    }

    /** Reads the fields that the pages are for. */
    public void askForPages(boolean writesLater, long draftBytes, Decoder in) {
        this.writesLater = writesLater;
        putBytes = writesLater ? 0 : draftBytes;
        fields.decode(in);
    }

    /** Like {@link #askForPages}, for a rehearsal. */
    public void rehearse(boolean writesLater, FieldSet written) {
        this.writesLater = writesLater;
        fields.clear();
        fields.addAll(written);
        amended.clear();
    }

    /** For a producer that waits until this consumer wants more. */
    public void askToRefill(int consumer) {
        refilled = consumer;
    }

    int refilled() {
        return refilled;
    }

    /** Follows {@link #rehearse}. */
    public void setAmended(IdRuns ids) {
        amended.clear();
        for (int run = 0; run < ids.runs(); run++) {
            amended.add(ids.firstId(run), ids.count(run));
        }
    }

    /** Whether it is an amend or an ack, and not a put. */
    public boolean writesLater() {
        return writesLater;
    }

    /** All that is known of the size of the put that last asked for pages. */
    public long putBytes() {
        return putBytes;
    }

    public boolean writes(int field) {
        return fields.contains(field);
    }

    /** The samples of the amend or upsert that was last rehearsed, which must not be evicted for its sake. Read only. */
    public IdRuns amended() {
        return amended;
    }
}
