package io.headrace.internal.rings;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/**
 * A command goes down a lane and comes back through the mailbox, with each end reading as soon as it may. Files are too
 * dear to make for each trial, so a JVM's trials share one connection, and follow each other round its ring.
 */
public final class RoundTripStress {
    private RoundTripStress() {}

    private static final class Link {
        private static final long REST_NS = 1_000_000;

        private final EchoHost host;
        private final Caller caller;
        private final SpinThenSleep idle;
        private long calls;

        Link(boolean asThread) {
            try {
                host = new EchoHost(Files.createTempDirectory(Path.of(""), "store"));
                caller = host.connect(asThread);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            idle = host.switchboard.idleStrategy(REST_NS);
            while (host.events.isEmpty()) {
                idle.idle(host.switchboard.poll());
            }
        }

        /** No word of a command is that of an earlier one. Some are too long for the ring. */
        boolean call() {
            int words = (int) (++calls * 37 % 160);
            caller.command((long) words * Long.BYTES).putProgression(0, words, calls << 8, 1);
            try {
                caller.call(words * Long.BYTES);
                while (!caller.spinForReply() && !caller.restForReply(REST_NS)) {}
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return caller.replyLength() == words * Long.BYTES
                    && caller.replyStatus() == EchoHost.STATUS
                    && caller.replyBody().matchProgression(0, words, calls << 8, 1) == words;
        }

        void serve() {
            for (long before = host.answered; host.answered == before; ) {
                idle.idle(host.switchboard.poll());
            }
        }
    }

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "The reply is the command")
    @Outcome(id = "false", expect = FORBIDDEN, desc = "The command or the reply was read before it was whole")
    @State
    public static class ThroughARing {
        private static final Link LINK = new Link(false);

        @Actor
        public void client(Z_Result result) {
            result.r1 = LINK.call();
        }

        @Actor
        public void host() {
            LINK.serve();
        }
    }

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "The reply is the command")
    @Outcome(id = "false", expect = FORBIDDEN, desc = "The command or the reply was read before it was whole")
    @State
    public static class ThroughTheDisruptor {
        private static final Link LINK = new Link(true);

        @Actor
        public void client(Z_Result result) {
            result.r1 = LINK.call();
        }

        @Actor
        public void host() {
            LINK.serve();
        }
    }
}
