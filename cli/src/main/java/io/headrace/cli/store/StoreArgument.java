package io.headrace.cli.store;

import io.headrace.Client;
import io.headrace.StoreMonitor;
import io.headrace.Stores;
import io.headrace.cli.console.Console;
import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.spec.Field;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** The first argument of every command that works on one store. */
public final class StoreArgument {
    private static final Duration QUIET_WAIT = Duration.ofSeconds(2);
    private static final Duration LONG_WAIT = Duration.ofSeconds(30);
    /** A store begins to listen a moment after it has a host. */
    private static final Duration LISTEN_WAIT = Duration.ofSeconds(10);

    private static final String TOKEN_VARIABLE = "HEADRACE_TOKEN";

    @Parameters(
            index = "0",
            paramLabel = "STORE",
            description = "The store's name or directory; or HOST:PORT, with " + TOKEN_VARIABLE + ".")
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

    /** For what needs the store's files. */
    public String localName(String command) {
        if (Stores.isAddress(name)) {
            throw new BadInputException("`" + command + "` works only on the store's own machine, by its name");
        }
        return name;
    }

    public StoreMonitor monitor() {
        return Stores.isAddress(name) ? StoreMonitor.open(name, token()) : StoreMonitor.open(name);
    }

    private Client attach(Duration timeout) {
        return Stores.isAddress(name) ? Client.attach(name, token(), timeout) : Client.attach(name, timeout);
    }

    private String token() {
        String token = System.getenv(TOKEN_VARIABLE);
        if (token == null || token.isEmpty()) {
            throw new BadInputException(name + " is an address, so " + TOKEN_VARIABLE
                    + " must have the store's token, which `headrace token` prints on its machine");
        }
        return token;
    }

    /** Its address or its token. */
    String whenListening(Function<Client, @Nullable String> property) throws InterruptedException {
        try (Client client = attachWhenThere()) {
            for (long startNs = System.nanoTime(); System.nanoTime() - startNs < LISTEN_WAIT.toNanos(); ) {
                String value = property.apply(client);
                if (value != null) {
                    return value;
                }
                Thread.sleep(20);
            }
        }
        throw new BadInputException("the store " + name + " does not listen: host it with `listen`");
    }

    /** Waits for the store to appear, and says so if that takes a while. */
    public Client attachWhenThere() {
        try {
            return attach(QUIET_WAIT);
        } catch (TimedOutException _) {
            Console.note("waiting for a host of " + name);
            return attach(LONG_WAIT);
        }
    }

    /** Refuses at once a store that does not exist. */
    public Client attach() {
        monitor().close();
        return attachWhenThere();
    }

    /** Every field that one of its samples may have. */
    public Map<String, Field> fields() {
        try (StoreMonitor monitor = monitor()) {
            return monitor.writtenFields();
        }
    }
}
