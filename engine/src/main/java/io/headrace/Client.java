package io.headrace;

import io.headrace.error.TimedOutException;
import io.headrace.internal.client.Attacher;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Calls;
import io.headrace.internal.client.Errors;
import io.headrace.internal.client.Publisher;
import io.headrace.internal.client.TakeArguments;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.net.Credentials;
import io.headrace.internal.os.JvmFlags;
import io.headrace.pacing.Plan;
import io.headrace.pacing.Throughput;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a store, for one thread at a time. It works alike in the host's process, in any other, and
 * over the network.
 *
 * <p>Every call is all or nothing, and what has returned survives the death of any process. A timeout of zero is a
 * poll. A call with no timeout logs each minute what it is waiting for. Any wait can be interrupted.
 */
public final class Client implements AutoCloseable {
    private static final Duration ATTACH_TIMEOUT = Duration.ofSeconds(30);

    private final Attachment attachment;
    private final Publisher publisher;

    Client(Attachment attachment) {
        this.attachment = attachment;
        publisher = new Publisher(attachment);
    }

    /** Attaches to a store, waiting up to 30 seconds for it to appear. */
    public static Client attach(String name) {
        return attach(name, ATTACH_TIMEOUT);
    }

    /**
     * Attaches to a store. No client that died earlier can change it afterwards, so a restarted producer may go on from
     * {@link Stats#put}.
     *
     * @throws TimedOutException if no host is running the store within the timeout
     */
    public static Client attach(String name, Duration timeout) {
        JvmFlags.requireAgrona();
        try {
            return new Client(Attacher.attach(StoreDirectory.of(name), Calls.nanos(timeout)));
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** Attaches to a store that {@linkplain Store#listen listens}, waiting up to 30 seconds for it to answer. */
    public static Client attach(String address, String token) {
        return attach(address, token, ATTACH_TIMEOUT);
    }

    /**
     * Attaches over the network. A write then waits for room when it is sent, and not as each column is added.
     *
     * @throws TimedOutException if nothing answers at {@code HOST:PORT} within the timeout
     * @throws io.headrace.error.BadInputException if the token is not that store's
     */
    public static Client attach(String address, String token, Duration timeout) {
        JvmFlags.requireAgrona();
        return new Client(Attacher.attach(Credentials.parse(address, token), Calls.nanos(timeout)));
    }

    /** Starts a put of {@code size} samples, which waits for room for as long as it takes. */
    public Draft draft(int size) {
        return new Draft().open(attachment, size, Calls.FOREVER);
    }

    /** Starts a put. Each of its waits for room ends in {@link io.headrace.error.StoreFullException} at the timeout. */
    public Draft draft(int size, Duration timeout) {
        return draft(size, new Draft(), timeout);
    }

    /** Like {@link #draft(int, Duration)}, but reuses the caller's draft, and returns it. */
    public Draft draft(int size, Draft draft, Duration timeout) {
        return draft.open(attachment, size, Calls.nanos(timeout));
    }

    /** Starts to add or replace fields of these samples. */
    public Amendment amend(long... ids) {
        return new Amendment(attachment, ids, Calls.FOREVER);
    }

    public Amendment amend(long[] ids, Duration timeout) {
        return new Amendment(attachment, ids, Calls.nanos(timeout));
    }

    /** Waits for the consumer's next batch. Returns null at the end of the stream. A worker may hold several. */
    public @Nullable Batch take(String consumer) {
        return take(Source.of(consumer));
    }

    public @Nullable Batch take(Source source) {
        return take(source, Calls.FOREVER);
    }

    /** Throws {@link TimedOutException}, which says what is missing, if no batch comes in time. */
    public @Nullable Batch take(String consumer, Duration timeout) {
        return take(Source.of(consumer), timeout);
    }

    public @Nullable Batch take(Source source, Duration timeout) {
        return take(source, Calls.nanos(timeout));
    }

    /** Takes into the caller's batch, which must not be held already, and allocates nothing. */
    public TakeResult take(String consumer, Batch batch, Duration timeout) {
        return batch.take(attachment, consumer, TakeArguments.Wanted.ANY, Calls.nanos(timeout), CommandLayout.TERSE);
    }

    public TakeResult take(Source source, Batch batch, Duration timeout) {
        return batch.take(attachment, source.consumer, source.wanted, Calls.nanos(timeout), CommandLayout.TERSE);
    }

    /**
     * For fetching ahead: fills the batch and returns true if one is ready now. It leaves the end of the stream, which a
     * cleared partition gives only once, for a plain take to find.
     */
    public boolean takeAhead(Source source, Batch batch) {
        int flags = CommandLayout.TERSE | CommandLayout.AHEAD;
        return batch.take(attachment, source.consumer, source.wanted, 0, flags) == TakeResult.READY;
    }

    private @Nullable Batch take(Source source, long timeoutNs) {
        Batch batch = new Batch();
        TakeResult result = batch.take(attachment, source.consumer, source.wanted, timeoutNs, 0);
        return result == TakeResult.READY ? batch : null;
    }

    /** The consumer's batches, to the end of the stream. */
    public Batches batches(String consumer) {
        return batches(Source.of(consumer));
    }

    public Batches batches(Source source) {
        attachment.stage(source.consumer);
        return new Batches(this, source);
    }

    /** Removes samples, and the rest of their groups, for every consumer; returns how many went. Acks of their batches skip them. */
    public int drop(long... ids) {
        return attachment.drop(ids);
    }

    /**
     * Sets the priorities of those samples that are still live, and returns how many of the ids were. Where an id is
     * repeated, the last wins. If any priority is NaN, infinite or negative, nothing changes. Allocates nothing.
     */
    public int prioritize(long[] ids, double[] priorities) {
        return attachment.prioritize(ids, priorities);
    }

    /**
     * The consumer's rates of puts and of acked draws since anyone last measured it, or since the host started. An
     * active second is one that the average producer, or worker, did not spend waiting on the store.
     */
    public Throughput measure(String consumer) {
        return attachment.measure(attachment.currentStage(consumer));
    }

    /**
     * Has the host pace the consumer from now on: it measures both sides, chooses the reuse in this range at which they
     * keep up with each other, and holds puts to a buffer that lasts while producers start. It plans again when either side
     * changes speed. {@link ConsumerStats#plan} shows the plan.
     */
    public void pace(String consumer, int leastReuse, int mostReuse) {
        attachment.pace(attachment.currentStage(consumer), leastReuse, mostReuse);
    }

    /**
     * Puts a plan in force, in place of the consumer's {@code reuse}, its {@code max_rate} and any earlier pace. Puts
     * then wait while it holds {@code bufferSize - producerEnvs} samples. The draws that a sample has had still count,
     * so a lower budget comes in by steps, which leave the learner the draws that it needs for the lead time.
     */
    public void pace(String consumer, Plan plan) {
        attachment.pace(attachment.currentStage(consumer), plan);
    }

    /**
     * Waits until the draws that a paced consumer has left are down to its plan's threshold.
     *
     * @throws io.headrace.error.SealedException if no more can be put
     */
    public void waitForRefill(String consumer) {
        attachment.waitForRefill(attachment.currentStage(consumer), Calls.FOREVER);
    }

    public void waitForRefill(String consumer, Duration timeout) {
        attachment.waitForRefill(attachment.currentStage(consumer), Calls.nanos(timeout));
    }

    /** The id of the live sample with each key, or -1. */
    public long[] find(List<String> keys) {
        return attachment.find(keys);
    }

    /**
     * Reads samples without consuming them. They stay readable until the result is closed.
     *
     * @throws io.headrace.error.SampleGoneException if any id is gone
     * @throws io.headrace.error.BadInputException if any sample lacks a field
     */
    public Samples get(long[] ids, String... fields) {
        return new Samples(attachment.get(ids, List.of(fields)));
    }

    /**
     * For each field in which any of these samples has a value, the rows that do. A null is none. It reads no values.
     *
     * @throws io.headrace.error.SampleGoneException if any id is gone
     */
    public Map<String, BitSet> present(long[] ids) {
        return attachment.present(ids);
    }

    /** Reads these fields of the live samples, without consuming them. A row that lacks a field reads as absent. */
    public Scan scan(String... fields) {
        return new Scan(attachment, List.of(fields));
    }

    /**
     * Adds a consumer, which starts with the samples that are live. It lasts through a host's death and a snapshot, and
     * the spec that made the store still resumes it. One that is there already, with the same options, stays as it is.
     */
    public void addConsumer(ConsumerSpec consumer) {
        attachment.addConsumer(consumer);
    }

    /** Frees the samples that waited only for this consumer. Its workers get the end of the stream. */
    public void removeConsumer(String name) {
        attachment.removeConsumer(name);
    }

    /** Replaces a named value, such as a model's weights. The store needs memory for it twice over. */
    public void publish(String name, Map<String, ArrayValue> arrays, long version) {
        publisher.publish(name, arrays, version, Calls.FOREVER);
    }

    public void publish(String name, Map<String, ArrayValue> arrays, long version, Duration timeout) {
        publisher.publish(name, arrays, version, Calls.nanos(timeout));
    }

    /** Waits until a value has been published under this name, and holds the latest until the result is closed. */
    public Published latest(String name) {
        return latest(name, -1);
    }

    /** Waits for one whose version is higher than this, or that was published after a {@link #rewind}. */
    public Published latest(String name, long newerThan) {
        return new Published(publisher.latest(name, newerThan, Calls.FOREVER));
    }

    public Published latest(String name, long newerThan, Duration timeout) {
        return new Published(publisher.latest(name, newerThan, Calls.nanos(timeout)));
    }

    /** Says that one of the store's producers has put all that it will. The last to do so seals the store. */
    public void finish(int producer) {
        attachment.finish(producer);
    }

    /** No more puts. Each consumer then gets its last batch, which may be short, and the end of the stream. */
    public void seal() {
        attachment.seal();
    }

    /** No more puts to one partition, whose stream then ends in the same way. */
    public void seal(String partition) {
        attachment.seal(partition);
    }

    /** Drops a partition's samples and forgets it, seal included, so that its name can be used again. */
    public void clear(String partition) {
        attachment.clear(partition);
    }

    /** Raises the store's version, and so drops the samples that are now too stale. A lower version changes nothing. */
    public void advance(long version) {
        attachment.advance(version, 0);
    }

    /**
     * Sets the store's version back, for a trainer that returns to a checkpoint. It drops the samples that any later
     * version has written to or is still writing to, and withdraws the values that were published under one.
     */
    public void rewind(long version) {
        attachment.advance(version, CommandLayout.REWIND);
    }

    /** What {@link #advance} or {@link #rewind} has set; 0 at first. */
    public long version() {
        return attachment.view().word(CatalogLayout.VERSION);
    }

    /** Waits until the store's version is at least this, and returns it. */
    public long waitForVersion(long version) {
        return attachment.awaitVersion(version, Calls.FOREVER);
    }

    public long waitForVersion(long version, Duration timeout) {
        return attachment.awaitVersion(version, Calls.nanos(timeout));
    }

    /** A count that rises whenever samples are put, written to or freed, and now and then when none has been. */
    public long changes() {
        return attachment.view().word(CatalogLayout.CHANGES);
    }

    /** Waits until {@link #changes} is above what was seen before a look at the samples, and returns it. */
    public long waitForChange(long seen) {
        return attachment.awaitChange(seen, Calls.FOREVER);
    }

    public long waitForChange(long seen, Duration timeout) {
        return attachment.awaitChange(seen, Calls.nanos(timeout));
    }

    /** Waits until every consumer that is not lossy has finished its samples. */
    public void join() {
        attachment.join(Calls.FOREVER);
    }

    public void join(Duration timeout) {
        attachment.join(Calls.nanos(timeout));
    }

    /** Ends the job: every waiting and later call throws {@link io.headrace.error.UpstreamLostException}. */
    public void fail(String reason) {
        attachment.fail(reason);
    }

    /** Saves the store to one file, with the caller's own bytes, and returns once it is on the disk. */
    public void snapshot(Path path, byte[] meta) {
        attachment.snapshot(path, meta);
    }

    /**
     * Fills this store, which must have no samples, from a snapshot. Its clients stay attached, and see a {@link #rewind}
     * to the snapshot's version.
     */
    public void restore(Path snapshot) {
        attachment.restore(snapshot);
    }

    /** The caller's bytes in the snapshot that this store was restored from; otherwise none. */
    public byte[] meta() {
        try {
            return attachment.view().meta();
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** Where the store listens, or where this client reaches it; null if it does not. */
    public @Nullable String address() {
        Credentials credentials = attachment.view().credentials();
        return credentials == null ? null : credentials.address().toString();
    }

    /** What goes with the {@link #address}. */
    public @Nullable String token() {
        Credentials credentials = attachment.view().credentials();
        return credentials == null ? null : credentials.token().reveal();
    }

    /** By name, in the order of the spec. */
    public Map<String, ConsumerSpec> consumers() {
        Map<String, ConsumerSpec> byName = new LinkedHashMap<>();
        spec().consumers().forEach(consumer -> byName.put(consumer.name(), consumer));
        return Collections.unmodifiableMap(byName);
    }

    /** See {@link Stats#partitions}. */
    public Map<String, PartitionStats> partitions() {
        return stats().partitions();
    }

    /** With the consumers that the store has now. */
    public StoreSpec spec() {
        return attachment.spec();
    }

    /** Every field whose type is fixed, by declaration or by a write. */
    public Map<String, Field> fields() {
        return attachment.fields();
    }

    /** The read-only memory that {@linkplain Column#isShared shared} columns lie in, to pin. Null for a remote client. */
    public @Nullable MemorySegment sharedMemory() {
        return attachment.isRemote() ? null : attachment.readOnlySlab();
    }

    public Stats stats() {
        return new Stats(attachment.view().read());
    }

    /**
     * Closes, as a client whose work is unfinished: call it when leaving through an exception. Unless another writer
     * takes its place, those who wait for its fields get {@link io.headrace.error.UpstreamLostException}.
     */
    public void abort(String reason) {
        attachment.close(reason);
    }

    /**
     * Gives back every batch and draft, and ends every view. If any was still open, this counts as an {@link #abort}.
     * Another thread may call this to end a wait.
     */
    @Override
    public void close() {
        attachment.close(null);
    }
}
