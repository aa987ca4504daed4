package io.headrace.internal.rings;

import io.headrace.internal.os.Region;

/** Where the host leaves its reply to a client's current call. What is written there outlives the host. */
public interface Mailbox {
    /** The longest body that the current call's reply may have. */
    int limit();

    /** The client sees nothing until {@link #publish}. */
    void write(int status, Region body, int lengthBytes);

    void publish(long number);

    /** Whether the client has told its user that this call failed, without waiting for the reply. */
    default boolean isWithdrawn(long number) {
        return false;
    }

    /** Stops listening to the client, and lets it know. */
    void dismiss();
}
