package io.headrace.internal.layout;

import io.headrace.error.BadInputException;
import io.headrace.error.BatchExpiredException;
import io.headrace.error.HeadraceException;
import io.headrace.error.SampleGoneException;
import io.headrace.error.SealedException;
import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.error.UpstreamLostException;
import java.util.Arrays;
import java.util.function.Function;

/** What each client throws for the status of a refusal. */
@SuppressWarnings("ImmutableEnumChecker") // The functions are constructors.
public enum ErrorKind {
    TIMED_OUT(CommandLayout.TIMED_OUT, TimedOutException::new, "Timeout"),
    BAD_INPUT(CommandLayout.BAD_INPUT, BadInputException::new, "BadInput"),
    STORE_FULL(CommandLayout.STORE_FULL, StoreFullException::new, "StoreFull"),
    SAMPLE_GONE(CommandLayout.SAMPLE_GONE, SampleGoneException::new, "SampleGone"),
    SEALED(CommandLayout.SEALED, SealedException::new, "Sealed"),
    BATCH_EXPIRED(CommandLayout.BATCH_EXPIRED, BatchExpiredException::new, "BatchExpired"),
    UPSTREAM_LOST(CommandLayout.UPSTREAM_LOST, UpstreamLostException::new, "UpstreamLost"),
    HOST_ERROR(CommandLayout.HOST_ERROR, HeadraceException::new, "Error");

    private final int status;
    private final Function<String, HeadraceException> exception;
    private final String pythonClass;

    ErrorKind(int status, Function<String, HeadraceException> exception, String pythonClass) {
        this.status = status;
        this.exception = exception;
        this.pythonClass = pythonClass;
    }

    /** A status that has no row counts as {@link #HOST_ERROR}. */
    public static ErrorKind of(int status) {
        return Arrays.stream(values())
                .filter(kind -> kind.status == status)
                .findFirst()
                .orElse(HOST_ERROR);
    }

    /** Like {@link #of(int)}. */
    public static ErrorKind of(HeadraceException error) {
        return Arrays.stream(values())
                .filter(kind -> kind.exception("").getClass() == error.getClass())
                .findFirst()
                .orElse(HOST_ERROR);
    }

    public int status() {
        return status;
    }

    public HeadraceException exception(String message) {
        return exception.apply(message);
    }

    public String pythonClass() {
        return pythonClass;
    }
}
