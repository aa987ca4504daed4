package io.headrace.model;

import io.headrace.Store;
import io.headrace.internal.layout.DropCause;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Lane;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Random calls from several clients of a real store, through the public API. */
class ModelTest {
    private static final int CLIENTS = 3;

    /** The calls follow from the seed, so a failure shrinks to the shortest prefix that shows it. */
    @Property(tries = 60, seed = "1")
    void storeAgreesWithTheModel(
            @ForAll Lane lane,
            @ForAll long seed,
            @ForAll boolean replays,
            @ForAll @IntRange(min = 1, max = 80) int mostRows,
            @ForAll @IntRange(min = 1, max = 400) int calls)
            throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        Workload workload = new Workload(random, mostRows, false, replays);
        StoreSpec spec =
                workload.spec(0).memory("32MiB").grace(Duration.ofDays(1)).build();
        Model model = new Model(spec);
        List<ApiClient> clients = new ArrayList<>();
        try (ScratchDirectory directory = new ScratchDirectory();
                Store store = Store.create(directory.path().toString(), spec)) {
            try {
                while (clients.size() < CLIENTS) {
                    model.onConnect(clients.size(), ProcessHandle.current().pid());
                    clients.add(new ApiClient(lane.connect(store)));
                }
                for (int number = 1; number <= calls; number++) {
                    int client = random.nextInt(CLIENTS);
                    Call call = workload.next(model, client, number > 150);
                    call(model, clients, client, call, number);
                }
            } finally {
                clients.forEach(ApiClient::close);
            }
        }
    }

    /** One consumer's drop can leave another with its last batch. */
    private static void sweep(Model model) {
        for (Counts before = null; !model.counts().equals(before); ) {
            before = model.counts();
            sweepSteps(model);
            for (ConsumerModel consumer : model.consumers()) {
                consumer.stale().forEach(sample -> model.removals().discard(consumer, sample.id(), DropCause.STALE));
                consumer.tails()
                        .forEach(sample -> model.removals().discard(consumer, sample.id(), DropCause.SHORT_BATCH));
            }
            model.groups().stale().forEach(model.groups()::giveUp);
        }
    }

    private static void sweepSteps(Model model) {
        EpisodeModel episodes = model.episodes();
        for (Counts before = null; !model.counts().equals(before); ) {
            before = model.counts();
            for (ConsumerModel consumer : model.consumers()) {
                episodes.broken(consumer)
                        .forEach(step -> model.removals().discard(consumer, step.id(), DropCause.BROKEN_WINDOW));
            }
            episodes.finished().stream()
                    .filter(id -> !episodes.isInAWindow(id))
                    .forEach(model.removals()::freeFinished);
        }
    }

    private static void call(Model model, List<ApiClient> clients, int client, Call call, int number) {
        Reply reply = clients.get(client).call(call, number);
        model.check(client, call, reply);
        sweep(model);
        Expect.same("the stats after " + call.getClass(), clients.get(client).counts(), model.counts());
        for (Hold hold : model.holds()) {
            Expect.same("the rows held", clients.get(hold.client()).rowsOf(hold.number()), hold.rows());
        }
        if (call instanceof Call.Ack ack && reply.status() != Status.OK) {
            // A batch keeps the results and verdicts of a refused ack, which the next made-up ack would not expect.
            call(model, clients, client, new Call.Release(ack.hold()), number);
        }
    }
}
