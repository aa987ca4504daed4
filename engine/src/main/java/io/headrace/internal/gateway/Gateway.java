package io.headrace.internal.gateway;

import io.headrace.internal.client.StoreView;
import io.headrace.internal.layout.GatewayLayout;
import io.headrace.internal.net.Entrance;
import io.headrace.internal.net.Handshake;
import io.headrace.internal.net.Identity;
import io.headrace.internal.net.Link;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Socket;
import io.headrace.internal.rings.ControlFile;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Lets in a store's remote clients, and gives each a thread, for as long as the store wants it to listen. */
final class Gateway {
    static final int MOST_UNPROVEN = 256;
    static final long PROOF_NS = 10_000_000_000L;

    private static final System.Logger LOG = System.getLogger("io.headrace");
    /** Monitors are not among the store's clients, and so need a limit of their own. */
    private static final int MOST_PROVEN = 2 * Limits.CLIENTS;

    private static final long REVIEW_NS = 50_000_000;
    /** A host that has taken over asks for a gateway well within this, if it wants one. */
    private static final long TAKEOVER_NS = 5_000_000_000L;

    private final StoreView store;
    private final LockFile locks;
    private final Region slab;
    private final Entrance entrance;
    private final @Nullable SSLContext tls;
    private final Visitors visitors = new Visitors();
    /** With when each came, oldest first. */
    private final SequencedMap<Socket, Long> unproven = new LinkedHashMap<>();

    private final Set<Socket> proven = new HashSet<>();

    private long wantedAtNs = System.nanoTime();
    private long hostlessAtNs = wantedAtNs;

    Gateway(StoreView store, LockFile locks, Region slab, Entrance entrance)
            throws GeneralSecurityException, IOException {
        this.store = store;
        this.locks = locks;
        this.slab = slab;
        this.entrance = entrance;
        Identity identity = entrance.identity();
        tls = identity == null ? null : identity.serverContext();
    }

    /** Returns once it should listen no more. The threads of those who are in go on. */
    void serve(Socket listener) throws IOException {
        for (long reviewedNs = System.nanoTime(); ; ) {
            accept(listener);
            long nowNs = System.nanoTime();
            if (nowNs - reviewedNs >= REVIEW_NS) {
                reviewedNs = nowNs;
                if (!isWanted(nowNs)) {
                    turnAway(0);
                    return;
                }
                turnAway(MOST_UNPROVEN);
            }
        }
    }

    private void accept(Socket listener) {
        try {
            Socket socket = listener.accept();
            if (socket != null) {
                synchronized (this) {
                    turnAway(MOST_UNPROVEN - 1);
                    unproven.put(socket, System.nanoTime());
                }
                Thread.ofPlatform().name("headrace-visit").start(() -> attend(socket));
            }
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "cannot accept a connection", e);
            LockSupport.parkNanos(REVIEW_NS);
        }
    }

    /** The oldest go, so that callers who only hold connections open cannot keep out one who has the token. */
    private synchronized void turnAway(int most) {
        while (unproven.size() > most
                || (!unproven.isEmpty()
                        && System.nanoTime() - unproven.firstEntry().getValue() > PROOF_NS)) {
            unproven.pollFirstEntry().getKey().shutDown();
        }
    }

    /** Call after {@link #serve}. Those who are in may stay to read the store's end, but not once their token is void. */
    void seeOut() throws IOException {
        for (; hasVisits() && !store.isRemoved(); LockSupport.parkNanos(REVIEW_NS)) {
            long nowNs = System.nanoTime();
            if (!store.isHostAlive() || store.hasHostStopped() || isStillTheEntrance()) {
                hostlessAtNs = nowNs;
            } else if (nowNs - hostlessAtNs >= TAKEOVER_NS) {
                dismissAll();
            }
        }
    }

    private boolean isStillTheEntrance() throws IOException {
        Entrance current = locks.isHeldElsewhere(ControlFile.LISTENER_LOCK) ? Entrance.read(locks) : null;
        return current != null
                && current.token().reveal().equals(entrance.token().reveal());
    }

    private synchronized boolean hasVisits() {
        return !proven.isEmpty();
    }

    private synchronized void dismissAll() {
        proven.forEach(Socket::shutDown);
    }

    /** A kept or supervised store that has lost its host is waited for, as its local clients would. */
    private boolean isWanted(long nowNs) throws IOException {
        if (store.isRemoved() || !Files.exists(store.directory().resolve(GatewayLayout.NAME))) {
            return false;
        }
        if (locks.isHeldElsewhere(ControlFile.LISTENER_LOCK)) {
            wantedAtNs = nowNs;
            hostlessAtNs = nowNs;
            return true;
        }
        if (store.isHostAlive()) {
            return nowNs - hostlessAtNs < TAKEOVER_NS;
        }
        hostlessAtNs = nowNs;
        if (!store.hasHostStopped() && store.isSupervised()) {
            return true;
        }
        long graceNs = store.spec().grace().toNanos();
        return store.mayGetAnotherHost()
                && (visitors.expectsAny(graceNs) || !store.hasHostStopped())
                && nowNs - wantedAtNs < graceNs;
    }

    private void attend(Socket socket) {
        try (Link link = new Link(socket)) {
            if (Handshake.admit(link, entrance.token(), tls) && promote(socket)) {
                try (Visit visit =
                        new Visit(link, store, slab, entrance.request().allowsPaths(), visitors)) {
                    socket.limitSilence(store.spec().grace().toNanos());
                    visit.serve();
                } finally {
                    synchronized (this) {
                        proven.remove(socket);
                    }
                }
            }
        } catch (IOException | InterruptedException e) {
            LOG.log(Level.DEBUG, "a connection has failed", e);
        } finally {
            synchronized (this) {
                unproven.remove(socket);
            }
        }
    }

    private synchronized boolean promote(Socket socket) {
        return unproven.remove(socket) != null && proven.size() < MOST_PROVEN && proven.add(socket);
    }
}
