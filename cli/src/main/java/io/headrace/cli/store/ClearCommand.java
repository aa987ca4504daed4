package io.headrace.cli.store;

import io.headrace.Client;
import io.headrace.cli.console.Console;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "clear", description = "Drop a partition's samples, and forget it.")
public final class ClearCommand implements Runnable {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "PARTITION", description = "Its name can then be used again.")
    private String partition = "";

    @Override
    public void run() {
        try (Client client = store.attach()) {
            Console.warnUnlessAmong("partition", partition, client.partitions().keySet());
            client.clear(partition);
        }
    }
}
