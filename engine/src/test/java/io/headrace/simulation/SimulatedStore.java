package io.headrace.simulation;

import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.snapshot.SnapshotFile;
import io.headrace.internal.table.Tables;
import io.headrace.model.Call;
import io.headrace.model.Expect;
import io.headrace.model.Model;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/** One store's files, its clients and a succession of hosts. The model moves with each commit, and at no other time. */
final class SimulatedStore implements AutoCloseable {
    static final int PLACES = 8;

    /** Something that a test does to the files between a host's death and the next one's start. */
    interface Sabotage {
        void apply(SimulatedStorage files) throws IOException;
    }

    private enum Phase {
        FORMATTING,
        UNDOING,
        SERVING
    }

    private static final long START_NS = 1L << 60;

    final SavingEnvironment environment;

    private final Simulation.Settings settings;
    private final RandomGenerator random;
    private final Tally tally;
    private final Crashes crashes;
    private final SimulatedStorage storage;
    private final Mapping lineMemory = Mapping.anonymous((long) PLACES * Line.MEMORY_BYTES);
    private final Map<Integer, SimulatedClient> clients = new TreeMap<>();
    private Model model;
    private Referee referee;
    private Mapping journal;
    private Phase phase = Phase.FORMATTING;
    private TableReader tables;
    private StateMachine host;

    SimulatedStore(Path directory, Simulation.Settings settings, RandomGenerator random) {
        this.settings = settings;
        this.random = random;
        tally = settings.tally();
        crashes = new Crashes(settings.mode(), random);
        storage = new SimulatedStorage(directory, this::onCrashPoint);
        environment = new SavingEnvironment(
                directory.resolve("snapshot"), this::modelIfSnapshotIsAsked, saved -> model.onOpened(saved));
    }

    void create(StoreSpec spec) throws IOException {
        format(spec, spec);
        start(new Model(spec));
    }

    void restore(StoreSpec spec, Path snapshot, Model saved) throws IOException {
        try (Mapping file = Mapping.openReadOnly(snapshot)) {
            Restorer restorer = new Restorer(SnapshotFile.read(file.region(), snapshot, Map.of()), spec);
            Tables filled = format(spec, restorer.spec());
            restorer.fill(filled);
            start(saved.restore(spec, new TableReader(filled).idsOldestFirst()));
        }
    }

    private Tables format(StoreSpec made, StoreSpec spec) throws IOException {
        Tables tables = Tables.create(storage, made, spec);
        journal = storage.open(JournalLayout.NAME, 0);
        return tables;
    }

    private void start(Model initial) throws IOException {
        model = initial;
        tally.trace(() -> initial.spec().toString());
        model.outcomes()
                .watch(
                        () -> clients.values().stream().anyMatch(SimulatedClient::isReservingForAPut),
                        () -> environment.choreCount() > 0);
        referee = new Referee(model, clients, tally);
        deliver();
    }

    Model model() {
        return model;
    }

    /** Null if the place is free. */
    SimulatedClient clientAt(int place) {
        return clients.get(place);
    }

    void connect(int place) {
        Line line = new Line(place, lineMemory.region().slice((long) place * Line.MEMORY_BYTES, Line.MEMORY_BYTES));
        model.onConnect(place, line.pid());
        clients.put(place, new SimulatedClient(line, model, () -> tables, random, tally));
    }

    long usedBytes() {
        return tables.usedBytes();
    }

    /** Lets the host hear whatever the clients have done. */
    void deliver() throws IOException {
        survive(() -> {});
    }

    /** A new host starts its timers afresh, so the time passes again if this one dies. */
    void passTime(long durationNs) throws IOException {
        List<Long> ids = model.ids();
        tally.trace(() -> durationNs + " ns pass");
        survive(() -> model.passTime(durationNs));
        model.ages().countHosted(ids, durationNs);
    }

    void endChore(boolean fails) throws IOException {
        if (environment.choreCount() > 0) {
            int chore = random.nextInt(environment.choreCount());
            StateMachine owner = host;
            survive(() -> {
                if (fails && host.equals(owner)) {
                    clients.values().forEach(client -> client.line.noteChoreFailure());
                    environment.failChore(chore);
                } else if (host.equals(owner)) {
                    environment.finishChore(chore);
                }
            });
        }
    }

    void killHost() throws IOException {
        tally.trace(() -> "  the host dies");
        host = null;
        referee.noteTurns(false);
        environment.abandonChores();
        clients.values().forEach(client -> client.line.onHostDeath());
        settings.sabotage().apply(storage);
    }

    /** Does something to the host, however many hosts that takes, and then checks everything. */
    private void survive(Runnable event) throws IOException {
        crashes.startStep();
        for (boolean hasCrashed = false; ; hasCrashed = true) {
            try {
                if (host == null) {
                    recover();
                }
                serve();
                event.run();
                serve();
                // Otherwise a command that needs a chore would never be tried again in this step.
                while (hasCrashed && settings.mode() == Crashes.Mode.AT_EVERY_WRITE && environment.choreCount() > 0) {
                    environment.finishChore(0);
                    serve();
                }
                break;
            } catch (Crashes.Crash _) {
                tally.count(phase == Phase.UNDOING ? "crash in recovery" : "crash");
                killHost();
            }
        }
        tally.trace(() -> "  " + model.counts() + (environment.choreCount() > 0 ? ", and a chore" : ""));
        check();
        if (environment.choreCount() == 0) {
            referee.requireSettled();
        }
        referee.noteTurns(environment.choreCount() == 0);
    }

    private void recover() throws IOException {
        storage.reusePrivateMemory();
        phase = Phase.UNDOING;
        Tables opened = new Tables(storage);
        phase = Phase.SERVING;
        tables = new TableReader(opened);
        model.changeHost();
        host = new StateMachine(opened, environment, START_NS + model.nowNs());
        check();
    }

    /** As a real host does, it learns who is there before it hears any call. Calls come in any order. */
    private void serve() {
        List<SimulatedClient> present = new ArrayList<>(clients.values());
        for (SimulatedClient client : present) {
            client.line.deliverPresence(host);
            if (client.line.isGone()) {
                Expect.that(
                        model.holds().stream().noneMatch(hold -> hold.client() == client.line.place),
                        "a client that has gone still has a hold",
                        client.line.place);
                clients.remove(client.line.place);
            }
        }
        present.retainAll(clients.values());
        Collections.shuffle(present, random);
        for (boolean busy = true; busy; ) {
            host.prefetch();
            busy = host.advance(START_NS + model.nowNs()) > 0;
            for (SimulatedClient client : present) {
                busy |= client.line.deliverCall(host);
            }
        }
    }

    private void check() {
        host.audit();
        referee.compare(tables);
    }

    private void onCrashPoint() {
        switch (phase) {
            case FORMATTING -> {}
            case UNDOING -> crashes.whileUndoing(journal.region());
            case SERVING -> crashes.whileServing(journal.region(), this::onCommit);
        }
    }

    private void onCommit() {
        referee.followPriorities(tables);
        for (SimulatedClient client : clients.values()) {
            if (client.line.onCommit()) {
                crashes.noteAnswer();
                return;
            }
        }
        referee.followHousekeeping(tables);
    }

    private Model modelIfSnapshotIsAsked() {
        return clients.values().stream().anyMatch(client -> client.sent() instanceof Call.Snapshot)
                ? model.snapshot()
                : null;
    }

    @Override
    public void close() {
        if (model != null) {
            Arrays.stream(DropCause.values())
                    .filter(cause -> model.dropped(cause) > 0)
                    .forEach(cause -> tally.count("dropped as " + cause));
        }
        environment.abandonChores();
        storage.close();
        lineMemory.close();
    }
}
