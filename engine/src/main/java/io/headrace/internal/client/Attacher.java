package io.headrace.internal.client;

import io.headrace.error.HostLostException;
import io.headrace.error.TimedOutException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.internal.net.Address;
import io.headrace.internal.net.Credentials;
import io.headrace.internal.os.Resources;
import io.headrace.internal.rings.Caller;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Waits for a store to have a host, and attaches through a ring or a gateway. */
public final class Attacher {
    /** Opens a connection on one of the lanes. */
    public interface Dialer {
        Caller dial() throws IOException;
    }

    private static final long POLL_NS = 10_000_000;

    private Attacher() {}

    public static Attachment attach(Path directory, long timeoutNs) throws IOException {
        long startNs = System.nanoTime();
        while (true) {
            StoreView view = StoreView.open(directory);
            String state = stateOf(directory, view);
            Attachment attachment =
                    view == null ? null : tryAttach(view, Math.max(0, timeoutNs - (System.nanoTime() - startNs)));
            if (attachment != null) {
                return attachment;
            }
            long leftNs = timeoutNs - (System.nanoTime() - startNs);
            if (leftNs <= 0) {
                throw new TimedOutException(state + ", after " + timeoutNs / 1e9 + " s");
            }
            if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException("interrupted while waiting: " + state);
            }
            LockSupport.parkNanos(Math.min(leftNs, POLL_NS));
        }
    }

    public static Attachment attach(Credentials credentials, long timeoutNs) {
        Address address = credentials.address();
        RemoteDialer dialer = new RemoteDialer(credentials, 0);
        RemoteCalls calls;
        try {
            calls = new RemoteCalls(dialer, timeoutNs);
        } catch (IOException e) {
            String state = "no store answers at " + address + " (" + e.getMessage() + ")";
            throw Thread.currentThread().isInterrupted()
                    ? new WaitInterruptedException("interrupted while waiting: " + state)
                    : new TimedOutException(state + ", after " + timeoutNs / 1e9 + " s");
        }
        Attachment attachment = admit(
                new Attachment(new RemoteView(calls, dialer), calls, MemorySegment.NULL, new Resources()),
                () -> false,
                Calls.FOREVER);
        if (attachment == null) {
            throw new HostLostException("the store at " + address + " has gone");
        }
        return attachment;
    }

    private static String stateOf(Path directory, @Nullable StoreView view) {
        if (view == null) {
            return "there is no store at " + directory;
        }
        return view.isOlder()
                ? "the store " + directory + " is of an earlier release, and no host of this one has resumed it"
                : "the store " + directory + " has no host that answers";
    }

    /** Null if the store has no host of this release, or was replaced while its files were being opened. */
    private static @Nullable Attachment tryAttach(StoreView view, long timeoutNs) throws IOException {
        if (view.isOlder() || !view.isHostAlive()) {
            view.close();
            return null;
        }
        try {
            return connect(view, () -> new Caller(view.directory()), timeoutNs);
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    /** Takes over the view. Null if the host has not let the client in, within the time. */
    public static @Nullable Attachment connect(StoreView view, Dialer dialer, long timeoutNs) throws IOException {
        Resources files = new Resources();
        files.add(view);
        Attachment attachment;
        try {
            MemorySegment slab = view.mapSlab(files).asSegment();
            attachment = new Attachment(view, new RingCalls(dialer.dial(), view, User.THIS_THREAD), slab, files);
        } catch (IOException | RuntimeException e) {
            files.close();
            throw e;
        }
        return admit(attachment, view::isRemoved, timeoutNs);
    }

    /** For a gateway, whose clients share one view and write to the slab through its own mapping. */
    public static @Nullable Attachment connectFor(User user, long pid, StoreView view, long timeoutNs)
            throws IOException {
        Calls calls = new RingCalls(new Caller(view.directory(), pid), view, user);
        return admit(new Attachment(view, calls, MemorySegment.NULL, new Resources()), view::isRemoved, timeoutNs);
    }

    private static @Nullable Attachment admit(Attachment attachment, BooleanSupplier isRemoved, long timeoutNs) {
        boolean isIn = false;
        try {
            isIn = !isRemoved.getAsBoolean() && attachment.awaitAdmission(timeoutNs);
            return isIn ? attachment : null;
        } finally {
            if (!isIn) {
                attachment.close(null);
            }
        }
    }
}
