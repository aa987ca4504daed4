package io.headrace.cli.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.cli.console.Console;
import io.headrace.cli.console.Lines;
import io.headrace.cli.console.Results;
import io.headrace.cli.page.Cells;
import io.headrace.cli.page.FieldTree;
import io.headrace.cli.page.Labels;
import io.headrace.cli.page.Page;
import io.headrace.cli.print.JsonOutput;
import io.headrace.spec.ByteSize;
import io.headrace.spec.DataType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jline.utils.AttributedString;

/** Samples as a table that fits a terminal: the widest cells are cut, and then the last columns go. */
final class SampleTable {
    private static final int GAP = 2;
    private static final int NARROWEST_CUT = 12;
    /** An array that is larger shows its type and shape. */
    private static final int MOST_ARRAY_BYTES = 4096;

    private static final String ABSENT = "-";
    private static final List<String> LABELS = List.of("id", "key", "group", "version", "partition");

    private static final class Column {
        final AttributedString title;
        final Map<Integer, AttributedString> byRow = new HashMap<>();

        Column(String title) {
            this.title = Lines.text(title);
        }

        int width() {
            return byRow.values().stream()
                    .mapToInt(AttributedString::columnLength)
                    .reduce(title.columnLength(), Math::max);
        }
    }

    private final int width;
    private final List<Column> labels = LABELS.stream().map(Column::new).toList();
    private final Map<String, Column> fields = new LinkedHashMap<>();
    private int rows;

    SampleTable(int width) {
        this.width = width;
    }

    void add(Page page, int count) throws IOException {
        List<FieldTree> outermost = FieldTree.outermost(page.fields());
        for (int row = 0; row < count; row++, rows++) {
            Labels own = page.labels().apply(row);
            List<?> values = Arrays.asList(own.id(), own.key(), own.group(), own.version(), own.partition());
            for (int i = 0; i < values.size(); i++) {
                if (values.get(i) != null) {
                    set(labels.get(i), Objects.toString(values.get(i)));
                }
            }
            for (FieldTree field : outermost) {
                Column column = fields.computeIfAbsent(field.name(), Column::new);
                if (!page.lacks(field.name(), row)) {
                    set(column, describe(page, field, row));
                }
            }
        }
    }

    void print() throws IOException {
        if (rows == 0) {
            Console.note("no samples");
            return;
        }
        List<Column> columns = new ArrayList<>(labels);
        columns.removeIf(label -> label.byRow.isEmpty());
        columns.addAll(fields.values());
        List<AttributedString> hidden = new ArrayList<>();
        while (columns.size() > 1 && widthOf(columns, NARROWEST_CUT) > width) {
            hidden.addFirst(columns.removeLast().title);
        }
        int cut = width;
        while (cut > 1 && widthOf(columns, cut) > width) {
            cut--;
        }
        int[] widths = widths(columns, cut);
        List<String> lines = new ArrayList<>(
                List.of(line(columns.stream().map(column -> column.title).toList(), widths)));
        for (int row = 0; row < rows; row++) {
            lines.add(line(cellsOf(columns, row), widths));
        }
        Results.lines(lines);
        if (!hidden.isEmpty()) {
            Console.note("no room for " + String.join(", ", hidden) + ": name the fields to show, or use --json");
        }
    }

    private void set(Column column, String text) {
        // Measuring a long text is slow, and only its start can be shown.
        String start = text.length() <= 4 * width ? text : text.substring(0, 4 * width);
        column.byRow.put(rows, Lines.cut(Lines.text(start), width));
    }

    private static String describe(Page page, FieldTree field, int row) throws IOException {
        Cells cells = page.cells(field.name());
        DataType type = field.field().type();
        long bytes = cells.byteSizes().applyAsLong(row);
        if (type == DataType.TEXT && cells.present().test(row)) {
            return new String(cells.bytes(row), UTF_8);
        }
        if (type == DataType.BYTES && cells.present().test(row)) {
            return ByteSize.format(bytes);
        }
        if (type.isArray() && bytes > MOST_ARRAY_BYTES) {
            return type + Arrays.toString(cells.shapes().apply(row));
        }
        return new String(JsonOutput.of(page, field, row), UTF_8);
    }

    private static int[] widths(List<Column> columns, int cut) {
        return columns.stream()
                .mapToInt(column -> Math.min(column.width(), cut))
                .toArray();
    }

    private static int widthOf(List<Column> columns, int cut) {
        return Arrays.stream(widths(columns, cut)).sum() + GAP * (columns.size() - 1);
    }

    private static List<AttributedString> cellsOf(List<Column> columns, int row) {
        return columns.stream()
                .map(column -> column.byRow.getOrDefault(row, Lines.text(ABSENT)))
                .toList();
    }

    private static String line(List<AttributedString> cells, int[] widths) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            AttributedString cell = Lines.cut(cells.get(i), widths[i]);
            line.append(cell).repeat(' ', widths[i] - cell.columnLength() + GAP);
        }
        return line.toString().stripTrailing();
    }
}
