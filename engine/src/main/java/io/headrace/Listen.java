package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.internal.net.Address;
import io.headrace.internal.net.Entrance;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** Where and how a store {@linkplain Store#listen(Listen) listens}. Each method returns a changed copy. */
public final class Listen {
    private final Address where;
    private final @Nullable Boolean tls;
    private final boolean allowsPaths;

    private Listen(Address where, @Nullable Boolean tls, boolean allowsPaths) {
        this.where = where;
        this.tls = tls;
        this.allowsPaths = allowsPaths;
    }

    /** {@code "PORT"}, which is on loopback, or {@code "HOST:PORT"}. */
    public static Listen on(String where) {
        return new Listen(Address.toListenOn(where), null, false);
    }

    /** By default there is TLS everywhere but on loopback. Without it, whoever is on the network's path can read and change calls. */
    public Listen tls(boolean isOn) {
        return new Listen(where, isOn, allowsPaths);
    }

    /** Lets callers name snapshots on the store's machine, and so write any file that its user can. */
    public Listen allowingPaths() {
        return new Listen(where, tls, true);
    }

    Entrance.Request request() {
        try {
            boolean isLoopback = where.resolve().getAddress().isLoopbackAddress();
            return new Entrance.Request(where, tls == null ? !isLoopback : tls, allowsPaths);
        } catch (UnknownHostException _) {
            throw new BadInputException("cannot listen on " + where + ": no such host is known");
        }
    }
}
