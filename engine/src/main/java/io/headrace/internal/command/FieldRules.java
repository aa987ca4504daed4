package io.headrace.internal.command;

import io.headrace.internal.layout.Widening;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;

/** Whether this store lets a field take a write. */
final class FieldRules {
    private final Tables tables;

    FieldRules(Tables tables) {
        this.tables = tables;
    }

    /** The same object if the write changes nothing. */
    Field typeAfter(String name, Field current, Field written) {
        if (current.equals(written)) {
            return current;
        }
        StoreSpec spec = tables.spec();
        Field after = Widening.join(current, written, spec.fields().containsKey(name));
        if (after == null) {
            throw RefusalException.badInput(Widening.mismatch(name, current, written));
        }
        if (!after.equals(current)) {
            spec.requireUsable(name, after);
        }
        return after;
    }
}
