package io.headrace.internal.command;

import io.headrace.internal.delivery.MissedEnds;
import io.headrace.internal.diagnose.Misspellings;
import io.headrace.internal.env.Environment;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.Sweeps;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.Tables;
import io.headrace.spec.StoreSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the partitions that commands name, and seals and clears them. */
public final class PartitionCommands {
    private static final int MOST_WARNINGS = 16;

    private final Tables tables;
    private final Environment environment;
    private final Set<String> pointedOut = new HashSet<>();
    private final Catalog catalog;
    private final Journal journal;
    private final Partitions partitions;
    private final MissedEnds missedEnds;
    private final Sweeps sweeps;
    private final Changes changes;

    public PartitionCommands(
            Tables tables,
            Partitions partitions,
            MissedEnds missedEnds,
            Sweeps sweeps,
            Changes changes,
            Environment environment) {
        this.environment = environment;
        this.partitions = partitions;
        this.missedEnds = missedEnds;
        this.sweeps = sweeps;
        this.changes = changes;
        this.tables = tables;
        catalog = tables.catalog();
        journal = tables.journal();
    }

    /** A partition that somebody reads, which a step must {@linkplain Partitions#open open}. Null if no row is free. */
    @Nullable
    Partition findOrDraft(String name) {
        requireKept(name);
        Partition known = partitions.find(name);
        if (known != null) {
            return known;
        }
        pointOutIfMisspelled(name);
        return partitions.isFull() ? null : partitions.draft(name);
    }

    void requireKept(String name) {
        Partition known = partitions.find(name);
        StoreSpec spec = tables.spec();
        if (known == null ? Partition.keepsSamples(spec, name) : known.keepsSamples()) {
            return;
        }
        boolean isRead = spec.consumers().stream().anyMatch(consumer -> Partition.reads(consumer.partitions(), name));
        throw RefusalException.badInput(
                isRead
                        ? "only lossy consumers read " + Partition.describe(name)
                                + ", and they keep no sample alive: `retain` it, or add a consumer that is not lossy"
                        : "no consumer reads " + Partition.describe(name) + "; they read "
                                + spec.consumers().stream()
                                        .flatMap(consumer -> consumer.partitions().stream())
                                        .distinct()
                                        .toList()
                                + (spec.retain().isEmpty() ? "" : ", and the store retains " + spec.retain()));
    }

    /** Once for each name that it may be a misspelling of.  */
    private void pointOutIfMisspelled(String name) {
        Stream<String> earlier = partitions.named().stream().map(partition -> partition.name);
        Misspellings.nearestPartition(tables.spec(), name, earlier)
                .filter(nearest -> pointedOut.size() < MOST_WARNINGS && pointedOut.add(nearest))
                .ifPresent(nearest -> environment.warn(Misspellings.ofPartition(name, nearest)));
    }

    /** For a store that has no samples and no shares. It commits as it goes. */
    void forgetAll(Session session) {
        for (Partition partition : List.copyOf(partitions.named())) {
            clear(session, partition);
            journal.commit();
        }
        sweeps.run();
    }

    public Step finish(Session session, Decoder in, Encoder reply) {
        int producer = in.getInt();
        in.expectEnd();
        int producers = tables.spec()
                .producers()
                .orElseThrow(() -> RefusalException.badInput(
                        "`finish` needs a store that was made with `producers`; this one is ended by `seal`"));
        if (producer < 0 || producer >= producers) {
            throw RefusalException.badInput("the store's producers are 0 to " + (producers - 1) + ", not " + producer);
        }
        return (_, _) -> {
            catalog.noteFinished(producer);
            return IntStream.range(0, producers).allMatch(catalog::hasFinished) ? sealStore() : Outcome.DONE;
        };
    }

    /** Frees a row, by forgetting a partition that has no samples. */
    Step makeWay() {
        Partition empty = partitions.mostForgettable();
        if (empty == null) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL,
                    "this store can have " + partitions.named().size()
                            + " partitions at a time, and all of them have samples; clear one");
        }
        return (session, _) -> {
            clear(session, empty);
            journal.commit();
            sweeps.run();
            return Outcome.AGAIN;
        };
    }

    public Step seal(Session session, Decoder in, Encoder reply) {
        String name = session.has(CommandLayout.HAS_PARTITION) ? session.readPartition(in) : null;
        in.expectEnd();
        if (name == null) {
            return (_, _) -> sealStore();
        }
        Partition partition = findOrDraft(name);
        if (partition == null) {
            return makeWay();
        }
        return (_, _) -> {
            partitions.open(partition);
            return end(partition, PartitionLayout.SEALED);
        };
    }

    private Outcome sealStore() {
        catalog.seal();
        sweeps.onAnyEnded();
        changes.noteOpening();
        return Outcome.DONE;
    }

    public Step clear(Session session, Decoder in, Encoder reply) {
        Partition partition = partitions.find(session.readPartition(in));
        in.expectEnd();
        return partition == null ? Outcome.DONE : (_, _) -> clear(session, partition);
    }

    private Outcome clear(Session session, Partition partition) {
        missedEnds.onClear(session, partition);
        return end(partition, PartitionLayout.CLEARING);
    }

    private Outcome end(Partition partition, int state) {
        partitions.end(partition, state);
        sweeps.onEnded(partition);
        changes.noteOpening();
        return Outcome.DONE;
    }
}
