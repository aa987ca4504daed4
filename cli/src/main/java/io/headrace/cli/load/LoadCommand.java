package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.Stores;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Signals;
import io.headrace.cli.store.StoreArgument;
import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.HostLostException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "load",
        description = "Put JSON Lines, JSON arrays or Parquet into a store: one sample a row, one field a key.",
        sortOptions = false)
public final class LoadCommand implements Callable<Integer> {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "FILE",
            description = "Loaded in order; - is standard input. JSON may be in gzip.")
    private List<String> files = new ArrayList<>();

    @Option(names = "--seal", description = "Seal the store, or the partition, once everything is loaded.")
    private boolean seal;

    @Option(names = "--partition", paramLabel = "NAME", description = "Put the samples in this partition.")
    private @Nullable String partition;

    @Option(
            names = "--group-by",
            paramLabel = "FIELD",
            description = "Make groups of the lines that have equal values in this field, wherever they stand.")
    private @Nullable String groupBy;

    @Option(names = "--key", paramLabel = "FIELD", description = "Give each sample this field's value as its key.")
    private @Nullable String keyField;

    @Option(names = "--upsert", description = "Amend the sample that has a line's key, if there is one.")
    private boolean upserts;

    @Mixin
    private PeerOptions peers = new PeerOptions();

    @Override
    public Integer call() throws IOException {
        List<Source> sources = new ArrayList<>();
        for (String file : files) {
            sources.add(Source.of(file));
        }
        if (peers.areGiven()) {
            if (upserts) {
                throw new BadInputException("--upsert cannot go with peers, who follow each other by the samples put");
            }
            store.localName("load --peer");
            peers.check(sources);
        }
        Signals.interruptThisThread();
        Client client = store.attachWhenThere();
        String failure = "the load stopped on an internal error";
        Loader loader = new Loader(client, new Placement(partition, keyField, upserts), groupBy);
        try {
            Console.note(load(client, loader, sources));
            client.close();
            return ExitCode.OK;
        } catch (HeadraceException | IOException e) {
            failure = e.getMessage() + ". Loaded " + Console.count(loader.loadedSamples(), "sample")
                    + (e instanceof HostLostException ? ", and maybe those of one more put" : "");
            throw e instanceof BadInputException ? new BadInputException(failure) : new HeadraceException(failure, e);
        } finally {
            // Consumers must not take a load that stopped short for one that is pausing. A closed client ignores this.
            client.abort(failure);
        }
    }

    private String load(Client client, Loader loader, List<Source> sources) throws IOException {
        String share = "";
        if (peers.areGiven()) {
            share = peers.load(client, Stores.directoryOf(store.name()), loader, sources);
        } else {
            loader.loadAll(sources);
        }
        String summary = "loaded " + Console.count(loader.loadedSamples(), "sample") + share;
        if (!seal) {
            return summary;
        }
        loader.unreachable().warn(client.stats());
        if (partition == null) {
            client.seal();
            return summary + "; the store is sealed";
        }
        client.seal(partition);
        return summary + "; partition `" + partition + "` is sealed";
    }
}
