package io.headrace.internal.machine;

import io.headrace.internal.command.AbortCommand;
import io.headrace.internal.command.AckCommand;
import io.headrace.internal.command.AmendCommand;
import io.headrace.internal.command.ChunkCheck;
import io.headrace.internal.command.Command;
import io.headrace.internal.command.DefineCommand;
import io.headrace.internal.command.DropCommand;
import io.headrace.internal.command.GroupNumbers;
import io.headrace.internal.command.JobCommands;
import io.headrace.internal.command.LineupCommands;
import io.headrace.internal.command.LookupCommands;
import io.headrace.internal.command.MeasureCommand;
import io.headrace.internal.command.NewSamples;
import io.headrace.internal.command.PartitionCommands;
import io.headrace.internal.command.PlanCommands;
import io.headrace.internal.command.PriorityWrites;
import io.headrace.internal.command.PublishCommands;
import io.headrace.internal.command.PutCommand;
import io.headrace.internal.command.PutEpisodes;
import io.headrace.internal.command.PutGroups;
import io.headrace.internal.command.Rehearsal;
import io.headrace.internal.command.ReleaseCommand;
import io.headrace.internal.command.RenewCommand;
import io.headrace.internal.command.ReserveCommand;
import io.headrace.internal.command.RestoreCommand;
import io.headrace.internal.command.ScanCommands;
import io.headrace.internal.command.SnapshotCommand;
import io.headrace.internal.command.TakeCommand;
import io.headrace.internal.command.VoidVersions;
import io.headrace.internal.command.Write;
import io.headrace.internal.delivery.DrawPrefetcher;
import io.headrace.internal.delivery.Loans;
import io.headrace.internal.delivery.ManifestWriter;
import io.headrace.internal.delivery.MissedEnds;
import io.headrace.internal.delivery.RankWorkers;
import io.headrace.internal.delivery.Takers;
import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.diagnose.FullnessWarning;
import io.headrace.internal.env.Clock;
import io.headrace.internal.env.Environment;
import io.headrace.internal.flow.Activity;
import io.headrace.internal.flow.Departures;
import io.headrace.internal.flow.Drafts;
import io.headrace.internal.flow.Evictor;
import io.headrace.internal.flow.HeldPages;
import io.headrace.internal.flow.Placement;
import io.headrace.internal.flow.PutGate;
import io.headrace.internal.flow.ShortBatches;
import io.headrace.internal.flow.StallWatch;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.pace.Plans;
import io.headrace.internal.samples.Ages;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Episodes;
import io.headrace.internal.samples.Keys;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.samples.OrphanGroups;
import io.headrace.internal.samples.Retained;
import io.headrace.internal.samples.Sweeps;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.session.Turns;
import io.headrace.internal.table.Tables;
import org.jspecify.annotations.Nullable;

/** Makes the parts of a state machine, each from those before it, and says which command each opcode is. */
final class Parts {
    final Clock clock;
    final Chores chores;
    final Crews crews;
    final Turns turns;
    final Sessions sessions;
    final Changes changes = new Changes();
    final Occupancy occupancy;
    final Partitions partitions;
    final Groups groups;
    final Consumers consumers;
    final Keys keys;
    final Ledger ledger;
    final Sweeps sweeps;
    final OrphanGroups orphans;
    final Loans loans;
    final Takers takers;
    final RankWorkers ranks;
    final MissedEnds missedEnds;
    final DrawPrefetcher prefetcher;
    final UpstreamWatch upstream;
    final Departures departures;
    final StallWatch stall;
    final PutGate gate;
    final ShortBatches shortBatches;
    final VoidVersions voidVersions;
    final Plans plans;

    final RestoreCommand restore;
    private final Ages ages;
    private final Episodes episodes;
    private final GroupNumbers groupNumbers;
    private final PartitionCommands named;
    private final DefineCommand define;
    private final TableRoom room;
    private final Explanations explanations;
    private final @Nullable Command[] commands = new Command[CommandLayout.OPCODE_MASK + 1];

    Parts(Tables tables, Environment environment, long nowNs) {
        clock = new Clock(environment);
        clock.advanceTo(nowNs);
        chores = new Chores(environment);
        room = new TableRoom(tables, chores);
        crews = new Crews(tables, clock);
        turns = new Turns(clock);
        sessions = new Sessions(tables.catalog(), crews, turns);

        occupancy = new Occupancy(tables);
        partitions = new Partitions(tables);
        groups = new Groups(tables, partitions);
        consumers = new Consumers(tables, partitions, groups, occupancy, clock);
        ages = new Ages(tables, occupancy, clock);
        keys = new Keys(tables, chores, environment);
        ledger =
                new Ledger(tables, partitions, groups, consumers, occupancy, keys, ages, new Retained(tables), changes);
        episodes = new Episodes(tables, ledger);
        sweeps = new Sweeps(tables, partitions, groups, consumers, occupancy, ledger, ages, episodes, changes, clock);
        orphans = new OrphanGroups(tables, partitions, groups, ledger, clock, environment);

        loans = new Loans(tables, consumers, ledger, changes, clock, environment);
        missedEnds = new MissedEnds(partitions);
        ranks = new RankWorkers(tables.journal(), consumers, changes);
        takers = new Takers(tables.partitions(), partitions, consumers, sessions, loans, crews, missedEnds);
        prefetcher = new DrawPrefetcher(tables.fields(), consumers);

        explanations = new Explanations(tables, groups, consumers, keys, clock);
        upstream = new UpstreamWatch(tables, consumers, sessions, crews, takers, ranks, changes, clock, explanations);
        departures = new Departures(tables.journal(), upstream, ranks, orphans, episodes);
        Activity activity = new Activity(tables.holds(), consumers, sessions, turns);
        stall = new StallWatch(
                tables, consumers, ledger.retained(), sessions, turns, activity, changes, clock, explanations);
        shortBatches = new ShortBatches(consumers, crews);
        gate = new PutGate(
                consumers,
                sessions,
                shortBatches,
                turns,
                activity,
                new Drafts(tables.holds(), sessions),
                stall,
                changes,
                clock);
        plans = new Plans(tables, consumers, sessions, crews, gate, changes, clock);

        voidVersions = new VoidVersions(tables.catalog(), sessions);
        groupNumbers = new GroupNumbers(tables, occupancy, room);
        named = new PartitionCommands(tables, partitions, missedEnds, sweeps, changes, environment);
        define = new DefineCommand(tables, chores, environment);
        addWrites(tables, environment, addReads(tables));
        restore = addControls(tables, environment);
    }

    /** Works out all that derives from the samples, in parts that know of none. */
    void rebuild() {
        for (ConsumerState consumer : consumers.all()) {
            loans.rebuild(consumer);
        }
        ledger.rebuild();
        orphans.rebuild();
    }

    private void rebuildAfterRestore() {
        partitions.load();
        groups.loadDropped();
        groupNumbers.forget();
        keys.refill();
        consumers.follow(true);
        rebuild();
        sweeps.onAnyEnded();
    }

    /** Throws {@link MalformedException} for a number that is no opcode. */
    Command command(int opcode) {
        Command command = commands[opcode];
        if (command == null) {
            throw new MalformedException("the opcode " + opcode);
        }
        return command;
    }

    private void addWrites(Tables tables, Environment environment, TakeCommand take) {
        ReadyQueue byAge = ledger.byAge();
        HeldPages held = new HeldPages(tables, ledger.retained());
        Evictor evictor =
                byAge == null ? null : new Evictor(tables, byAge, partitions, consumers, occupancy, ledger, held);
        FullnessWarning warning = new FullnessWarning(environment, tables.spec().whenFull());
        Placement placement = new Placement(tables, consumers, stall);
        Write write = new Write(
                tables, voidVersions, ledger, upstream, room, new Rehearsal(tables.pages(), held, placement, stall));
        ChunkCheck chunks = new ChunkCheck(tables, partitions, consumers, write);
        PriorityWrites priorities = new PriorityWrites(tables, consumers, room);
        PutGroups putGroups = new PutGroups(tables, groups, ledger, room, groupNumbers);
        NewSamples samples = new NewSamples(
                tables,
                partitions,
                ages,
                ledger,
                consumers,
                occupancy,
                keys,
                write,
                chunks,
                putGroups,
                new PutEpisodes(tables, ledger.steps(), room),
                priorities,
                room,
                clock);

        SnapshotCommand snapshot = new SnapshotCommand(tables, ledger, occupancy, chores, environment);
        commands[CommandLayout.SNAPSHOT] = snapshot;
        commands[CommandLayout.DEFINE] = define;
        commands[CommandLayout.RESERVE] =
                new ReserveCommand(tables, placement, evictor, gate, snapshot, room, stall, warning, changes);
        commands[CommandLayout.PUT] =
                new PutCommand(tables, partitions, occupancy, samples, named, gate, evictor, stall, warning, crews);
        commands[CommandLayout.AMEND] = new AmendCommand(tables.slots(), write, chunks);
        commands[CommandLayout.ACK] =
                new AckCommand(tables, consumers, ledger, loans, write, chunks, priorities, take, room);
        commands[CommandLayout.PRIORITIZE] = priorities;
        commands[CommandLayout.DROP] = new DropCommand(tables.slots(), ledger, occupancy, room);
        commands[CommandLayout.SEAL] = named::seal;
        commands[CommandLayout.CLEAR] = named::clear;
        commands[CommandLayout.FINISH] = named::finish;
    }

    private TakeCommand addReads(Tables tables) {
        ManifestWriter manifest = new ManifestWriter(tables, partitions, room);
        ScanCommands scans = new ScanCommands(tables, partitions, occupancy, manifest);
        PublishCommands published = new PublishCommands(tables, voidVersions, manifest, room, changes);
        LookupCommands lookup = new LookupCommands(tables, keys, manifest);
        TakeCommand take = new TakeCommand(
                tables,
                consumers,
                partitions,
                takers,
                ranks,
                loans,
                manifest,
                prefetcher,
                room,
                upstream,
                explanations,
                crews,
                clock);
        commands[CommandLayout.TAKE] = take;
        commands[CommandLayout.RELEASE] = new ReleaseCommand(tables.holds(), loans);
        commands[CommandLayout.RENEW] = new RenewCommand(tables.holds(), loans);
        commands[CommandLayout.DESCRIBE] = lookup::describe;
        commands[CommandLayout.FIND] = lookup::find;
        commands[CommandLayout.PRESENT] = lookup::present;
        commands[CommandLayout.GET] = (session, in, reply) ->
                session.has(CommandLayout.PAGE) ? scans.page(session, in, reply) : lookup.get(session, in, reply);
        commands[CommandLayout.LIST] = scans::list;
        commands[CommandLayout.PUBLISH] = published::publish;
        commands[CommandLayout.LATEST] = published::latest;
        return take;
    }

    private RestoreCommand addControls(Tables tables, Environment environment) {
        JobCommands job = new JobCommands(tables, voidVersions, changes, consumers, occupancy, upstream, explanations);
        PlanCommands pacing = new PlanCommands(consumers, gate, room, plans);
        commands[CommandLayout.ADVANCE] = job::advance;
        commands[CommandLayout.JOIN] = job::join;
        commands[CommandLayout.FAIL] = job::fail;
        commands[CommandLayout.ABORT] = new AbortCommand(crews, departures, upstream);
        commands[CommandLayout.PACE] = pacing::pace;
        commands[CommandLayout.REFILL] = pacing::refill;
        commands[CommandLayout.MEASURE] = new MeasureCommand(tables.catalog(), consumers, sessions, crews, clock);
        commands[CommandLayout.AWAIT] = (session, in, reply) -> session.has(CommandLayout.FOR_CHANGE)
                ? job.awaitChange(session, in, reply)
                : job.awaitVersion(session, in, reply);
        LineupCommands lineup = new LineupCommands(
                tables,
                partitions,
                groups,
                consumers,
                occupancy,
                ledger,
                loans,
                ranks,
                missedEnds,
                crews,
                room,
                chores);
        commands[CommandLayout.ENLIST] = lineup::enlist;
        commands[CommandLayout.RETIRE] = lineup::retire;
        RestoreCommand restoring = new RestoreCommand(
                tables,
                occupancy,
                consumers,
                partitions.unnamed(),
                groups,
                lineup,
                define,
                named,
                job,
                episodes,
                room,
                chores,
                environment,
                this::rebuildAfterRestore);
        commands[CommandLayout.RESTORE] = restoring;
        return restoring;
    }
}
