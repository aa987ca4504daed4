package io.headrace.internal.rings;

import io.headrace.internal.os.Region;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Everything that the sequencer listens to: the Disruptor ring, each client's ring, and tasks from other threads. */
public final class Switchboard implements Executor {
    private final ControlFile control;
    private final CallHandler handler;
    private final Doorbell doorbell;
    private final ThreadLane threadLane = new ThreadLane();
    private final ThreadLane.Receiver threadReceiver = this::onThreadEnvelope;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final PolledRings rings;
    private final SharedCore core;
    private final int epoch;

    public Switchboard(ControlFile control, CallHandler handler) {
        this.control = control;
        this.handler = handler;
        doorbell = control.sequencerDoorbell();
        epoch = control.epoch() + 1;
        core = control.newSharedCore();
        rings = new PolledRings(control, epoch);
    }

    /** Tells clients that a host is ready. Those that waited for its predecessor send their calls again. */
    public void open() {
        runTasks();
        control.beginEpoch();
        rings.wakeClients();
    }

    public SpinThenSleep idleStrategy(long longestSleepNs) {
        return new SpinThenSleep(control.sequencerDoorbell(), longestSleepNs, core);
    }

    /** Delivers at most one envelope from each ring, and returns how much it did. */
    public int poll() {
        int work = threadLane.poll(threadReceiver) + rings.poll();
        return tasks.isEmpty() ? work : work + runTasks();
    }

    /** Any thread. The task runs on the polling thread. */
    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        doorbell.ring();
    }

    CallHandler handler() {
        return handler;
    }

    SharedCore core() {
        return core;
    }

    ThreadLane threadLane() {
        return threadLane;
    }

    int epoch() {
        return epoch;
    }

    void connect(Connection connection) {
        rings.add(connection);
        handler.onConnect(connection.place(), connection.pid(), connection);
    }

    void disconnect(int place, @Nullable String fault) {
        rings.remove(place);
        handler.onDisconnect(place, fault);
    }

    private int runTasks() {
        int count = 0;
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
            count++;
        }
        return count;
    }

    private void onThreadEnvelope(int place, int kind, Region memory, long offset, int lengthBytes) {
        if (rings.at(place) == null) {
            // A thread's first call can overtake the task that connects it.
            runTasks();
        }
        Connection connection = rings.at(place);
        if (connection != null) {
            connection.accept(kind, memory, offset, lengthBytes);
        }
    }
}
