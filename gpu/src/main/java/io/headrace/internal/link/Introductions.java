package io.headrace.internal.link;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.TimedOutException;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.peers.Deadline;
import io.headrace.internal.rings.Doorbell;
import io.headrace.rendezvous.Rendezvous;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Joins a rank to its neighbours, in two exchanges. The first swaps {@link Card}s. In the second each rank says whose
 * inboxes it could open: a link is shared memory if both ends could, and otherwise TCP.
 */
public final class Introductions {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");
    private static final String CARDS = "communicator/cards";
    private static final String INBOXES = "communicator/inboxes";
    private static final byte SEES_PREVIOUS = 1;
    private static final byte SEES_NEXT = 2;

    private final Rendezvous rendezvous;
    private final int rank;
    private final int worldSize;
    private final int previous;
    private final int next;
    private final Deadline deadline;
    private final Resources resources = new Resources();
    private final UUID inboxName = UUID.randomUUID();
    private @Nullable SocketPipes sockets;

    public Introductions(Rendezvous rendezvous, int rank, int worldSize, Duration timeout) {
        this.rendezvous = rendezvous;
        this.rank = rank;
        this.worldSize = worldSize;
        previous = Math.floorMod(rank - 1, worldSize);
        next = (rank + 1) % worldSize;
        deadline = Deadline.after(timeout);
    }

    public Links join(InetAddress address, boolean sharesMemory) {
        try {
            if (worldSize == 1) {
                return new Links((_, _, _) -> 0, (_, _, _) -> Pipe.ENDED, privateBellPage(), resources);
            }
            try (ServerSocketChannel listener = ServerSocketChannel.open()) {
                listen(listener, address);
                return join(listener, sharesMemory ? Inbox.create(inboxName, resources) : null);
            } finally {
                if (sharesMemory) {
                    Inbox.unlink(inboxName);
                }
            }
        } catch (IOException e) {
            resources.close();
            throw new HeadraceException("rank " + rank + " cannot connect: " + IoErrors.describe(e), e);
        } catch (RuntimeException e) {
            resources.close();
            throw e;
        }
    }

    private Links join(ServerSocketChannel listener, @Nullable Inbox inbox) throws IOException {
        UUID machine = UUID.fromString(Files.readString(BOOT_ID).strip());
        Card own = new Card(machine, inboxName, UUID.randomUUID(), (InetSocketAddress) listener.getLocalAddress());
        List<byte[]> cards = exchange(CARDS, own.encode());
        UUID token = Card.decode(0, cards.getFirst()).token();
        requireReachable(cards);
        Card nextCard = Card.decode(next, cards.get(next));
        Inbox nextInbox = inbox == null ? null : open(nextCard, machine);
        Inbox previousInbox = inbox == null ? null : open(Card.decode(previous, cards.get(previous)), machine);

        int seen = (previousInbox == null ? 0 : SEES_PREVIOUS) | (nextInbox == null ? 0 : SEES_NEXT);
        List<byte[]> sights = exchange(INBOXES, new byte[] {(byte) seen});
        Region bellPage = inbox == null ? privateBellPage() : inbox.file();
        Pipe toNext;
        if (nextInbox != null && sees(sights.get(next), SEES_PREVIOUS)) {
            toNext = SharedPipe.writing(nextInbox);
        } else {
            SocketChannel socket = resources.add(SocketChannel.open());
            Handshake.call(socket, nextCard.listener(), token, rank, next, deadline);
            toNext = sockets(bellPage).writing(socket);
        }
        Pipe fromPrevious;
        if (inbox != null && previousInbox != null && sees(sights.get(previous), SEES_NEXT)) {
            fromPrevious = SharedPipe.reading(inbox, previousInbox);
        } else {
            SocketChannel socket = resources.add(Handshake.admit(listener, token, previous, deadline));
            fromPrevious = sockets(bellPage).reading(socket);
        }
        return new Links(fromPrevious, toNext, bellPage, resources);
    }

    private static void listen(ServerSocketChannel listener, InetAddress address) throws IOException {
        try {
            listener.bind(new InetSocketAddress(address, 0));
        } catch (IOException e) {
            throw new IOException("cannot listen on " + address.getHostAddress() + ": " + IoErrors.describe(e), e);
        }
    }

    /** Every rank checks every link, so that all give the cause, and none calls its own loopback by mistake. */
    private void requireReachable(List<byte[]> cards) {
        for (int callee = 0; callee < worldSize; callee++) {
            int caller = Math.floorMod(callee - 1, worldSize);
            Card card = Card.decode(callee, cards.get(callee));
            if (card.listener().getAddress().isLoopbackAddress()
                    && !card.machine()
                            .equals(Card.decode(caller, cards.get(caller)).machine())) {
                throw new BadInputException("rank " + callee + " listens on loopback, and rank " + caller
                        + " is on another machine: give each communicator its machine's address");
            }
        }
    }

    private List<byte[]> exchange(String name, byte[] value) {
        try {
            return rendezvous.exchange(name, rank, worldSize, value, Duration.ofNanos(deadline.remainingNs()));
        } catch (TimedOutException e) {
            var failure = new TimedOutException(
                    "rank " + rank + " could not connect within " + deadline.timeoutMs() + " ms: " + e.getMessage());
            try {
                // While in the first exchange, a slow rank may still need this one's entry in an earlier second.
                rendezvous.delete(CARDS + "/" + rank);
                if (name.equals(INBOXES)) {
                    rendezvous.delete(INBOXES + "/" + rank);
                }
            } catch (HeadraceException unreachable) {
                failure.addSuppressed(unreachable);
            }
            throw failure;
        }
    }

    private @Nullable Inbox open(Card card, UUID machine) throws IOException {
        return card.machine().equals(machine) ? Inbox.open(card.inbox(), resources) : null;
    }

    private static boolean sees(byte[] sight, byte whom) {
        return sight.length == 1 && (sight[0] & whom) != 0;
    }

    private Region privateBellPage() {
        return resources.memory(InboxLayout.DATA);
    }

    private SocketPipes sockets(Region bellPage) throws IOException {
        if (sockets == null) {
            sockets = resources.add(new SocketPipes(new Doorbell(bellPage, InboxLayout.DOORBELL)));
        }
        return sockets;
    }
}
