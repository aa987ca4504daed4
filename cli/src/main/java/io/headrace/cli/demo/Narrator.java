package io.headrace.cli.demo;

import io.headrace.cli.console.Console;
import io.headrace.cli.console.Terminal;
import io.headrace.rendezvous.Rendezvous;
import io.headrace.spec.ByteSize;
import io.headrace.spec.StoreSpec;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Says what the demo is doing, on standard error. All the ranks of one command share it. */
final class Narrator {
    private static final long PROGRESS_INTERVAL_NS = Duration.ofMillis(200).toNanos();

    private final boolean showsProgress = Terminal.ERROR.exists();
    private final long allSamples;
    private long samples;
    private long progressShownNs = System.nanoTime();

    Narrator(long allSamples) {
        this.allSamples = allSamples;
    }

    void announceMeeting(List<Rank> ranks, Rendezvous rendezvous) {
        Rank first = ranks.getFirst();
        Console.note(
                ranks.size() == first.hosts()
                        ? "The ranks meet in " + rendezvous + ", and then talk over TCP."
                        : "Rank " + first.number() + " of " + first.hosts() + " waits for the others in " + rendezvous
                                + ".");
    }

    void announce(Pipeline pipeline, boolean withChaos) {
        Console.note("No model runs: the rollout stage replays recorded responses.");
        Console.note(
                pipeline.groupSize() > 1
                        ? "The trainer takes whole groups of " + pipeline.groupSize()
                                + ", and works out their advantages."
                        : "The trainer takes single samples: advantages need groups of one size that fit in a batch.");
        if (withChaos) {
            Console.note("Processes are killed with SIGKILL on the way, and started again.");
        }
    }

    void announceStore(Rank rank, long share, String store, StoreSpec spec) {
        Console.note(String.format(
                Locale.ROOT,
                "%s %s through the store %s, which holds %,d in %s.",
                rank.hosts() == 1 ? "Passing" : "Rank " + rank.number() + " passes its",
                Report.count(share, "sample"),
                store,
                spec.capacity(),
                ByteSize.format(spec.memoryBytes())));
    }

    synchronized void onTallied(int more) {
        samples += more;
        if (samples == allSamples) {
            Console.status("");
        } else if (showsProgress && System.nanoTime() - progressShownNs >= PROGRESS_INTERVAL_NS) {
            progressShownNs = System.nanoTime();
            Console.status(String.format(Locale.ROOT, "  %,d of %,d samples", samples, allSamples));
        }
    }
}
