package io.headrace.internal.delivery;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.Session;
import io.headrace.spec.Limits;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Owes workers the end of a sealed partition that was cleared before they had seen it. Each gets it once, and then
 * waits for the next partition of that name. A client that attaches after the clear has missed nothing.
 */
public final class MissedEnds {
    /** @param number how many sealed partitions had been cleared before it */
    private record Cleared(Partition partition, long number) {}

    /** What one client has had of one partition: a bit for each consumer. */
    private static final class Reading {
        final Partition partition;
        long hadBatch;
        long hadEnd;

        Reading(Partition partition) {
            this.partition = partition;
        }
    }

    /** @param clearsBefore how many sealed partitions had been cleared when it attached */
    private record Reader(long clearsBefore, SequencedMap<String, Reading> byName) {}

    private final Partitions partitions;
    private final SequencedMap<String, Cleared> cleared = new LinkedHashMap<>();
    private final Map<Session, Reader> readers = new HashMap<>();
    private long clears;

    public MissedEnds(Partitions partitions) {
        this.partitions = partitions;
    }

    public void onConnect(Session session) {
        readers.put(session, new Reader(clears, new LinkedHashMap<>()));
    }

    public void onInherit(Session session) {
        readers.put(session, new Reader(clears, readerOf(session).byName));
    }

    public void onGone(Session session) {
        readers.remove(session);
    }

    /** Call for a consumer that is being removed, since another may get its row. */
    public void forget(int consumer) {
        for (Reader reader : readers.values()) {
            for (Reading reading : reader.byName.values()) {
                reading.hadBatch &= ~(1L << consumer);
                reading.hadEnd &= ~(1L << consumer);
            }
        }
    }

    /** Call before a partition is cleared. The client that clears it is past its batches. */
    public void onClear(Session clearer, Partition partition) {
        if (partitions.isSealed(partition)) {
            readingOf(clearer, partition).hadBatch = 0;
            remember(cleared, partition.name, new Cleared(partition, clears++));
        }
    }

    public boolean owesEnd(Session taker, ConsumerState consumer) {
        if (cleared.isEmpty()) {
            return false;
        }
        String named = taker.take.partition();
        return named == null ? owesEndOfAll(taker, consumer) : missed(taker, named) != null;
    }

    /** A consumer that lists its partitions outright ends once all of them have. */
    private boolean owesEndOfAll(Session taker, ConsumerState consumer) {
        List<String> names = consumer.spec.partitions();
        boolean owesAny = false;
        for (int i = 0; i < names.size(); i++) {
            Partition known = partitions.find(names.get(i));
            if (!Partition.isName(names.get(i))
                    || (known == null ? missed(taker, names.get(i)) == null : !partitions.isSealed(known))) {
                return false;
            }
            owesAny |= known == null;
        }
        return owesAny
                && consumer.remaining() == 0
                && consumer.shares.all().allMatch(consumer.shares::isOfAClearedPartition);
    }

    public void onLent(Session taker, Partition partition) {
        if (taker.take.partition() != null) {
            readingOf(taker, partition).hadBatch |= 1L << taker.take.consumer();
        }
    }

    /** Call whenever a take is told the end, whether or not it was owed. */
    public void onEnd(Session taker, ConsumerState consumer) {
        String named = taker.take.partition();
        for (String name : named == null ? consumer.spec.partitions() : List.of(named)) {
            Partition missed = missed(taker, name);
            Partition ended = missed == null ? partitions.find(name) : missed;
            if (ended != null) {
                readingOf(taker, ended).hadEnd |= 1L << consumer.index;
            }
        }
    }

    /** A worker that had no batch of it goes straight on to a new partition of the same name, if there is one. */
    private @Nullable Partition missed(Session taker, String name) {
        Cleared latest = cleared.get(name);
        Reader reader = readerOf(taker);
        if (latest == null || latest.number < reader.clearsBefore) {
            return null;
        }
        Reading reading = reader.byName.get(name);
        long consumer = reading != null && reading.partition.equals(latest.partition) ? 1L << taker.take.consumer() : 0;
        boolean hadBatch = reading != null && (reading.hadBatch & consumer) != 0;
        boolean hadEnd = reading != null && (reading.hadEnd & consumer) != 0;
        boolean isOwed = hadEnd ? taker.has(CommandLayout.CONFIRMS) : hadBatch || partitions.find(name) == null;
        return isOwed ? latest.partition : null;
    }

    private Reading readingOf(Session taker, Partition partition) {
        Reading reading = readerOf(taker).byName.get(partition.name);
        if (reading == null || !reading.partition.equals(partition)) {
            reading = new Reading(partition);
            remember(readerOf(taker).byName, partition.name, reading);
        }
        return reading;
    }

    private Reader readerOf(Session taker) {
        return Objects.requireNonNull(readers.get(taker));
    }

    private static <T> void remember(SequencedMap<String, T> latest, String name, T value) {
        latest.putLast(name, value);
        if (latest.size() > Limits.PARTITIONS) {
            latest.pollFirstEntry();
        }
    }
}
