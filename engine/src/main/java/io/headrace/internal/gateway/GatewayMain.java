package io.headrace.internal.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.client.StoreView;
import io.headrace.internal.net.Address;
import io.headrace.internal.net.Entrance;
import io.headrace.internal.net.Identity;
import io.headrace.internal.net.Token;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.ProcessGroups;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.os.Socket;
import io.headrace.internal.rings.ControlFile;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.concurrent.locks.LockSupport;

/**
 * The gateway's process. Its arguments are the store's directory, where to listen, whether with TLS, and whether callers
 * may name paths. It writes {@link #READY}, or why it cannot listen, and closes its output.
 */
public final class GatewayMain {
    static final String READY = "ready";

    /** For the last gateway of this store, or of its port, to make way. */
    private static final long HANDOVER_NS = 2_000_000_000;

    private static final long POLL_NS = 10_000_000;

    private interface Attempt<T> {
        T run() throws IOException;
    }

    private GatewayMain() {}

    public static void main(String[] arguments) throws IOException {
        Entrance.Request request = new Entrance.Request(
                Address.parse(arguments[1]), Boolean.parseBoolean(arguments[2]), Boolean.parseBoolean(arguments[3]));
        Path directory = Path.of(arguments[0]);
        try (OutputStream parent = new FileOutputStream(FileDescriptor.out)) {
            try (LockFile locks = LockFile.open(directory.resolve(ControlFile.LOCK_NAME))) {
                run(directory, locks, request, parent);
            } catch (IOException | GeneralSecurityException e) {
                parent.write(String.valueOf(e.getMessage()).getBytes(UTF_8));
            }
        }
    }

    /** The store's files are never closed: the visits that go on after this use them, to the end of the process. */
    private static void run(Path directory, LockFile locks, Entrance.Request request, OutputStream parent)
            throws IOException, GeneralSecurityException {
        ProcessGroups.leaveParents();
        StoreView store = StoreView.open(directory);
        if (store == null) {
            throw new IOException("there is no store at " + directory);
        }
        Region slab = store.mapSlab(new Resources());
        patiently(() -> takeLock(locks));
        SnapshotFiles.removeLeftovers(store.directory());
        Entrance entrance = Entrance.read(locks);
        Address where =
                new Address(request.where().host(), (entrance == null ? request.where() : entrance.address()).port());
        Gateway gateway;
        try (Socket listener = patiently(() -> Socket.listen(where.resolve()))) {
            if (entrance == null) {
                Identity identity = request.isTls() ? Identity.generate() : null;
                entrance = new Entrance(request, addressOf(listener, where), Token.generate(identity), identity);
                entrance.write(locks);
            }
            gateway = new Gateway(store, locks, slab, entrance);
            try (parent) {
                parent.write(READY.getBytes(UTF_8));
            } catch (IOException _) {
                // The host has died, and the next will find this running.
            }
            gateway.serve(listener);
        }
        locks.unlock(ControlFile.GATEWAY_LOCK);
        gateway.seeOut();
    }

    private static boolean takeLock(LockFile locks) throws IOException {
        if (!locks.tryLock(ControlFile.GATEWAY_LOCK)) {
            throw new IOException("the store has another gateway");
        }
        return true;
    }

    /** One that listens on every interface is known by its machine's name. */
    private static Address addressOf(Socket listener, Address asked) throws IOException {
        InetSocketAddress bound = listener.localAddress();
        String host = bound.getAddress().isAnyLocalAddress()
                ? Files.readString(Path.of("/proc/sys/kernel/hostname")).strip()
                : asked.host();
        return new Address(host, bound.getPort());
    }

    private static <T> T patiently(Attempt<T> attempt) throws IOException {
        for (long startNs = System.nanoTime(); ; LockSupport.parkNanos(POLL_NS)) {
            try {
                return attempt.run();
            } catch (IOException e) {
                if (System.nanoTime() - startNs > HANDOVER_NS) {
                    throw e;
                }
            }
        }
    }
}
