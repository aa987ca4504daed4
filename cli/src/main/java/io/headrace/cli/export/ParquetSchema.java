package io.headrace.cli.export;

import static dev.hardwood.metadata.RepetitionType.OPTIONAL;
import static dev.hardwood.metadata.RepetitionType.REPEATED;
import static dev.hardwood.metadata.RepetitionType.REQUIRED;
import static io.headrace.cli.export.DottedNames.escape;

import dev.hardwood.metadata.LogicalType;
import dev.hardwood.metadata.PhysicalType;
import dev.hardwood.metadata.RepetitionType;
import dev.hardwood.metadata.SchemaElement;
import dev.hardwood.schema.FileSchema;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.page.FieldTree;
import io.headrace.spec.DataType;
import java.util.ArrayList;
import java.util.List;

/** The columns of an exported file: the fields, and then the labels. */
final class ParquetSchema {
    private static final int LABEL_COLUMNS = 6;

    /** Depth first, as Parquet keeps them. */
    private final List<SchemaElement> elements = new ArrayList<>();

    private ParquetSchema() {}

    static FileSchema of(List<FieldTree> fields) {
        ParquetSchema schema = new ParquetSchema();
        schema.elements.add(SchemaElement.root("schema", fields.size() + LABEL_COLUMNS));
        fields.forEach(schema::add);
        schema.add(escape(Notation.KEY), DataType.TEXT, 0, OPTIONAL);
        schema.add(escape(Notation.GROUP), DataType.INT64, 0, OPTIONAL);
        schema.add(escape(Notation.GROUP_TEXT), DataType.TEXT, 0, OPTIONAL);
        schema.add(escape(Notation.VERSION), DataType.INT64, 0, OPTIONAL);
        schema.add(escape(Notation.PARTITION), DataType.TEXT, 0, OPTIONAL);
        schema.add(escape(Notation.ABSENT), DataType.TEXT, 1, OPTIONAL);
        return FileSchema.fromSchemaElements(schema.elements);
    }

    private void add(FieldTree field) {
        if (field.leaves().isEmpty()) {
            add(escape(field.key()), field.field().type(), field.field().rank(), OPTIONAL);
        } else {
            elements.add(SchemaElement.group(
                    escape(field.key()), OPTIONAL, field.leaves().size()));
            field.leaves().forEach(this::add);
        }
    }

    private void add(String name, DataType type, int rank, RepetitionType repetition) {
        if (rank == 0) {
            elements.add(primitive(name, type, repetition));
        } else {
            elements.add(SchemaElement.group(name, repetition, 1, LogicalType.list()));
            elements.add(SchemaElement.group("list", REPEATED, 1));
            // Hardwood cannot write lists of the null type. These are all empty, so any other serves.
            add("element", type == DataType.NULL ? DataType.INT32 : type, rank - 1, REQUIRED);
        }
    }

    private static SchemaElement primitive(String name, DataType type, RepetitionType repetition) {
        return switch (type) {
            case BOOL -> SchemaElement.primitive(name, PhysicalType.BOOLEAN, repetition);
            case INT8, INT16, INT32, INT64 -> integer(name, type, true, repetition);
            case UINT8, UINT16, UINT32, UINT64 -> integer(name, type, false, repetition);
            case FLOAT16 -> SchemaElement.fixedLengthPrimitive(name, Short.BYTES, repetition, LogicalType.float16());
            // Parquet has no bfloat16, and a float holds each exactly.
            case BFLOAT16, FLOAT32 -> SchemaElement.primitive(name, PhysicalType.FLOAT, repetition);
            case FLOAT64 -> SchemaElement.primitive(name, PhysicalType.DOUBLE, repetition);
            case BYTES -> SchemaElement.primitive(name, PhysicalType.BYTE_ARRAY, repetition);
            // A struct must have a member, so a nested field without leaves is JSON too.
            case TEXT, JSON, OBJECT, NESTED ->
                SchemaElement.primitive(name, PhysicalType.BYTE_ARRAY, repetition, LogicalType.string());
            case NULL -> SchemaElement.primitive(name, PhysicalType.INT32, repetition, LogicalType.nullType());
        };
    }

    private static SchemaElement integer(String name, DataType type, boolean isSigned, RepetitionType repetition) {
        return SchemaElement.primitive(
                name,
                type.elementBytes() == Long.BYTES ? PhysicalType.INT64 : PhysicalType.INT32,
                repetition,
                LogicalType.intType(Byte.SIZE * type.elementBytes(), isSigned));
    }
}
