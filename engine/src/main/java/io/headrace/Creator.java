package io.headrace;

import io.headrace.internal.host.Host;

/** The process that a store is hosted for, from {@link Store#createdBy}, and the ways in which it can end. Any thread. */
public final class Creator {
    private final Host host;
    private final long pid;

    Creator(Host host, long pid) {
        this.host = host;
        this.pid = pid;
    }

    /** Fails the job as {@link Client#fail} does, but only until another creator resumes the store. */
    public void fail(String reason) {
        host.onCreatorFailed(reason);
    }

    /** See {@link Store#close(boolean)}. The creator's own workers are not waited for. */
    public void close(boolean drain) {
        if (drain) {
            host.drainAndClose(pid);
        } else {
            host.close();
        }
    }

    /**
     * For when the creator has died. Returns once the store has closed, which it does {@code grace} after its last client
     * has gone, or once another creator has taken it over.
     */
    public void outlive() throws InterruptedException {
        host.outliveCreator(pid);
    }
}
