package io.headrace.cli.top;

import io.headrace.cli.console.Lines;
import io.headrace.cli.console.Results;
import io.headrace.cli.console.Signals;
import io.headrace.cli.store.StatsCommand;
import io.headrace.cli.store.StoreArgument;
import io.headrace.error.HeadraceException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import org.jline.utils.AttributedString;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "top", description = "Watch a store's dataflow and its bottleneck, until q or Ctrl-C.")
public final class TopCommand implements Callable<Integer> {
    private static final Duration SINGLE_FRAME_WINDOW = Duration.ofMillis(500);
    private static final long RATE_WINDOW_NS = Duration.ofSeconds(5).toNanos();
    private static final int UNLIMITED_WIDTH = 1 << 20;

    @Mixin
    private StoreArgument store = new StoreArgument();

    @Option(names = "--json", description = "Print the object of `stats --json`, once.")
    private boolean asJson;

    private final Deque<Reading> readings = new ArrayDeque<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Reading first = Reading.of(store);
        readings.add(first);
        if (asJson) {
            StatsCommand.printJson(first.stats());
        } else if (Screen.isAvailable()) {
            watch();
        } else {
            Thread.sleep(first.stats().hostAlive() ? SINGLE_FRAME_WINDOW : Duration.ZERO);
            Results.lines(Frame.of(store.name(), read(), UNLIMITED_WIDTH));
        }
        return ExitCode.OK;
    }

    private void watch() throws IOException {
        Signals.interruptThisThread();
        try (Screen screen = new Screen()) {
            do {
                screen.show(nextFrame());
            } while (!screen.awaitQuit());
        }
    }

    private IntFunction<List<AttributedString>> nextFrame() {
        try {
            Flow flow = read();
            return width -> Frame.of(store.name(), flow, width);
        } catch (HeadraceException e) {
            readings.clear();
            return width -> Lines.wrap(Lines.text("Waiting, since " + e.getMessage() + ". Press q to quit."), width);
        }
    }

    private Flow read() {
        Reading now = Reading.of(store);
        readings.removeIf(earlier -> !now.follows(earlier) || now.timeNs() - earlier.timeNs() > RATE_WINDOW_NS);
        readings.add(now);
        return Flow.between(readings.getFirst(), now);
    }
}
