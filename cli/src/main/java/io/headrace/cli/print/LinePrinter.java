package io.headrace.cli.print;

import com.fasterxml.jackson.core.JsonGenerator;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.page.Cells;
import io.headrace.cli.page.FieldTree;
import io.headrace.cli.page.Labels;
import io.headrace.cli.page.Page;
import io.headrace.spec.Field;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes samples as JSON Lines. */
public final class LinePrinter {
    private static final int BUFFER_BYTES = 64 << 10;

    /** What a line has beside its fields. */
    public enum Style {
        /** A group that is text. */
        TAKE,
        /** Every type, and any group. */
        TAKE_EXACT,
        /** Every label. */
        SCAN,
        /** Every label but the id, and each field's type where it first has a value. */
        EXPORT
    }

    private final JsonGenerator json;
    private final Style style;
    private final Map<String, Field> statedTypes = new HashMap<>();

    public LinePrinter(OutputStream out, Style style) throws IOException {
        this.style = style;
        json = JsonOutput.FACTORY.createGenerator(new BufferedOutputStream(out, BUFFER_BYTES));
    }

    /** Returns once the page's first rows are flushed. */
    public void print(Page page, int rows) throws IOException {
        boolean isExact = style == Style.TAKE_EXACT || style == Style.EXPORT;
        Map<String, Field> types = page.fields();
        List<ColumnPrinter> columns = FieldTree.outermost(types).stream()
                .map(field -> new ColumnPrinter(json, page, field, isExact, false))
                .toList();
        for (int row = 0; row < rows; row++) {
            json.writeStartObject();
            if (isExact) {
                printTypes(style == Style.EXPORT ? newTypes(page, row) : types);
            }
            printLabels(page.labels().apply(row));
            for (ColumnPrinter column : columns) {
                column.print(row);
            }
            json.writeEndObject();
            json.writeRaw('\n');
        }
        json.flush();
    }

    private Map<String, Field> newTypes(Page page, int row) {
        Map<String, Field> types = new LinkedHashMap<>();
        for (Map.Entry<String, Cells> column : page.columns().entrySet()) {
            Field type = column.getValue().field();
            if (!page.lacks(column.getKey(), row) && !type.equals(statedTypes.put(column.getKey(), type))) {
                types.put(column.getKey(), type);
            }
        }
        return types;
    }

    private void printTypes(Map<String, Field> types) throws IOException {
        if (types.isEmpty() && style == Style.EXPORT) {
            return;
        }
        json.writeObjectFieldStart(Notation.TYPES);
        for (Map.Entry<String, Field> type : types.entrySet()) {
            json.writeStringField(type.getKey(), type.getValue().toString());
        }
        json.writeEndObject();
    }

    private void printLabels(Labels labels) throws IOException {
        if (style == Style.SCAN || style == Style.EXPORT) {
            printLabel(Notation.ID, style == Style.SCAN ? labels.id() : null);
            printLabel(Notation.KEY, labels.key());
            printLabel(Notation.GROUP, labels.group());
            printLabel(Notation.VERSION, labels.version());
            printLabel(Notation.PARTITION, labels.partition());
        } else if (style == Style.TAKE_EXACT || labels.group() instanceof String) {
            printLabel(Notation.GROUP, labels.group());
        }
    }

    private void printLabel(String key, @Nullable Object label) throws IOException {
        if (label != null) {
            json.writeObjectField(key, label);
        }
    }
}
