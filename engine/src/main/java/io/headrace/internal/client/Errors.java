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
        return error instanceof NoSpaceException full
                ? new StoreFullException(full.getMessage() + "; lower `memory` or `capacity`, or " + full.remedy())
                : new HeadraceException(IoErrors.describe(error), error);
    }

    public static BadInputException noConsumer(String name, Collection<String> known) {
        return new BadInputException("the store has no consumer `" + name + "`; it has " + known);
    }
}
