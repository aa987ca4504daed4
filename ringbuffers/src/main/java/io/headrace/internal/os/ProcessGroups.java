package io.headrace.internal.os;

import java.io.IOException;

/** A terminal's signals go to a whole group of processes. */
public final class ProcessGroups {
    private ProcessGroups() {}

    /** For a helper that must outlast a Ctrl-C to its parent. It stays in the session, and so in the scheduling group. */
    public static void leaveParents() throws IOException {
        Libc.require("leave the process group", "setpgid", 0, 0);
    }
}
