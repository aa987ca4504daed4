package io.headrace.model;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A sample, or as much of one as a reader sees. The key is null if it has none. */
public record Row(long id, String key, long group, long version, Map<String, Value> values) {
    /** No group, version, rank or step. */
    public static final int NONE = -1;

    /** What a step of a field's window is called among the values. */
    public static String nameOfStep(String field, int step, boolean isInEpisode) {
        return field + "@" + step + (isInEpisode ? "" : ", repeated");
    }

    boolean has(Collection<String> fields) {
        return values.keySet().containsAll(fields);
    }

    boolean hasValue(String field) {
        return !values.getOrDefault(field, Value.NULL).isNull();
    }

    Row only(Collection<String> fields) {
        Map<String, Value> kept = new LinkedHashMap<>(values);
        kept.keySet().removeIf(name -> !fields.contains(name) && !fields.contains(name.split("@", -1)[0]));
        return new Row(id, key, group, version, kept);
    }

    /** As a reader of these fields sees it. */
    Row seenAs(List<String> fields) {
        Map<String, Value> seen = new LinkedHashMap<>();
        fields.forEach(field -> seen.put(field, values.getOrDefault(field, Value.NULL)));
        return new Row(id, key, group, version, seen);
    }

    /** After a write, and with the version that it then has. */
    public Row with(Map<String, List<Value>> columns, int row, long newVersion) {
        Map<String, Value> merged = new LinkedHashMap<>(values);
        columns.forEach((field, column) -> merged.put(field, column.get(row)));
        return new Row(id, key, group, newVersion, merged);
    }
}
