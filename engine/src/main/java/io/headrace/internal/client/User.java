package io.headrace.internal.client;

import java.lang.System.Logger.Level;

/** Whom a call is made for: the thread that makes it, or a gateway's remote client. */
public interface User {
    User THIS_THREAD = new User() {};

    /** Whether the wait must end as an interrupt would end it. */
    default boolean wantsOut() {
        return false;
    }

    /** Whether it needs a write's outcome even after it has wanted out. A remote client goes on, or comes back, to ask. */
    default boolean hearsWritesOut() {
        return false;
    }

    /** How long a wait may sleep before it next asks. One that has gone on for long sleeps longer. */
    default long sleepNs(long waitedNs) {
        return Math.max(100_000_000, waitedNs / 4);
    }

    /** Each minute, for a call with no timeout. */
    default void onStillWaiting(String cause) {
        Calls.LOG.log(Level.WARNING, () -> "still waiting: " + cause);
    }
}
