package io.headrace.cli.store;

import io.headrace.Client;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "restore", description = "Fill a running store that has no samples from a snapshot.")
public final class RestoreCommand implements Runnable {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "FILE", description = "The snapshot.")
    private Path file = Path.of("");

    @Override
    public void run() {
        try (Client client = store.attach()) {
            client.restore(file);
        }
    }
}
