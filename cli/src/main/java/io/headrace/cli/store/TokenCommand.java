package io.headrace.cli.store;

import io.headrace.Client;
import io.headrace.cli.console.Results;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(name = "token", description = "Print the secret that other machines need in HEADRACE_TOKEN.")
public final class TokenCommand implements Callable<Integer> {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Results.lines(List.of(store.whenListening(Client::token)));
        return ExitCode.OK;
    }
}
