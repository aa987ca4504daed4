package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Inputs;
import io.headrace.cli.store.RendezvousOption;
import io.headrace.error.BadInputException;
import io.headrace.rendezvous.Rendezvous;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that share a load among peers. */
final class PeerOptions {
    @Option(
            names = "--peer",
            paramLabel = "NAME",
            description = "Share the files with the job's other peers, under this name.")
    private @Nullable String peer;

    @Option(
            names = "--job",
            paramLabel = "NAME",
            description = "The peers' job. It loads each shard once, however often it is run.")
    private @Nullable String job;

    @Mixin
    private RendezvousOption place = new RendezvousOption();

    boolean areGiven() {
        return peer != null || job != null || place.isGiven();
    }

    void check(List<Source> sources) {
        if (peer == null || peer.isEmpty() || job == null || job.isEmpty()) {
            throw new BadInputException("a load that peers share needs both --peer NAME and --job NAME");
        }
        for (Source source : sources) {
            if (!source.isFile()) {
                throw new BadInputException(
                        "peers can share only regular files, and " + Inputs.nameOf(source.name()) + " is not one");
            }
        }
    }

    /** Loads this peer's share, and returns a phrase that describes it. */
    String load(Client client, Path store, Loader loader, List<Source> files) throws IOException {
        try (Rendezvous rendezvous = Rendezvous.open(place.location(), job + "/")) {
            Peer.Share share = new Peer(Objects.requireNonNull(peer), rendezvous, loader, files).work(client, store);
            if (share.all() > 0 && client.stats().put() == 0) {
                Console.warning("this store has had no samples, but the job is recorded as finished in " + rendezvous
                        + ". That record outlives any store: to load the files again, give --job a new name");
            }
            return " in " + share.completed() + " of " + Console.count(share.all(), "shard")
                    + (share.completed() < share.all() ? "; other peers or earlier runs of the job did the rest" : "");
        }
    }
}
