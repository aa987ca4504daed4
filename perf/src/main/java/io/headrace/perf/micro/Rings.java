package io.headrace.perf.micro;

import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.CallHandler;
import io.headrace.internal.rings.Caller;
import io.headrace.internal.rings.ControlFile;
import io.headrace.internal.rings.Mailbox;
import io.headrace.internal.rings.Switchboard;
import io.headrace.internal.rings.Warden;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;

/** A call of 64 bytes and its echo. One thread plays both ends, so the time is the code's, and not that between cores. */
public class Rings extends Micro {
    private static final int COMMAND_BYTES = 64;

    private final Switchboard switchboard;
    private final Caller thread;
    private final Caller process;

    public Rings() {
        try {
            Path directory = newDirectory();
            LockFile locks = resources.add(LockFile.openOrCreate(directory.resolve(ControlFile.LOCK_NAME)));
            if (!locks.tryLock(ControlFile.HOST_LOCK)) {
                throw new IOException(directory + " has a host already");
            }
            ControlFile control = resources.add(ControlFile.create(directory));
            switchboard = new Switchboard(control, new Echo());
            Warden warden = resources.add(new Warden(control, locks, switchboard));
            switchboard.open();
            thread = closedAtEnd(warden.connectThread());
            process = closedAtEnd(new Caller(directory));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Through the Disruptor ring. */
    @Benchmark
    public long jvm() throws IOException {
        return roundTrip(thread);
    }

    /** Through the client's own Agrona ring. */
    @Benchmark
    public long process() throws IOException {
        return roundTrip(process);
    }

    private long roundTrip(Caller caller) throws IOException {
        caller.call(COMMAND_BYTES);
        do {
            switchboard.poll();
        } while (!caller.hasReply());
        return caller.replyLength();
    }

    private Caller closedAtEnd(Caller caller) {
        resources.add(() -> caller.close(null));
        return caller;
    }

    private static final class Echo implements CallHandler {
        private final @Nullable Mailbox[] mailboxes = new Mailbox[ControlFile.PLACES];

        @Override
        public void onConnect(int place, long pid, Mailbox mailbox) {
            mailboxes[place] = mailbox;
        }

        @Override
        public void onCall(int place, long number, Region command, int lengthBytes) {
            Mailbox mailbox = Objects.requireNonNull(mailboxes[place]);
            mailbox.write(0, command, lengthBytes);
            mailbox.publish(number);
        }

        @Override
        public void onCancel(int place, long number, boolean interrupt) {}

        @Override
        public void onGarbage(int place, String fault) {
            throw new IllegalStateException(fault);
        }

        @Override
        public void onDisconnect(int place, @Nullable String fault) {}
    }
}
