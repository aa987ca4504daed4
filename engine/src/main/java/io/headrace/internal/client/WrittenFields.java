package io.headrace.internal.client;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.migrate.CatalogView;
import io.headrace.internal.os.Region;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads, from a running store's files, the fields that a sample may have: also those with only nulls or empty lists. */
public final class WrittenFields {
    private WrittenFields() {}

    public static Map<String, Field> read(StoreView view) throws IOException {
        Map<String, Field> fields = new LinkedHashMap<>();
        try (CatalogView file = new CatalogView(view.ownDirectory())) {
            Region catalog = file.region();
            for (int id = 0; id < view.word(CatalogLayout.FIELD_COUNT); id++) {
                int row = CatalogLayout.field(id);
                // A field of nulls may be half-way to its type, whose code is written last.
                Field field = CatalogCodec.fieldCode(catalog, id) != DataType.NULL.code()
                        ? CatalogCodec.readField(catalog, id)
                        : catalog.getLong(row + CatalogLayout.FIELD_RANK) == 0
                                ? Field.NULL
                                : Field.of(DataType.NULL, Field.VARIES);
                if (field != null) {
                    fields.put(CatalogCodec.readFieldName(catalog, id), field.firm());
                }
            }
        }
        return Collections.unmodifiableMap(fields);
    }
}
