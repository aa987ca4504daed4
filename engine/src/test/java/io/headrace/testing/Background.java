package io.headrace.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.headrace.internal.os.Futex;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A call on a thread of its own. */
public final class Background<T> {
    private final FutureTask<T> task;
    private final Thread thread;

    public Background(Callable<T> call) {
        task = new FutureTask<>(call);
        thread = Thread.ofPlatform().daemon().start(task);
    }

    public static Background<Void> run(Runnable call) {
        return new Background<>(Executors.callable(call, null));
    }

    public interface Numbered<T> {
        T call(int number) throws Exception;
    }

    /** Runs the calls 0 to {@code count - 1} at once, and returns their results. */
    public static <T> List<T> together(int count, Numbered<T> call) throws Exception {
        List<Background<T>> calls = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            calls.add(new Background<>(() -> call.call(number)));
        }
        List<T> results = new ArrayList<>();
        for (Background<T> background : calls) {
            results.add(background.result());
        }
        return results;
    }

    /** Returns once the call is in a timed wait. */
    public Background<T> waiting() throws InterruptedException {
        return in(Thread.State.TIMED_WAITING);
    }

    /** Returns once the call is in a wait with no time limit. */
    public Background<T> blocked() throws InterruptedException {
        return in(Thread.State.WAITING);
    }

    private Background<T> in(Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            assertThat(task).as("the call should be waiting").isNotDone();
            Thread.sleep(1);
        }
        return this;
    }

    /** Returns once the call has sent a command to a store, and sleeps until the reply. */
    public Background<T> parked() {
        Eventually.holds("the call is parked", () -> {
            assertThat(task).as("the call should be waiting").isNotDone();
            return Arrays.stream(thread.getStackTrace())
                    .anyMatch(frame -> frame.getClassName().equals(Futex.class.getName()));
        });
        return this;
    }

    public boolean isDone() {
        return task.isDone();
    }

    public Background<T> interrupt() {
        thread.interrupt();
        return this;
    }

    public T result() throws Exception {
        return task.get(60, TimeUnit.SECONDS);
    }

    public Throwable failure() {
        Throwable thrown = catchThrowable(this::result);
        assertThat(thrown).isInstanceOf(ExecutionException.class);
        return thrown.getCause();
    }
}
