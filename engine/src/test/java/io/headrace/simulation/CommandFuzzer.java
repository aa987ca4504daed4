package io.headrace.simulation;

import static io.headrace.internal.layout.CommandLayout.KEYS;
import static io.headrace.internal.layout.CommandLayout.NO_SAMPLE;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.ChannelLayout;
import io.headrace.internal.table.Tables;
import io.headrace.model.Call;
import io.headrace.model.Call.Verdict;
import io.headrace.model.Expect;
import io.headrace.model.Forms;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.model.Value;
import io.headrace.model.Workload;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * One client of a busy store sends whatever it likes. It may be dropped; the host and the other client carry on, and
 * the tables stay sound. An input is a byte that picks a store that blocks or one that evicts, and then commands, each
 * after its u16 length. A length of 0 lets time pass.
 */
public final class CommandFuzzer {
    private static final int SENDER = 0;
    private static final int BYSTANDER = 1;
    private static final StoreSpec.Builder SPEC = StoreSpec.builder()
            .memory("256KiB")
            .grace(Duration.ofSeconds(1))
            .consumer(ConsumerSpec.builder("score", 2, "tokens")
                    .outputs("reward")
                    .maxDeliveries(2)
                    .ackTimeout(Duration.ofSeconds(3))
                    .build())
            .consumer(ConsumerSpec.builder("train", 3, "tokens", "reward")
                    .dropLast(true)
                    .lengthField("tokens")
                    .maxTokens(700)
                    .maxPending(40)
                    .build())
            .consumer(ConsumerSpec.builder("ranks", 4, "tokens")
                    .groupSize(2)
                    .ranks(2)
                    .lengthField("tokens")
                    .maxStaleness(1)
                    .maxDeliveries(2)
                    .partitions("a*", "b")
                    .build())
            .consumer(ConsumerSpec.builder("replay", 3, "tokens")
                    .select(Select.PRIORITY)
                    .reuse(2)
                    .seed(1)
                    .chunk(16, "tokens")
                    .maxStaleness(2)
                    .samplesPerInsert(1.5, 20)
                    .build());

    private static final List<CommandFuzzer> STORES = new ArrayList<>();

    private final SimulatedStorage storage;
    private final SimulatedEnvironment environment = new SimulatedEnvironment();
    private final Region memory = Mapping.anonymous(3L << 24).region();
    private final Encoder command = new Encoder(memory.slice(2L << 24, 1 << 24));
    private final SimulatedMailbox[] mailboxes = new SimulatedMailbox[2];
    private final Map<String, byte[]> filesAtStart = new HashMap<>();
    private final List<byte[]> examples = new ArrayList<>();
    private final Wire wire;
    private final int bystandersBatch;
    private Tables tables;
    private StateMachine host;
    private long nowNs;

    /** Jazzer's entry points. The arguments are an empty directory to work in, and that of the corpus. */
    public static void fuzzerInitialize(String[] directories) throws IOException {
        for (WhenFull whenFull : WhenFull.values()) {
            StoreSpec spec = SPEC.whenFull(whenFull)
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

    /** Leaves the sender with a grant, a share and random draws, and each client with a batch. */
    private CommandFuzzer(Path directory, StoreSpec spec) throws IOException {
        storage = new SimulatedStorage(directory, () -> {});
        Tables.create(storage, spec);
        startHost();
        wire = new Wire(spec, tables.slab().asSegment().asByteBuffer());
        byte[] noise = new byte[(int) spec.memoryBytes()];
        new SplittableRandom(0).nextBytes(noise);
        tables.slab().putBytes(0, noise);

        call(SENDER, out -> Wire.define(typesOf("tokens", "reward", "score", "image", KEYS), out));
        int grant = call(SENDER, out -> reserve(out, NO_SAMPLE)).getInt();
        Call put = new Call.Put(
                8, Map.of(), 1, List.of(), List.of(), List.of(0L, 1L, 0L, 1L, 2L, 2L, 3L, 4L), List.of(), "a");
        List<Long> samples = call(SENDER, put, column("tokens", grant, 0, 8, 300), column(KEYS, grant, 10_000, 8, 4))
                .numbers();
        Call take = new Call.Take("score", Row.NONE, null);
        int share = call(SENDER, new Call.Take("ranks", 0, "a")).hold();
        int batch = call(SENDER, take).hold();
        int draws = call(SENDER, new Call.Take("replay", Row.NONE, null)).hold();
        bystandersBatch = call(BYSTANDER, take).hold();
        for (Path file : StoreDirectory.ownFiles(directory)) {
            filesAtStart.put(file.getFileName().toString(), Files.readAllBytes(file));
        }
        makeExamples(samples.subList(3, 6), batch, share, draws, grant);
    }

    /** Each command by itself, and then all in a row. */
    private void makeExamples(List<Long> some, int batch, int share, int draws, int grant) {
        List<byte[]> each = List.of(
                example(out -> Wire.define(typesOf("blob", "tokens"), out)),
                example(out -> reserve(out, some.getFirst())),
                example(
                        new Call.Put(
                                2, Map.of(), 0, List.of(), List.of(5L, 4L), List.of(3L, 5L), List.of(2.0, 0.0), "a"),
                        column("tokens", grant, 12_000, 2, 5),
                        column(KEYS, grant, 13_000, 2, 7)),
                example(
                        new Call.Put(
                                2, Map.of(), 0, List.of(), List.of(), List.of(1_000_001L, 1_000_001L), List.of(), "a"),
                        placed("tokens", grant, 0, Field.of(DataType.NULL, Field.VARIES), Value.NULL, sized(0)),
                        placed(
                                "score",
                                grant,
                                15_000,
                                Field.of(DataType.INT64).withLooseNumbers(),
                                sized(),
                                Value.NULL),
                        placed(
                                "image",
                                grant,
                                15_104,
                                Field.of(DataType.INT16, Field.VARIES, 2, 3).withLooseShape(),
                                sized(1),
                                sized(2))),
                example(
                        new Call.Amend(some, Map.of(), 2),
                        column("score", grant, 15_504, 3),
                        column("image", grant, 15_600, 3, 2, 1)),
                example(new Call.Amend(some, Map.of(), 2), column("reward", grant, 11_000, 3)),
                example(new Call.Take("train", Row.NONE, null)),
                example(new Call.Take("ranks", 1, "a")),
                example(new Call.Ack(share, List.of(Verdict.RETRY, Verdict.DONE), Map.of(), Row.NONE, Set.of())),
                example(
                        new Call.Ack(batch, List.of(Verdict.DONE, Verdict.RETRY), Map.of(), 3, Set.of(0)),
                        column("reward", grant, 14_000, 2)),
                example(new Call.Renew(batch)),
                example(new Call.Abort()),
                example(new Call.Release(batch)),
                example(new Call.Release(batch, true, Set.of(0))),
                example(new Call.Prioritize(some, List.of(0.0, 3.0, 1e300))),
                example(new Call.Take("replay", Row.NONE, "a")),
                example(new Call.Pace("replay", 1, 2, 1e3, 6, 3)),
                example(new Call.Pace("ranks", 3, 4, 1e9, 20, 0)),
                example(new Call.Ack(draws, List.of(Verdict.values()), Map.of(), Row.NONE, Set.of())),
                example(new Call.Ack(
                        draws,
                        List.of(),
                        Map.of(),
                        Row.NONE,
                        Set.of(),
                        List.of(1.0, 0.0, 7.0),
                        new Call.Take("replay", Row.NONE, "a"),
                        false)),
                example(new Call.Refill("replay")),
                example(out -> out.putInt(CommandLayout.MEASURE).putInt(3)),
                example(new Call.Get(some, List.of("tokens"))),
                example(new Call.Find(List.of("key"))),
                example(new Call.Drop(some)),
                example(new Call.Snapshot()),
                example(new Call.Describe()),
                example(new Call.Advance(3)),
                example(new Call.Seal("a")),
                example(new Call.Clear("a")),
                example(new Call.Seal(null)),
                example(new Call.Join()),
                example(new Call.Fail()));
        examples.addAll(each);
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        each.forEach(all::writeBytes);
        examples.add(all.toByteArray());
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
        Expect.same("the status of a sound call", Wire.statusOf(mailboxes[place].status), Status.OK);
        return wire.decode(call, Status.OK, body);
    }

    private byte[] example(Call call, Wire.Placed... columns) {
        return example(out -> wire.encode(call, List.of(columns), List.of(), out));
    }

    private byte[] example(Consumer<Encoder> encode) {
        encode.accept(command.reset());
        byte[] example = new byte[Short.BYTES + command.length()];
        ByteBuffer.wrap(example)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort((short) command.length())
                .put(command.memory().getBytes(0, command.length()));
        return example;
    }

    private static void reserve(Encoder out, long sample) {
        new FieldSet()
                .encode(out.putInt(CommandLayout.RESERVE | CommandLayout.MAY_EVICT)
                        .putLong(16_384)
                        .putLong(0)
                        .putLong(sample));
        out.putInt(4).putInt(0);
    }

    private Wire.Placed column(String field, int grant, long offset, int rows, Integer... sizes) {
        return placed(
                field,
                grant,
                offset,
                typeOf(field),
                Collections.nCopies(rows, sized(sizes)).toArray(Value[]::new));
    }

    private Wire.Placed placed(String field, int grant, long offset, Field type, Value... values) {
        return new Wire.Placed(tables.fields().idOf(field), grant, offset, new Forms.Column(type, List.of(values)));
    }

    private static Value sized(Integer... sizes) {
        return new Value(List.of(sizes), ByteBuffer.allocate(0));
    }

    private static Field typeOf(String field) {
        return Workload.FIELDS.getOrDefault(field, Field.TEXT);
    }

    private static Map<String, Field> typesOf(String... fields) {
        Map<String, Field> types = new LinkedHashMap<>();
        Arrays.stream(fields).forEach(field -> types.put(field, typeOf(field)));
        return types;
    }
}
