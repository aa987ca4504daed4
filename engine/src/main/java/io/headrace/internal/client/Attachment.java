package io.headrace.internal.client;

import static io.headrace.internal.layout.CommandLayout.ENDED;
import static io.headrace.internal.layout.CommandLayout.OK;

import io.headrace.error.BadInputException;
import io.headrace.error.HostLostException;
import io.headrace.error.TimedOutException;
import io.headrace.error.UpstreamLostException;
import io.headrace.internal.client.Stages.Stage;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.PlanNotes;
import io.headrace.internal.net.Payload;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.pacing.Plan;
import io.headrace.pacing.Throughput;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client's connection to a store, and every command that it can send. */
public final class Attachment {
    final Calls calls;
    /** The same, if they go through a gateway. The client then has no slab, and all its values are in stagings. */
    final @Nullable RemoteCalls remote;

    final Grants grants;
    final KnownFields knownFields = new KnownFields();
    final Views.Scopes scopes = new Views.Scopes();
    final Stagings stagings = new Stagings(scopes);
    /** Drafts, amendments and batches, each of which has one. */
    int openWrites;

    private final StoreState view;
    private final Resources files;
    // Closing it makes a stray view throw, where it would otherwise crash the JVM.
    private final Arena arena = Arena.ofShared();
    private final MemorySegment slab;
    private final MemorySegment readOnlySlab;
    private final Stages stages;
    private final TakeArguments takeArguments = new TakeArguments();
    private final IdRuns ids = new IdRuns();
    private Stagings.@Nullable Staging received;

    /**
     * Follow with {@link #awaitAdmission}.
     *
     * @param files closed last, once nothing can touch the slab
     */
    Attachment(StoreState view, Calls calls, MemorySegment slab, Resources files) {
        this.view = view;
        this.calls = calls;
        this.files = files;
        this.slab = slab.reinterpret(arena, null);
        readOnlySlab = this.slab.asReadOnly();
        grants = new Grants(calls);
        stages = new Stages(view, knownFields);
        remote = calls instanceof RemoteCalls through ? through : null;
        if (remote != null) {
            remote.setReceiver(this::receive);
        }
    }

    private void receive(Payload values) throws IOException {
        if (values.bytes() > 0) {
            if (received != null) {
                stagings.giveBack(received);
            }
            received = stagings.take(values.bytes());
            values.moveTo(Region.of(received.memory()), 0, values.bytes());
        }
    }

    /** The values that came with the last manifest, if any did. Give them back to the stagings. */
    Stagings.@Nullable Staging claimReceived() {
        Stagings.Staging values = received;
        received = null;
        return values;
    }

    public boolean isRemote() {
        return remote != null;
    }

    public StoreState view() {
        return view;
    }

    public Calls calls() {
        return calls;
    }

    public StoreSpec spec() {
        refreshStages();
        return stages.spec();
    }

    private void refreshStages() {
        if (stages.mayBeStale()) {
            long serial = stages.currentSerial();
            stages.learn(call(CommandLayout.DESCRIBE, _ -> {}, Description::decode), serial);
        }
    }

    /** Whether the consumer of this name is now another than the one that has just ended. */
    public boolean hasSuccessor(Stage ended) {
        if (!stages.mayBeStale() || !view.isHostAlive()) {
            return false;
        }
        refreshStages();
        Stage next = stages.find(ended.spec().name());
        return next != null && next.number() != ended.number();
    }

    public void addConsumer(ConsumerSpec consumer) {
        tell(CommandLayout.ENLIST, out -> out.putText(SpecText.write(consumer)));
        refreshStages();
    }

    public void removeConsumer(String name) {
        Utf8.check("a consumer's name", name);
        tell(CommandLayout.RETIRE, out -> out.putText(name));
    }

    /** Every field that has a type by now. */
    public Map<String, Field> fields() {
        return call(
                CommandLayout.DESCRIBE,
                _ -> {},
                reply -> knownFields.learn(Description.decode(reply).fields()));
    }

    public MemorySegment slab() {
        return slab;
    }

    public MemorySegment readOnlySlab() {
        return readOnlySlab;
    }

    public Stage stage(String consumer) {
        Stage stage = stages.find(consumer);
        return stage == null ? currentStage(consumer) : stage;
    }

    /** Null if no consumer has this number. */
    public @Nullable Stage stage(int number) {
        if (stages.find(number) == null) {
            refreshStages();
        }
        return stages.find(number);
    }

    /** Like {@link #stage}, which may give one that has been removed since. */
    public Stage currentStage(String consumer) {
        refreshStages();
        Stage stage = stages.find(consumer);
        if (stage == null) {
            throw Errors.noConsumer(consumer, stages.names());
        }
        return stage;
    }

    /** Whether the host has let this client in, and described the store, within the time. */
    boolean awaitAdmission(long timeoutNs) {
        long serial = stages.currentSerial();
        calls.enter();
        try {
            if (calls.watch(CommandLayout.DESCRIBE, _ -> {}, timeoutNs, () -> false) != OK) {
                return false;
            }
            stages.learn(Description.decode(calls.reply()), serial);
            return true;
        } catch (HostLostException | UpstreamLostException _) {
            return false;
        } finally {
            calls.leave();
        }
    }

    /** The ids are valid until the next call. */
    public IdRuns put(PendingWrite write, PutOptions options) {
        if (write.needsRehearsal()) {
            sendPut(write, options);
            write.placeTheRest();
        }
        sendPut(write, options);
        return ids;
    }

    private void sendPut(PendingWrite write, PutOptions options) {
        calls.enter();
        try {
            write.define();
            Encoder out = calls.command(CommandLayout.PUT | options.flags() | write.flags());
            Decoder reply = write.send(options.encode(out, write.rows()));
            if (!write.isOpen()) {
                reply.getIds(ids);
            }
        } finally {
            calls.leave();
        }
    }

    public void amend(PendingWrite write, IdRuns samples, int flags) {
        if (write.needsRehearsal()) {
            sendAmend(write, samples, flags);
            write.placeTheRest();
        }
        sendAmend(write, samples, flags);
    }

    private void sendAmend(PendingWrite write, IdRuns samples, int flags) {
        calls.enter();
        try {
            write.define();
            write.send(
                    calls.command(CommandLayout.AMEND | flags | write.flags()).putIds(samples));
        } finally {
            calls.leave();
        }
    }

    /** Returns OK, having opened the batch and its results; or ENDED; or, if its flags say TERSE, TIMED_OUT. */
    public int take(
            Stage stage, TakeArguments.Wanted wanted, Manifest batch, PendingWrite results, long timeoutNs, int flags) {
        calls.enter();
        try {
            int head = CommandLayout.TAKE | takeArguments.set(stage.number(), wanted) | flags;
            int status = calls.watch(head, takeArguments, timeoutNs, stage.hasEnded());
            if (status == OK) {
                open(stage, batch, results);
            } else if (status != ENDED && (flags & CommandLayout.TERSE) == 0) {
                throw new TimedOutException(calls.refusal());
            }
            return status;
        } finally {
            calls.leave();
        }
    }

    private void open(Stage stage, Manifest batch, PendingWrite results) {
        batch.decode(this, calls.reply(), stage.reads());
        results.open(this, batch.rows(), batch.rows() == 0 ? 0 : batch.id(0), Calls.FOREVER);
        results.assume(stage.fieldsAfterAck());
    }

    public void ack(Manifest batch, PendingWrite results, AckOptions options) {
        if (results.needsRehearsal()) {
            sendAck(batch, results, options);
            results.placeTheRest();
        }
        sendAck(batch, results, options);
    }

    /** For the warm-up: the two calls that Python makes for a batch whose arrays outlive its ack. */
    public void ackAndEndView(Manifest batch, PendingWrite results, AckOptions options) {
        int hold = batch.hold();
        options.keepView();
        ack(batch, results, options);
        tell(CommandLayout.RELEASE | CommandLayout.KEEP_VIEW, out -> new FieldSet().encode(out.putInt(hold)));
    }

    /** Acks a batch that has no results. Returns whether the same call has brought the next, which is then open. */
    public boolean ackAndTake(
            Manifest batch,
            PendingWrite results,
            AckOptions options,
            Stage stage,
            Manifest next,
            PendingWrite nextResults) {
        calls.enter();
        try {
            boolean hasNext = !writeAck(batch, results, options).isAtEnd();
            if (hasNext) {
                open(stage, next, nextResults);
            }
            return hasNext;
        } finally {
            calls.leave();
        }
    }

    private void sendAck(Manifest batch, PendingWrite results, AckOptions options) {
        calls.enter();
        try {
            writeAck(batch, results, options);
        } finally {
            calls.leave();
        }
    }

    private Decoder writeAck(Manifest batch, PendingWrite results, AckOptions options) {
        results.define();
        Encoder out = calls.command(CommandLayout.ACK | results.flags() | options.flags());
        Decoder reply = results.send(options.encode(out.putInt(batch.hold()), batch.rows()));
        if (!results.isOpen()) {
            batch.forget();
        }
        return reply;
    }

    public int drop(long[] samples) {
        return call(CommandLayout.DROP, out -> out.putIds(runsOf(samples)), Decoder::getInt);
    }

    public long[] find(List<String> keys) {
        requireOneCall(keys.size());
        keys.forEach(key -> Utf8.check("a key", key));
        long[] found = new long[keys.size()];
        return call(CommandLayout.FIND, out -> putTexts(out, keys), reply -> {
            reply.getLongs(found, found.length);
            return found;
        });
    }

    public Map<String, BitSet> present(long[] samples) {
        return call(CommandLayout.PRESENT, out -> out.putIds(runsOf(samples)), reply -> {
            Map<String, BitSet> present = new LinkedHashMap<>();
            while (!reply.isAtEnd()) {
                BitSet rows = new BitSet(samples.length);
                present.put(reply.getText(Limits.NAME_BYTES), rows);
                byte[] flags = reply.getBytes(samples.length);
                for (int row = 0; row < flags.length; row++) {
                    rows.set(row, flags[row] != 0);
                }
            }
            return present;
        });
    }

    public Manifest get(long[] samples, List<String> fields) {
        return get(0, runsOf(samples), requireFieldNames(fields), _ -> {});
    }

    Manifest get(int flags, IdRuns samples, List<String> fields, Consumer<Encoder> rest) {
        Consumer<Encoder> opening = out -> putTexts(out.putIds(samples), fields);
        return call(CommandLayout.GET | flags, opening.andThen(rest), reply -> {
            Manifest manifest = new Manifest();
            manifest.decode(this, reply, fields);
            return manifest;
        });
    }

    static List<String> requireFieldNames(List<String> fields) {
        if (fields.size() > Limits.FIELDS) {
            throw new BadInputException("a store can have at most " + Limits.FIELDS + " fields, not " + fields.size());
        }
        fields.forEach(name -> Utf8.check("a field's name", name));
        return fields;
    }

    public void seal() {
        tell(CommandLayout.SEAL, _ -> {});
    }

    public void seal(String partition) {
        Utf8.check("a partition's name", partition);
        tell(CommandLayout.SEAL | CommandLayout.HAS_PARTITION, out -> out.putText(partition));
    }

    public void clear(String partition) {
        Utf8.check("a partition's name", partition);
        tell(CommandLayout.CLEAR, out -> out.putText(partition));
    }

    public void finish(int producer) {
        tell(CommandLayout.FINISH, out -> out.putInt(producer));
    }

    public void restore(Path path) {
        if (remote == null) {
            tell(CommandLayout.RESTORE, out -> out.putText(path.toAbsolutePath().toString()));
        } else {
            new RemoteSnapshots(remote).restore(path.toAbsolutePath());
        }
    }

    public long awaitVersion(long version, long timeoutNs) {
        await(
                CommandLayout.AWAIT,
                out -> out.putLong(version),
                timeoutNs,
                () -> view.word(CatalogLayout.VERSION) >= version);
        return view.word(CatalogLayout.VERSION);
    }

    public long awaitChange(long seen, long timeoutNs) {
        await(
                CommandLayout.AWAIT | CommandLayout.FOR_CHANGE,
                out -> out.putLong(seen),
                timeoutNs,
                () -> view.word(CatalogLayout.CHANGES) > seen);
        return view.word(CatalogLayout.CHANGES);
    }

    public void advance(long version, int flags) {
        tell(CommandLayout.ADVANCE | flags, out -> out.putLong(version));
    }

    public int prioritize(long[] samples, double[] priorities) {
        if (samples.length != priorities.length) {
            throw new BadInputException(
                    "there are " + priorities.length + " priorities for " + samples.length + " ids");
        }
        requireOneCall(samples.length);
        calls.enter();
        try {
            calls.command(CommandLayout.PRIORITIZE)
                    .putInt(samples.length)
                    .putLongs(samples, samples.length)
                    .putDoubles(priorities, samples.length);
            return calls.call(Calls.FOREVER).getInt();
        } finally {
            calls.leave();
        }
    }

    public void pace(Stage stage, Plan plan) {
        tell(
                CommandLayout.PACE,
                out -> out.putInt(stage.number())
                        .putLong(plan.episodeSampleBudget())
                        .putLong(plan.episodeSampleHardLimit())
                        .putDouble(plan.activeChunksPerSecondCap())
                        .putLong(plan.bufferSize() - plan.producerEnvs())
                        .putLong(plan.refillRemainingChunks())
                        .putLong(PlanNotes.bitsOf(plan.notes())));
    }

    public void pace(Stage stage, int leastReuse, int mostReuse) {
        tell(
                CommandLayout.PACE | CommandLayout.BY_ITSELF,
                out -> out.putInt(stage.number()).putLong(leastReuse).putLong(mostReuse));
    }

    public Throughput measure(Stage stage) {
        return call(
                CommandLayout.MEASURE,
                out -> out.putInt(stage.number()),
                in -> new Throughput(in.getDouble(), in.getDouble(), in.getDouble(), in.getDouble(), in.getDouble()));
    }

    public void waitForRefill(Stage stage, long timeoutNs) {
        await(CommandLayout.REFILL, out -> out.putInt(stage.number()), timeoutNs, () -> false);
    }

    public void fail(String reason) {
        tell(CommandLayout.FAIL, out -> out.putText(reason));
    }

    public void join(long timeoutNs) {
        await(CommandLayout.JOIN, _ -> {}, timeoutNs, () -> view.word(CatalogLayout.UNFINISHED) == 0);
    }

    /** For the calls that only wait. */
    private void await(int opcode, Consumer<Encoder> arguments, long timeoutNs, BooleanSupplier isOver) {
        calls.enter();
        try {
            if (calls.watch(opcode, arguments, timeoutNs, isOver) > ENDED) {
                throw new TimedOutException(calls.refusal());
            }
        } finally {
            calls.leave();
        }
    }

    public void snapshot(Path path, byte[] meta) {
        Path absolute = path.toAbsolutePath();
        if (remote == null) {
            tell(CommandLayout.SNAPSHOT, out -> out.putText(absolute.toString()).putBytes(meta));
        } else {
            new RemoteSnapshots(remote).snapshot(absolute, meta);
        }
    }

    /** The views die first, since the host may reuse their pages as soon as the client has gone. */
    public void close(@Nullable String reason) {
        if (calls.stop()) {
            try (files) {
                scopes.close();
                arena.close();
                // A try block closes its client on an exception too, and these are the only signs of one.
                String unfinished = calls.lastGaveUp() ? "it closed right after an unfinished draft or batch" : null;
                unfinished = openWrites > 0 ? "it closed with a draft or batch still open" : unfinished;
                calls.hangUp(reason == null ? unfinished : reason);
            }
        }
    }

    <T> T call(int opcode, Consumer<Encoder> arguments, Function<Decoder, T> reply) {
        return calls.call(opcode, arguments, reply);
    }

    private void tell(int opcode, Consumer<Encoder> arguments) {
        call(opcode, arguments, Function.identity());
    }

    private IdRuns runsOf(long[] samples) {
        requireOneCall(samples.length);
        ids.set(samples, samples.length);
        return ids;
    }

    static void requireOneCall(int samples) {
        if (samples > Limits.BATCH) {
            throw new BadInputException("one call can name at most " + Limits.BATCH + " samples, not " + samples);
        }
    }

    static void putTexts(Encoder out, List<String> texts) {
        out.putInt(texts.size());
        texts.forEach(out::putText);
    }
}
