package io.headrace.cli.page;

import io.headrace.Samples;
import io.headrace.SavedSamples;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Names;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;

/** Some samples, read in place: a batch, or a page of a scan. */
public record Page(int size, Map<String, Cells> columns, IntFunction<Labels> labels) {
    public static Page of(Samples samples) {
        Map<String, Cells> columns = new LinkedHashMap<>();
        samples.fields().forEach(name -> columns.put(name, Cells.of(samples.column(name))));
        return new Page(
                samples.size(),
                columns,
                row -> Labels.of(
                        samples.id(row),
                        samples.key(row),
                        samples.group(row),
                        samples.groupText(row),
                        samples.version(row),
                        samples.partition(row)));
    }

    public static Page of(SavedSamples samples, Collection<String> fields) {
        Map<String, Cells> columns = new LinkedHashMap<>();
        fields.forEach(name -> columns.put(name, Cells.of(samples.column(name))));
        return new Page(
                samples.size(),
                columns,
                row -> Labels.of(
                        null,
                        samples.key(row),
                        samples.group(row),
                        samples.groupText(row),
                        samples.version(row),
                        samples.partition(row)));
    }

    public Map<String, Field> fields() {
        Map<String, Field> fields = new LinkedHashMap<>();
        columns.forEach((name, cells) -> fields.put(name, cells.field()));
        return fields;
    }

    public Cells cells(String field) {
        return Objects.requireNonNull(columns.get(field));
    }

    /** A leaf can be written by itself, so a sample has a nested field if it has any of the leaves. */
    public boolean lacks(String field, int row) {
        Cells cells = cells(field);
        return cells.absent().test(row)
                && (cells.field().type() != DataType.NESTED
                        || columns.entrySet().stream()
                                .filter(column -> Names.isUnder(column.getKey(), field))
                                .allMatch(leaf -> leaf.getValue().absent().test(row)));
    }
}
