package io.headrace.internal.client;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The views that one batch or write has handed out, which throw once it has ended. Ending them stops each thread of the
 * JVM for a moment, so nothing is set up until a view is asked for. Reusable.
 */
final class Views {
    /** The scopes of one client's views, which must all end before its memory is unmapped. */
    static final class Scopes {
        private final Set<Arena> open = new HashSet<>();
        private boolean isClosed;

        @SuppressWarnings("MustBeClosedChecker") // By end or close.
        synchronized Arena open() {
            if (isClosed) {
                throw new IllegalStateException("this client is closed");
            }
            Arena scope = Arena.ofShared();
            open.add(scope);
            return scope;
        }

        synchronized void end(Arena scope) {
            try {
                if (open.contains(scope)) {
                    scope.close();
                    open.remove(scope);
                }
            } catch (IllegalStateException _) {
                // Another thread's I/O or native call is using a view. The call that ends it must not fail over that.
            }
        }

        synchronized void close() {
            isClosed = true;
            Set.copyOf(open).forEach(this::end);
        }
    }

    private record Lease(Scopes owner, Arena scope, MemorySegment slab) {}

    private volatile @Nullable Lease lease;

    /** A staging, or with null the client's whole slab, until {@link #end}. Any thread. */
    MemorySegment of(Attachment attachment, Stagings.@Nullable Staging staging) {
        return staging == null ? lease(attachment).slab : of(attachment, staging.memory());
    }

    /** A buffer that the next batch may overwrite, until {@link #end}. Any thread. */
    @SuppressWarnings("ReachabilityFenceUsage") // The scope keeps the buffer alive, through its cleanup.
    MemorySegment of(Attachment attachment, MemorySegment buffer) {
        return buffer.reinterpret(lease(attachment).scope, _ -> Reference.reachabilityFence(buffer));
    }

    void end() {
        Lease ended = lease;
        if (ended != null) {
            lease = null;
            ended.owner.end(ended.scope);
        }
    }

    private Lease lease(Attachment attachment) {
        Lease current = lease;
        return current != null ? current : begin(attachment);
    }

    private synchronized Lease begin(Attachment attachment) {
        Lease current = lease;
        if (current == null) {
            Arena scope = attachment.scopes.open();
            current = new Lease(attachment.scopes, scope, attachment.slab().reinterpret(scope, null));
            lease = current;
        }
        return current;
    }
}
