package io.headrace.internal.command;

import io.headrace.internal.delivery.MissedEnds;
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
import org.jspecify.annotations.Nullable;

/** Finds the partitions that commands name, and seals and clears them. */
public final class PartitionCommands {
    private final StoreSpec spec;
    private final Catalog catalog;
    private final Journal journal;
    private final Partitions partitions;
    private final MissedEnds missedEnds;
    private final Sweeps sweeps;
    private final Changes changes;

    public PartitionCommands(
            Tables tables, Partitions partitions, MissedEnds missedEnds, Sweeps sweeps, Changes changes) {
        this.partitions = partitions;
        this.missedEnds = missedEnds;
        this.sweeps = sweeps;
        this.changes = changes;
        spec = tables.spec();
        catalog = tables.catalog();
        journal = tables.journal();
    }

    /** A partition that somebody reads, which a step must {@linkplain Partitions#open open}. Null if no row is free. */
    @Nullable
    Partition findOrDraft(String name) {
        Partition known = partitions.find(name);
        if (known != null && known.hasReaders()) {
            return known;
        }
        if (spec.consumers().stream().noneMatch(consumer -> Partition.reads(consumer.partitions(), name))) {
            throw RefusalException.badInput("no consumer reads " + Partition.describe(name) + "; they read "
                    + spec.consumers().stream()
                            .flatMap(consumer -> consumer.partitions().stream())
                            .distinct()
                            .toList());
        }
        return partitions.isFull() ? null : partitions.draft(name);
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
