package io.headrace.internal.command;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.session.Session;
import io.headrace.internal.table.Holds;
import io.headrace.spec.Limits;

/** The grants that a command gives up if it succeeds. Reusable. */
final class SpentGrants {
    private final Holds holds;
    private final int[] grants = new int[Limits.FIELDS + 1];
    private int count;

    SpentGrants(Holds holds) {
        this.holds = holds;
    }

    void decode(Session session, Decoder in) {
        count = in.getCount(grants.length);
        for (int i = 0; i < count; i++) {
            grants[i] = holds.requireGrantOf(in.getInt(), session.place);
            for (int earlier = 0; earlier < i; earlier++) {
                MalformedException.require(grants[earlier] != grants[i], "a grant given up twice");
            }
        }
    }

    void release() {
        for (int i = 0; i < count; i++) {
            holds.remove(grants[i]);
        }
    }
}
