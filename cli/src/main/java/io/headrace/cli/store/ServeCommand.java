package io.headrace.cli.store;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import io.headrace.Listen;
import io.headrace.Stats;
import io.headrace.Store;
import io.headrace.StoreMonitor;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Signals;
import io.headrace.cli.metrics.MetricsServer;
import io.headrace.cli.settings.BadSettingException;
import io.headrace.cli.settings.Setting;
import io.headrace.cli.settings.SettingsFile;
import io.headrace.cli.spec.SpecReader;
import io.headrace.error.BadInputException;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "serve", description = "Host a kept store, or resume it, until Ctrl-C.")
public final class ServeCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SPEC.toml", description = "The store's name, size and consumers.")
    private String specFile = "";

    @Option(names = "--restore", paramLabel = "FILE", description = "Start from this snapshot.")
    private @Nullable Path snapshot;

    @Option(names = "--replace", description = "Discard any kept store of this name, with its samples.")
    private boolean replaces;

    @Option(
            names = "--metrics",
            paramLabel = "[HOST:]PORT",
            description = "Serve Prometheus metrics, on loopback unless HOST is given.")
    private @Nullable String metricsAddress;

    @Option(
            names = "--listen",
            paramLabel = "[HOST:]PORT",
            description = "Serve remote clients, on loopback unless HOST is given.")
    private @Nullable String listenAddress;

    @Option(names = "--tls", negatable = true, description = "Encrypt their links. The default, except on loopback.")
    private @Nullable Boolean tls;

    @Override
    public Integer call() throws IOException {
        Setting settings = Setting.root(SettingsFile.read(specFile, new TomlMapper()));
        StoreSpec spec;
        String name;
        try {
            spec = SpecReader.read(settings);
            name = settings.get("name").text();
            // The flags win.
            settings.get("metrics")
                    .ifPresent(port -> metricsAddress = requireNonNullElse(metricsAddress, textOf(port)));
            settings.get("listen").ifPresent(port -> listenAddress = requireNonNullElse(listenAddress, textOf(port)));
            settings.get("tls").ifPresent(flag -> tls = requireNonNullElse(tls, flag.flag()));
        } catch (BadSettingException | BadInputException e) {
            throw new BadInputException(specFile + ": " + e.getMessage());
        }
        Listen listen = listen();
        Signals.interruptThisThread();
        try (MetricsServer metrics = metricsAddress == null ? null : new MetricsServer(metricsAddress);
                Store store = open(name, spec)) {
            if (metrics != null) {
                metrics.publish(store);
                Console.note("metrics at " + metrics.url());
            }
            if (listen != null) {
                store.listen(listen);
                Console.note("listening at " + store.address() + (store.usesTls() ? ", with TLS" : ", without TLS")
                        + "; `headrace token " + name + "` prints what callers need");
            }
            Console.note("serving " + name + " at " + store.directory() + origin(store, name));
            awaitSignal(store);
        }
        Console.note("stopped" + (spec.keep() ? "; the store is kept until `headrace rm " + name + "`" : ""));
        return ExitCode.OK;
    }

    private @Nullable Listen listen() {
        if (listenAddress == null) {
            if (tls != null) {
                throw new BadInputException("`tls` needs `listen`");
            }
            return null;
        }
        return tls == null ? Listen.on(listenAddress) : Listen.on(listenAddress).tls(tls);
    }

    private Store open(String name, StoreSpec spec) {
        if (snapshot == null) {
            return replaces ? Store.replace(name, spec) : Store.create(name, spec);
        }
        return replaces ? Store.replace(name, spec, snapshot) : Store.restore(name, spec, snapshot);
    }

    private static void awaitSignal(Store store) {
        try {
            store.awaitClose();
        } catch (InterruptedException _) {
            store.close(false);
        }
    }

    private static String textOf(Setting address) {
        return address.isText() ? address.text() : Long.toString(address.longValue());
    }

    private String origin(Store store, String name) {
        if (snapshot == null && !store.hasResumed()) {
            return "";
        }
        try (StoreMonitor monitor = StoreMonitor.open(name)) {
            Stats stats = monitor.stats();
            return (snapshot == null ? ": resumed" : ": restored from " + snapshot) + " with "
                    + Console.count(stats.size(), "sample") + ", " + StatsCommand.streamState(stats);
        }
    }
}
