package io.headrace.internal.session;

import io.headrace.internal.layout.CommandLayout;

/** A call's answer when it cannot be done. Only a check may throw it: from a step it is a fault of the host. */
public final class RefusalException extends RuntimeException {
    private final int status;
    private final String reason;

    public RefusalException(int status, String reason) {
        super(reason, null, false, false);
        this.status = status;
        this.reason = reason;
    }

    public static RefusalException badInput(String reason) {
        return new RefusalException(CommandLayout.BAD_INPUT, reason);
    }

    public int status() {
        return status;
    }

    public String reason() {
        return reason;
    }
}
