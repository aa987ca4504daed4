package io.headrace.simulation;

import static io.headrace.internal.layout.CommandLayout.KEYS;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.os.Mapping;
import io.headrace.model.Call;
import io.headrace.model.Call.Verdict;
import io.headrace.model.Forms;
import io.headrace.model.Row;
import io.headrace.model.Value;
import io.headrace.model.Workload;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** The store that {@link CommandFuzzer} sends to, and the sound commands that its inputs start from. */
final class CommandExamples {
    /** What the sender has at the start: samples, a batch, a rank's share, a replica's share, random draws and a grant. */
    record Start(List<Long> samples, int batch, int share, int twin, int draws, int grant) {}

    private final Encoder command = new Encoder(Mapping.anonymous(1 << 16).region());
    private final Wire wire;
    private final Function<String, Integer> fieldIds;

    CommandExamples(Wire wire, Function<String, Integer> fieldIds) {
        this.wire = wire;
        this.fieldIds = fieldIds;
    }

    static StoreSpec.Builder spec() {
        return StoreSpec.builder()
                .memory("256KiB")
                .grace(Duration.ofSeconds(1))
                .retain("b")
                .maxAge(Duration.ofSeconds(7))
                .producers(2)
                .consumer(ConsumerSpec.builder("score", 2, "tokens")
                        .outputs("reward")
                        .maxWait(Duration.ofSeconds(1))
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
                        .build())
                .consumer(ConsumerSpec.builder("twins", 2, "tokens").replicas(2).build())
                .consumer(ConsumerSpec.builder("log", 2, "tokens").lossy(true).build());
    }

    /** Each command by itself, and then several in a row. */
    List<byte[]> all(Start start) {
        List<byte[]> ofStream =
                ofStream(start.samples.subList(3, 6), start.batch, start.share, start.draws, start.grant);
        List<byte[]> ofOpenStore = ofOpenStore(start);
        return Stream.of(ofStream, ofOpenStore, List.of(inARow(ofStream), inARow(ofOpenStore)))
                .flatMap(List::stream)
                .toList();
    }

    private List<byte[]> ofStream(List<Long> some, int batch, int share, int draws, int grant) {
        return List.of(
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
                        new Call.Amend(some, Map.of(), 2, false),
                        column("score", grant, 15_504, 3),
                        column("image", grant, 15_600, 3, 2, 1)),
                example(new Call.Amend(some, Map.of(), 2, false), column("reward", grant, 11_000, 3)),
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
                example(new Call.PaceByItself("ranks", 2, 4)),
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
                        false,
                        0)),
                example(new Call.Refill("replay")),
                example(out -> out.putInt(CommandLayout.MEASURE).putInt(3)),
                example(new Call.Get(some, List.of("tokens"))),
                example(new Call.Find(List.of("key"))),
                example(new Call.Present(some, List.of())),
                example(new Call.Drop(some)),
                example(new Call.Snapshot()),
                example(new Call.Describe()),
                example(new Call.Advance(3)),
                example(new Call.Seal("a")),
                example(new Call.Clear("a")),
                example(new Call.Seal(null)),
                example(new Call.Join()),
                example(new Call.Fail()));
    }

    private List<byte[]> ofOpenStore(Start start) {
        List<Long> some = start.samples.subList(3, 6);
        int grant = start.grant;
        List<Verdict> turns = List.of(Verdict.AGAIN, Verdict.RETRY);
        ConsumerSpec stage =
                ConsumerSpec.builder("stage", 2, "score").outputs("tokens").build();
        return List.of(
                example(
                        new Call.Put(2, Map.of(), 1, List.of(), List.of(), List.of(3L, 4L), List.of(), "a").asUpsert(),
                        column("tokens", grant, 12_000, 2, 5),
                        column(KEYS, grant, 10_030, 2, 4)),
                example(
                        new Call.Put(2, Map.of(), 1, List.of(), List.of(), List.of(8L, 8L), List.of(), "b").asUpsert(),
                        column("tokens", grant, 12_000, 2, 5),
                        column(KEYS, grant, 13_100, 2, 4)),
                example(
                        new Call.Put(2, Map.of(), 1, List.of(), List.of(), List.of(), List.of(), "").asUpsert(),
                        column("tokens", grant, 12_000, 2, 5),
                        column(KEYS, grant, 10_028, 2, 4)),
                example(
                        new Call.Amend(some, Map.of(), 2, true),
                        column("tokens", grant, 11_000, 3, 2),
                        column("reward", grant, 11_104, 3)),
                example(new Call.Listing("a", List.of("reward"))),
                example(new Call.Page(some, List.of("tokens", "reward"), List.of("score"))),
                example(
                        new Call.Ack(start.batch, turns, Map.of(), 1, Set.of(), List.of(), null, true, Row.NONE),
                        column("reward", grant, 14_000, 2)),
                example(new Call.Ack(start.twin, turns, Map.of(), Row.NONE, Set.of(), List.of(), null, true, 1000)),
                example(new Call.Take("twins", Row.NONE, null, 1, Row.NONE)),
                example(new Call.Take("score", Row.NONE, "a", Row.NONE, 3)),
                example(new Call.Take("replay", Row.NONE, null, Row.NONE, 5)),
                example(new Call.Take("log", Row.NONE, null)),
                example(new Call.Publish("weights", 2, List.of()), published(grant)),
                example(new Call.Latest("weights", 1)),
                example(new Call.AwaitVersion(1)),
                example(new Call.AwaitChange(1)),
                example(new Call.Put(2, Map.of(), 1, List.of(), List.of(), List.of(5L, 5L), List.of(), "a")
                        .asSteps(List.of(new Call.Step(7, false), new Call.Step(7, true)))),
                example(new Call.AddConsumer(stage)),
                example(new Call.Rewind(0)),
                example(new Call.RemoveConsumer("score")),
                example(new Call.RemoveConsumer("ranks")),
                example(new Call.Finish(0)),
                inARow(List.of(example(new Call.Finish(0)), example(new Call.Finish(1)))),
                inARow(List.of(
                        example(new Call.Release(start.share)),
                        example(new Call.Release(start.twin)),
                        example(new Call.Clear("a")),
                        example(new Call.Clear("b")),
                        example(new Call.Restore()))));
    }

    static Wire.Placed published(int grant) {
        return new Wire.Placed(
                PublicationLayout.FIELD,
                grant,
                15_872,
                new Forms.Column(PublicationLayout.TYPE, List.of(sized(1), sized(2))));
    }

    private static byte[] inARow(List<byte[]> commands) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        commands.forEach(all::writeBytes);
        return all.toByteArray();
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

    static void reserve(Encoder out, long sample) {
        new FieldSet()
                .encode(out.putInt(CommandLayout.RESERVE | CommandLayout.MAY_EVICT)
                        .putLong(16_384)
                        .putLong(0)
                        .putLong(sample));
        out.putInt(4).putInt(0);
    }

    Wire.Placed column(String field, int grant, long offset, int rows, Integer... sizes) {
        return placed(
                field,
                grant,
                offset,
                typeOf(field),
                Collections.nCopies(rows, sized(sizes)).toArray(Value[]::new));
    }

    private Wire.Placed placed(String field, int grant, long offset, Field type, Value... values) {
        return new Wire.Placed(fieldIds.apply(field), grant, offset, new Forms.Column(type, List.of(values)));
    }

    private static Value sized(Integer... sizes) {
        return new Value(List.of(sizes), ByteBuffer.allocate(0));
    }

    private static Field typeOf(String field) {
        return Workload.FIELDS.getOrDefault(field, Field.TEXT);
    }

    static Map<String, Field> typesOf(String... fields) {
        Map<String, Field> types = new LinkedHashMap<>();
        Arrays.stream(fields).forEach(field -> types.put(field, typeOf(field)));
        return types;
    }
}
