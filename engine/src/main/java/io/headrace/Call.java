package io.headrace;

import io.headrace.internal.layout.CommandLayout;

/** The commands that clients send to a store, as a {@link StoreObserver} hears of them. Later releases may add more. */
public enum Call {
    /** Learns the ids of fields, ahead of their first write. */
    DEFINE(CommandLayout.DEFINE),
    /** Gets memory to write values in. */
    RESERVE(CommandLayout.RESERVE),
    PUT(CommandLayout.PUT),
    AMEND(CommandLayout.AMEND),
    TAKE(CommandLayout.TAKE),
    ACK(CommandLayout.ACK),
    RELEASE(CommandLayout.RELEASE),
    DROP(CommandLayout.DROP),
    SEAL(CommandLayout.SEAL),
    JOIN(CommandLayout.JOIN),
    FAIL(CommandLayout.FAIL),
    FIND(CommandLayout.FIND),
    PRESENT(CommandLayout.PRESENT),
    GET(CommandLayout.GET),
    SNAPSHOT(CommandLayout.SNAPSHOT),
    /** Gets the spec and the fields: as a client attaches, and when it meets a field that is new to it. */
    DESCRIBE(CommandLayout.DESCRIBE),
    ADVANCE(CommandLayout.ADVANCE),
    CLEAR(CommandLayout.CLEAR),
    PRIORITIZE(CommandLayout.PRIORITIZE),
    PACE(CommandLayout.PACE),
    MEASURE(CommandLayout.MEASURE),
    WAIT_FOR_REFILL(CommandLayout.REFILL),
    RENEW(CommandLayout.RENEW),
    /** Reports a Python thread or task that has raised. */
    ABORT(CommandLayout.ABORT),
    /** Lists the samples of a scan, whose pages are then gets. */
    SCAN(CommandLayout.LIST),
    ADD_CONSUMER(CommandLayout.ENLIST),
    REMOVE_CONSUMER(CommandLayout.RETIRE),
    PUBLISH(CommandLayout.PUBLISH),
    LATEST(CommandLayout.LATEST),
    /** Also a wait for a change. */
    WAIT_FOR_VERSION(CommandLayout.AWAIT),
    RESTORE(CommandLayout.RESTORE),
    FINISH(CommandLayout.FINISH);

    final int opcode;

    Call(int opcode) {
        this.opcode = opcode;
    }
}
