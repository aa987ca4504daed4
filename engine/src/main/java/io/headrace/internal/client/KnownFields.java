package io.headrace.internal.client;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the host has told a client of the store's fields. An id never changes; the host checks each write's type. */
final class KnownFields {
    static final int NO_ID = -1;

    /** @param field a type that the host has accepted for it, if any */
    record Known(int id, @Nullable Field field) {}

    private static final Known NEW = new Known(NO_ID, null);

    private final Map<String, Known> byName = new HashMap<>();
    private final @Nullable Field[] lastRead = new Field[PublicationLayout.FIELD + 1];

    Known named(String name) {
        return byName.getOrDefault(name, NEW);
    }

    void learn(String name, int id, @Nullable Field field) {
        byName.put(name, new Known(id, field));
    }

    /** Returns those that have types. */
    Map<String, Field> learn(List<Description.NamedField> fields) {
        Map<String, Field> typed = new LinkedHashMap<>();
        for (int id = 0; id < fields.size(); id++) {
            Description.NamedField field = fields.get(id);
            learn(field.name(), id, field.type());
            if (field.type() != null && field.type().type() != DataType.NULL) {
                typed.put(field.name(), field.type());
            }
        }
        return Collections.unmodifiableMap(typed);
    }

    /** Allocates nothing if the field's type is as it was last read. */
    Field readType(int id, Decoder in) {
        Field type = in.getType(lastRead[id]);
        lastRead[id] = type;
        return type;
    }
}
