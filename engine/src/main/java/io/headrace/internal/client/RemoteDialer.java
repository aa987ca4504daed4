package io.headrace.internal.client;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Credentials;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Who a remote client is, and how it gets each of its connections. */
final class RemoteDialer {
    private static final long RETRY_NS = 20_000_000;
    /** However short the timeout, one try has this long for its round trips. */
    private static final long LEAST_TRY_NS = 10_000_000_000L;

    private final Credentials credentials;
    private final int flags;
    private final UUID id = UUID.randomUUID();
    private @Nullable StoreSpec spec;

    /** The flags are HELLO's. */
    RemoteDialer(Credentials credentials, int flags) {
        this.credentials = credentials;
        this.flags = flags;
    }

    Credentials credentials() {
        return credentials;
    }

    /** Once it has got through. */
    StoreSpec spec() {
        return Objects.requireNonNull(spec);
    }

    /**
     * Tries until a host has let the client in.
     *
     * @throws IOException with the last try's failure, at the timeout or an interrupt
     */
    Line dial(long sentUpTo, long timeoutNs, BooleanSupplier isInterrupted) throws IOException {
        long startNs = System.nanoTime();
        while (true) {
            try {
                return tryOnce(sentUpTo, Math.max(0, timeoutNs - (System.nanoTime() - startNs)), isInterrupted);
            } catch (IOException e) {
                if (System.nanoTime() - startNs >= timeoutNs || isInterrupted.getAsBoolean()) {
                    throw e;
                }
                LockSupport.parkNanos(RETRY_NS);
            }
        }
    }

    private Line tryOnce(long sentUpTo, long leftNs, BooleanSupplier isInterrupted) throws IOException {
        long startNs = System.nanoTime();
        Line line = new Line(credentials, () -> {
            if (isInterrupted.getAsBoolean() || System.nanoTime() - startNs > Math.max(leftNs, LEAST_TRY_NS)) {
                throw new IOException("it does not answer");
            }
        });
        try (GrowingMemory memory = new GrowingMemory()) {
            Encoder hello = new Encoder(memory::atLeast, Integer.MAX_VALUE)
                    .putInt(NetworkLayout.HELLO | flags)
                    .putLong(id.getMostSignificantBits())
                    .putLong(id.getLeastSignificantBits())
                    .putLong(ProcessHandle.current().pid())
                    .putLong(sentUpTo);
            line.send(0, Math.min(leftNs, LEAST_TRY_NS / 2), hello, List.of());
            Decoder in = new Decoder(hello.memory());
            int status = line.receive(0, in);
            String text = in.getText(Integer.MAX_VALUE);
            if (status == CommandLayout.TIMED_OUT) {
                throw new IOException(text);
            }
            if (status != CommandLayout.OK) {
                throw RemoteCalls.errorOf(status, text);
            }
            spec = SpecText.read(text);
            line.socket().limitSilence(spec.grace().toNanos());
            return line;
        } catch (IOException | RuntimeException e) {
            line.close();
            throw e;
        }
    }
}
