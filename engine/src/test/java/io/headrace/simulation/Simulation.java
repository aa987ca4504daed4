package io.headrace.simulation;

import io.headrace.internal.env.Clock;
import io.headrace.model.Call;
import io.headrace.model.ConsumerModel;
import io.headrace.model.Expect;
import io.headrace.model.Model;
import io.headrace.model.ScratchDirectory;
import io.headrace.model.Value;
import io.headrace.model.Workload;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;

/** The life of one job, on one thread. All that happens, and in what order, follows from the seed. Odd seeds replay. */
final class Simulation {
    record Settings(Crashes.Mode mode, SimulatedStore.Sabotage sabotage, Tally tally) {}

    private final Settings settings;
    private final Path directory;
    private final SplittableRandom random;
    private final Workload workload;
    private final int steps;
    private final int places;
    private SimulatedStore store;
    private int step;

    private Simulation(long seed, Settings settings, Path directory) {
        this.settings = settings;
        this.directory = directory;
        random = new SplittableRandom(seed);
        boolean isLong = settings.mode == Crashes.Mode.NOW_AND_THEN;
        steps = isLong ? 300 : 60;
        // Some jobs have runs that span several words of a bitset, and replies that outgrow a mailbox.
        int mostRows = isLong && random.nextInt(12) == 0 ? 100 : random.nextInt(1, 7);
        workload = new Workload(random, mostRows, true, seed % 2 != 0);
        places = random.nextInt(2, isLong ? SimulatedStore.PLACES + 1 : 5);
    }

    static void run(long seed, Settings settings) throws IOException {
        try (ScratchDirectory directory = new ScratchDirectory()) {
            Simulation simulation = new Simulation(seed, settings, directory.path());
            try {
                simulation.run();
            } catch (AssertionError | RuntimeException | IOException e) {
                throw new AssertionError(
                        "seed %d fails at step %d with crashes %s; replay it with -Dsimulation.seed=%d%n%s"
                                .formatted(seed, simulation.step, settings.mode, seed, e),
                        e);
            }
        }
    }

    private void run() throws IOException {
        store = new SimulatedStore(directory, settings, random);
        try {
            store.create(spec(0, 0));
            for (step = 0; step < steps; step++) {
                step();
            }
            if (store.environment.saved() != null) {
                restore();
            }
            drain();
        } finally {
            store.close();
        }
    }

    private StoreSpec spec(int leastCapacity, long leastBytes) {
        return workload.spec(leastCapacity)
                .memoryBytes(
                        leastBytes + (Limits.MIN_MEMORY_BYTES << (workload.isShortOfMemory() ? 0 : random.nextInt(7))))
                .grace(Duration.ofSeconds(2))
                .build();
    }

    private void step() throws IOException {
        int roll = random.nextInt(1000);
        if (roll < (store.environment.choreCount() > 0 ? 250 : 0)) {
            store.endChore(random.nextInt(12) == 0);
        } else if (roll >= 750 && roll < 950 && anyWaitsForTime()) {
            store.passTime(Clock.TICK_NS);
        } else if (roll >= 930 && roll < 950 && store.environment.saved() != null) {
            restoreInPlace();
        } else if (roll < 950) {
            act(random.nextInt(places));
            store.deliver();
        } else if (roll < 993) {
            store.passTime(Clock.TICK_NS * (random.nextBoolean() ? 1 : random.nextInt(1, 120)));
        } else if (roll < 997 && store.environment.saved() != null) {
            restore();
        } else {
            store.killHost();
            store.deliver();
        }
    }

    private void act(int place) {
        if (store.clientAt(place) == null) {
            store.connect(place);
        }
        SimulatedClient client = store.clientAt(place);
        int roll = random.nextInt(1000);
        if (roll < 25 || (client.hasSentGarbage() && roll < 400)) {
            store.model().lose(place);
            client.line.hangUp(roll % 4 == 0 ? null : "died");
        } else if (!client.line.isIdle()) {
            if (roll < 60) {
                client.line.withdraw();
            } else if (roll < 400) {
                client.line.cancel(roll < 100);
            }
        } else if (!client.carryOn()) {
            if (roll < 30) {
                store.model().lose(place);
                client.sendGarbage();
            } else {
                Call call = roll < 45 ? new Call.Snapshot() : workload.next(store.model(), place, isEnding());
                if (call instanceof Call.Abort) {
                    store.model().lose(place);
                }
                client.begin(call);
            }
        }
    }

    private boolean anyWaitsForTime() {
        return store.model().consumers().stream().anyMatch(ConsumerModel::waitsForTime);
    }

    private boolean isEnding() {
        return step > steps * 2 / 3;
    }

    /** The machine is lost. The job goes on from its last snapshot, in a store of another size. */
    private void restore() throws IOException {
        settings.tally.count("restore");
        store.close();
        Model saved = store.environment.saved();
        Path snapshot = store.environment.file();
        long bytes = saved.samples().stream()
                .flatMap(sample -> sample.values().values().stream())
                .mapToLong(Value::length)
                .sum();
        bytes += saved.published().all().values().stream()
                .mapToLong(value -> value.bytes().remaining())
                .sum();
        store = new SimulatedStore(directory, settings, random);
        store.restore(spec(saved.samples().size(), bytes), snapshot, saved);
    }

    /** One client empties the store and restores it. The others go on meanwhile, and may spoil that. */
    private void restoreInPlace() throws IOException {
        int place = random.nextInt(places);
        for (Call call : List.of(new Call.Drop(store.model().ids()), new Call.Restore())) {
            SimulatedClient client = store.clientAt(place);
            if (client != null && client.line.isIdle() && !client.carryOn()) {
                client.begin(call);
            }
            store.deliver();
        }
        while (store.environment.choreCount() > 0 && random.nextInt(8) > 0) {
            store.endChore(false);
        }
    }

    /** With every client gone and every sample dropped and every value withdrawn, no page may be in use. */
    private void drain() throws IOException {
        for (int place = 0; place < places; place++) {
            if (store.clientAt(place) != null) {
                store.clientAt(place).line.hangUp(null);
            }
        }
        // Only a host keeps the pages of a share for the replicas that have yet to ack it.
        if (store.model().consumers().stream()
                .anyMatch(consumer -> consumer.spec().replicas() > 1)) {
            store.killHost();
        }
        store.deliver();
        store.connect(0);
        for (Call call : List.of(new Call.Drop(store.model().ids()), new Call.Rewind(0))) {
            store.clientAt(0).begin(call);
            store.deliver();
        }
        while (store.environment.choreCount() > 0) {
            store.endChore(false);
        }
        if (!store.model().hasFailed()) {
            Expect.same("the bytes in use at the end", store.usedBytes(), 0L);
        }
    }
}
