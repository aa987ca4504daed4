package io.headrace.internal.rings;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The clients' rings, of which only those in use are polled. A client whose ring has been quiet is told to knock when it
 * next sends, so a crowd that waits costs the others nothing.
 */
final class PolledRings {
    /** So few are cheaper to poll than to have knock. */
    static final int ALWAYS_POLLED = 8;

    static final int QUIET_POLLS = 1024;

    private final ControlFile control;
    private final int epoch;
    private final @Nullable Connection[] byPlace = new Connection[ControlFile.PLACES];
    private final BitSet mustKnock = new BitSet(ControlFile.PLACES);
    private final Connection[] polled = new Connection[ControlFile.PLACES];
    private final long[] lastHeardAt = new long[ControlFile.PLACES];
    private int polledCount;
    private long polls;

    PolledRings(ControlFile control, int epoch) {
        this.control = control;
        this.epoch = epoch;
    }

    @Nullable
    Connection at(int place) {
        return byPlace[place];
    }

    void add(Connection connection) {
        byPlace[connection.place()] = connection;
        startPolling(connection);
    }

    void remove(int place) {
        byPlace[place] = null;
        for (int i = 0; i < polledCount; i++) {
            if (polled[i].place() == place) {
                removePolled(i);
            }
        }
    }

    void wakeClients() {
        for (Connection connection : byPlace) {
            if (connection != null) {
                connection.wakeClient();
            }
        }
    }

    /** Delivers at most one envelope from each ring, and returns how many. */
    int poll() {
        for (long knocks = control.takeKnocks(); knocks != 0; knocks &= knocks - 1) {
            answerKnock(Long.numberOfTrailingZeros(knocks));
        }
        polls++;
        int work = 0;
        for (int i = 0; i < polledCount; i++) {
            if (polled[i].poll(epoch) > 0) {
                lastHeardAt[i] = polls;
                work++;
            } else if (polledCount > ALWAYS_POLLED && polls - lastHeardAt[i] > QUIET_POLLS) {
                stopPolling(i--);
            }
        }
        return work;
    }

    private void answerKnock(int bit) {
        for (int place = bit; place < ControlFile.PLACES; place += Long.SIZE) {
            Connection connection = byPlace[place];
            if (connection != null && mustKnock.get(place) && connection.hasRecord(epoch)) {
                startPolling(connection);
            }
        }
    }

    private void startPolling(Connection connection) {
        connection.setMustKnock(false);
        mustKnock.clear(connection.place());
        lastHeardAt[polledCount] = polls;
        polled[polledCount++] = connection;
    }

    private void stopPolling(int index) {
        Connection connection = polled[index];
        removePolled(index);
        mustKnock.set(connection.place());
        connection.setMustKnock(true);
        if (connection.hasRecord(epoch)) {
            startPolling(connection);
        }
    }

    private void removePolled(int index) {
        polledCount--;
        polled[index] = polled[polledCount];
        lastHeardAt[index] = lastHeardAt[polledCount];
    }
}
