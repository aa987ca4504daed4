package io.headrace.internal.gateway;

import io.headrace.error.HostLostException;
import io.headrace.internal.client.Calls;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.os.Socket;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The remote clients that a gateway knows, each of which has one connection at a time. Any thread. */
final class Visitors {
    /** Of those with no connection. One that comes back after so many others is told that its last call is in doubt. */
    private static final int MOST_REMEMBERED = 4096;

    /** Belongs to the thread that has {@linkplain Visitors#enter entered} for it. */
    static final class Visitor {
        private final UUID id;
        private final long inDoubtUpTo;
        private final Reply lastReply = new Reply();
        private long lastNumber;
        private long lastEnded;
        private long leftAtNs;
        private @Nullable Socket socket;

        private Visitor(UUID id, long inDoubtUpTo) {
            this.id = id;
            this.inDoubtUpTo = inDoubtUpTo;
        }

        /** Whether the call has been run before, in which case this has given its reply. */
        boolean recall(Request request, Reply reply) {
            if (request.number() == lastEnded) {
                reply.begin(CommandLayout.ENDED);
                return true;
            }
            if (request.number() == lastNumber) {
                reply.copyFrom(lastReply);
                return true;
            }
            if (!request.isRepeatable() && request.number() <= Math.max(inDoubtUpTo, lastNumber)) {
                throw new HostLostException("the store's gateway has been restarted" + Calls.OUTCOME_UNKNOWN);
            }
            return false;
        }

        /** A cleared partition gives its end only once. A batch that came with an ack will have been taken back. */
        void remember(Request request, Reply reply) {
            if (reply.status() == CommandLayout.ENDED) {
                lastEnded = request.number();
            } else if (!request.isRepeatable()
                    && reply.status() != NetworkLayout.INTERRUPTED
                    && request.number() > lastNumber) {
                lastNumber = request.number();
                if (request.opcode() == CommandLayout.ACK && reply.status() == CommandLayout.OK) {
                    lastReply.begin(CommandLayout.OK);
                } else {
                    lastReply.copyFrom(reply);
                }
            }
        }
    }

    private final Map<UUID, Visitor> present = new HashMap<>();
    private final SequencedMap<UUID, Visitor> absent = new LinkedHashMap<>();

    /**
     * Ends the client's earlier connection, if it has one, and waits until that has left.
     *
     * @param sentUpTo calls up to this number may have been run by a gateway that has forgotten them
     */
    synchronized Visitor enter(UUID id, long sentUpTo, Socket socket) throws InterruptedException {
        for (Visitor earlier = present.get(id); earlier != null; earlier = present.get(id)) {
            Objects.requireNonNull(earlier.socket).shutDown();
            wait();
        }
        Visitor visitor = Objects.requireNonNullElseGet(absent.remove(id), () -> new Visitor(id, sentUpTo));
        visitor.socket = socket;
        present.put(id, visitor);
        return visitor;
    }

    /** Whether any client is connected, or was cut off so lately that it may be on its way back. */
    synchronized boolean expectsAny(long withinNs) {
        return !present.isEmpty()
                || (!absent.isEmpty() && System.nanoTime() - absent.lastEntry().getValue().leftAtNs < withinNs);
    }

    synchronized void leave(Visitor visitor, boolean mayReturn) {
        present.remove(visitor.id);
        visitor.socket = null;
        visitor.leftAtNs = System.nanoTime();
        if (mayReturn) {
            absent.put(visitor.id, visitor);
        }
        if (absent.size() > MOST_REMEMBERED) {
            absent.pollFirstEntry();
        }
        notifyAll();
    }
}
