package io.headrace.cli.host;

import io.headrace.Listen;
import io.headrace.Store;
import io.headrace.cli.console.Console;
import io.headrace.cli.metrics.MetricsServer;
import io.headrace.error.HeadraceException;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The store that the parent asks for: the lines of a {@link SpecText}, and these in the same form. It is not JSON, since
 * loading a parser would slow every start.
 *
 * <pre>
 * metrics ADDRESS                                                       if any are to be served
 * listen PORT | listen HOST:PORT                                        if remote clients are to be served
 * tls true | tls false                                                  if not as the address suggests
 * paths                                                                 if remote clients may name files here
 * creator PID                                                           the parent's process id
 * replace                                                               if a store of that name is to be given up
 * create DIRECTORY | restore DIRECTORY SNAPSHOT | resume DIRECTORY      the last line
 * </pre>
 */
final class Request {
    private final StringBuilder spec = new StringBuilder();
    private @Nullable String metricsAddress;
    private @Nullable String listenAddress;
    private @Nullable Boolean tls;
    private boolean allowsPaths;
    private long creatorPid;
    private boolean replaces;
    private List<String> action = List.of();

    private Request() {}

    static Request read(BufferedReader parent) throws IOException {
        Request request = new Request();
        while (request.action.isEmpty()) {
            String line = parent.readLine();
            if (line == null) {
                throw new EOFException("the parent has gone");
            }
            List<String> words = SpecText.words(line);
            switch (words.getFirst()) {
                case "metrics" -> request.metricsAddress = words.get(1);
                case "listen" -> request.listenAddress = words.get(1);
                case "tls" -> request.tls = Boolean.parseBoolean(words.get(1));
                case "paths" -> request.allowsPaths = true;
                case "creator" -> request.creatorPid = Long.parseLong(words.get(1));
                case "replace" -> request.replaces = true;
                case "create", "restore", "resume" -> request.action = words;
                default -> request.spec.append(line).append('\n');
            }
        }
        return request;
    }

    /** Null if none is asked for. A host that replaces a dead one goes on without, since the job matters more. */
    @Nullable
    MetricsServer serveMetrics() {
        try {
            return metricsAddress == null ? null : new MetricsServer(metricsAddress);
        } catch (HeadraceException e) {
            if (!action.getFirst().equals("resume")) {
                throw e;
            }
            Console.warning(String.valueOf(e.getMessage()));
            return null;
        }
    }

    long creatorPid() {
        return creatorPid;
    }

    Store open() {
        Listen listen = listenAddress == null ? null : listenAt(listenAddress);
        Store store = openStore();
        try {
            return listen == null ? store : store.listen(listen);
        } catch (HeadraceException e) {
            if (!action.getFirst().equals("resume")) {
                store.close(false);
                throw e;
            }
            Console.warning(String.valueOf(e.getMessage()));
            return store;
        }
    }

    private Listen listenAt(String address) {
        Listen listen = tls == null ? Listen.on(address) : Listen.on(address).tls(tls);
        return allowsPaths ? listen.allowingPaths() : listen;
    }

    private Store openStore() {
        String directory = action.get(1);
        if (action.getFirst().equals("resume")) {
            return Store.resume(directory);
        }
        StoreSpec wanted = SpecText.read(spec.toString());
        if (action.getFirst().equals("create")) {
            return replaces ? Store.replace(directory, wanted) : Store.create(directory, wanted);
        }
        Path snapshot = Path.of(action.get(2));
        return replaces ? Store.replace(directory, wanted, snapshot) : Store.restore(directory, wanted, snapshot);
    }
}
