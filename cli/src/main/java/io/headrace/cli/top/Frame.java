package io.headrace.cli.top;

import static io.headrace.cli.console.Lines.join;
import static io.headrace.cli.console.Lines.text;

import io.headrace.Stats;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Lines;
import io.headrace.cli.store.PlanText;
import io.headrace.cli.store.StatsCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStyle;

/** One picture of a store, as lines no wider than a terminal. */
final class Frame {
    static final AttributedStyle ALARM = AttributedStyle.BOLD.foreground(AttributedStyle.YELLOW);

    private static final AttributedStyle FILLED = AttributedStyle.DEFAULT.foreground(AttributedStyle.CYAN);
    private static final int MOST_PARTITIONS = 5;
    private static final int MOST_MISSPELLINGS = 3;
    private static final int WIDEST_BAR = 40;
    private static final int NARROWEST_BAR = 5;
    /** A gauge's label, share and amounts. */
    private static final int COLUMNS_BESIDE_BAR = 42;

    private Frame() {}

    static List<AttributedString> of(String store, Flow flow, int width) {
        Stats stats = flow.stats();
        Diagnosis diagnosis = new Diagnosis(flow);
        List<AttributedString> lines = new ArrayList<>(Lines.wrap(heading(store, stats), width));
        String samples = Figures.whole(stats.size()) + " of " + Figures.whole(stats.capacity());
        lines.add(gauge("slots   ", (double) stats.size() / stats.capacity(), samples, width));
        lines.add(gauge(
                "memory  ", (double) stats.usedBytes() / stats.memoryBytes(), StatsCommand.memoryUse(stats), width));
        lines.add(text("put     " + Figures.whole(stats.put()) + " at " + Figures.whole(Math.round(flow.putRate()))
                + "/s"
                + (stats.waitingPuts() > 0 ? ", " + Console.count(stats.waitingPuts(), "put") + " waiting" : "")));
        partitions(stats).ifPresent(lines::add);
        lines.add(AttributedString.EMPTY);
        // Above the table, which may run off the screen.
        lines.addAll(Lines.wrap(text(diagnosis.verdict(), ALARM), width));
        stats.misspellings().stream()
                .limit(MOST_MISSPELLINGS)
                .forEach(slip -> lines.addAll(Lines.wrap(text("Warning: " + slip, ALARM), width)));
        if (!flow.stages().isEmpty()) {
            lines.add(AttributedString.EMPTY);
            lines.addAll(new StageTable(flow.stages(), diagnosis, width).lines());
        }
        List<AttributedString> remarks = Stream.concat(PlanText.lines(stats).stream(), drops(flow))
                .flatMap(line -> Lines.wrap(text(line), width).stream())
                .toList();
        if (!remarks.isEmpty()) {
            lines.add(AttributedString.EMPTY);
            lines.addAll(remarks);
        }
        return lines.stream().map(line -> Lines.cut(line, width)).toList();
    }

    private static AttributedString heading(String store, Stats stats) {
        String stream = stats.failure().isPresent() ? "failed" : stats.sealed() ? "sealed" : "open";
        String host = stats.hostAlive()
                ? "host " + stats.hostPid() + ", " + Console.count(stats.clients(), "client")
                : "no host";
        return join(
                text(store, AttributedStyle.BOLD),
                text(": " + stream + (stats.version() > 0 ? ", version " + stats.version() : "") + ", " + host));
    }

    /** The puts of the newest few, unless there is only the default one. */
    private static Optional<AttributedString> partitions(Stats stats) {
        List<String> puts = stats.partitions().entrySet().stream()
                .map(partition -> Figures.whole(partition.getValue().put()) + " in "
                        + StatsCommand.partitionName(partition.getKey()))
                .toList()
                .reversed();
        int shown = Math.min(puts.size(), MOST_PARTITIONS);
        String others = shown < puts.size() ? ", and the rest in " + (puts.size() - shown) + " older" : "";
        return StatsCommand.hasNamedPartitions(stats)
                ? Optional.of(text("        " + String.join(", ", puts.subList(0, shown)) + others))
                : Optional.empty();
    }

    private static Stream<String> drops(Flow flow) {
        return flow.stages().stream()
                .filter(stage -> !StatsCommand.causes(stage.stats()).isEmpty())
                .map(stage -> stage.name() + " has dropped " + StatsCommand.causes(stage.stats()));
    }

    private static AttributedString gauge(String label, double share, String amounts, int width) {
        int cells = Math.min(width - COLUMNS_BESIDE_BAR, WIDEST_BAR);
        String figures = "%4s  %s".formatted(Figures.percent(share), amounts);
        if (cells < NARROWEST_BAR) {
            return text(label + figures.stripLeading());
        }
        int filled = Math.clamp(Math.round(share * cells), 0, cells);
        return join(
                text(label),
                text("█".repeat(filled), FILLED),
                text("░".repeat(cells - filled), AttributedStyle.DEFAULT.faint()),
                text(" " + figures));
    }
}
