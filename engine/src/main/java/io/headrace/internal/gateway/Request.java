package io.headrace.internal.gateway;

import static io.headrace.internal.layout.NetworkLayout.CALL_BYTES;
import static io.headrace.internal.layout.NetworkLayout.CALL_LENGTH;
import static io.headrace.internal.layout.NetworkLayout.CALL_NUMBER;
import static io.headrace.internal.layout.NetworkLayout.CALL_PAYLOAD;
import static io.headrace.internal.layout.NetworkLayout.CALL_TIMEOUT;

import io.headrace.internal.client.User;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Link;
import io.headrace.internal.net.Payload;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.lang.foreign.Arena;

/** The call that a connection is serving, and the watch on its caller while it waits. Reusable. */
final class Request implements User, AutoCloseable {
    private static final long LOOK_NS = 5_000_000;
    private static final long LONGEST_SLEEP_NS = 100_000_000;

    private final Link link;
    private final Payload payload;
    private final Region header = Region.of(Arena.ofAuto().allocate(CALL_BYTES, Long.BYTES));
    private final GrowingMemory memory = new GrowingMemory();
    private final Decoder in = new Decoder(header);
    private long number;
    private long timeoutNs;
    private int length;
    private int head;
    private long lastLookNs;
    private boolean isInterrupted;
    private boolean isCutOff;

    Request(Link link) {
        this.link = link;
        payload = new Payload(link);
    }

    /** Waits for the next call, and reads all but its payload. An interrupt that has come too late is passed over. */
    void read() throws IOException {
        do {
            link.read(header, 0, CALL_BYTES);
            number = header.getLong(CALL_NUMBER);
            timeoutNs = header.getLong(CALL_TIMEOUT);
            length = header.getInt(CALL_LENGTH);
            long payloadBytes = header.getLong(CALL_PAYLOAD);
            MalformedException.require(
                    (number | timeoutNs | length | payloadBytes) >= 0
                            && length <= NetworkLayout.MAX_COMMAND_BYTES
                            && payloadBytes <= (length == 0 ? 0 : 2 * Limits.MEMORY_BYTES),
                    "a frame that is past its limits");
            payload.begin(payloadBytes);
        } while (length == 0);
        Region command = memory.atLeast(length);
        link.read(command, 0, length);
        head = in.wrap(command, length).getInt() & ~(CommandLayout.POLL | CommandLayout.UNTIMED);
        command.putInt(0, head);
        lastLookNs = System.nanoTime();
        isInterrupted = false;
    }

    long number() {
        return number;
    }

    long timeoutNs() {
        return timeoutNs;
    }

    int head() {
        return head;
    }

    int opcode() {
        return head & CommandLayout.OPCODE_MASK;
    }

    /** Whether it has any of these. */
    boolean has(int flags) {
        return (head & flags) != 0;
    }

    Decoder arguments() {
        return in;
    }

    Payload payload() {
        return payload;
    }

    /** Of a command that begins with one. */
    void setHold(int hold) {
        in.memory().putInt(Integer.BYTES, hold);
    }

    void copyArguments(Encoder out) {
        out.putCopy(in.memory(), Integer.BYTES, length - Integer.BYTES);
    }

    /** Whether running it again, once its connection's holds have been taken back, comes to the same. */
    boolean isRepeatable() {
        return switch (opcode()) {
            case CommandLayout.PUT,
                    CommandLayout.AMEND,
                    CommandLayout.ACK,
                    CommandLayout.DROP,
                    CommandLayout.CLEAR,
                    CommandLayout.PRIORITIZE,
                    CommandLayout.PACE,
                    CommandLayout.MEASURE,
                    CommandLayout.ENLIST,
                    CommandLayout.RETIRE,
                    CommandLayout.PUBLISH,
                    CommandLayout.RESTORE,
                    CommandLayout.ADVANCE,
                    CommandLayout.SEAL -> false;
            default -> true;
        };
    }

    @Override
    public boolean wantsOut() {
        long nowNs = System.nanoTime();
        if (!isInterrupted && !isCutOff && nowNs - lastLookNs >= LOOK_NS) {
            lastLookNs = nowNs;
            try {
                link.socket().requireSignsOfLife();
                isCutOff = link.socket().hasEnded();
                isInterrupted = !isCutOff && payload.isRead() && isInterruptNext();
            } catch (IOException _) {
                abandon();
            }
        }
        return isInterrupted || isCutOff;
    }

    @Override
    public boolean hearsWritesOut() {
        return true;
    }

    private boolean isInterruptNext() throws IOException {
        if (!link.has(CALL_BYTES, false)) {
            return false;
        }
        link.peek(header, CALL_BYTES);
        return header.getInt(CALL_LENGTH) == 0 && header.getLong(CALL_NUMBER) == number;
    }

    @Override
    public long sleepNs(long waitedNs) {
        return Math.clamp(waitedNs / 4, LOOK_NS, LONGEST_SLEEP_NS);
    }

    @Override
    public void onStillWaiting(String cause) {
        try (Reply note = new Reply()) {
            note.begin(NetworkLayout.STILL_WAITING).putText(cause);
            // A caller that is still sending reads nothing.
            if (payload.isRead()) {
                note.write(link, number, 0);
                link.flush();
            }
        } catch (IOException _) {
            abandon();
        }
    }

    private void abandon() {
        isCutOff = true;
        link.socket().shutDown();
    }

    @Override
    public void close() {
        memory.close();
        payload.close();
    }
}
