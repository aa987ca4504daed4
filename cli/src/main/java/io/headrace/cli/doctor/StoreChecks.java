package io.headrace.cli.doctor;

import io.headrace.Stats;
import io.headrace.StoreMonitor;
import io.headrace.Stores;
import io.headrace.cli.console.Console;
import io.headrace.error.HeadraceException;
import io.headrace.spec.ByteSize;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The stores that are there already, and which of them nobody is using. It changes none. */
final class StoreChecks {
    private static final String CHECK = "stores";
    private static final Pattern SAFE_IN_A_SHELL = Pattern.compile("\\w[\\w.-]*");

    private final List<Finding> findings = new ArrayList<>();
    private long bytes;
    private int running;

    StoreChecks() {
        try {
            Stores.list().forEach(this::examine);
            findings.addFirst(Finding.fine(CHECK, Console.count(running, "store") + " running"));
        } catch (HeadraceException e) {
            findings.add(Finding.problem(CHECK, "they cannot be listed: " + e.getMessage()));
        }
    }

    List<Finding> findings() {
        return findings;
    }

    /** What they take in all. */
    long bytes() {
        return bytes;
    }

    private void examine(String name) {
        String removal = "`headrace rm " + quoted(name) + "` deletes it";
        try (StoreMonitor monitor = StoreMonitor.open(name)) {
            Stats stats = monitor.stats();
            long size = stats.memoryBytes() + stats.tableBytes();
            bytes += size;
            String store = name + " takes " + ByteSize.format(size) + ", with " + Console.count(stats.size(), "sample");
            if (stats.hostAlive() && stats.orphaned() && stats.clients() == 0) {
                findings.add(Finding.fine(CHECK, store + "; its creator has died, and it will end within its `grace`"));
            } else if (stats.hostAlive() && stats.orphaned()) {
                findings.add(Finding.problem(
                        CHECK,
                        store + ", and its creator has died. It ends after its "
                                + Console.count(stats.clients(), "client") + ": end them, or create it again"));
            } else if (stats.hostAlive()) {
                running++;
            } else if (stats.spec().keep()) {
                findings.add(Finding.fine(CHECK, store + ", and is kept for its next run; " + removal));
            } else {
                findings.add(
                        Finding.problem(CHECK, store + ", and is left over from a job that was killed; " + removal));
            }
        } catch (HeadraceException e) {
            findings.add(Finding.problem(CHECK, name + " cannot be read (" + e.getMessage() + "); " + removal));
        }
    }

    private static String quoted(String name) {
        return SAFE_IN_A_SHELL.matcher(name).matches() ? name : "-- '" + name.replace("'", "'\\''") + "'";
    }
}
