package io.headrace.internal.gateway;

import static io.headrace.internal.layout.CommandLayout.OK;

import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import io.headrace.error.TimedOutException;
import io.headrace.internal.client.Attacher;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Errors;
import io.headrace.internal.client.StoreView;
import io.headrace.internal.gateway.Visitors.Visitor;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.layout.ProcessIds;
import io.headrace.internal.net.Link;
import io.headrace.internal.os.Region;
import io.headrace.spec.Field;
import io.headrace.spec.SpecText;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One connection whose caller has proved itself, from its HELLO to its end. It has a thread of its own. */
final class Visit implements AutoCloseable {
    private final Link link;
    private final InetAddress peer;
    private final StoreView store;
    private final Region slab;
    private final boolean allowsPaths;
    private final Visitors visitors;
    private final Request request;
    private final Reply reply = new Reply();
    private @Nullable Visitor visitor;
    private @Nullable Relay relay;
    private boolean isErrand;
    private boolean isOver;

    Visit(Link link, StoreView store, Region slab, boolean allowsPaths, Visitors visitors) throws IOException {
        this.link = link;
        this.store = store;
        this.slab = slab;
        this.allowsPaths = allowsPaths;
        this.visitors = visitors;
        peer = link.socket().peerAddress().getAddress();
        request = new Request(link);
    }

    void serve() throws InterruptedException {
        String fate = "was closed";
        try {
            try {
                greet();
                while (!isOver) {
                    answerNext();
                }
            } catch (MalformedException e) {
                fate = "carried " + e.getMessage();
                reply.refuse(
                        new HostLostException("the gateway has dropped this client, which sent " + e.getMessage()));
                request.payload().end();
                reply.write(link, request.number(), 0);
                link.flush();
            }
        } catch (IOException e) {
            fate = "was lost: " + e.getMessage();
        } finally {
            depart("its connection from " + peer.getHostAddress() + " " + fate);
        }
    }

    private void greet() throws IOException, InterruptedException {
        request.read();
        MalformedException.require(request.opcode() == NetworkLayout.HELLO, "a call before its HELLO");
        Decoder in = request.arguments();
        UUID id = new UUID(in.getLong(), in.getLong());
        long pid = in.getLong();
        long sentUpTo = in.getLong();
        isErrand = request.has(NetworkLayout.ERRAND);
        try {
            if (!request.has(NetworkLayout.MONITOR)) {
                visitor = visitors.enter(id, sentUpTo, link.socket());
                Attachment attachment = attach(pid);
                SnapshotFiles files = new SnapshotFiles(attachment, store.directory(), allowsPaths);
                relay = new Relay(attachment, slab, files, request, reply);
            }
            reply.begin(OK)
                    .putText(SpecText.write(store.spec()))
                    .putText(store.directory().toString());
        } catch (HeadraceException refusal) {
            reply.refuse(refusal);
            isOver = true;
        }
        send();
    }

    private Attachment attach(long pid) {
        long process = ProcessIds.of(peer, pid);
        try {
            Attachment attachment =
                    store.isRemoved() ? null : Attacher.connectFor(request, process, store, request.timeoutNs());
            if (attachment != null) {
                return attachment;
            }
        } catch (IOException e) {
            if (!store.isRemoved()) {
                throw Errors.of(e);
            }
        }
        throw store.isRemoved()
                ? new HostLostException("the store has been closed or removed")
                : new TimedOutException("the store has no host that answers");
    }

    private void answerNext() throws IOException {
        request.read();
        MalformedException.require(request.number() > 0, "a call with no number");
        try {
            if (visitor == null || !visitor.recall(request, reply)) {
                run();
            }
        } catch (HeadraceException refusal) {
            reply.refuse(refusal);
        }
        if (visitor != null) {
            visitor.remember(request, reply);
        }
        send();
    }

    private void run() throws IOException {
        Decoder in = request.arguments();
        switch (request.opcode()) {
            case NetworkLayout.GOODBYE -> {
                String reason = Arguments.reason(in);
                isOver = true;
                depart(reason.isEmpty() ? null : reason);
                reply.begin(OK);
            }
            case NetworkLayout.WORD ->
                reply.begin(OK).putLong(store.word(in.getCount(CatalogLayout.CLIENTS - 1) & -Long.BYTES));
            case NetworkLayout.STATS -> store.read().encode(reply.begin(OK));
            case NetworkLayout.META, NetworkLayout.LACKING, NetworkLayout.WRITTEN -> readFiles(in);
            default -> {
                if (relay == null) {
                    throw new MalformedException("a call that a monitor cannot make");
                }
                relay.run();
            }
        }
    }

    private void readFiles(Decoder in) {
        try {
            if (request.opcode() == NetworkLayout.META) {
                reply.begin(OK).putBytes(store.meta());
            } else if (request.opcode() == NetworkLayout.WRITTEN) {
                Map<String, Field> fields = store.writtenFields();
                Encoder out = reply.begin(OK).putInt(fields.size());
                fields.forEach((name, type) -> out.putText(name).putType(type));
            } else {
                Map<String, Long> counts = store.lacking(Arguments.name("a consumer's name", in));
                Encoder out = reply.begin(OK).putInt(counts.size());
                counts.forEach((input, count) -> out.putText(input).putLong(count));
            }
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    private void send() throws IOException {
        request.payload().end();
        if (relay == null) {
            reply.write(link, request.number(), 0);
            link.flush();
        } else {
            relay.send(link);
        }
    }

    /** The host has taken back all that the client held before it can come back. */
    private void depart(@Nullable String reason) {
        try {
            if (relay != null) {
                relay.leave(isErrand ? null : reason);
            }
        } finally {
            if (visitor != null) {
                visitors.leave(visitor, !isErrand && request.opcode() != NetworkLayout.GOODBYE);
            }
            relay = null;
            visitor = null;
        }
    }

    @Override
    public void close() {
        request.close();
        reply.close();
    }
}
