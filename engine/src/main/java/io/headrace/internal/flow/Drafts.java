package io.headrace.internal.flow;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Holds;
import io.headrace.spec.Limits;
import java.util.BitSet;

/** The puts that have pages for some of their columns. Too many could fill the memory, with none able to finish. */
public final class Drafts {
    private final Holds holds;
    private final Sessions sessions;
    /** The places of all that have begun, and of some that have finished since. */
    private final BitSet mayHaveBegun = new BitSet(Limits.CLIENTS);

    public Drafts(Holds holds, Sessions sessions) {
        this.holds = holds;
        this.sessions = sessions;
    }

    /** Call for each put that wants pages, whether or not there are any. */
    boolean hasBegun(Session session) {
        mayHaveBegun.set(session.place);
        int hold = holds.first(session.place);
        while (hold != NO_HOLD && holds.kind(hold) != HoldLayout.GRANT) {
            hold = holds.next(hold);
        }
        return hold != NO_HOLD;
    }

    /** Whether this put and those that have begun would not all fit in so many bytes, once they are whole. */
    boolean crowdOut(Session session, long limitBytes) {
        long bytes = session.room.putBytes();
        if (hasBegun(session) || bytes <= limitBytes / sessions.count() / 2) {
            return false;
        }
        for (int place = mayHaveBegun.nextSetBit(0); place >= 0; place = mayHaveBegun.nextSetBit(place + 1)) {
            Session other = sessions.at(place);
            if (other != null && hasBegun(other)) {
                bytes += other.room.putBytes();
            } else if (place != session.place) {
                mayHaveBegun.clear(place);
            }
        }
        return bytes > limitBytes;
    }
}
