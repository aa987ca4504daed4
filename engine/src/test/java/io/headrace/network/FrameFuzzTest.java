package io.headrace.network;

import static io.headrace.internal.layout.NetworkLayout.CALL_BYTES;
import static io.headrace.internal.layout.NetworkLayout.HOST_LOST;
import static io.headrace.internal.layout.NetworkLayout.REPLY_BYTES;
import static io.headrace.testing.Numbers.put;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Draft;
import io.headrace.Samples;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Address;
import io.headrace.internal.net.Handshake;
import io.headrace.internal.net.Link;
import io.headrace.internal.net.Token;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Socket;
import io.headrace.spec.DataType;
import io.headrace.spec.WhenFull;
import io.headrace.testing.Blobs;
import io.headrace.testing.Eventually;
import io.headrace.testing.Numbers;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A caller that has the token, and sends wrong frames. Each must be answered, and none may touch another's values. */
class FrameFuzzTest extends NetworkFixture {
    private static final int[] AWKWARD = {
        0, 1, -1, 2, 255, 256, 257, 1 << 16, 1 << 20, Integer.MAX_VALUE, Integer.MIN_VALUE
    };
    /** A token allows these, and they would leave nothing to fuzz. */
    private static final Set<Integer> ENDINGS =
            Set.of(CommandLayout.FAIL, CommandLayout.SEAL, CommandLayout.FINISH, CommandLayout.RETIRE);

    private final Random random = new Random(Long.getLong("headrace.seed", 3));

    private Client listenForFuzz() {
        return listen(small().whenFull(WhenFull.EVICT).consumer("train", 2, "x").consumer("keep", 1, "blob"));
    }

    @Test
    void mutatedCallsAreAnsweredAndTouchOnlyTheirOwnPages() throws IOException {
        Client local = listenForFuzz();
        long[] canary = Blobs.put(local, 100_000, 77);
        Samples held = local.get(canary, "x", "blob");
        List<ByteBuffer> session = recordSession();

        Set<Integer> statuses = new HashSet<>();
        for (int round = 0; round < Integer.getInteger("headrace.rounds", 200); round++) {
            int victim = random.nextInt(1, session.size());
            try (Link link = enter(session.getFirst())) {
                for (int i = 1, status = 0; i <= victim + 2 && i < session.size() && status != HOST_LOST; i++) {
                    ByteBuffer frame = i == victim ? mutate(session.get(i)) : session.get(i);
                    status = exchange(link, frame.putLong(NetworkLayout.CALL_TIMEOUT, 0)).status;
                    statuses.add(status);
                }
            }
        }

        assertThat(statuses)
                .contains(CommandLayout.OK, CommandLayout.BAD_INPUT, CommandLayout.BATCH_EXPIRED, HOST_LOST);
        assertThat(Blobs.check(held, "blob")).containsExactly(77);
        Eventually.holds("every caller has left", () -> local.stats().clients() == 1);
        assertThat(put(remote(), 1)).hasSize(1);
    }

    @Test
    void aCallerCanNameNoPagesNoPathAndNoFrameOfAnySize() throws IOException {
        listenForFuzz();
        ByteBuffer hello = recordSession().getFirst();
        byte[] path = folder.resolve("named").toString().getBytes(UTF_8);
        ByteBuffer snapshot = frame(12 + path.length)
                .putInt(CommandLayout.SNAPSHOT)
                .putInt(path.length)
                .put(path)
                .putInt(0);
        IdentityHashMap<ByteBuffer, String> refusals = new IdentityHashMap<>();
        refusals.put(snapshot, "cannot name a file");
        refusals.put(frame(4).putInt(CommandLayout.RESERVE), "the opcode 2");
        refusals.put(frame(4).putInt(CommandLayout.PUT | CommandLayout.REHEARSAL), "only a local client");
        refusals.put(
                frame(0).putInt(NetworkLayout.CALL_LENGTH, NetworkLayout.MAX_COMMAND_BYTES + 1), "past its limits");
        refusals.put(frame(0).putLong(NetworkLayout.CALL_PAYLOAD, -1), "past its limits");

        for (Map.Entry<ByteBuffer, String> refusal : refusals.entrySet()) {
            try (Link link = enter(hello)) {
                assertThat(exchange(link, refusal.getKey()).body).contains(refusal.getValue());
            }
        }
        assertThat(folder.resolve("named")).doesNotExist();
    }

    private static ByteBuffer frame(int commandBytes) {
        return Frames.littleEndian(new byte[CALL_BYTES + commandBytes])
                .putLong(1)
                .putLong(0)
                .putLong(0)
                .putInt(commandBytes);
    }

    /** What a real client sends, with every kind of write and of manifest. */
    private List<ByteBuffer> recordSession() throws IOException {
        Wiretap tap = wiretap();
        try (Client client = through(tap)) {
            long[] ids = put(
                    client,
                    draft -> {
                        draft.text("text", Arrays.asList("one", null));
                        draft.groups(List.of("a", "b"));
                        draft.priorities(new double[] {1, 2});
                        draft.partition("p");
                        draft.version(1);
                    },
                    1,
                    2);
            client.get(ids, "x", "text").close();
            Numbers.amend(client, ids, "y", 3, 4);
            Batch batch = client.take("train");
            batch.renew();
            batch.retry(0);
            batch.delay(Duration.ZERO);
            Numbers.ackWith(batch, "z");
            try (Draft draft = client.draft(2)) {
                Numbers.write(draft, "x", 5, 6);
                Blobs.write(draft, "blob", 100_000, 5, 6);
                draft.keys(Numbers.keys(5, 6));
                draft.upsert();
            }
            client.take("train").release();
            client.publish(
                    "v",
                    Map.of(
                            "w",
                            new ArrayValue(ArrayValue.Kind.ARRAY, DataType.UINT8, List.of(3), ByteBuffer.allocate(3))),
                    1);
            client.latest("v").close();
            client.find(Numbers.keys(5));
            client.stats();
        }
        return Frames.in(tap.calls());
    }

    /** The frame stays as long as its header says, since otherwise the gateway rightly waits for the rest. */
    private ByteBuffer mutate(ByteBuffer original) {
        ByteBuffer frame = Frames.littleEndian(Frames.bytesOf(original));
        int length = frame.getInt(NetworkLayout.CALL_LENGTH);
        for (int changes = random.nextInt(1, 4); changes > 0; changes--) {
            int at = CALL_BYTES + random.nextInt(length - 3);
            switch (random.nextInt(6)) {
                case 0 -> frame.put(at, (byte) random.nextInt());
                case 1, 2 -> frame.putInt(at, AWKWARD[random.nextInt(AWKWARD.length)]);
                case 3 -> frame.putInt(CALL_BYTES, frame.getInt(CALL_BYTES) ^ 1 << random.nextInt(Integer.SIZE));
                case 4 -> frame.put(CALL_BYTES, (byte) (random.nextInt(32) | (random.nextInt(8) == 0 ? 128 : 0)));
                default -> {
                    int shorter = random.nextInt(1, length + 1);
                    frame.putInt(NetworkLayout.CALL_LENGTH, shorter);
                    frame.putLong(NetworkLayout.CALL_PAYLOAD, (long) frame.capacity() - CALL_BYTES - shorter);
                }
            }
        }
        return ENDINGS.contains(Frames.opcodeOf(frame)) ? original : frame;
    }

    /** As a client that the gateway has not met. */
    private Link enter(ByteBuffer hello) throws IOException {
        Address address = Address.parse(store.address());
        long startNs = System.nanoTime();
        Link link = new Link(Socket.connect(
                address.resolve(),
                () -> assertThat(System.nanoTime() - startNs).isLessThan(Eventually.PATIENCE.toNanos())));
        Handshake.enter(link, Token.parse(store.token()), address);
        assertThat(exchange(link, hello.putLong(CALL_BYTES + Integer.BYTES, random.nextLong())).status)
                .isZero();
        return link;
    }

    private record Answer(int status, String body) {}

    private static Answer exchange(Link link, ByteBuffer frame) {
        try (Arena arena = Arena.ofConfined()) {
            link.write(
                    Region.of(arena.allocateFrom(ValueLayout.JAVA_BYTE, Frames.bytesOf(frame))), 0, frame.capacity());
            link.flush();
            Region header = Region.of(arena.allocate(REPLY_BYTES));
            link.read(header, 0, REPLY_BYTES);
            Region body = Region.of(arena.allocate(header.getInt(NetworkLayout.REPLY_LENGTH)));
            link.read(body, 0, body.size());
            link.skip(header.getLong(NetworkLayout.REPLY_PAYLOAD));
            int status = header.getInt(NetworkLayout.REPLY_STATUS);
            // After a goodbye, as after a malformed frame, the gateway hangs up.
            boolean isLast = frame.capacity() > CALL_BYTES && Frames.opcodeOf(frame) == NetworkLayout.GOODBYE;
            return new Answer(isLast ? HOST_LOST : status, new String(body.getBytes(0, (int) body.size()), UTF_8));
        } catch (IOException e) {
            throw new AssertionError(
                    "no answer to "
                            + HexFormat.of().formatHex(Frames.bytesOf(frame), 0, Math.min(frame.capacity(), 300)),
                    e);
        }
    }
}
