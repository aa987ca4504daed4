package io.headrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.model.Call;
import io.headrace.model.ConsumerModel;
import io.headrace.model.Expect;
import io.headrace.model.Forms;
import io.headrace.model.Model;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.model.Value;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.agrona.BitUtil;

/** Makes a call as a real client does, a command at a time: define the fields, find room, write, send, clear up. */
final class SimulatedClient {
    private static final int SMALL_COLUMN_BYTES = 3000;
    private static final String PUBLISHED = "a published value";

    final Line line;

    private final Model model;
    private final Supplier<TableReader> tables;
    private final Wire wire;
    private final ByteBuffer slab;
    private final RandomGenerator random;
    private final Tally tally;
    private final Map<String, Integer> fieldIds = new HashMap<>();
    private final Map<Integer, List<Row>> views = new HashMap<>();
    private final Deque<Runnable> plan = new ArrayDeque<>();
    private final List<Wire.Placed> placed = new ArrayList<>();
    /** The grants that end with this write. */
    private final List<Integer> spent = new ArrayList<>();

    private int run = CommandLayout.NO_HOLD;
    private long runNext;
    private long runEnd;
    private Call making;
    private Call sent;
    private boolean reserving;
    private boolean isRehearsing;
    private boolean mayEvict;
    private boolean sentGarbage;

    SimulatedClient(Line line, Model model, Supplier<TableReader> tables, RandomGenerator random, Tally tally) {
        this.line = line;
        this.model = model;
        this.tables = tables;
        this.random = random;
        this.tally = tally;
        slab = tables.get().slab();
        wire = new Wire(() -> tables.get().lineup(), tables.get().rewinds(), slab);
        fieldIds.put(PUBLISHED, PublicationLayout.FIELD);
    }

    /** Takes the next step of the present call. Returns false if there is none. */
    boolean carryOn() {
        if (line.retryWithMoreRoom()) {
            tally.count("reply too long");
            return true;
        }
        if (plan.isEmpty()) {
            return false;
        }
        while (line.isIdle() && !plan.isEmpty()) {
            plan.removeFirst().run();
        }
        return true;
    }

    void begin(Call call) {
        Map<String, Forms.Column> columns = new LinkedHashMap<>();
        call.columns().forEach((name, values) -> columns.put(name, Forms.written(name, values)));
        columns.values().forEach(column -> tally.count("written as " + formOf(column)));
        if (call instanceof Call.Put put && !put.keys().isEmpty()) {
            columns.put(
                    CommandLayout.KEYS,
                    new Forms.Column(
                            Field.TEXT,
                            put.keys().stream().map(SimulatedClient::text).toList()));
        }
        if (call instanceof Call.Publish publish) {
            columns.put(PUBLISHED, new Forms.Column(PublicationLayout.TYPE, publish.arrays()));
        }
        placed.clear();
        making = call;
        tally.trace(() -> "client " + line.place + " begins " + call.getClass().getSimpleName());
        mayEvict = call instanceof Call.Publish;
        if (!fieldIds.keySet().containsAll(columns.keySet())) {
            plan.add(() -> define(columns));
        }
        columns.forEach((field, values) -> plan.add(() -> place(call, field, values)));
        plan.add(() -> rehearse(call, columns));
        plan.add(() -> send(call));
        carryOn();
    }

    void sendGarbage() {
        sentGarbage = true;
        line.send(out -> out.putInt(CommandLayout.RELEASE).putInt(-7), false, (status, _) -> {
            throw new AssertionError("garbage was answered with " + status);
        });
    }

    boolean hasSentGarbage() {
        return sentGarbage;
    }

    /** Whether the host has been asked to evict for pages, or for more slots than are free. */
    boolean wantsRoom() {
        return isEvictingForPages() || (!isRehearsing && lacksSlots());
    }

    boolean isEvictingForPages() {
        return reserving && mayEvict;
    }

    List<String> keysUpserted() {
        return (reserving ? making : sent) instanceof Call.Put put && put.isUpsert() ? put.keys() : List.of();
    }

    boolean isReservingForAPut() {
        return reserving && making instanceof Call.Put;
    }

    boolean lacksSlots() {
        return sent instanceof Call.Put put
                && model.samples().size() + model.newRowsOf(put).size()
                        > model.spec().capacity();
    }

    /** The call that the host has yet to answer, or null. */
    Call sent() {
        return sent;
    }

    /** That call if it is a take of this consumer, or null. */
    Call.Take takeOf(ConsumerModel consumer) {
        return sent instanceof Call.Take take
                        && take.consumer().equals(consumer.spec().name())
                        && !model.outcomes().namesOneRemoved(line.place)
                ? take
                : null;
    }

    /** The rows of a hold, as they are in the slab now. */
    List<Row> view(int hold) {
        return views.get(hold);
    }

    boolean mayBeKeptWaiting() {
        return !line.isImpatient()
                && (reserving
                        || isRehearsing
                        || (sent != null && model.outcomes().mayWait(line.place, sent)));
    }

    private void define(Map<String, Forms.Column> columns) {
        Map<String, Field> fields = new LinkedHashMap<>();
        columns.forEach((name, column) -> fields.put(name, column.type()));
        prepare(
                out -> Wire.define(fields, out),
                reply -> fields.keySet().forEach(field -> fieldIds.put(field, reply.getInt())));
    }

    private void place(Call call, String field, Forms.Column values) {
        int bytes = values.bytes();
        if (bytes == 0) {
            write(field, values, CommandLayout.NO_HOLD, 0);
        } else if (runNext + bytes <= runEnd) {
            runNext = write(field, values, run, runNext);
        } else {
            reserve(call, field, values, bytes);
        }
    }

    private void reserve(Call call, String field, Forms.Column values, int bytes) {
        FieldSet fields = new FieldSet();
        call.columns().keySet().forEach(name -> fields.add(fieldIds.get(name)));
        long otherBytes = placed.stream()
                .filter(column -> column.field() != fieldIds.get(field))
                .mapToLong(column -> column.column().bytes())
                .sum();
        long sample = switch (call) {
            case Call.Amend amend -> amend.ids().getFirst();
            case Call.Ack ack -> views.get(ack.hold()).getFirst().id();
            case Call.Publish _ -> CommandLayout.TO_PUBLISH;
            default -> CommandLayout.NO_SAMPLE;
        };
        int head = CommandLayout.RESERVE
                | (bytes <= SMALL_COLUMN_BYTES ? CommandLayout.WANTS_RUN : 0)
                | (mayEvict ? CommandLayout.MAY_EVICT : 0);
        List<Integer> sizes = values.sizes();
        long rows = values.values().stream()
                .filter(value -> !sizes.isEmpty() || !value.isNull())
                .count();
        reserving = true;
        model.review();
        prepare(
                out -> {
                    fields.encode(
                            out.putInt(head).putLong(bytes).putLong(otherBytes).putLong(sample));
                    out.putInt((int) rows).putInt(sizes.size());
                    sizes.forEach(out::putInt);
                },
                reply -> {
                    if (reply.isAtEnd()) {
                        placed.add(new Wire.Placed(fieldIds.get(field), CommandLayout.NO_HOLD, 0, values));
                    } else {
                        onGrant(reply, field, values, bytes);
                    }
                });
    }

    /** If the host would have to evict for a column, it is first shown the whole write. Nothing may change by that. */
    private void rehearse(Call call, Map<String, Forms.Column> columns) {
        List<Wire.Placed> unplaced =
                placed.stream().filter(Wire.Placed::lacksRoom).toList();
        if (unplaced.isEmpty()) {
            return;
        }
        isRehearsing = true;
        setSent(call);
        line.send(out -> wire.encode(call, placed, List.of(), out), random.nextInt(3) == 0, (status, _) -> {
            tally.count("Rehearsal " + status);
            Expect.that(
                    status == Status.STORE_FULL
                            || (status == Status.UPSTREAM_LOST
                                    && model.outcomes().hasGracePassed())
                            || line.excuses(status)
                            || model.outcomes().allows(line.place, call, status),
                    "a rehearsal did not end as its call would",
                    status);
            isRehearsing = false;
            setSent(null);
            if (status != Status.OK) {
                giveUp();
                return;
            }
            mayEvict = true;
            placed.removeAll(unplaced);
            columns.forEach((field, values) -> {
                if (unplaced.stream().anyMatch(column -> column.field() == fieldIds.get(field))) {
                    plan.addFirst(() -> place(call, field, values));
                }
            });
        });
    }

    /** Each piece must end with a value, and together they must have them all. */
    private void writeInPieces(String field, Forms.Column values, int grant, long offset, int length, Decoder more) {
        tally.count("column in pieces");
        placed.add(new Wire.Placed(fieldIds.get(field), grant, offset, values));
        spent.add(grant);
        int next = (int) offset;
        int end = next + length;
        for (Value value : values.values()) {
            if (next == end && value.length() > 0) {
                next = (int) more.getLong();
                end = next + (int) more.getLong();
            }
            Expect.that(next + value.length() <= end, "a piece ends inside a value", field);
            slab.put(next, value.bytes(), 0, value.length());
            next += value.length();
        }
        Expect.that(next == end && more.isAtEnd(), "the pieces are longer than their column", field);
    }

    private void onGrant(Decoder reply, String field, Forms.Column values, int bytes) {
        int grant = reply.getInt();
        boolean isRun = reply.getInt() != 0;
        long offset = reply.getLong();
        int length = (int) reply.getLong();
        if (!reply.isAtEnd()) {
            writeInPieces(field, values, grant, offset, length, reply);
            return;
        }
        Expect.that(length >= bytes, "a grant is too short", length);
        // If anyone else still needs these pages, this shows it.
        slab.put((int) offset, new byte[length]);
        long end = write(field, values, grant, offset);
        if (!isRun) {
            spent.add(grant);
            return;
        }
        if (run != CommandLayout.NO_HOLD) {
            spent.add(run);
        }
        run = grant;
        runNext = end;
        runEnd = offset + length;
    }

    /** Returns where the next column may start. */
    private long write(String field, Forms.Column values, int grant, long offset) {
        placed.add(new Wire.Placed(fieldIds.get(field), grant, offset, values));
        int end = (int) offset;
        for (Value value : values.values()) {
            slab.put(end, value.bytes(), 0, value.length());
            end += value.length();
        }
        return BitUtil.align(end, Long.BYTES);
    }

    /** Sends a command that the model knows nothing of. If it is refused, the call is given up. */
    private void prepare(Consumer<Encoder> command, Consumer<Decoder> onSuccess) {
        line.send(command, random.nextInt(4) == 0, (status, reply) -> {
            tally.count((reserving ? "Reserve " : "Define ") + status);
            if (status == Status.OK || (status == Status.ENDED && reserving && !mayEvict)) {
                onSuccess.accept(reply);
            } else {
                boolean hasCause = switch (status) {
                    case STORE_FULL -> reserving;
                    case SEALED -> model.isSealed();
                    case UPSTREAM_LOST ->
                        model.hasFailed() || (reserving && model.outcomes().hasGracePassed());
                    default -> false;
                };
                Expect.that(hasCause || line.excuses(status), "a write was refused for no reason", status);
                giveUp();
            }
            reserving = false;
        });
    }

    private void send(Call call) {
        setSent(call);
        line.send(out -> wire.encode(call, placed, spent, out), random.nextInt(3) == 0, (status, body) -> {
            tally.count(call.getClass().getSimpleName() + " " + status);
            Reply reply = call instanceof Call.Restore && status == Status.OK
                    ? Reply.of(tables.get().idsOldestFirst())
                    : wire.decode(call, status, body);
            tally.trace(() -> "client " + line.place + ": " + call + " gets "
                    + (status.compareTo(Status.ENDED) > 0 ? status + ": " + body.getText(Integer.MAX_VALUE) : reply));
            if (call instanceof Call.Ack && reply.hold() != CommandLayout.NO_HOLD) {
                tally.count("batch lent with an ack");
            }
            if (status == Status.OK) {
                featuresOf(call, reply).forEach(tally::count);
            }
            if (!line.excuses(status)) {
                Expect.that(status != Status.TIMED_OUT || line.isImpatient(), "a call timed out by itself", call);
                model.check(line.place, call, reply);
            }
            setSent(null);
            views.put(reply.hold(), reply.rows());
            if (status == Status.OK) {
                spent.clear();
            }
            giveUp();
        });
    }

    private void setSent(Call call) {
        sent = call;
        model.outcomes().setCalling(line.place, call);
        model.review();
    }

    private void giveUp() {
        plan.clear();
        for (int grant : spent) {
            plan.add(() -> line.send(
                    out -> out.putInt(CommandLayout.RELEASE).putInt(grant),
                    false,
                    (status, _) -> Expect.same("the release of a grant", status, Status.OK)));
        }
        spent.clear();
    }

    /** Call before the model hears of the reply. */
    private List<String> featuresOf(Call call, Reply reply) {
        return switch (call) {
            case Call.Put put when model.newRowsOf(put).size() < put.size() -> List.of("upsert of a live key");
            case Call.Amend amend when amend.onlyMissing() -> List.of("amend of what is missing");
            case Call.Take take when isShort(take, true) -> List.of("short batch after max_wait");
            case Call.Take take when isShort(take, false) -> List.of("short batch for a put");
            case Call.Take take when take.replica() > 0 -> List.of("take by a replica");
            case Call.Take take when take.batch() == reply.rows().size() -> List.of("take of another size");
            case Call.Ack ack ->
                ack.verdicts().stream()
                        .distinct()
                        .map(verdict -> "verdict " + verdict)
                        .toList();
            default -> List.of();
        };
    }

    private boolean isShort(Call.Take take, boolean hasMaxWait) {
        ConsumerModel consumer = model.lineup().find(take.consumer()).orElseThrow();
        return take.batch() == Row.NONE
                && !consumer.hasBatch()
                && consumer.spec().maxWait().isPresent() == hasMaxWait;
    }

    private static String formOf(Forms.Column column) {
        Field type = column.type();
        return type.type() == DataType.NULL || type.equals(Field.NESTED)
                ? type.toString()
                : column.hasNulls() ? "some nulls" : type.equals(type.firm()) ? "firm" : "loose";
    }

    private static Value text(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return new Value(List.of(bytes.length), ByteBuffer.wrap(bytes));
    }
}
