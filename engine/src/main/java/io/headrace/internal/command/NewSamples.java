package io.headrace.internal.command;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.Region;
import io.headrace.internal.samples.Ages;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Keys;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.samples.OrphanGroups;
import io.headrace.internal.select.BirthOrder;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.SlotColumns;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import org.jspecify.annotations.Nullable;

/** The rows of a put. They are staged in free slots, where nobody looks, so only their live bits are logged. */
public final class NewSamples {
    private final Slots slots;
    private final Catalog catalog;
    private final SlotColumns columns;
    private final SlotColumn partitionOf;
    private final SlotColumn producerOf;
    private final Ledger ledger;
    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Keys keys;
    private final Write write;
    private final ChunkCheck chunks;
    private final PutGroups groups;
    private final PutEpisodes episodes;
    private final PriorityWrites priorities;
    private final TableRoom room;
    private final Clock clock;
    private final Ages ages;
    private final Upserts upserts;
    private final BirthOrder birthOrder = new BirthOrder();
    private final IdRuns bySlot = new IdRuns();
    private final IdRuns byRow = new IdRuns();
    private long[] idOfRow = {};
    private Region command;
    private long birthsAt;
    private int rows;
    /** The rows that make samples: all, unless it is an upsert. */
    private int count;

    private boolean hasIds;
    /** The row that goes in each of the slots; null if they go in row order. */
    private int @Nullable [] order;

    private byte @Nullable [][] newKeys;

    public NewSamples(
            Tables tables,
            Partitions partitions,
            Ages ages,
            Ledger ledger,
            Consumers consumers,
            Occupancy occupancy,
            Keys keys,
            Write write,
            ChunkCheck chunks,
            PutGroups groups,
            PutEpisodes episodes,
            PriorityWrites priorities,
            TableRoom room,
            Clock clock) {
        this.ledger = ledger;
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.keys = keys;
        this.write = write;
        this.chunks = chunks;
        this.groups = groups;
        this.episodes = episodes;
        this.priorities = priorities;
        this.room = room;
        this.clock = clock;
        slots = tables.slots();
        this.ages = ages;
        upserts = new Upserts(slots, partitions, keys, write, chunks);
        catalog = tables.catalog();
        columns = tables.columns();
        partitionOf = columns.of(Fact.PARTITION);
        producerOf = columns.of(Fact.PRODUCER);
        command = tables.storage().scratch(0);
    }

    int count() {
        return count;
    }

    /** Returns the wait that they need, or null. */
    @Nullable
    Outcome decodeFacts(Session session, Decoder in, int rowCount) {
        rows = rowCount;
        count = rowCount;
        command = in.memory();
        birthsAt = in.skip(session.has(CommandLayout.HAS_BIRTHS) ? (long) rows * Long.BYTES : 0);
        Outcome obstacle = groups.decode(session, in, rows);
        priorities.decode(in, session.has(CommandLayout.HAS_PRIORITIES) ? rows : 0);
        episodes.decode(session, in, rows);
        return obstacle;
    }

    /** Returns whether every sample joins a group that has begun. */
    boolean checkFacts(Session session, Partition partition) {
        episodes.check(session, partition, count);
        return groups.check(partition, count, count == rows ? null : upserts.newRows());
    }

    /** The live samples that an upsert names. Read only. */
    IdRuns amended() {
        return upserts.live();
    }

    void decodeValues(Session session, Decoder in) {
        write.decode(session, in, rows, true);
    }

    /** Returns the wait for the key index, or null. */
    @Nullable
    Outcome checkValues(Session session, Partition partition) {
        boolean isUpsert = session.has(CommandLayout.UPSERT);
        MalformedException.require(
                !isUpsert || ((write.hasKeys() || rows == 0) && !session.has(CommandLayout.HAS_BIRTHS)),
                "an upsert with births, or no keys");
        chunks.ofPut(partition, rows);
        newKeys = null;
        if (write.hasKeys()) {
            if (!keys.isReady()) {
                return keys.load(session);
            }
            newKeys = write.keys();
            keys.requireNew(newKeys, isUpsert);
            if (isUpsert) {
                upserts.find(newKeys, session.has(CommandLayout.HAS_PARTITION) ? partition : null);
                count = upserts.newCount();
            }
        }
        return null;
    }

    /** What must happen before {@link #add}; null if nothing. Slots that are yet to be evicted could lie anywhere. */
    @Nullable
    Outcome makeRoom(Session session, Partition partition, Encoder reply) {
        hasIds = count <= occupancy.freeSlots();
        if (hasIds) {
            occupancy.chooseIds(count, bySlot);
        }
        int runs = hasIds ? bySlot.runs() : count;
        boolean isShuffled = session.has(CommandLayout.HAS_BIRTHS) && birthOrder.sort(command, birthsAt, rows);
        order = isShuffled ? birthOrder.rows() : count < rows ? upserts.newRows() : null;
        Outcome obstacle = partition.row == 0 ? null : room.inColumn(session, partitionOf);
        if (obstacle == null) {
            obstacle = groups.makeRoom(session, partition);
        }
        if (obstacle == null) {
            obstacle = episodes.makeRoom(session);
        }
        if (obstacle == null) {
            long toAmend = (long) (rows - count) * write.journalWordsPerRow() + write.journalWordsIfVoid(rows);
            obstacle = write.makeRoom(
                    session,
                    3L * runs
                            + rows / Long.SIZE
                            + groups.journalWords(partition, !hasIds)
                            + episodes.journalWords()
                            + toAmend);
        }
        if (count < rows) {
            write.spare(session, amended());
        }
        long replyBytes = Integer.BYTES + (long) (order != null ? rows : runs) * HoldLayout.RUN_BYTES;
        return obstacle == null ? session.unlessReplyFits(replyBytes, reply) : obstacle;
    }

    /** There must be enough free slots. Returns the ids, in the order of the rows. */
    IdRuns add(Session session, Partition partition) {
        if (!hasIds) {
            occupancy.chooseIds(count, bySlot);
        }
        write.begin();
        IdRuns ids = order == null ? bySlot : inRowOrder(order);
        if (newKeys != null) {
            ids.expand(idsOfRows());
            for (int place = 0; place < count; place++) {
                int row = order == null ? place : order[place];
                keys.add(newKeys[row], idOfRow[row]);
            }
        }
        write.stage(bySlot, order);
        for (int run = 0, place = 0; run < bySlot.runs(); place += bySlot.count(run++)) {
            int from = slots.slotOf(bySlot.firstId(run));
            stageFacts(session, partition, from, from + bySlot.count(run), place);
        }
        if (episodes.areGiven()) {
            ids.expand(idsOfRows());
            episodes.link(session, partition, idOfRow);
        }
        for (int run = 0; run < bySlot.runs(); run++) {
            ledger.add(partition, bySlot.firstId(run), bySlot.count(run));
        }
        groups.followDrops(partition, bySlot);
        catalog.setNextId(catalog.nextId() + slots.idsPerPut());
        write.dropIfVoid(ids);
        catalog.countPut(count);
        if (count > 0 && !catalog.hasLaterStages() && !consumers.areSatisfiedBy(partition, write.fields())) {
            catalog.noteLaterStage();
        }
        write.finishPut(session);
        return ids;
    }

    /** @param place how many of the put's slots come before these */
    private void stageFacts(Session session, Partition partition, int from, int to, int place) {
        if (session.has(CommandLayout.HAS_BIRTHS)) {
            slots.stageBirths(from, to - from, birthOrder.births(), place);
        } else {
            slots.stageBirth(from, to - from, clock.nowNs());
        }
        columns.clear(from, to);
        ages.stage(from, to);
        partitionOf.stage(from, to, partition.row);
        producerOf.stage(from, to, OrphanGroups.producer(session.place));
        write.version().stage(from, to);
        groups.stage(from, to, place, order);
        priorities.stage(from, to, place, order);
    }

    /** The rows of an upsert that make no sample amend theirs here. */
    private IdRuns inRowOrder(int[] rowOfPlace) {
        long[] ids = idsOfRows();
        if (count < rows) {
            upserts.amend(ids);
        }
        for (int run = 0, place = 0; run < bySlot.runs(); place += bySlot.count(run++)) {
            for (int i = 0; i < bySlot.count(run); i++) {
                ids[rowOfPlace[place + i]] = bySlot.firstId(run) + i;
            }
        }
        byRow.set(ids, rows);
        return byRow;
    }

    private long[] idsOfRows() {
        if (idOfRow.length < rows) {
            idOfRow = new long[rows];
        }
        return idOfRow;
    }
}
