package io.headrace.internal.sequencer;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.table.Catalog;

/** Finds the command for a call's opcode, and runs it. */
final class Commands implements Command {
    private final Catalog catalog;
    private final Command[] byOpcode = new Command[CommandLayout.REFILL + 1];

    Commands(
            Ledger ledger,
            Loans loans,
            Takers takers,
            Sweeps sweeps,
            Keys keys,
            Sessions sessions,
            Chores chores,
            UpstreamWatch upstream,
            StallWatch stall,
            Foresight foresight,
            Clock clock,
            Environment environment) {
        catalog = ledger.tables.catalog();
        Explanations explanations = new Explanations(ledger, clock);
        FullnessWarning warning =
                new FullnessWarning(environment, ledger.tables.spec().whenFull());
        Evictor evictor = ledger.byAge == null ? null : new Evictor(ledger, ledger.byAge, loans, clock);
        PutGate gate = new PutGate(ledger, sessions, stall);
        PriorityWrites priorities = new PriorityWrites(ledger, chores);
        PlanCommands plans = new PlanCommands(ledger, gate, chores);
        LabelRoom labelRoom = new LabelRoom(ledger.tables, chores);
        PartitionCommands partitions = new PartitionCommands(ledger, sessions, sweeps, labelRoom);
        Write write = new Write(ledger, upstream, chores, labelRoom);
        ManifestWriter manifest = new ManifestWriter(ledger, chores);
        LookupCommands lookup = new LookupCommands(ledger, keys, manifest);
        RemovalCommands removal = new RemovalCommands(ledger, loans, chores);
        StreamCommands stream = new StreamCommands(ledger, upstream, explanations);
        byOpcode[CommandLayout.DEFINE] = new DefineCommand(ledger, chores, environment);
        byOpcode[CommandLayout.RESERVE] = new ReserveCommand(ledger, chores, stall, explanations, warning, evictor);
        byOpcode[CommandLayout.PUT] = new PutCommand(
                ledger,
                write,
                keys,
                partitions,
                labelRoom,
                priorities,
                gate,
                evictor,
                sessions.crews,
                stall,
                warning,
                clock);
        byOpcode[CommandLayout.AMEND] = new AmendCommand(ledger, write);
        byOpcode[CommandLayout.TAKE] =
                new TakeCommand(ledger, loans, takers, manifest, chores, upstream, explanations, foresight, clock);
        byOpcode[CommandLayout.ACK] = new AckCommand(ledger, loans, write);
        byOpcode[CommandLayout.RELEASE] = (session, in, _) -> removal.release(session, in);
        byOpcode[CommandLayout.DROP] = removal::drop;
        byOpcode[CommandLayout.SEAL] = (session, in, _) -> partitions.seal(session, in);
        byOpcode[CommandLayout.CLEAR] = (session, in, _) -> partitions.clear(session, in);
        byOpcode[CommandLayout.ADVANCE] = (_, in, _) -> stream.advance(in);
        byOpcode[CommandLayout.JOIN] = stream::join;
        byOpcode[CommandLayout.FAIL] = (_, in, _) -> stream.fail(in);
        byOpcode[CommandLayout.FIND] = lookup::find;
        byOpcode[CommandLayout.GET] = lookup::get;
        byOpcode[CommandLayout.SNAPSHOT] = new SnapshotCommand(ledger, chores, environment);
        byOpcode[CommandLayout.PRIORITIZE] = priorities::prioritize;
        byOpcode[CommandLayout.PACE] = (session, in, _) -> plans.pace(session, in);
        byOpcode[CommandLayout.MEASURE] = new MeasureCommand(ledger, sessions, clock);
        byOpcode[CommandLayout.REFILL] = plans::refill;
        byOpcode[CommandLayout.DESCRIBE] = lookup::describe;
    }

    @Override
    public Outcome run(Session session, Decoder in, Encoder reply) {
        session.flags = in.getInt();
        int opcode = session.flags & CommandLayout.OPCODE_MASK;
        if (opcode < CommandLayout.DEFINE || opcode >= byOpcode.length) {
            throw new MalformedException("the opcode " + opcode);
        }
        String failure = catalog.failure();
        if (failure != null && !outlastsFailure(opcode)) {
            throw new RefusalException(CommandLayout.UPSTREAM_LOST, "the job has failed: " + failure);
        }
        if (session.choreFailure != null) {
            throw session.choreFailure;
        }
        return byOpcode[opcode].run(session, in, reply);
    }

    private static boolean outlastsFailure(int opcode) {
        return opcode == CommandLayout.RELEASE || opcode == CommandLayout.FAIL || opcode == CommandLayout.DESCRIBE;
    }
}
