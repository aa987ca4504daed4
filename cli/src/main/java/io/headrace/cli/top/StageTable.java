package io.headrace.cli.top;

import static io.headrace.cli.console.Lines.join;
import static io.headrace.cli.console.Lines.spaces;
import static io.headrace.cli.console.Lines.text;

import io.headrace.ConsumerStats;
import io.headrace.cli.console.Lines;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStyle;

/** A row for each consumer. As the terminal narrows, hindrances move below, numbers shorten, and then columns go. */
final class StageTable {
    private static final String NAME_TITLE = "consumer";
    private static final String HINDRANCE_TITLE = "held back by";
    private static final int GAP = 2;
    private static final int LEAST_NAME_COLUMNS = 12;
    /** Fixed, so that the layout does not jump as the hindrances change. */
    private static final int LEAST_HINDRANCE_COLUMNS = 32;

    /** @param importance the column with the least goes first */
    private record Column(String title, int importance, List<String> cells) {
        int width() {
            return GAP + cells.stream().mapToInt(String::length).reduce(title.length(), Math::max);
        }

        AttributedString align(String cell) {
            return text(" ".repeat(width() - cell.length()) + cell);
        }
    }

    private final List<Stage> stages;
    private final Diagnosis diagnosis;
    private final int width;
    private final int longestName;
    private final List<Column> columns;

    StageTable(List<Stage> stages, Diagnosis diagnosis, int width) {
        this.stages = stages;
        this.diagnosis = diagnosis;
        this.width = width;
        longestName = stages.stream()
                .mapToInt(stage -> text(stage.name()).columnLength())
                .reduce(NAME_TITLE.length(), Math::max);
        List<Column> whole = columns(Figures::whole);
        columns = fits(whole) ? whole : columns(Figures::brief);
        while (!fits(columns) && columns.size() > 1) {
            columns.remove(columns.stream()
                    .min(Comparator.comparingInt(Column::importance))
                    .orElseThrow());
        }
    }

    List<AttributedString> lines() {
        boolean isWide = width - longestName - widthOf(columns) >= GAP + LEAST_HINDRANCE_COLUMNS;
        AttributedString titles = row(NAME_TITLE, Column::title);
        List<AttributedString> lines = new ArrayList<>();
        lines.add(text(titles + (isWide ? "  " + HINDRANCE_TITLE : ""), AttributedStyle.BOLD));
        List<AttributedString> below = new ArrayList<>();
        Stage bottleneck = diagnosis.bottleneck().orElse(null);
        for (int index = 0; index < stages.size(); index++) {
            Stage stage = stages.get(index);
            int row = index;
            String hindrance = diagnosis.hindrance(stage);
            String figures = row(stage.name(), column -> column.cells.get(row)).toString();
            lines.add(text(
                    figures + (isWide && !hindrance.isEmpty() ? "  " + hindrance : ""),
                    stage.equals(bottleneck) ? Frame.ALARM : AttributedStyle.DEFAULT));
            if (!isWide && !hindrance.isEmpty()) {
                below.addAll(Lines.wrap(text(stage.name() + " is " + HINDRANCE_TITLE + " " + hindrance), width));
            }
        }
        if (!below.isEmpty()) {
            lines.add(AttributedString.EMPTY);
            lines.addAll(below);
        }
        return lines;
    }

    private AttributedString row(String name, Function<Column, String> cell) {
        int nameWidth = Math.clamp(width - widthOf(columns), 1, longestName);
        AttributedString row = Lines.cut(text(name), nameWidth);
        row = join(row, spaces(nameWidth - row.columnLength()));
        for (Column column : columns) {
            row = join(row, column.align(cell.apply(column)));
        }
        return row;
    }

    private List<Column> columns(LongFunction<String> number) {
        List<Column> all = new ArrayList<>(List.of(
                column("ready", 9, stage -> number.apply(stage.stats().ready())),
                column("lent", 4, stage -> number.apply(stage.stats().lent())),
                column("acked", 5, stage -> number.apply(stage.stats().acked())),
                column("rate/s", 8, stage -> number.apply(Math.round(stage.rate()))),
                column("workers", 6, stage -> number.apply(stage.workers())),
                column("waiting", 7, stage -> stage.workers() == 0 ? "-" : Figures.percent(stage.waitingShare())),
                column("waited", 1, stage -> Figures.time(stage.stats().waitingTime()))));
        addIfAny(all, "delayed", ConsumerStats::delayed, number);
        addIfAny(all, "redelivered", ConsumerStats::redelivered, number);
        addIfAny(all, "dropped", ConsumerStats::dropped, number);
        addIfAny(all, "evicted", ConsumerStats::evicted, number);
        return all;
    }

    private void addIfAny(
            List<Column> all, String title, ToLongFunction<ConsumerStats> counter, LongFunction<String> number) {
        if (stages.stream().anyMatch(stage -> counter.applyAsLong(stage.stats()) > 0)) {
            all.add(column(title, 2, stage -> number.apply(counter.applyAsLong(stage.stats()))));
        }
    }

    private Column column(String title, int importance, Function<Stage, String> cell) {
        return new Column(title, importance, stages.stream().map(cell).toList());
    }

    private boolean fits(List<Column> columns) {
        return Math.min(longestName, LEAST_NAME_COLUMNS) + widthOf(columns) <= width;
    }

    private static int widthOf(List<Column> columns) {
        return columns.stream().mapToInt(Column::width).sum();
    }
}
