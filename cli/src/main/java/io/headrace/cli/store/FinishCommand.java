package io.headrace.cli.store;

import io.headrace.Client;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "finish", description = "Say that one of a store's producers is done. The last seals the store.")
public final class FinishCommand implements Runnable {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "PRODUCER", description = "Its number, counting from 0.")
    private int producer;

    @Override
    public void run() {
        try (Client client = store.attach()) {
            client.finish(producer);
        }
    }
}
