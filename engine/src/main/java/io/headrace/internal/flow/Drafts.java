package io.headrace.internal.flow;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Holds;

/** The puts that have pages for some of their columns. Too many could fill the memory, with none able to finish. */
public final class Drafts {
    private final Holds holds;
    private final Sessions sessions;

    public Drafts(Holds holds, Sessions sessions) {
        this.holds = holds;
        this.sessions = sessions;
    }

    boolean hasBegun(Session session) {
        int hold = holds.first(session.place);
        while (hold != NO_HOLD && holds.kind(hold) != HoldLayout.GRANT) {
            hold = holds.next(hold);
        }
        return hold != NO_HOLD;
    }

    /** Whether this put and those that have begun would not all fit in so many bytes, once they are whole. */
    boolean crowdOut(Session session, long limitBytes) {
        long bytes = session.room.putBytes();
        if (bytes <= limitBytes / sessions.count() / 2 || hasBegun(session)) {
            return false;
        }
        for (int i = 0; i < sessions.count(); i++) {
            bytes += hasBegun(sessions.get(i)) ? sessions.get(i).room.putBytes() : 0;
        }
        return bytes > limitBytes;
    }
}
