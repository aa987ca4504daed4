package io.headrace.cli.export;

import io.headrace.Client;
import io.headrace.Scan;
import io.headrace.SnapshotScan;
import io.headrace.Stores;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Signals;
import io.headrace.cli.page.Page;
import io.headrace.cli.store.StoreArgument;
import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.spec.Field;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "export", description = "Write the samples of a store or a snapshot as Parquet or JSON Lines.")
public final class ExportCommand implements Runnable {
    private static final int MOST_PASSES = 10;

    @Parameters(
            index = "0",
            paramLabel = "SOURCE",
            description = "A snapshot's file, or a store's name, directory or address.")
    private String source = "";

    @Parameters(
            index = "1",
            paramLabel = "FILE",
            description = "Ends in .parquet, .jsonl or .jsonl.gz. Replaced only once the new one is whole.")
    private Path file = Path.of("");

    @Override
    public void run() {
        Format format = Format.of(file);
        Signals.interruptThisThread();
        try {
            if (Files.isRegularFile(Path.of(source))) {
                exportSnapshot(format);
            } else {
                exportStore(format);
            }
        } catch (IOException e) {
            requireUninterrupted();
            throw new HeadraceException("cannot write " + file + ": " + e.getMessage(), e);
        }
    }

    private void exportSnapshot(Format format) throws IOException {
        if (Files.exists(file) && Files.isSameFile(file, Path.of(source))) {
            throw new BadInputException(file + " is the snapshot itself");
        }
        try (SnapshotScan scan = SnapshotScan.open(Path.of(source))) {
            Map<String, Field> fields = scan.fields();
            export(format, fields, scan, samples -> Page.of(samples, fields.keySet()));
        }
    }

    private void exportStore(Format format) throws IOException {
        if (!Stores.isAddress(source) && !Files.exists(Stores.directoryOf(source))) {
            throw new BadInputException(
                    "there is no snapshot " + source + ", and no store at " + Stores.directoryOf(source));
        }
        StoreArgument store = StoreArgument.of(source);
        try (Client client = store.attach()) {
            for (int pass = 0; pass < MOST_PASSES; pass++) {
                Map<String, Field> fields = store.fields();
                try (Scan scan = client.scan(fields.keySet().toArray(String[]::new))) {
                    if (export(format, fields, scan, Page::of)) {
                        return;
                    }
                }
            }
        }
        throw new HeadraceException("the store's fields keep changing: export a snapshot of it");
    }

    /** Returns false, and writes nothing, if the fields have changed meanwhile in a way that the format cannot follow. */
    private <T> boolean export(Format format, Map<String, Field> fields, Iterable<T> scan, Function<T, Page> reader)
            throws IOException {
        long count = 0;
        try (WholeFile whole = new WholeFile(file)) {
            Output output = format.begin(whole.channel(), fields);
            for (T samples : scan) {
                requireUninterrupted();
                Page page = reader.apply(samples);
                if (!output.write(page)) {
                    return false;
                }
                count += page.size();
            }
            output.finish();
            whole.commit();
        }
        Console.note("exported " + Console.count(count, "sample") + " to " + file);
        return true;
    }

    private void requireUninterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw new WaitInterruptedException("interrupted, so " + file + " was not written");
        }
    }
}
