package io.headrace.cli.parquet;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import io.headrace.cli.console.Inputs;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.cli.jsonl.Notation;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What {@code export} adds to a file because Parquet cannot say it: each field's type, in the metadata, and the fields
 * that a row lacks, in a column. A file without them is read as it is.
 */
public final class ExportedColumns {
    private static final String TYPE_OF = Notation.TYPES + ":";

    private final Map<String, String> metadata;
    private final Map<String, Field> types = new LinkedHashMap<>();
    private final Set<String> absent = new HashSet<>();
    private final Map<String, Node> members;
    private final @Nullable Node absentColumn;

    ExportedColumns(Map<String, Node> columns, Map<String, String> metadata) {
        this.metadata = metadata;
        absentColumn = columns.remove(Notation.ABSENT);
        members = restore(columns, "");
    }

    public static Map<String, String> metadataOf(Map<String, Field> types) {
        return types.entrySet().stream()
                .collect(Collectors.toMap(
                        type -> TYPE_OF + type.getKey(), type -> type.getValue().toString()));
    }

    /** Those of the metadata, by the full name of each field that still has a column to suit its type. */
    Map<String, Field> types() {
        return types;
    }

    /** Writes a row of the current batch, and returns about how many bytes it has. */
    long write(int index, JsonGenerator out) throws IOException {
        absent.clear();
        if (absentColumn != null) {
            TokenBuffer names = new TokenBuffer(null, false);
            absentColumn.write(index, names);
            try (JsonParser parser = names.asParser()) {
                while (parser.nextToken() != null) {
                    if (parser.currentToken() == JsonToken.VALUE_STRING) {
                        absent.add(parser.getText());
                    }
                }
            }
        }
        return Node.Struct.writeMembers(members, index, out);
    }

    private Map<String, Node> restore(Map<String, Node> columns, String prefix) {
        Map<String, Node> restored = new LinkedHashMap<>();
        columns.forEach((key, column) -> restored.put(key, restore(prefix + key, column)));
        return restored;
    }

    private Node restore(String name, Node column) {
        String stated = metadata.get(TYPE_OF + name);
        Field type = stated == null ? null : Notation.parseType(stated);
        Node values = column;
        // Other programs keep the metadata of a column that they have changed.
        if (type != null && suits(column, type)) {
            types.put(name, type);
            if (column instanceof Node.Struct struct) {
                values = new Node.Struct(
                        restore(struct.members(), name + "."), struct.column(), struct.isOptional(), struct.layer());
            } else if (column instanceof Node.Value text
                    && text.field().equals(Field.TEXT)
                    && !type.equals(Field.TEXT)) {
                values = new Json(name, text);
            }
        }
        return absentColumn == null ? values : new MaybeAbsent(name, values, absent);
    }

    private static boolean suits(Node column, Field type) {
        if (column instanceof Node.Struct) {
            return type.type() == DataType.NESTED;
        }
        DataType written = switch (type.type()) {
            case JSON, OBJECT, NESTED -> DataType.TEXT;
            case BFLOAT16 -> DataType.FLOAT32;
            case NULL -> type.rank() == 0 ? DataType.NULL : DataType.INT32;
            default -> type.type();
        };
        return column.field().type() == written && column.field().rank() == type.rank();
    }

    /** A column whose null may stand for no value at all. */
    record MaybeAbsent(String name, Node values, Set<String> absent) implements Node {
        @Override
        public boolean isAbsent(int index) {
            return absent.contains(name) && values.isNull(index);
        }

        @Override
        public boolean isNull(int index) {
            return values.isNull(index);
        }

        @Override
        public long write(int index, JsonGenerator out) throws IOException {
            return values.write(index, out);
        }

        @Override
        public Field field() {
            return values.field();
        }
    }

    /** A column of strings, each the JSON of one value. */
    record Json(String name, Node.Value strings) implements Node {
        @Override
        public boolean isNull(int index) {
            return strings.isNull(index);
        }

        @Override
        public long write(int index, JsonGenerator out) throws IOException {
            if (isNull(index)) {
                return strings.write(index, out);
            }
            String text = strings.leaf().text(index);
            try (JsonParser parser = JsonLines.JSON.createParser(text)) {
                if (parser.nextToken() != null) {
                    out.copyCurrentStructure(parser);
                    if (parser.nextToken() == null) {
                        return (long) TOKEN_BYTES + text.length();
                    }
                }
                throw new BadInputException("column `" + name + "` must hold one JSON value");
            } catch (JsonProcessingException e) {
                throw new BadInputException("column `" + name + "` is not JSON: " + Inputs.syntaxError(e));
            }
        }

        @Override
        public Field field() {
            return Field.JSON;
        }
    }
}
