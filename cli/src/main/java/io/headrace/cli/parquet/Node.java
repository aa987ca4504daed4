package io.headrace.cli.parquet;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.hardwood.metadata.RepetitionType;
import dev.hardwood.reader.ColumnReader;
import dev.hardwood.reader.ColumnReaders;
import dev.hardwood.schema.SchemaNode;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.cli.jsonl.Notation;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A part of a file's schema, which puts its values together from the columns beneath it. Hardwood describes a column
 * in layers: one for each list, map and optional struct on its path. Any column beneath a part knows that part's layer.
 *
 * <p>Hardwood's own reader of rows holds 16,384 or more at a time, which is too many if they are images.
 */
interface Node {
    /** What each value counts towards a row's size, beside its text or bytes. */
    int TOKEN_BYTES = 4;

    /** Writes the value at an index of the current batch, and returns about how many bytes it has. */
    long write(int index, JsonGenerator out) throws IOException;

    boolean isNull(int index);

    /** Whether the row has no key for it. */
    default boolean isAbsent(int index) {
        return false;
    }

    /** The type that holds its values, unless they are irregular or not finite. */
    Field field();

    /** The members of a struct, or of the root. */
    static Map<String, Node> membersOf(SchemaNode.GroupNode group, ColumnReaders columns, int layer, int depth) {
        Map<String, Node> members = new LinkedHashMap<>();
        for (SchemaNode child : group.children()) {
            Node member = child.repetitionType() == RepetitionType.REPEATED
                    ? new Items(of(child, columns, layer + 1, depth + 1), firstColumn(child, columns), layer)
                    : of(child, columns, layer, depth);
            if (members.put(child.name(), member) != null) {
                throw new BadInputException("the column `" + child.name() + "` comes twice");
            }
        }
        return members;
    }

    private static Node of(SchemaNode node, ColumnReaders columns, int layer, int depth) {
        ColumnReader column = firstColumn(node, columns);
        if (!(node instanceof SchemaNode.GroupNode group)) {
            return new Value(new Leaf((SchemaNode.PrimitiveNode) node, column), column);
        }
        if (depth >= Limits.NESTING) {
            throw new BadInputException(Notation.TOO_DEEP);
        }
        if (group.isVariant()) {
            throw new BadInputException("column `" + group.name() + "` is a variant, which `load` cannot read");
        }
        if (group.isList()) {
            return new Items(of(group.getListElement(), columns, layer + 1, depth + 1), column, layer);
        }
        if (group.isMap()) {
            Node key = of(group.getMapKey(), columns, layer + 1, depth + 1);
            return new Entries(key, of(group.getMapValue(), columns, layer + 1, depth + 1), column, layer);
        }
        boolean isOptional = group.repetitionType() == RepetitionType.OPTIONAL;
        return new Struct(
                membersOf(group, columns, isOptional ? layer + 1 : layer, depth + 1), column, isOptional, layer);
    }

    private static ColumnReader firstColumn(SchemaNode node, ColumnReaders columns) {
        return switch (node) {
            case SchemaNode.PrimitiveNode leaf -> columns.getColumnReader(leaf.columnIndex());
            case SchemaNode.GroupNode group -> firstColumn(group.children().getFirst(), columns);
        };
    }

    private static Field holderOf(Iterable<Node> parts) {
        for (Node part : parts) {
            if (part.field().type() == DataType.BYTES || part.field().type() == DataType.OBJECT) {
                return Field.OBJECT;
            }
        }
        return Field.JSON;
    }

    private static long writeNull(JsonGenerator out) throws IOException {
        out.writeNull();
        return TOKEN_BYTES;
    }

    static long limited(long bytes) {
        if (bytes > JsonLines.MAX_LINE_BYTES) {
            throw new BadInputException("the row is larger than the limit of 64 MiB");
        }
        return bytes;
    }

    record Value(Leaf leaf, ColumnReader column) implements Node {
        @Override
        public long write(int index, JsonGenerator out) throws IOException {
            return isNull(index) ? writeNull(out) : TOKEN_BYTES + leaf.write(index, out);
        }

        @Override
        public boolean isNull(int index) {
            return column.getLeafValidity().isNull(index);
        }

        @Override
        public Field field() {
            return Field.of(leaf.type());
        }
    }

    record Struct(Map<String, Node> members, ColumnReader column, boolean isOptional, int layer) implements Node {
        @Override
        public long write(int index, JsonGenerator out) throws IOException {
            return isNull(index) ? writeNull(out) : writeMembers(members, index, out);
        }

        @Override
        public boolean isNull(int index) {
            return isOptional && column.getLayerValidity(layer).isNull(index);
        }

        static long writeMembers(Map<String, Node> members, int index, JsonGenerator out) throws IOException {
            long bytes = TOKEN_BYTES;
            out.writeStartObject();
            for (Map.Entry<String, Node> member : members.entrySet()) {
                if (!member.getValue().isAbsent(index)) {
                    out.writeFieldName(member.getKey());
                    bytes += member.getKey().length() + member.getValue().write(index, out);
                }
            }
            out.writeEndObject();
            return limited(bytes);
        }

        @Override
        public Field field() {
            return holderOf(members.values());
        }
    }

    record Items(Node item, ColumnReader column, int layer) implements Node {
        @Override
        public boolean isNull(int index) {
            return column.getLayerValidity(layer).isNull(index);
        }

        @Override
        public long write(int index, JsonGenerator out) throws IOException {
            if (isNull(index)) {
                return writeNull(out);
            }
            int[] offsets = column.getLayerOffsets(layer);
            long bytes = TOKEN_BYTES;
            out.writeStartArray();
            for (int at = offsets[index]; at < offsets[index + 1]; at++) {
                bytes = limited(bytes + item.write(at, out));
            }
            out.writeEndArray();
            return bytes;
        }

        @Override
        public Field field() {
            Field inner = item.field();
            int rank = inner.shape().length + 1;
            if (inner.type() == DataType.NULL ? rank > 1 : (!inner.type().isArray() || rank > Limits.DIMENSIONS)) {
                return holderOf(List.of(item));
            }
            int[] shape = new int[rank];
            Arrays.fill(shape, Field.VARIES);
            return Field.of(inner.type(), shape);
        }
    }

    record Entries(Node key, Node value, ColumnReader column, int layer) implements Node {
        @Override
        public boolean isNull(int index) {
            return column.getLayerValidity(layer).isNull(index);
        }

        @Override
        public long write(int index, JsonGenerator out) throws IOException {
            if (isNull(index)) {
                return writeNull(out);
            }
            int[] offsets = column.getLayerOffsets(layer);
            long bytes = TOKEN_BYTES;
            out.writeStartObject();
            out.writeArrayFieldStart(Notation.MAP);
            for (int at = offsets[index]; at < offsets[index + 1]; at++) {
                out.writeStartArray();
                bytes = limited(bytes + key.write(at, out) + value.write(at, out));
                out.writeEndArray();
            }
            out.writeEndArray();
            out.writeEndObject();
            return bytes;
        }

        @Override
        public Field field() {
            return Field.OBJECT;
        }
    }
}
