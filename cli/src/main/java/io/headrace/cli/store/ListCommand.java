package io.headrace.cli.store;

import io.headrace.Stats;
import io.headrace.StoreMonitor;
import io.headrace.Stores;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Results;
import io.headrace.error.HeadraceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(name = "ls", description = "List the stores that have bare names.")
public final class ListCommand implements Callable<Integer> {
    private record Listed(String name, Stats stats) {}

    @Option(names = "--json", description = "Print a JSON list: each store's `name`, and the keys of `stats`.")
    private boolean asJson;

    @Override
    public Integer call() throws IOException {
        List<Listed> stores = readAll();
        if (asJson) {
            printJson(stores);
        } else if (stores.isEmpty()) {
            Console.note("no stores in " + Stores.home());
        } else {
            printTable(stores);
        }
        return ExitCode.OK;
    }

    private static List<Listed> readAll() {
        List<Listed> stores = new ArrayList<>();
        for (String name : Stores.list()) {
            try (StoreMonitor monitor = StoreMonitor.open(name)) {
                stores.add(new Listed(name, monitor.stats()));
            } catch (HeadraceException e) {
                Console.warning("cannot read the store " + name + ": " + e.getMessage());
            }
        }
        return stores;
    }

    private static void printJson(List<Listed> stores) throws IOException {
        Results.json(json -> {
            json.writeStartArray();
            for (Listed store : stores) {
                json.writeStartObject();
                json.writeStringField("name", store.name);
                StatsCommand.writeKeys(json, store.stats);
                json.writeEndObject();
            }
            json.writeEndArray();
        });
    }

    private static void printTable(List<Listed> stores) throws IOException {
        List<List<?>> rows = new ArrayList<>(List.of(List.of("store", "host", "samples", "memory", "stream")));
        stores.forEach(store -> rows.add(List.of(
                store.name,
                StatsCommand.hostState(store.stats),
                store.stats.size(),
                StatsCommand.memoryUse(store.stats),
                StatsCommand.streamState(store.stats))));
        Results.table(rows);
    }
}
