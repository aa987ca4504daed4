package io.headrace.internal.session;

import io.headrace.error.BadInputException;
import io.headrace.internal.env.Environment;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.os.NoSpaceException;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Slow work that calls wait for. One chore of each kind runs at a time; when any ends, its waiters try again. */
public final class Chores {
    public enum Kind {
        FILE,
        KEY_INDEX,
        SNAPSHOT,
        /** Setting aside values that a snapshot has yet to write. */
        RESCUE
    }

    private final Environment environment;
    private final Set<Kind> running = EnumSet.noneOf(Kind.class);
    private boolean hasNews;

    public Chores(Environment environment) {
        this.environment = environment;
    }

    public boolean isRunning(Kind kind) {
        return running.contains(kind);
    }

    /**
     * Starts the work unless another of its kind is running. If it fails, so does the session's current call.
     *
     * @param then runs on the sequencer's thread, with null if the work failed
     */
    public <T> Outcome start(Kind kind, @Nullable Session session, Callable<T> work, Consumer<@Nullable T> then) {
        if (running.add(kind)) {
            long number = session == null ? 0 : session.number();
            environment.inBackground(work, result -> finish(kind, then, result), failure -> {
                RefusalException refusal = refusalFor(failure);
                if (session != null && session.number() == number && session.waiting() != null) {
                    session.failChore(refusal);
                } else {
                    environment.warn(refusal.reason());
                }
                finish(kind, then, null);
            });
        }
        return Outcome.AWAIT_CHORE;
    }

    public void announce() {
        hasNews = true;
    }

    /** Whether waiters should try again. */
    public boolean takeNews() {
        boolean had = hasNews;
        hasNews = false;
        return had;
    }

    private <T> void finish(Kind kind, Consumer<@Nullable T> then, @Nullable T result) {
        running.remove(kind);
        then.accept(result);
        announce();
    }

    private static RefusalException refusalFor(Throwable failure) {
        String cause = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        return switch (failure) {
            case NoSpaceException _ ->
                new RefusalException(CommandLayout.STORE_FULL, cause + "; free some space there, or enlarge it");
            case BadInputException _ -> RefusalException.badInput(cause);
            default -> new RefusalException(CommandLayout.HOST_ERROR, cause);
        };
    }
}
