package io.headrace.internal.command;

import io.headrace.internal.diagnose.FullnessWarning;
import io.headrace.internal.flow.Evictor;
import io.headrace.internal.flow.PutGate;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.Turns;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds samples, once the store has room for them and every limit lets them through. */
public final class PutCommand implements Command, Step {
    private final Slots slots;
    private final Catalog catalog;
    private final Partitions partitions;
    private final Occupancy occupancy;
    private final NewSamples samples;
    private final PartitionCommands partitionCommands;
    private final PutGate gate;
    private final @Nullable Evictor evictor;
    private final StallWatch stall;
    private final FullnessWarning warning;
    private final Crews crews;
    private final Step evictFirst = this::evictFirst;
    private Partition partition;

    public PutCommand(
            Tables tables,
            Partitions partitions,
            Occupancy occupancy,
            NewSamples samples,
            PartitionCommands partitionCommands,
            PutGate gate,
            @Nullable Evictor evictor,
            StallWatch stall,
            FullnessWarning warning,
            Crews crews) {
        this.partitions = partitions;
        this.occupancy = occupancy;
        this.samples = samples;
        this.partitionCommands = partitionCommands;
        this.gate = gate;
        this.evictor = evictor;
        this.stall = stall;
        this.warning = warning;
        this.crews = crews;
        slots = tables.slots();
        catalog = tables.catalog();
        partition = partitions.unnamed();
    }

    static void requireUnsealed(Catalog catalog) {
        if (catalog.isSealed()) {
            throw new RefusalException(CommandLayout.SEALED, "the store is sealed, and takes no more puts");
        }
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        int rows = in.getCount(Limits.BATCH);
        requireUnsealed(catalog);
        Outcome obstacle = samples.decodeFacts(session, in, rows);
        if (obstacle != null) {
            return obstacle;
        }
        String name = session.has(CommandLayout.HAS_PARTITION) ? session.readPartition(in) : "";
        boolean isUpsert = session.has(CommandLayout.UPSERT);
        Partition found = isUpsert && name.isEmpty() ? partitions.unnamed() : partitionCommands.findOrDraft(name);
        if (found == null) {
            return partitionCommands.makeWay();
        }
        partition = found;
        if (partitions.isSealed(partition)) {
            throw new RefusalException(CommandLayout.SEALED, partition + " is sealed, and takes no more puts");
        }
        if (isUpsert) {
            // How many samples it makes depends on its keys.
            samples.decodeValues(session, in);
            obstacle = samples.checkValues(session, partition);
            if (obstacle != null) {
                return obstacle;
            }
            rows = samples.count();
            if (rows > 0) {
                partitionCommands.requireKept(name);
            }
        }
        // A put that only adds to groups may pass the gate and other puts: the consumer could be waiting for just
        // those.
        boolean isUrgent = samples.checkFacts(session, partition) || rows == 0;
        ConsumerState gatekeeper = isUrgent ? null : gate.shutBy(session, partition, rows);
        boolean fits = gatekeeper == null
                && (evictor != null
                        ? evictor.canFreeSlots(rows)
                        : rows <= occupancy.freeSlots() && (isUrgent || !gate.mustLeaveRoom(session, Turns.SLOTS)));
        if (!fits && session.waiting() == Outcome.AWAIT_ROOM) {
            return await(session, rows, gatekeeper);
        }
        if (!isUpsert) {
            samples.decodeValues(session, in);
        }
        requireEverFits(rows);
        obstacle = isUpsert ? null : samples.checkValues(session, partition);
        if (obstacle != null) {
            return obstacle;
        }
        Step step = isUpsert && rows > occupancy.freeSlots() ? evictFirst : this;
        return fits ? Step.unless(samples.makeRoom(session, partition, reply), step) : await(session, rows, gatekeeper);
    }

    /** A sample that an upsert was to amend goes only with its group, or if no other can. It must then make that key too. */
    private Outcome evictFirst(Session session, Encoder reply) {
        Objects.requireNonNull(evictor).freeSlots(samples.count(), samples.amended());
        return Outcome.AGAIN;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        if (evictor != null) {
            evictor.freeSlots(samples.count());
        }
        partitions.open(partition);
        partitions.countPut(partition, samples.count());
        reply.putIds(samples.add(session, partition));
        crews.onPut(session);
        warning.checkSlots(occupancy.size(), slots.capacity());
        return Outcome.DONE;
    }

    private void requireEverFits(int rows) {
        if (rows > slots.capacity()) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL,
                    "a put of " + rows + " samples can never fit in a store of " + slots.capacity()
                            + ". Raise `capacity` or put fewer at a time");
        }
        if (catalog.nextId() > Long.MAX_VALUE - slots.idsPerPut()) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL, "the store has used all its ids; lower `capacity` to allow more puts");
        }
    }

    private Outcome await(Session session, int rows, @Nullable ConsumerState gatekeeper) {
        if (gatekeeper == null) {
            warning.checkSlots((long) occupancy.size() + rows, slots.capacity());
        }
        if (stall.mayWait(session, gatekeeper == null ? Turns.SLOTS : gatekeeper.index)) {
            return Outcome.AWAIT_ROOM;
        }
        if (gatekeeper != null) {
            throw gate.refusal(gatekeeper, rows);
        }
        throw stall.full(
                "this put has " + rows + " samples, and " + occupancy.size() + " of " + slots.capacity() + " are live"
                        + (rows <= occupancy.freeSlots() ? ", with an earlier put waiting for the rest" : ""),
                "capacity");
    }
}
