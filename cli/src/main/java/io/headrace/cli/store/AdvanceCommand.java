package io.headrace.cli.store;

import io.headrace.Client;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "advance", description = "Raise a store's version, which drops the samples that are then too stale.")
public final class AdvanceCommand implements Runnable {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "VERSION", description = "A lower one changes nothing, without --rewind.")
    private long version;

    @Option(names = "--rewind", description = "Set the version back, and drop what later versions have written.")
    private boolean rewinds;

    @Override
    public void run() {
        try (Client client = store.attach()) {
            if (rewinds) {
                client.rewind(version);
            } else {
                client.advance(version);
            }
        }
    }
}
