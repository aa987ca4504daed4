package io.headrace.cli.page;

import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A field, with its leaves if it is nested.
 *
 * @param key its name within its parent
 */
public record FieldTree(String name, String key, Field field, List<FieldTree> leaves) {
    /** Those of the fields that are not leaves of another. */
    public static List<FieldTree> outermost(Map<String, Field> fields) {
        return under(
                "", fields.keySet().stream().collect(Collectors.groupingBy(name -> parentOf(name, fields))), fields);
    }

    private static List<FieldTree> under(String parent, Map<String, List<String>> byParent, Map<String, Field> fields) {
        return byParent.getOrDefault(parent, List.of()).stream()
                .map(name -> new FieldTree(
                        name,
                        parent.isEmpty() ? name : name.substring(parent.length() + 1),
                        fields.getOrDefault(name, Field.NULL),
                        under(name, byParent, fields)))
                .toList();
    }

    /** The nested field that this is a leaf of: empty if there is none. */
    private static String parentOf(String name, Map<String, Field> fields) {
        for (int dot = name.lastIndexOf('.'); dot > 0; dot = name.lastIndexOf('.', dot - 1)) {
            if (fields.getOrDefault(name.substring(0, dot), Field.NULL).type() == DataType.NESTED) {
                return name.substring(0, dot);
            }
        }
        return "";
    }
}
