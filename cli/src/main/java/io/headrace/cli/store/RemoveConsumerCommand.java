package io.headrace.cli.store;

import io.headrace.Client;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "remove-consumer",
        description = "Remove a consumer from a running store, and free what waited only for it.")
public final class RemoveConsumerCommand implements Runnable {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "CONSUMER", description = "Its workers get the end of the stream.")
    private String consumer = "";

    @Override
    public void run() {
        try (Client client = store.attach()) {
            client.removeConsumer(consumer);
        }
    }
}
