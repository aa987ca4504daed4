package io.headrace.internal.flow;

import io.headrace.internal.env.Clock;
import java.util.Arrays;

/** Since when each of some numbered things has been missing, and what became of the last client that saw to it. */
final class Absences {
    private final Clock clock;
    private final long graceNs;
    private final long[] sinceNs;
    private final String[] fates;

    Absences(int count, Clock clock, long graceNs) {
        this.clock = clock;
        this.graceNs = graceNs;
        sinceNs = new long[count];
        fates = new String[count];
        Arrays.fill(sinceNs, Clock.NEVER);
        Arrays.fill(fates, "was lost");
    }

    void set(int index, boolean isAbsent) {
        sinceNs[index] = isAbsent ? Math.min(sinceNs[index], clock.nowNs()) : Clock.NEVER;
    }

    boolean isAbsent(int index) {
        return sinceNs[index] != Clock.NEVER;
    }

    boolean isOverdue(int index) {
        return clock.hasPassed(graceNs, sinceNs[index]);
    }

    void setFate(int index, String fate) {
        fates[index] = fate;
    }

    String fate(int index) {
        return fates[index];
    }
}
