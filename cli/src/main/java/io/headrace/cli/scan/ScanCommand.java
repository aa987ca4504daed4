package io.headrace.cli.scan;

import io.headrace.Client;
import io.headrace.Samples;
import io.headrace.Scan;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Terminal;
import io.headrace.cli.page.Page;
import io.headrace.cli.print.LinePrinter;
import io.headrace.cli.store.StoreArgument;
import io.headrace.error.BadInputException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "scan", description = "Print a store's samples, oldest first, without consuming them.")
public final class ScanCommand implements Callable<Integer> {
    private static final long TABLE_ROWS = 20;

    private interface Sink {
        void add(Page page, int rows) throws IOException;
    }

    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1..*", paramLabel = "FIELD", description = "The fields to print. By default, all.")
    private List<String> fields = new ArrayList<>();

    @Option(names = "--partition", paramLabel = "NAME", description = "Keep the samples of this partition.")
    private @Nullable String partition;

    @Option(
            names = "--lacking",
            paramLabel = "FIELD",
            description = "Keep the samples that lack this field. Repeat it for those that lack any of several.")
    private List<String> lacking = new ArrayList<>();

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "Stop after this many samples. A table has 20 by default.")
    private @Nullable Long limit;

    @Option(names = "--json", description = "Print JSON Lines even on a terminal, in place of a table.")
    private boolean asJson;

    @Override
    public Integer call() throws IOException {
        if (limit != null && limit < 0) {
            throw new BadInputException("--limit cannot be negative");
        }
        try (Client client = store.attach();
                Scan scan = open(client)) {
            if (asJson || !Terminal.OUTPUT.exists()) {
                printLines(scan);
            } else {
                printTable(scan);
            }
        }
        return ExitCode.OK;
    }

    private Scan open(Client client) {
        Set<String> written = store.fields().keySet();
        Set<String> known = new HashSet<>(written);
        known.addAll(client.spec().fieldNames());
        lacking.forEach(field -> Console.warnUnlessAmong("field", field, known));
        Scan scan = client.scan((fields.isEmpty() ? written : fields)
                        .stream().distinct().toArray(String[]::new))
                .lacking(lacking.stream().distinct().toArray(String[]::new));
        if (partition == null) {
            return scan;
        }
        Console.warnUnlessAmong("partition", partition, client.partitions().keySet());
        return scan.partition(partition);
    }

    private void printLines(Scan scan) throws IOException {
        var printer = new LinePrinter(new FileOutputStream(FileDescriptor.out), LinePrinter.Style.SCAN);
        try {
            read(scan, Objects.requireNonNullElse(limit, Long.MAX_VALUE), printer::print);
        } catch (IOException e) {
            // A reader such as `head` has had all that it wants, and nothing is lost.
            if (!"Broken pipe".equals(e.getMessage())) {
                throw new IOException("cannot write to standard output: " + e.getMessage(), e);
            }
        }
    }

    private void printTable(Scan scan) throws IOException {
        SampleTable table = new SampleTable(Terminal.OUTPUT.size().columns());
        boolean hasMore = read(scan, Objects.requireNonNullElse(limit, TABLE_ROWS), table::add);
        table.print();
        if (hasMore) {
            Console.note("there are more samples: use --limit, or --json");
        }
    }

    /** Returns whether any samples were left out. */
    private static boolean read(Scan scan, long most, Sink sink) throws IOException {
        long left = most;
        for (Samples samples : scan) {
            int rows = (int) Math.min(samples.size(), left);
            sink.add(Page.of(samples), rows);
            if (rows < samples.size()) {
                return true;
            }
            left -= rows;
        }
        return false;
    }
}
