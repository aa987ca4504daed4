package io.headrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.model.Call;
import io.headrace.model.Expect;
import io.headrace.model.Forms;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.model.Value;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The model's replies, from {@link CommandLayout}. Values that are read stay views of the slab. */
final class Replies {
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

    private final Supplier<Lineup> lineup;
    private final ByteBuffer slab;
    /** By name, the count of rewinds that came with the last value. */
    private final Map<String, Long> rewindsKnown = new HashMap<>();

    Replies(Supplier<Lineup> lineup, ByteBuffer slab) {
        this.lineup = lineup;
        this.slab = slab;
    }

    long rewindsKnown(String name, long atFirst) {
        return rewindsKnown.getOrDefault(name, atFirst);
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
                getManifest(
                        lineup.get()
                                .spec()
                                .consumers()
                                .get(lineup.get().placeOf(take.consumer()))
                                .reads(),
                        false,
                        in);
            case Call.Ack ack when !in.isAtEnd() -> decode(ack.then(), status, in);
            case Call.Get get -> getManifest(get.fields(), false, in);
            case Call.Page page -> getManifest(page.fields(), true, in);
            case Call.Listing _ -> Reply.of(getListing(in));
            case Call.Present present ->
                Reply.of(present, getPresent(present.ids().size(), in));
            case Call.AwaitVersion _, Call.AwaitChange _ -> Reply.of(List.of(in.getLong()));
            case Call.Latest latest -> getPublished(latest.name(), in);
            case Call.Describe _ -> getDescription(in);
            default -> Reply.of(Status.OK);
        };
        in.expectEnd();
        return reply;
    }

    private static Map<String, BitSet> getPresent(int rows, Decoder in) {
        Map<String, BitSet> present = new LinkedHashMap<>();
        while (!in.isAtEnd()) {
            BitSet flags = present.computeIfAbsent(in.getText(Limits.NAME_BYTES), _ -> new BitSet());
            byte[] given = in.getBytes(rows);
            for (int row = 0; row < rows; row++) {
                flags.set(row, given[row] == 1);
            }
        }
        return present;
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
        return Reply.of(Lineup.decode(in).spec(), fixed);
    }

    private static List<Long> getListing(Decoder in) {
        Expect.same("the slot at which a listing goes on", in.getInt(), -1);
        Map<Long, Long> births = new TreeMap<>();
        while (!in.isAtEnd()) {
            long birth = in.getLong();
            long firstId = in.getLong();
            LongStream.range(firstId, firstId + in.getInt())
                    .forEach(id -> Expect.that(births.put(id, birth) == null, "a sample is listed twice", id));
        }
        return births.keySet().stream()
                .sorted(Comparator.comparing(births::get))
                .toList();
    }

    private Reply getPublished(String name, Decoder in) {
        int hold = in.getInt();
        int stretches = getIds(in).size();
        Expect.same("the columns of a published value", in.getInt(), 1);
        in.skip(2 * Integer.BYTES);
        Expect.same("the type of a published value", in.getType(), PublicationLayout.TYPE);
        List<Long> offsets = Stream.generate(in::getLong).limit(stretches).toList();
        List<Value> parts = offsets.stream()
                .map(offset -> new Value(
                        List.of(), slab.slice(offset.intValue(), in.getInt() * PublicationLayout.BLOCK_BYTES)))
                .toList();
        Facts facts = new Facts(in);
        rewindsKnown.put(name, facts.longs(BatchFact.REWINDS, 1)[0]);
        return Reply.ofPublished(hold, facts.longs(BatchFact.PUBLISHED_VERSION, 1)[0], parts);
    }

    private Reply getManifest(List<String> fields, boolean isPage, Decoder in) {
        int hold = in.getInt();
        List<Long> ids = getIds(in);
        Map<String, List<Value>> columns = new HashMap<>();
        List<Map<String, Value>> windows = Stream.<Map<String, Value>>generate(HashMap::new)
                .limit(ids.size())
                .toList();
        for (int i = 0, count = in.getInt(); i < count; i++) {
            int head = in.getInt();
            long end = in.getInt() + in.skip(0);
            boolean isNamed = (head & ManifestLayout.NAMED) != 0;
            boolean areKeys = (head & ManifestLayout.TAG_MASK) == CatalogLayout.KEY_FIELD;
            Expect.that(
                    i >= fields.size() == (isNamed || areKeys), "an extra column is neither a leaf nor the keys", ids);
            String name = isNamed ? in.getText(Limits.NAME_BYTES) : areKeys ? CommandLayout.KEYS : fields.get(i);
            Field type = in.getType();
            if ((head & ManifestLayout.WINDOWED) == 0) {
                columns.put(name, getColumn(name, head, type, ids.size(), in));
            } else {
                getWindows(name, head, type, in, windows);
            }
            Expect.that(in.skip(0) == end, "a column has the wrong length", head);
        }
        List<Value> keys = columns.remove(CommandLayout.KEYS);
        Facts facts = new Facts(in);
        long[] groups = facts.longs(BatchFact.GROUP, ids.size());
        List<String> texts = facts.texts(BatchFact.GROUP_TEXT, ids.size());
        long[] versions = facts.longs(BatchFact.VERSION, ids.size());
        long[] starts = facts.longs(BatchFact.START, ids.size());
        double[] probabilities = facts.doubles(BatchFact.PROBABILITY, ids.size());
        double[] weights = facts.doubles(BatchFact.WEIGHT, ids.size());
        List<Row> rows = IntStream.range(0, ids.size())
                .mapToObj(row -> new Row(
                                ids.get(row),
                                keys == null ? null : keyOf(keys.get(row)),
                                Forms.groupOf(groups[row], texts.get(row)),
                                Row.NONE,
                                windows.get(row))
                        .with(columns, row, versions[row]))
                .toList();
        List<Reply.Draw> draws = IntStream.range(0, ids.size())
                .mapToObj(row -> new Reply.Draw(probabilities[row], weights[row], Math.toIntExact(starts[row])))
                .toList();
        String partition = facts.text(BatchFact.PARTITION);
        String ofEachRow = String.join(
                ",",
                partition.isEmpty()
                        ? facts.texts(BatchFact.ROW_PARTITION, ids.size())
                        : Collections.nCopies(ids.size(), partition));
        return Reply.of(hold, rows, isPage ? ofEachRow : partition, facts.longs(BatchFact.STEP, 1)[0], draws);
    }

    private void getWindows(String name, int head, Field type, Decoder in, List<Map<String, Value>> rows) {
        int steps = in.getInt();
        byte[] areInside = new byte[rows.size() * steps];
        in.getBytes(areInside, areInside.length);
        List<Value> values = getColumn(name, head, type, areInside.length, in);
        for (int at = 0; at < areInside.length; at++) {
            rows.get(at / steps).put(Row.nameOfStep(name, at % steps, areInside[at] == 1), values.get(at));
        }
    }

    private List<Value> getColumn(String name, int head, Field type, int rows, Decoder in) {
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

    private static List<Long> getIds(Decoder in) {
        IdRuns runs = new IdRuns();
        in.getIds(runs);
        long[] ids = new long[runs.rows()];
        runs.expand(ids);
        return Arrays.stream(ids).boxed().toList();
    }
}
