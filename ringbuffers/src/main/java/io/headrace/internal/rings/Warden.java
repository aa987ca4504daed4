package io.headrace.internal.rings;

import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.BitSet;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Lets clients in and notices when they go. It does on its own thread the I/O that the sequencer must not. */
public final class Warden implements AutoCloseable {
    /** The longest that any thread of an idle job sleeps, since waking is nearly all that it costs. */
    public static final long DOZE_NS = 500_000_000;

    private static final System.Logger LOG = System.getLogger("io.headrace");
    private static final long PATROL_INTERVAL_NS = 50_000_000;

    private final ControlFile control;
    private final LockFile locks;
    private final Switchboard switchboard;
    private final Doorbell doorbell;
    private final DeathWatch deaths;
    private final @Nullable Connection[] connections = new Connection[ControlFile.PLACES];
    private final BitSet arrivals = new BitSet();
    private final BitSet admitted = new BitSet();
    private final BitSet leaving = new BitSet();
    private final Queue<Integer> disconnected = new ConcurrentLinkedQueue<>();
    private final Thread thread;
    private long lastLeftNs = System.nanoTime();
    private volatile boolean running = true;
    private volatile boolean dozing;

    /** Looks at every place once before it returns, so that a new host knows who outlived the last. */
    public Warden(ControlFile control, LockFile locks, Switchboard switchboard) {
        this.control = control;
        this.locks = locks;
        this.switchboard = switchboard;
        doorbell = control.wardenDoorbell();
        deaths = new DeathWatch(locks::isHeldElsewhere);
        patrol();
        thread = Thread.ofPlatform().name("headrace-warden").daemon().start(this::run);
    }

    /** Connects a thread of this process through the Disruptor ring. */
    public Caller connectThread() throws IOException {
        Caller caller = new Caller(locks.ownDirectory(), switchboard.threadLane(), switchboard.epoch());
        patrol();
        return caller;
    }

    /** For the sequencer's thread. While it dozes, the warden looks for deaths less often. */
    public void setDozing(boolean dozing) {
        if (this.dozing != dozing) {
            this.dozing = dozing;
            doorbell.ring();
        }
    }

    /** Whether there has been no client for so long. */
    public synchronized boolean isDesertedFor(long durationNs) {
        patrol();
        return admitted.isEmpty() && System.nanoTime() - lastLeftNs >= durationNs;
    }

    private void run() {
        while (running) {
            doorbell.arm();
            patrol();
            if (running) {
                doorbell.sleep(dozing ? DOZE_NS : PATROL_INTERVAL_NS);
            }
        }
    }

    private synchronized void patrol() {
        if (!running) {
            return;
        }
        for (Integer place = disconnected.poll(); place != null && running; place = disconnected.poll()) {
            free(place);
        }
        // Whoever went before a newcomer came is seen out first, so that no call of theirs lands after one of its.
        for (int place = 0; place < ControlFile.PLACES && running; place++) {
            arrivals.set(place, !admitted.get(place) && control.placeState(place) != ControlFile.FREE);
        }
        for (int place = admitted.nextSetBit(0); place >= 0; place = admitted.nextSetBit(place + 1)) {
            if (hasSaidFarewell(place)) {
                seeOut(place);
            }
        }
        deaths.findDead().forEach(this::seeOut);
        for (int place = arrivals.nextSetBit(0); place >= 0 && running; place = arrivals.nextSetBit(place + 1)) {
            admit(place);
            Connection connection = connections[place];
            deaths.add(place, connection == null ? -1 - place : connection.pid());
            if (hasGone(place)) {
                seeOut(place);
            }
        }
    }

    private void admit(int place) {
        admitted.set(place);
        try {
            Connection connection =
                    new Connection(locks.ownDirectory(), place, control, switchboard.handler(), switchboard.core());
            connections[place] = connection;
            if (connection.version() != ChannelLayout.STAMP.version()) {
                turnAway(connection);
            } else if (control.placeState(place) == ControlFile.CLAIMED) {
                switchboard.execute(() -> switchboard.connect(connection));
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.log(Level.WARNING, "cannot admit a client: " + e.getMessage());
            control.setPlaceState(place, ControlFile.DISMISSED);
        }
    }

    /** One that has gone is only a file that a kept store was left with. */
    private void turnAway(Connection connection) {
        if (!hasGone(connection.place())) {
            LOG.log(
                    Level.WARNING,
                    "cannot admit process " + connection.pid() + ": its commands are of version " + connection.version()
                            + ", and this host's are of version " + ChannelLayout.STAMP.version()
                            + "; give the host and its clients the same release of Headrace");
            connection.dismiss();
        }
    }

    private boolean hasGone(int place) {
        return hasSaidFarewell(place) || !locks.isHeldElsewhere(place);
    }

    private boolean hasSaidFarewell(int place) {
        Connection connection = connections[place];
        return connection != null && connection.hasSaidFarewell();
    }

    private void seeOut(int place) {
        if (!running || leaving.get(place)) {
            return;
        }
        leaving.set(place);
        deaths.remove(place);
        Connection connection = connections[place];
        String fault = connection == null ? "died" : connection.fault();
        switchboard.execute(() -> {
            switchboard.disconnect(place, fault);
            disconnected.add(place);
            doorbell.ring();
        });
    }

    /** The place is freed last, so a host that dies on the way leaves its successor to start over. */
    private void free(int place) {
        try {
            Files.deleteIfExists(ChannelLayout.path(locks.ownDirectory(), place));
        } catch (NoSuchFileException _) {
            // It has gone with the whole store.
        } catch (IOException e) {
            LOG.log(Level.WARNING, "cannot remove a client's file: " + e.getMessage());
        }
        admitted.clear(place);
        lastLeftNs = System.nanoTime();
        leaving.clear(place);
        control.setPlaceState(place, ControlFile.FREE);
        Connection connection = connections[place];
        if (connection != null) {
            connections[place] = null;
            connection.markForgotten();
            connection.close();
        }
    }

    /** Call once the sequencer has stopped. */
    @Override
    public void close() {
        running = false;
        doorbell.ring();
        Threads.joinUninterruptibly(thread);
        synchronized (this) {
            for (Connection connection : connections) {
                if (connection != null) {
                    connection.wakeClient();
                    connection.close();
                }
            }
        }
    }
}
