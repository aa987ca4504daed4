package io.headrace.cli.store;

import io.headrace.Stores;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "rm", description = "Remove a store that nobody is using, with its samples.")
public final class RemoveCommand implements Runnable {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Override
    public void run() {
        Stores.remove(store.localName("rm"));
    }
}
