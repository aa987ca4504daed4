package io.headrace.internal.sequencer;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.LabelLayout;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.table.PartitionTable;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Names;
import java.util.List;

/** Finds and makes the partitions that commands name, and seals and clears them. */
final class PartitionCommands {
    private final Ledger ledger;
    private final Partitions partitions;
    private final PartitionTable table;
    private final Sessions sessions;
    private final Sweeps sweeps;
    private final LabelRoom labelRoom;

    PartitionCommands(Ledger ledger, Sessions sessions, Sweeps sweeps, LabelRoom labelRoom) {
        this.ledger = ledger;
        this.sessions = sessions;
        this.sweeps = sweeps;
        this.labelRoom = labelRoom;
        partitions = ledger.partitions;
        table = ledger.tables.partitions();
    }

    static String decodeName(Session session, Decoder in) {
        String name = session.partitionName.decode(in);
        return name.isEmpty() ? Names.check("a partition's name", name) : name;
    }

    /**
     * Finds a partition that somebody reads, or makes it and commits: an empty one is as good as none. The labels must
     * have room for it.
     */
    Partition open(String name) {
        Partition known = partitions.find(name);
        if (known != null && known.hasReaders()) {
            return known;
        }
        List<ConsumerSpec> consumers = ledger.tables.spec().consumers();
        if (consumers.stream().noneMatch(consumer -> Partition.reads(consumer, name))) {
            throw new RefusalException(
                    CommandLayout.BAD_INPUT,
                    "no consumer reads " + Partition.describe(name) + "; they read "
                            + consumers.stream()
                                    .flatMap(consumer -> consumer.partitions().stream())
                                    .distinct()
                                    .toList());
        }
        if (partitions.isFull()) {
            makeWay();
        }
        Partition partition = partitions.open(name);
        ledger.tables.journal().commit();
        return partition;
    }

    Outcome seal(Session session, Decoder in) {
        if (!session.has(CommandLayout.HAS_PARTITION)) {
            in.expectEnd();
            ledger.tables.catalog().seal();
            sweeps.onAnyEnded();
            ledger.noteEnding();
            return Outcome.DONE;
        }
        String name = decodeName(session, in);
        in.expectEnd();
        Outcome obstacle = labelRoom.make(session, LabelLayout.PARTITIONS);
        return obstacle != null ? obstacle : end(open(name), LabelLayout.SEALED);
    }

    Outcome clear(Session session, Decoder in) {
        Partition partition = partitions.find(decodeName(session, in));
        in.expectEnd();
        if (partition == null) {
            return Outcome.DONE;
        }
        for (int i = 0; partitions.isSealed(partition) && i < sessions.count(); i++) {
            Session taker = sessions.get(i);
            taker.hasMissedTheEnd |= taker.waiting == Outcome.AWAIT_BATCH && partition.name.equals(taker.partition);
        }
        return end(partition, LabelLayout.CLEARING);
    }

    private Outcome end(Partition partition, int state) {
        table.setState(partition.row, state);
        sweeps.onEnded(partition);
        ledger.noteEnding();
        return Outcome.DONE;
    }

    private void makeWay() {
        Partition empty = partitions.mostForgettable();
        if (empty == null) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL,
                    "this store can have " + partitions.named().size()
                            + " partitions at a time, and all of them have samples; clear one");
        }
        end(empty, LabelLayout.CLEARING);
        ledger.tables.journal().commit();
        sweeps.run();
    }
}
