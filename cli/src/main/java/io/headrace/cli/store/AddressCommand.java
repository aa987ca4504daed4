package io.headrace.cli.store;

import io.headrace.Client;
import io.headrace.cli.console.Results;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(name = "address", description = "Print where a store listens, for other machines to use in place of STORE.")
public final class AddressCommand implements Callable<Integer> {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Results.lines(List.of(store.whenListening(Client::address)));
        return ExitCode.OK;
    }
}
