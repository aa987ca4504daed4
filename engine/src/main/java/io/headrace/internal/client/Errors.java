package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.StoreFullException;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.NoSpaceException;
import java.io.IOException;
import java.util.Collection;

/** The API's errors that several of its classes raise. */
public final class Errors {
    private Errors() {}

    public static HeadraceException of(IOException error) {
        return error instanceof NoSpaceException
                ? new StoreFullException(error.getMessage()
                        + "; lower `memory` or `capacity`, enlarge the file system (in Docker, --shm-size), or set"
                        + " HEADRACE_HOME to a directory with room")
                : new HeadraceException(IoErrors.describe(error), error);
    }

    public static BadInputException noConsumer(String name, Collection<String> known) {
        return new BadInputException("the store has no consumer `" + name + "`; it has " + known);
    }
}
