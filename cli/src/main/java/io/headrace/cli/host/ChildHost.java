package io.headrace.cli.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.Creator;
import io.headrace.Store;
import io.headrace.cli.console.Console;
import io.headrace.cli.metrics.MetricsServer;
import io.headrace.error.HeadraceException;
import io.headrace.spec.SpecText;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hosts a store for its parent process. It reads a {@link Request} from standard input, and prints one line:
 * {@code ready}, or {@code refused}, the exception's class and its message. Further lines say how the parent ends:
 *
 * <pre>
 * fail REASON      with an exception
 * drain            with a close that lets other processes finish
 * close            with a close that does not, or without the rest of a drain
 * </pre>
 *
 * The end of the input means that the parent has died.
 */
public final class ChildHost {
    private final BufferedReader parent = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    private @Nullable MetricsServer metrics;

    private ChildHost() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Console.useUtf8();
        ChildHost host = new ChildHost();
        try {
            host.run();
        } finally {
            // Its threads would keep the JVM alive.
            host.closeMetrics();
        }
    }

    private void run() throws IOException, InterruptedException {
        Request request = Request.read(parent);
        Store store;
        try {
            metrics = request.serveMetrics();
            store = request.open();
        } catch (HeadraceException e) {
            String message = Console.printable(String.valueOf(e.getMessage()));
            System.out.println("refused " + e.getClass().getSimpleName() + " " + message);
            return;
        }
        if (metrics != null) {
            metrics.publish(store);
        }
        System.out.println("ready");
        Creator creator = store.createdBy(request.creatorPid());
        Thread.ofPlatform().name("headrace-parent").daemon().start(() -> follow(creator));
        store.awaitClose();
    }

    private void follow(Creator creator) {
        try {
            for (String line = parent.readLine(); line != null; line = parent.readLine()) {
                List<String> words = SpecText.words(line);
                switch (words.getFirst()) {
                    case "fail" -> creator.fail(words.get(1));
                    case "drain" -> Thread.ofPlatform().daemon().start(() -> creator.close(true));
                    default -> creator.close(false);
                }
            }
            closeMetrics(); // The next creator will want the port.
            creator.outlive();
        } catch (IOException | InterruptedException e) {
            creator.close(false);
            throw new IllegalStateException("cannot follow the parent", e);
        }
    }

    private synchronized void closeMetrics() {
        if (metrics != null) {
            metrics.close();
            metrics = null;
        }
    }
}
