package io.headrace.cli.store;

import io.headrace.Client;
import io.headrace.StoreMonitor;
import io.headrace.cli.console.Console;
import io.headrace.error.TimedOutException;
import io.headrace.spec.Field;
import java.time.Duration;
import java.util.Map;
import picocli.CommandLine.Parameters;

/** The first argument of every command that works on one store. */
public final class StoreArgument {
    private static final Duration QUIET_WAIT = Duration.ofSeconds(2);

    @Parameters(index = "0", paramLabel = "STORE", description = "The store's name, or its directory.")
    String name = "";

    /** For a command whose argument may be something else too. */
    public static StoreArgument of(String name) {
        StoreArgument store = new StoreArgument();
        store.name = name;
        return store;
    }

    public String name() {
        return name;
    }

    /** Waits for the store to appear, and says so if that takes a while. */
    public Client attachWhenThere() {
        try {
            return Client.attach(name, QUIET_WAIT);
        } catch (TimedOutException _) {
            Console.note("waiting for a host of " + name);
            return Client.attach(name);
        }
    }

    /** Refuses at once a store that does not exist. */
    public Client attach() {
        StoreMonitor.open(name).close();
        return attachWhenThere();
    }

    /** Every field that one of its samples may have. */
    public Map<String, Field> fields() {
        try (StoreMonitor monitor = StoreMonitor.open(name)) {
            return monitor.writtenFields();
        }
    }
}
