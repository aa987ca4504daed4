package io.headrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.Mark;
import io.headrace.model.Call;
import io.headrace.model.Expect;
import io.headrace.model.Forms;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.model.Value;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The model's calls and replies, to and from {@link CommandLayout}. Values that are read stay views of the slab. */
final class Wire {
    /** A column of a write. One that lacks room makes the write a rehearsal. */
    record Placed(int field, int grant, long offset, Forms.Column column) {
        boolean lacksRoom() {
            return grant == CommandLayout.NO_HOLD && column.bytes() > 0;
        }
    }

    /** The columns that end a manifest. */
    private static final class Facts {
        private final Map<BatchFact, ByteBuffer> bodies = new EnumMap<>(BatchFact.class);

        Facts(Decoder in) {
            while (!in.isAtEnd()) {
                int tag = in.getInt();
                BatchFact fact = BatchFact.ofTag(tag);
                Expect.that(fact != null && !bodies.containsKey(fact), "a fact is unknown, or comes twice", tag);
                bodies.put(fact, ByteBuffer.wrap(in.getBytes(Integer.MAX_VALUE)).order(ByteOrder.LITTLE_ENDIAN));
            }
        }

        long[] longs(BatchFact fact, int count) {
            return IntStream.range(0, count)
                    .mapToLong(row -> has(fact, count) ? bodies.get(fact).getLong(row * Long.BYTES) : fact.absent())
                    .toArray();
        }

        double[] doubles(BatchFact fact, int count) {
            return Arrays.stream(longs(fact, count))
                    .mapToDouble(word -> has(fact, count) ? Double.longBitsToDouble(word) : (double) word)
                    .toArray();
        }

        String text(BatchFact fact) {
            return bodies.containsKey(fact) ? UTF_8.decode(bodies.get(fact)).toString() : "";
        }

        List<String> texts(BatchFact fact, int count) {
            ByteBuffer body = bodies.get(fact);
            return Stream.generate(() -> {
                        byte[] text = new byte[body == null ? 0 : body.getInt()];
                        if (body != null) {
                            body.get(text);
                        }
                        return new String(text, UTF_8);
                    })
                    .limit(count)
                    .toList();
        }

        private boolean has(BatchFact fact, int count) {
            ByteBuffer body = bodies.get(fact);
            Expect.that(body == null || body.capacity() == count * Long.BYTES, "a fact has the wrong length", fact);
            return body != null;
        }
    }

    private final StoreSpec spec;
    private final ByteBuffer slab;

    Wire(StoreSpec spec, ByteBuffer slab) {
        this.spec = spec;
        this.slab = slab;
    }

    static Status statusOf(int code) {
        return switch (code) {
            case CommandLayout.OK -> Status.OK;
            case CommandLayout.ENDED -> Status.ENDED;
            case CommandLayout.TIMED_OUT -> Status.TIMED_OUT;
            case CommandLayout.BAD_INPUT -> Status.BAD_INPUT;
            case CommandLayout.STORE_FULL -> Status.STORE_FULL;
            case CommandLayout.SAMPLE_GONE -> Status.SAMPLE_GONE;
            case CommandLayout.SEALED -> Status.SEALED;
            case CommandLayout.BATCH_EXPIRED -> Status.BATCH_EXPIRED;
            case CommandLayout.UPSTREAM_LOST -> Status.UPSTREAM_LOST;
            case CommandLayout.HOST_ERROR -> Status.HOST_ERROR;
            default -> throw new AssertionError("a reply has the status " + code);
        };
    }

    static void define(Map<String, Field> fields, Encoder out) {
        out.putInt(CommandLayout.DEFINE).putInt(fields.size());
        fields.forEach((name, type) -> out.putText(name).putType(type));
    }

    /** The columns and spent grants matter only to a call that writes. */
    void encode(Call call, List<Placed> columns, List<Integer> spent, Encoder out) {
        switch (call) {
            case Call.Put put -> {
                boolean areTexts = Forms.areTexts(put.groups());
                out.putInt(CommandLayout.PUT
                                | flag(!put.births().isEmpty(), CommandLayout.HAS_BIRTHS)
                                | flag(
                                        !put.groups().isEmpty(),
                                        areTexts ? CommandLayout.HAS_GROUP_TEXTS : CommandLayout.HAS_GROUPS)
                                | flag(!put.priorities().isEmpty(), CommandLayout.HAS_PRIORITIES))
                        .putInt(put.size());
                put.births().forEach(out::putLong);
                put.groups().forEach(areTexts ? group -> out.putText(Forms.textOf(group)) : out::putLong);
                put.priorities().forEach(out::putDouble);
                putPartition(put.partition(), out);
                putWrite(call, columns, spent, out);
            }
            case Call.Amend amend ->
                putWrite(call, columns, spent, out.putInt(CommandLayout.AMEND).putIds(runs(amend.ids())));
            case Call.Take take -> {
                out.putInt(CommandLayout.TAKE).putInt(indexOf(take.consumer()));
                if (take.rank() != Row.NONE) {
                    addFlag(CommandLayout.HAS_RANK, out.putInt(take.rank()));
                }
                putPartition(take.partition(), out);
            }
            case Call.Ack ack -> {
                out.putInt(CommandLayout.ACK
                                | flag(!ack.verdicts().isEmpty(), CommandLayout.HAS_VERDICTS)
                                | flag(!ack.priorities().isEmpty(), CommandLayout.HAS_PRIORITIES)
                                | flag(!ack.sawRetries(), CommandLayout.UNSEEN)
                                | flag(ack.then() != null, CommandLayout.THEN_TAKE))
                        .putInt(ack.hold());
                putKept(ack.kept(), out);
                putPartition(ack.then() == null ? null : ack.then().partition(), out);
                ack.verdicts().forEach(verdict -> out.putByte(codeOf(verdict)));
                ack.priorities().forEach(out::putDouble);
                putWrite(call, columns, spent, out);
            }
            case Call.Release release ->
                putKept(
                        release.kept(),
                        out.putInt(CommandLayout.RELEASE | flag(!release.seen(), CommandLayout.UNSEEN))
                                .putInt(release.hold()));
            case Call.Renew renew -> out.putInt(CommandLayout.RENEW).putInt(renew.hold());
            case Call.Abort _ -> out.putInt(CommandLayout.ABORT).putText("on purpose");
            case Call.Drop drop -> out.putInt(CommandLayout.DROP).putIds(runs(drop.ids()));
            case Call.Find find -> putTexts(find.keys(), out.putInt(CommandLayout.FIND));
            case Call.Get get ->
                putTexts(get.fields(), out.putInt(CommandLayout.GET).putIds(runs(get.ids())));
            case Call.Seal seal -> putPartition(seal.partition(), out.putInt(CommandLayout.SEAL));
            case Call.Clear clear -> out.putInt(CommandLayout.CLEAR).putText(clear.partition());
            case Call.Advance advance -> out.putInt(CommandLayout.ADVANCE).putLong(advance.version());
            case Call.Prioritize change -> {
                out.putInt(CommandLayout.PRIORITIZE).putInt(change.ids().size());
                change.ids().forEach(out::putLong);
                change.priorities().forEach(out::putDouble);
            }
            case Call.Pace plan ->
                out.putInt(CommandLayout.PACE)
                        .putInt(indexOf(plan.consumer()))
                        .putLong(plan.budget())
                        .putLong(plan.hardLimit())
                        .putDouble(plan.drawsPerSecond())
                        .putLong(plan.mostHeld())
                        .putLong(plan.refill());
            case Call.Refill refill -> out.putInt(CommandLayout.REFILL).putInt(indexOf(refill.consumer()));
            case Call.Describe _ -> out.putInt(CommandLayout.DESCRIBE);
            case Call.Join _ -> out.putInt(CommandLayout.JOIN);
            case Call.Fail _ -> out.putInt(CommandLayout.FAIL).putText("on purpose");
            case Call.Snapshot _ ->
                out.putInt(CommandLayout.SNAPSHOT).putText("/snapshot").putText("meta");
        }
    }

    Reply decode(Call call, Status status, Decoder in) {
        if (status != Status.OK) {
            return Reply.of(status);
        }
        Reply reply = switch (call) {
            case Call.Put _ -> Reply.of(getIds(in));
            case Call.Drop _, Call.Prioritize _, Call.Renew _ -> Reply.of(List.of((long) in.getInt()));
            case Call.Find find ->
                Reply.of(find.keys().stream().map(_ -> in.getLong()).toList());
            case Call.Take take ->
                getManifest(spec.consumers().get(indexOf(take.consumer())).reads(), in);
            case Call.Ack ack when !in.isAtEnd() -> decode(ack.then(), status, in);
            case Call.Get get -> getManifest(get.fields(), in);
            case Call.Describe _ -> getDescription(in);
            default -> Reply.of(Status.OK);
        };
        in.expectEnd();
        return reply;
    }

    /** Reads a value's sizes, and returns a view of it. */
    Value getValue(String name, Field type, byte mark, long offset, Decoder sizesIn) {
        List<Integer> sizes = new ArrayList<>();
        long bytes = type.unitBytes();
        while (sizes.size() < type.sizesPerValue()) {
            sizes.add(sizesIn.getInt());
            bytes *= sizes.getLast();
        }
        if (!Mark.hasBytes(mark)) {
            Expect.that(sizes.stream().allMatch(size -> size == 0), "a null has a size", sizes);
            return Value.NULL;
        }
        Value value = new Value(sizes, slab.slice(bytes == 0 ? 0 : (int) offset, (int) bytes));
        return Forms.read(name, mark == Mark.EARLIER ? Field.of(DataType.INT64) : type, value);
    }

    private static void putKept(Set<Integer> columns, Encoder out) {
        if (!columns.isEmpty()) {
            FieldSet kept = new FieldSet();
            columns.forEach(kept::add);
            kept.encode(out);
            addFlag(CommandLayout.KEEP_VIEW, out);
        }
    }

    static String keyOf(Value value) {
        return value.length() == 0
                ? null
                : UTF_8.decode(value.bytes().duplicate()).toString();
    }

    private static Reply getDescription(Decoder in) {
        Map<String, Field> fixed = new HashMap<>();
        for (int count = in.getInt(); count > 0; count--) {
            String name = in.getText(Limits.NAME_BYTES);
            fixed.compute(name, (_, _) -> in.getTypeIfAny());
        }
        fixed.values().removeIf(type -> type.type() == DataType.NULL);
        return Reply.of(SpecText.read(in.getText(Integer.MAX_VALUE)), fixed);
    }

    private Reply getManifest(List<String> fields, Decoder in) {
        int hold = in.getInt();
        List<Long> ids = getIds(in);
        Map<String, List<Value>> columns = new HashMap<>();
        for (int i = 0, count = in.getInt(); i < count; i++) {
            int head = in.getInt();
            long end = in.getInt() + in.skip(0);
            boolean isNamed = (head & ManifestLayout.NAMED) != 0;
            boolean areKeys = (head & ManifestLayout.TAG_MASK) == CatalogLayout.KEY_FIELD;
            Expect.that(
                    i >= fields.size() == (isNamed || areKeys), "an extra column is neither a leaf nor the keys", ids);
            String name = isNamed ? in.getText(Limits.NAME_BYTES) : areKeys ? CommandLayout.KEYS : fields.get(i);
            columns.put(name, getColumn(name, head, ids.size(), in));
            Expect.that(in.skip(0) == end, "a column has the wrong length", head);
        }
        List<Value> keys = columns.remove(CommandLayout.KEYS);
        Facts facts = new Facts(in);
        long[] groups = facts.longs(BatchFact.GROUP, ids.size());
        List<String> texts = facts.texts(BatchFact.GROUP_TEXT, ids.size());
        long[] versions = facts.longs(BatchFact.VERSION, ids.size());
        long[] starts = facts.longs(BatchFact.START, ids.size());
        double[] probabilities = facts.doubles(BatchFact.PROBABILITY, ids.size());
        List<Row> rows = IntStream.range(0, ids.size())
                .mapToObj(row -> new Row(
                                ids.get(row),
                                keys == null ? null : keyOf(keys.get(row)),
                                Forms.groupOf(groups[row], texts.get(row)),
                                Row.NONE,
                                Map.of())
                        .with(columns, row, versions[row]))
                .toList();
        List<Reply.Draw> draws = IntStream.range(0, ids.size())
                .mapToObj(row -> new Reply.Draw(probabilities[row], Math.toIntExact(starts[row])))
                .toList();
        return Reply.of(hold, rows, facts.text(BatchFact.PARTITION), facts.longs(BatchFact.STEP, 1)[0], draws);
    }

    private List<Value> getColumn(String name, int head, int rows, Decoder in) {
        Field type = in.getType();
        boolean packed = (head & ManifestLayout.PACKED) != 0;
        List<Long> offsets =
                Stream.generate(in::getLong).limit(packed ? 1 : rows).toList();
        byte[] marks = new byte[rows];
        Arrays.fill(marks, Mark.VALUE);
        in.getBytes(marks, (head & ManifestLayout.MARKED) == 0 ? 0 : rows);
        List<Value> values = new ArrayList<>();
        for (long next = packed ? offsets.getFirst() : 0;
                values.size() < rows;
                next += values.getLast().length()) {
            values.add(getValue(name, type, marks[values.size()], packed ? next : offsets.get(values.size()), in));
        }
        return values;
    }

    /** The command must start at the start of the encoder's memory. */
    static void addFlag(int flag, Encoder out) {
        out.memory().putInt(0, out.memory().getInt(0) | flag);
    }

    private static void putPartition(String name, Encoder out) {
        if (name != null && !name.isEmpty()) {
            addFlag(CommandLayout.HAS_PARTITION, out.putText(name));
        }
    }

    private static void putWrite(Call call, List<Placed> columns, List<Integer> spent, Encoder out) {
        addFlag(flag(columns.stream().anyMatch(Placed::lacksRoom), CommandLayout.REHEARSAL), out);
        if (call.version() != Row.NONE) {
            addFlag(CommandLayout.HAS_VERSION, out.putLong(call.version()));
        }
        out.putInt(columns.size());
        for (Placed placed : columns) {
            Forms.Column column = placed.column;
            out.putInt(placed.field | flag(column.hasNulls(), CommandLayout.HAS_NULLS))
                    .putType(column.type());
            if (column.hasNulls()) {
                column.values().forEach(value -> out.putByte((byte) (value.isNull() ? 0 : 1)));
            }
            out.putInt(placed.grant).putLong(placed.offset);
            column.sizes().forEach(out::putInt);
            if ((out.memory().getInt(0) & CommandLayout.REHEARSAL) != 0 && placed.field == CatalogLayout.KEY_FIELD) {
                column.values()
                        .forEach(key -> IntStream.range(0, key.length())
                                .forEach(i -> out.putByte(key.bytes().get(i))));
            }
        }
        out.putInt(spent.size());
        spent.forEach(out::putInt);
    }

    private static void putTexts(List<String> texts, Encoder out) {
        out.putInt(texts.size());
        texts.forEach(out::putText);
    }

    private static IdRuns runs(List<Long> ids) {
        IdRuns runs = new IdRuns();
        ids.forEach(id -> runs.add(id, 1));
        return runs;
    }

    private static List<Long> getIds(Decoder in) {
        IdRuns runs = new IdRuns();
        in.getIds(runs);
        long[] ids = new long[runs.rows()];
        runs.expand(ids);
        return Arrays.stream(ids).boxed().toList();
    }

    private int indexOf(String consumer) {
        return spec.consumers().stream().map(ConsumerSpec::name).toList().indexOf(consumer);
    }

    private static byte codeOf(Call.Verdict verdict) {
        return switch (verdict) {
            case DONE -> CommandLayout.VERDICT_DONE;
            case RETRY -> CommandLayout.VERDICT_RETRY;
            case DROP -> CommandLayout.VERDICT_DROP;
        };
    }

    private static int flag(boolean isSet, int flag) {
        return isSet ? flag : 0;
    }
}
