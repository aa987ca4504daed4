package io.headrace.internal.command;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.delivery.MissedEnds;
import io.headrace.internal.delivery.RankWorkers;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.os.Region;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.BatchRoom;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds and removes consumers while the store serves. The files of a change are made first, and one word commits it. */
public final class LineupCommands {
    /** The files that a chore has made, for one lineup to follow that of this serial. */
    private record Prepared(
            long serial,
            List<Integer> numbers,
            String specText,
            @Nullable Region consumerFile) {}

    private final Tables tables;
    private final Slots slots;
    private final Fields fields;
    private final Partitions partitions;
    private final Groups groups;
    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Ledger ledger;
    private final Loans loans;
    private final RankWorkers ranks;
    private final MissedEnds missedEnds;
    private final Crews crews;
    private final TableRoom room;
    private final Chores chores;
    private @Nullable Prepared prepared;

    public LineupCommands(
            Tables tables,
            Partitions partitions,
            Groups groups,
            Consumers consumers,
            Occupancy occupancy,
            Ledger ledger,
            Loans loans,
            RankWorkers ranks,
            MissedEnds missedEnds,
            Crews crews,
            TableRoom room,
            Chores chores) {
        this.tables = tables;
        this.partitions = partitions;
        this.groups = groups;
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.ledger = ledger;
        this.loans = loans;
        this.ranks = ranks;
        this.missedEnds = missedEnds;
        this.crews = crews;
        this.room = room;
        this.chores = chores;
        slots = tables.slots();
        fields = tables.fields();
    }

    /** A consumer that the store has already, with the same options, is left as it is: the call may be a restarted job's. */
    public Step enlist(Session session, Decoder in, Encoder reply) {
        ConsumerSpec wanted = SpecText.readConsumer(in.getText(Limits.META_BYTES));
        in.expectEnd();
        int place = tables.lineup().placeOf(wanted.name());
        if (place < 0) {
            return add(session, wanted, Outcome.DONE);
        }
        if (!tables.spec().consumers().get(place).equals(wanted)) {
            throw RefusalException.badInput(
                    "the store has a consumer `" + wanted.name() + "` with other options; remove it first");
        }
        return Outcome.DONE;
    }

    public Step retire(Session session, Decoder in, Encoder reply) {
        String name = Arguments.name("a consumer's name", in);
        in.expectEnd();
        int place = tables.lineup().placeOf(name);
        if (place < 0) {
            throw RefusalException.badInput(
                    "the store has no consumer `" + name + "`; it has " + namesIn(tables.spec()));
        }
        return remove(session, place, Outcome.DONE);
    }

    /** The next change that leads to these consumers, going by their names; null if none is needed. */
    @Nullable
    Step toward(Session session, StoreSpec target) {
        List<String> wanted = namesIn(target);
        for (ConsumerSpec consumer : target.consumers()) {
            if (tables.lineup().placeOf(consumer.name()) < 0) {
                return add(session, consumer, Outcome.AGAIN);
            }
        }
        for (ConsumerSpec consumer : tables.spec().consumers()) {
            if (!wanted.contains(consumer.name())) {
                return remove(session, tables.lineup().placeOf(consumer.name()), Outcome.AGAIN);
            }
        }
        return null;
    }

    private static List<String> namesIn(StoreSpec spec) {
        return spec.consumers().stream().map(ConsumerSpec::name).toList();
    }

    private Step add(Session session, ConsumerSpec consumer, Outcome outcome) {
        Lineup next = tables.lineup().with(consumer, tables.lineupSerial() + 1);
        requireFit(consumer, next.spec());
        int number = next.numbers().getLast();
        Outcome obstacle = room.inJournal(session, Tables.journalWordsToGiveBack(next.spec()));
        for (ColumnName column : ColumnName.neededBy(consumer, Lineup.rowOf(number))) {
            obstacle =
                    obstacle == null ? room.inColumn(session, tables.columns().named(column)) : obstacle;
        }
        return Step.unless(obstacle == null ? prepare(session, next, true) : obstacle, (_, _) -> {
            Region file = Objects.requireNonNull(Objects.requireNonNull(prepared).consumerFile);
            ConsumerTable table = tables.newConsumer(number, consumer, file);
            clearRow(table.row());
            next.spec().fieldNames().forEach(fields::reserve);
            stage(table);
            crews.begin(table);
            adopt(next, table);
            ranks.begin(consumers.get(table.row()));
            return outcome;
        });
    }

    private void requireFit(ConsumerSpec consumer, StoreSpec spec) {
        BatchRoom.require(spec, consumer);
        fields.names().forEach(name -> spec.requireUsable(name, fields.typeOf(fields.idOf(name))));
        if (Stream.concat(fields.names().stream(), spec.fieldNames().stream())
                        .distinct()
                        .count()
                > Limits.FIELDS) {
            throw RefusalException.badInput(
                    "a store can have at most " + Limits.FIELDS + " fields, and " + consumer.name() + " names more");
        }
        for (Partition partition : partitions.all()) {
            if ((partition.size() > 0 || groups.hasDropped(partition))
                    && Partition.groupSizeIn(spec, partition.name) != partition.groupSize) {
                throw RefusalException.badInput("the samples in " + partition + " were put "
                        + (partition.hasGroups()
                                ? "in groups of " + partition.groupSize
                                : "with no consumer that takes groups")
                        + ", so " + consumer.name() + " cannot read them with a group_size of " + consumer.groupSize());
            }
        }
    }

    /** Forgets the row's last tenant. */
    private void clearRow(int row) {
        for (SlotColumn column : tables.columns().inUse()) {
            if (column.name().fact().scope() == Fact.Scope.CONSUMER
                    && column.name().owner() == row) {
                column.stage(0, occupancy.slotsEverUsed(), column.name().fact().absent());
            }
        }
        partitions.all().forEach(partition -> tables.partitions().forgetEndedFor(partition.row, row));
        tables.journal().commit();
    }

    /** A new consumer wants the live samples of its partitions, less those whose groups can no longer be whole. */
    private void stage(ConsumerTable table) {
        ConsumerSpec spec = table.spec();
        Set<Partition> read = partitions.all().stream()
                .filter(partition -> Partition.reads(spec.partitions(), partition.name))
                .collect(Collectors.toSet());
        int end = occupancy.slotsEverUsed();
        long wanted = 0;
        for (int from = slots.live().nextSet(0, end), to;
                from < end;
                from = slots.live().nextSet(to, end)) {
            Partition partition = partitions.of(from);
            to = spec.groupSize() > 1 ? from + 1 : slots.runEnd(from, end);
            boolean wants = read.contains(partition) && (spec.groupSize() == 1 || groups.mayBeTaken(partition, from));
            table.stage(from, to, !wants);
            wanted += wants ? to - from : 0;
        }
        table.words().set(ConsumerLayout.UNREAD, tables.catalog().putCount() - wanted);
        table.words().setReal(ConsumerLayout.BALANCE, spec.samplesPerInsert().orElse(0) * (double) wanted);
    }

    private Step remove(Session session, int place, Outcome outcome) {
        Lineup next = tables.lineup().without(place);
        ConsumerState consumer = consumers.get(tables.consumers().get(place).row());
        IdRuns halfDone = betweenTurns(consumer);
        Outcome obstacle = room.inJournal(
                session,
                loans.journalWordsToDisown(consumer)
                        + ledger.journalWordsToDrop(halfDone.rows())
                        + tables.droppedGroups().usedRows().length);
        return Step.unless(obstacle == null ? prepare(session, next, false) : obstacle, (_, _) -> {
            LiveRuns live = new LiveRuns(slots);
            for (live.of(halfDone); live.next(); ) {
                ledger.drop(live.from(), live.to(), DropCause.BY_CALLER);
            }
            loans.disown(consumer);
            missedEnds.forget(consumer.index);
            for (Partition partition : partitions.all()) {
                if (partition.hasGroups() && Partition.groupSizeIn(next.spec(), partition.name) == 1) {
                    groups.closeAll(partition);
                    groups.forget(partition);
                }
            }
            for (int client = 0; client < Limits.CLIENTS; client++) {
                tables.client(client).forgetWorksFor(consumer.index);
            }
            adopt(next, null);
            return outcome;
        });
    }

    /** The samples that a stage has begun and not finished, and that a later one would take for finished without it. */
    private IdRuns betweenTurns(ConsumerState stage) {
        IdRuns ids = new IdRuns();
        SlotColumn hadTurn = stage.table.hadTurn();
        for (int slot = 0; hadTurn.isInUse() && slot < occupancy.slotsEverUsed(); slot++) {
            if (slots.live().get(slot)
                    && hadTurn.get(slot) != 0
                    && !stage.table.done().get(slot)
                    && consumers.dependOn(stage, partitions.of(slot))) {
                ids.add(slots.id(slot), 1);
            }
        }
        return ids;
    }

    private void adopt(Lineup next, @Nullable ConsumerTable newcomer) {
        prepared = null;
        tables.adopt(next, newcomer);
        partitions.findReaders();
        groups.recount();
        for (ConsumerState consumer : consumers.follow(false)) {
            loans.rebuild(consumer);
            ledger.introduce(consumer);
        }
    }

    /** Null once the files are there. Of two changes that race, the one that is tried first has them made again. */
    private @Nullable Outcome prepare(Session session, Lineup next, boolean hasNewcomer) {
        long serial = tables.lineupSerial();
        String text = SpecText.write(next.spec());
        if (prepared != null
                && prepared.serial == serial
                && prepared.numbers.equals(next.numbers())
                && prepared.specText.equals(text)) {
            return null;
        }
        prepared = null;
        Callable<Prepared> work = () -> {
            tables.write(next, serial + 1);
            Region file = hasNewcomer
                    ? tables.createConsumerFile(Lineup.rowOf(next.numbers().getLast()))
                    : null;
            return new Prepared(serial, next.numbers(), text, file);
        };
        return chores.start(Chores.Kind.FILE, session, work, made -> prepared = made);
    }
}
