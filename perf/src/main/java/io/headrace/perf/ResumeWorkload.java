package io.headrace.perf;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Store;
import io.headrace.Stores;
import io.headrace.perf.Result.Figure;
import io.headrace.spec.StoreSpec;

/** How long a new JVM takes, from its main method, to resume a killed host's million samples and answer a client. */
final class ResumeWorkload {
    private static final int SAMPLES = 1 << 20;
    private static final int RESUMES = 5;

    private ResumeWorkload() {}

    /** The shape says how many samples each put had. Every sample is ready, and so must be queued again. */
    static Result run(Shape shape) {
        String name = Rig.newName();
        double[] seconds = new double[RESUMES];
        try {
            try (Store store = Store.create(name, spec());
                    Client client = store.client()) {
                Backlog.put(client, SAMPLES, shape.rows, _ -> {});
            }
            for (int i = 0; i < RESUMES; i++) {
                try (ChildJvm host = new ChildJvm(ResumeWorkload.class, name)) {
                    seconds[i] = host.answer() / 1e9;
                    host.kill();
                }
            }
        } finally {
            Stores.remove(name);
        }
        return new Figure("resume", "jvm", shape.toString(), Rounds.median(seconds), "s").atMost(1);
    }

    static void main(String[] arguments) {
        long startNs = System.nanoTime();
        try (Store store = Store.create(arguments[0], spec())) {
            long tookNs;
            try (Client client = store.client();
                    Batch batch = client.take("rollout")) {
                if (batch == null || client.stats().size() != SAMPLES) {
                    throw new IllegalStateException("the store came back as " + client.stats());
                }
                tookNs = System.nanoTime() - startNs;
            }
            System.out.println(tookNs);
            ChildJvm.awaitParent();
        }
    }

    private static StoreSpec spec() {
        return Relay.spec(Shape.SMALL, 1, 1)
                .consumer("rollout", Shape.SMALL.rows, "prompt")
                .capacity(2L * SAMPLES)
                .keep(true)
                .build();
    }
}
