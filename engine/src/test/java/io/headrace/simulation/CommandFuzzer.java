package io.headrace.simulation;

import static io.headrace.internal.layout.CommandLayout.KEYS;
import static io.headrace.internal.layout.CommandLayout.NO_SAMPLE;

import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.internal.snapshot.SnapshotWriter;
import io.headrace.internal.table.TableImage;
import io.headrace.internal.table.Tables;
import io.headrace.model.Call;
import io.headrace.model.Expect;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * One client of a busy store sends whatever it likes. It may be dropped; the host and the other client carry on, and
 * the tables stay sound. An input is a byte that picks a store that blocks or one that evicts, and then commands, each
 * after its u16 length. A length of 0 lets time pass.
 */
public final class CommandFuzzer {
    private static final int SENDER = 0;
    private static final int BYSTANDER = 1;
    /** Keeps the first snapshot, and restores from that whatever path a command names. */
    private static final class OneSnapshot extends SimulatedEnvironment {
        private final Path file;

        OneSnapshot(Path file) {
            this.file = file;
        }

        @Override
        public void writeSnapshot(TableImage image, Path path, byte[] meta, BooleanSupplier isWanted)
                throws IOException {
            if (Files.notExists(file)) {
                SnapshotWriter.write(image, meta, file, file.resolveSibling("partial"), isWanted);
            }
        }

        @Override
        public OpenSnapshot openSnapshot(Path path) {
            return super.openSnapshot(file);
        }
    }

    private static final List<CommandFuzzer> STORES = new ArrayList<>();

    private final SimulatedStorage storage;
    private final SimulatedEnvironment environment;
    private final Region memory = Mapping.anonymous(3L << 24).region();
    private final Encoder command = new Encoder(memory.slice(2L << 24, 1 << 24));
    private final SimulatedMailbox[] mailboxes = new SimulatedMailbox[2];
    private final Map<String, byte[]> filesAtStart = new HashMap<>();
    private final List<byte[]> examples;
    private final Wire wire;
    private final int bystandersBatch;
    private Tables tables;
    private StateMachine host;
    private long nowNs;

    /** Jazzer's entry points. The arguments are an empty directory to work in, and that of the corpus. */
    public static void fuzzerInitialize(String[] directories) throws IOException {
        for (WhenFull whenFull : WhenFull.values()) {
            StoreSpec spec = CommandExamples.spec()
                    .whenFull(whenFull)
                    .capacity(whenFull == WhenFull.EVICT ? 9 : 100)
                    .build();
            CommandFuzzer store =
                    new CommandFuzzer(Files.createDirectory(Path.of(directories[0], whenFull.name())), spec);
            for (int i = 0; i < store.examples.size(); i++) {
                Path example =
                        Files.write(Path.of(directories[1], whenFull + "-" + i), new byte[] {(byte) STORES.size()});
                Files.write(example, store.examples.get(i), StandardOpenOption.APPEND);
            }
            STORES.add(store);
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
        if (bytes.hasRemaining()) {
            STORES.get(bytes.get() & 1).run(bytes);
        }
    }

    /** Leaves the sender with a grant, shares and random draws, and each client with a batch. */
    private CommandFuzzer(Path directory, StoreSpec spec) throws IOException {
        storage = new SimulatedStorage(directory, () -> {});
        environment = new OneSnapshot(directory.resolve("snapshot"));
        Tables.create(storage, spec);
        startHost();
        wire = new Wire(spec, tables.slab().asSegment().asByteBuffer());
        CommandExamples sound =
                new CommandExamples(wire, field -> tables.fields().idOf(field));
        byte[] noise = new byte[(int) spec.memoryBytes()];
        new SplittableRandom(0).nextBytes(noise);
        tables.slab().putBytes(0, noise);

        call(SENDER, out -> Wire.define(CommandExamples.typesOf("tokens", "reward", "score", "image", KEYS), out));
        int grant = call(SENDER, out -> CommandExamples.reserve(out, NO_SAMPLE)).getInt();
        Call put = new Call.Put(
                8, Map.of(), 1, List.of(), List.of(), List.of(0L, 1L, 0L, 1L, 2L, 2L, 3L, 4L), List.of(), "a");
        List<Long> samples = call(
                        SENDER, put, sound.column("tokens", grant, 0, 8, 300), sound.column(KEYS, grant, 10_000, 8, 4))
                .numbers();
        call(SENDER, new Call.Publish("weights", 1, List.of()), CommandExamples.published(grant));
        call(SENDER, new Call.Snapshot());
        Call take = new Call.Take("score", Row.NONE, null);
        int share = call(SENDER, new Call.Take("ranks", 0, "a")).hold();
        int twin = call(SENDER, new Call.Take("twins", Row.NONE, null, 0, Row.NONE))
                .hold();
        int batch = call(SENDER, take).hold();
        int draws = call(SENDER, new Call.Take("replay", Row.NONE, null)).hold();
        bystandersBatch = call(BYSTANDER, take).hold();
        for (Path file : StoreDirectory.ownFiles(directory)) {
            filesAtStart.put(file.getFileName().toString(), Files.readAllBytes(file));
        }
        examples = sound.all(new CommandExamples.Start(samples, batch, share, twin, draws, grant));
    }

    private void run(ByteBuffer input) throws IOException {
        for (Map.Entry<String, byte[]> file : filesAtStart.entrySet()) {
            storage.open(file.getKey(), 0).region().putBytes(0, file.getValue());
        }
        nowNs = 0;
        startHost();
        while (input.remaining() >= Short.BYTES && !mailboxes[SENDER].dismissed) {
            int length = Math.min(Short.toUnsignedInt(input.getShort()), input.remaining());
            byte[] bytes = new byte[length];
            input.get(bytes);
            nowNs += length == 0 ? Duration.ofSeconds(2).toNanos() : 0;
            environment.settle(host, nowNs);
            if (length > 0) {
                call(SENDER, out -> out.memory().putBytes(out.skip(length), bytes));
            }
            host.audit();
        }
        call(BYSTANDER, new Call.Release(bystandersBatch));
        host.onDisconnect(SENDER, "died");
        host.audit();
        startHost();
        host.audit();
    }

    private void startHost() throws IOException {
        storage.reusePrivateMemory();
        tables = new Tables(storage);
        host = new StateMachine(tables, environment, nowNs);
        for (int place = 0; place < mailboxes.length; place++) {
            mailboxes[place] = new SimulatedMailbox(memory.slice((long) place << 24, 1 << 24));
            mailboxes[place].limit = ChannelLayout.MIN_REPLY_LIMIT;
            host.onConnect(place, 100L + place, mailboxes[place]);
        }
    }

    /** Cancels the call if it waits. It must then have its answer, unless its sender has been dropped. */
    private Decoder call(int place, Consumer<Encoder> encode) {
        encode.accept(command.reset());
        long number = tables.client(place).lastCall() + 1;
        host.onCall(place, number, command.memory().slice(0, command.length()), command.length());
        environment.settle(host, nowNs);
        host.onCancel(place, number, false);
        environment.settle(host, nowNs);
        SimulatedMailbox mailbox = mailboxes[place];
        Expect.that(mailbox.published == number || mailbox.dismissed, "a call has no answer", number);
        Expect.that(!mailboxes[BYSTANDER].dismissed, "the wrong client was dropped", BYSTANDER);
        return mailbox.body();
    }

    private Reply call(int place, Call call, Wire.Placed... columns) {
        Decoder body = call(place, out -> wire.encode(call, List.of(columns), List.of(), out));
        Expect.same("the status of a sound call", Replies.statusOf(mailboxes[place].status), Status.OK);
        return wire.decode(call, Status.OK, body);
    }
}
