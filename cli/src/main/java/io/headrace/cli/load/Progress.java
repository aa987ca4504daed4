package io.headrace.cli.load;

import io.headrace.cli.console.Console;
import io.headrace.cli.console.Terminal;
import io.headrace.cli.jsonl.Rows;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** A bar of bytes read, if standard error is a terminal. */
final class Progress implements AutoCloseable {
    static final long UNKNOWN = -1;

    private static final int COLUMNS = 79;
    private static final int REFRESH_MS = 200;
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    private final @Nullable ProgressBar bar;

    Progress(String task, long totalBytes) {
        boolean isSmall = totalBytes != UNKNOWN && totalBytes < 10 * MIB;
        bar = !Terminal.ERROR.exists()
                ? null
                : ProgressBar.builder()
                        .setTaskName(task)
                        .setInitialMax(totalBytes)
                        .setUnit(isSmall ? " KiB" : " MiB", isSmall ? KIB : MIB)
                        .setStyle(ProgressBarStyle.ASCII)
                        .setUpdateIntervalMillis(REFRESH_MS)
                        .setConsumer(new DelegatingProgressBarConsumer(Console::status, COLUMNS))
                        .build();
    }

    /** Counts what has been read up to the end of the current row. Any thread. */
    void advance(Rows rows) {
        if (bar != null) {
            bar.stepBy(rows.newFileBytes());
        }
    }

    @Override
    public void close() {
        if (bar != null) {
            bar.close();
            Console.status("");
        }
    }
}
