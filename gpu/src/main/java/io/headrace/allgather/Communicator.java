package io.headrace.allgather;

import io.headrace.error.BadInputException;
import io.headrace.internal.link.Introductions;
import io.headrace.internal.link.Links;
import io.headrace.internal.os.JvmFlags;
import io.headrace.rendezvous.Rendezvous;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One rank's place in a ring of ranks, which carries any number of {@link AllGather}s at once. Each link is shared
 * memory if its two ranks can share it, and otherwise TCP. Any number of threads may share a communicator.
 */
public final class Communicator implements AutoCloseable {
    final Progress progress;
    final Set<Integer> idsInUse = ConcurrentHashMap.newKeySet();

    private final int rank;
    private final int worldSize;
    private final boolean sendsThroughSharedMemory;

    private Communicator(int rank, int worldSize, Links links, Duration sendTimeout) {
        this.rank = rank;
        this.worldSize = worldSize;
        sendsThroughSharedMemory = links.sendsThroughSharedMemory();
        progress = new Progress(new Ring(rank, worldSize, links, sendTimeout), links);
    }

    /** The rendezvous is used only while connecting, under the keys that begin with {@code communicator/}. */
    public static Builder builder(Rendezvous rendezvous, int rank, int worldSize) {
        if (rank < 0 || rank >= worldSize) {
            throw new BadInputException("a world of " + worldSize + " has no rank " + rank);
        }
        return new Builder(rendezvous, rank, worldSize);
    }

    public int rank() {
        return rank;
    }

    public int worldSize() {
        return worldSize;
    }

    /** Whether the link to the next rank is shared memory. */
    public boolean sendsThroughSharedMemory() {
        return sendsThroughSharedMemory;
    }

    /** Operations that have finished here still finish on the other ranks. The rest fail, on every rank. */
    @Override
    public void close() {
        progress.close();
    }

    /** The settings of one rank. Ranks need not agree on them. */
    public static final class Builder {
        private final Rendezvous rendezvous;
        private final int rank;
        private final int worldSize;
        private InetAddress address = InetAddress.getLoopbackAddress();
        private boolean sharesMemory = true;
        private Duration sendTimeout = Duration.ofMinutes(10);

        private Builder(Rendezvous rendezvous, int rank, int worldSize) {
            this.rendezvous = rendezvous;
            this.rank = rank;
            this.worldSize = worldSize;
        }

        /** The address of this machine on which to listen, and which the others are told. By default, loopback. */
        public Builder address(InetAddress address) {
            if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
                throw new BadInputException(
                        "other ranks cannot connect to " + address.getHostAddress() + ": give this machine's address");
            }
            this.address = address;
            return this;
        }

        /** Makes both of this rank's links TCP, even to ranks on its machine. */
        public Builder tcpOnly() {
            sharesMemory = false;
            return this;
        }

        /**
         * How long the next rank may read nothing of what this one has for it, as when its process is stopped. Then all
         * operations fail, as if it had died. By default, 10 minutes.
         */
        public Builder sendTimeout(Duration timeout) {
            if (!timeout.isPositive()) {
                throw new BadInputException("a send timeout must be more than 0, and this one is " + timeout);
            }
            sendTimeout = timeout;
            return this;
        }

        /**
         * Waits for every rank, and joins the ring.
         *
         * @throws io.headrace.error.TimedOutException naming the ranks that have not come
         */
        public Communicator connect(Duration timeout) {
            JvmFlags.requireAgrona();
            Links links = new Introductions(rendezvous, rank, worldSize, timeout).join(address, sharesMemory);
            return new Communicator(rank, worldSize, links, sendTimeout);
        }
    }
}
