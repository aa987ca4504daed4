package io.headrace.internal.select;

import io.headrace.internal.os.Region;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Tables;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.util.Objects;

/** A sample's length by a consumer's {@code length_field}: an integer's value, a text's bytes, an array's first size. */
final class Lengths {
    private final Fields fields;
    private final Region slab;
    private final int fieldId;

    Lengths(Tables tables, String field) {
        fields = tables.fields();
        slab = tables.slab();
        fieldId = fields.idOf(field);
    }

    /** For a live sample that has the field. A null has none. */
    int of(int slot) {
        FieldTable table = Objects.requireNonNull(fields.table(fieldId));
        Field field = table.field();
        if (field.rank() > 0 || !field.type().isInteger()) {
            return table.steps(slot);
        }
        return table.valueBytes(slot) == 0
                ? 0
                : Math.clamp(integerAt(table.offset(slot), field.type()), 0, Integer.MAX_VALUE);
    }

    private long integerAt(long offset, DataType type) {
        long value = 0;
        for (int i = type.elementBytes() - 1; i >= 0; i--) {
            value = value << Byte.SIZE | Byte.toUnsignedLong(slab.getByte(offset + i));
        }
        boolean hasTopBit = value >>> (type.elementBytes() * Byte.SIZE - 1) != 0;
        return switch (type) {
            case INT8, INT16, INT32, INT64 -> hasTopBit ? 0 : value;
            default -> value < 0 ? Long.MAX_VALUE : value;
        };
    }
}
