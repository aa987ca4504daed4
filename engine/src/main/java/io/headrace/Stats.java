package io.headrace;

import io.headrace.internal.client.Errors;
import io.headrace.internal.client.Reading;
import io.headrace.internal.diagnose.Misspellings;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Lineup;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A store's counters. They are read one by one while it runs, so they add up exactly only when it is at rest. */
public final class Stats {
    private final long size;
    private final long capacity;
    private final long put;
    private final long usedBytes;
    private final long memoryBytes;
    private final long tableBytes;
    private final boolean sealed;
    private final @Nullable String failure;
    private final long hostPid;
    private final boolean hostAlive;
    private final boolean orphaned;
    private final long clients;
    private final long waitingPuts;
    private final long unfinished;
    private final long version;
    private final StoreSpec spec;
    private final Map<String, PartitionStats> partitions = new LinkedHashMap<>();
    private final List<String> writtenFields;
    private final Map<String, ConsumerStats> consumers = new LinkedHashMap<>();

    Stats(Reading reading) {
        size = reading.word(CatalogLayout.SIZE);
        capacity = reading.lineup().spec().capacity();
        put = reading.word(CatalogLayout.PUT);
        usedBytes = reading.word(CatalogLayout.USED_BYTES);
        memoryBytes = reading.lineup().spec().memoryBytes();
        sealed = reading.word(CatalogLayout.SEALED) != 0;
        failure = reading.failure();
        clients = reading.word(CatalogLayout.CLIENT_COUNT);
        waitingPuts = reading.word(CatalogLayout.WAITING_PUTS);
        unfinished = reading.word(CatalogLayout.UNFINISHED);
        version = reading.word(CatalogLayout.VERSION);
        Lineup lineup = reading.lineup();
        spec = lineup.spec();
        for (ConsumerSpec consumer : spec.consumers()) {
            consumers.put(
                    consumer.name(),
                    new ConsumerStats(reading, Lineup.rowOf(lineup.numbers().get(consumers.size()))));
        }
        reading.partitions()
                .forEach(
                        (name, its) -> partitions.put(name, new PartitionStats(its.size(), its.put(), its.isSealed())));
        writtenFields = List.copyOf(reading.fields().keySet());
        hostAlive = reading.host().isAlive();
        hostPid = reading.host().pid();
        orphaned = reading.host().isOrphaned();
        tableBytes = reading.tableBytes();
    }

    /** The samples that are live. */
    public long size() {
        return size;
    }

    public long capacity() {
        return capacity;
    }

    /** The samples ever put. */
    public long put() {
        return put;
    }

    /** The pages that live values and holds keep, clients' unwritten runs included. */
    public long usedBytes() {
        return usedBytes;
    }

    public long memoryBytes() {
        return memoryBytes;
    }

    /** The store's other files, which come on top of its memory. */
    public long tableBytes() {
        return tableBytes;
    }

    public boolean sealed() {
        return sealed;
    }

    /** The reason given to {@link Client#fail}. */
    public Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    /** The process of the host, or of the last one. */
    public long hostPid() {
        return hostPid;
    }

    public boolean hostAlive() {
        return hostAlive;
    }

    /** Whether the creator has died, so that the host serves only until {@code grace} after the last client. */
    public boolean orphaned() {
        return orphaned;
    }

    public long clients() {
        return clients;
    }

    /** The producers that wait for room, for a consumer or for a refill. */
    public long waitingPuts() {
        return waitingPuts;
    }

    /** Whether a consumer that is not lossy has samples left, so that {@link Client#join} would wait. */
    public boolean hasWorkLeft() {
        return unfinished > 0;
    }

    /** What {@link Client#advance} has set. */
    public long version() {
        return version;
    }

    /** With the consumers that these counters are of. */
    public StoreSpec spec() {
        return spec;
    }

    /** Oldest first. The default one has the empty name, and is here once it has had a sample. */
    public Map<String, PartitionStats> partitions() {
        return Collections.unmodifiableMap(partitions);
    }

    /** A sentence for each name of a partition or a field that is likely to be misspelled, with the nearest that exists. */
    public List<String> misspellings() {
        return Misspellings.among(spec, List.copyOf(partitions.keySet()), writtenFields);
    }

    /** In the order of the spec. */
    public Map<String, ConsumerStats> consumers() {
        return Collections.unmodifiableMap(consumers);
    }

    public ConsumerStats consumer(String name) {
        ConsumerStats consumer = consumers.get(name);
        if (consumer == null) {
            throw Errors.noConsumer(name, consumers.keySet());
        }
        return consumer;
    }

    @Override
    public String toString() {
        return "size=" + size + ", put=" + put + ", usedBytes=" + usedBytes + ", sealed=" + sealed + ", " + consumers;
    }
}
