package io.headrace.internal.client;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.FieldTypes;
import io.headrace.spec.Field;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the host has told a client of the store's fields. Once fixed, a field never changes, so none goes stale. */
final class KnownFields {
    static final int NO_ID = -1;

    /** A field that the spec names has its id before it has a type. */
    record Known(int id, @Nullable Field field) {}

    private static final Known NEW = new Known(NO_ID, null);

    private final Map<String, Known> byName = new HashMap<>();
    private final @Nullable Field[] byId = new Field[CatalogLayout.KEY_FIELD + 1];
    private final Map<Field, Field> chunkTypes = new HashMap<>();

    KnownFields() {
        byId[CatalogLayout.KEY_FIELD] = Field.TEXT;
    }

    Known named(String name) {
        return byName.getOrDefault(name, NEW);
    }

    boolean hasTypesOf(List<String> names) {
        return names.stream().allMatch(name -> named(name).field != null);
    }

    void learn(String name, int id, @Nullable Field field) {
        byName.put(name, new Known(id, field));
        byId[id] = field;
    }

    /** Returns those whose types are fixed. */
    Map<String, Field> learn(List<Description.NamedField> fields) {
        Map<String, Field> fixed = new LinkedHashMap<>();
        for (int id = 0; id < fields.size(); id++) {
            Description.NamedField field = fields.get(id);
            learn(field.name(), id, field.type());
            if (field.type() != null) {
                fixed.put(field.name(), field.type());
            }
        }
        return Collections.unmodifiableMap(fixed);
    }

    Field typeOf(int id) {
        return Objects.requireNonNull(byId[id]);
    }

    Field chunkTypeOf(int id) {
        return chunkTypes.computeIfAbsent(typeOf(id), FieldTypes::ofChunks);
    }
}
