package io.headrace.internal.client;

import io.headrace.error.HeadraceException;
import io.headrace.error.StoreFullException;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.NoSpaceException;
import java.io.IOException;

/** Turns a failure of I/O into the API's errors. */
public final class Errors {
    private Errors() {}

    public static HeadraceException of(IOException error) {
        return error instanceof NoSpaceException
                ? new StoreFullException(error.getMessage()
                        + "; lower `memory` or `capacity`, enlarge the file system (in Docker, --shm-size), or set"
                        + " HEADRACE_HOME to a directory with room")
                : new HeadraceException(IoErrors.describe(error), error);
    }
}
