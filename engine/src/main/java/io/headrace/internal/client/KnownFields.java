package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.FieldTypes;
import io.headrace.spec.Field;
import io.headrace.spec.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a client has learned of the store's fields. Once fixed, a field never changes, so nothing here goes stale. */
final class KnownFields {
    static final int NO_ID = -1;

    /** A field that the spec names has its id before it has a type. */
    record Known(int id, @Nullable Field field) {}

    private static final Known NEW = new Known(NO_ID, null);

    private final StoreView view;
    private final Map<String, Known> byName = new HashMap<>();
    private final @Nullable Field[] byId = new Field[CatalogLayout.KEY_FIELD + 1];
    private final Map<Field, Field> chunkTypes = new HashMap<>();

    KnownFields(StoreView view) {
        this.view = view;
        List<String> names = view.spec().fieldNames();
        for (int id = 0; id < names.size(); id++) {
            byName.put(names.get(id), new Known(id, view.spec().fields().get(names.get(id))));
        }
    }

    /** Refuses a write that is already known to be wrong. */
    Known check(String name, Field written) {
        Known known = byName.get(name);
        if (known == null) {
            if (!name.equals(CommandLayout.KEYS)) {
                Names.check("a field's name", name);
            }
            return NEW;
        }
        if (known.field != null && !known.field.equals(written)) {
            throw new BadInputException(FieldTypes.mismatch(name, known.field, written));
        }
        return known;
    }

    void learn(String name, int id, Field field) {
        byName.put(name, new Known(id, field));
    }

    /** For a field that a sample has. */
    Field typeOf(int id) {
        Field field = byId[id];
        if (field == null) {
            field = Objects.requireNonNull(view.field(id));
            byId[id] = field;
        }
        return field;
    }

    Field chunkTypeOf(int id) {
        return chunkTypes.computeIfAbsent(typeOf(id), FieldTypes::ofChunks);
    }
}
