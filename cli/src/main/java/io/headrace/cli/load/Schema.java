package io.headrace.cli.load;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.headrace.Client;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The fields of the store and of the input. One that has no type in the store gets the type that the input states, or
 * else the one that the surveyed rows show. A type widens for a value that it cannot hold, if the store lets it.
 */
final class Schema {
    /** What {@link #encode} returns for a row that must be surveyed first. */
    static final int UNTYPED = -1;

    private static final class Key {
        final String name;
        final int index;
        final Evidence evidence = new Evidence();
        boolean isSurveyed;

        @Nullable
        Values values;

        Key(String name, int index) {
            this.name = name;
            this.index = index;
        }

        boolean isOpen() {
            return values == null || values.field().type() == DataType.NULL;
        }

        boolean isNested() {
            return values != null && values.field().type() == DataType.NESTED;
        }
    }

    /** Passes over the parser's current value, and returns the bytes that it takes. */
    private interface Visitor {
        int visit(Key key, JsonParser parser) throws IOException;
    }

    private final BiPredicate<String, Field> storeAccepts;
    private final Map<String, Key> keysByName = new HashMap<>();
    private final List<Key> keys = new ArrayList<>();
    private final BitSet inRow = new BitSet();
    private final RowNotes notes = new RowNotes();
    private @Nullable Key misfit;
    private boolean hasUnchecked;
    private boolean hasOpenValues;

    Schema(Client client) {
        storeAccepts = (name, field) -> Widening.isAccepted(client, name, field);
        client.spec().fieldNames().forEach(this::key);
        client.fields().forEach((name, field) -> key(name).values = new Values(name, field, false));
    }

    private Schema() {
        storeAccepts = (_, _) -> {
            throw new BadInputException("only a pass from the start can change a type");
        };
    }

    /** The same fields and types, for another thread to survey rows with. */
    Schema unsurveyedCopy() {
        Schema copy = new Schema();
        for (Key key : keys) {
            copy.key(key.name).values = key.values == null ? null : new Values(key.name, key.values.field(), false);
        }
        return copy;
    }

    /** As if this had surveyed the rows that the copy has. */
    void addSurvey(Schema copy) {
        for (Key theirs : copy.keys) {
            Key key = key(theirs.name);
            key.isSurveyed |= theirs.isSurveyed;
            key.evidence.add(theirs.evidence);
        }
    }

    /**
     * Checks the current row, and notes what it shows of types. Returns the bytes of its values that have a type. No
     * value may be waiting to be put.
     */
    int survey(Rows rows) throws IOException {
        try {
            return check(rows);
        } catch (BadInputException e) {
            if (misfit == null || misfit.isNested() || !widen(misfit, rows)) {
                throw e;
            }
            return survey(rows);
        }
    }

    /** Whether a value has been surveyed, since {@link #settle}, whose type is still to be found. */
    boolean hasOpenValues() {
        return hasOpenValues;
    }

    /** Gives a type to each field that has been surveyed. */
    void settle() {
        for (Key key : keys) {
            if (key.isOpen() && key.isSurveyed) {
                Field type = key.evidence.verdict();
                // The empty lists that others have written count too.
                if (!storeAccepts.test(key.name, type) && storeAccepts.test(key.name, Field.JSON)) {
                    type = type.equals(Field.BYTES) ? Field.OBJECT : Field.JSON;
                }
                key.values = new Values(key.name, type, false);
                hasUnchecked |= type.equals(Field.OBJECT);
            }
        }
        hasOpenValues = false;
    }

    /** Whether, since the last call, a field has got a type that may not hold all the values surveyed before. */
    boolean needsAnotherSurvey() {
        boolean needs = hasUnchecked;
        hasUnchecked = false;
        return needs;
    }

    /** Adds the current row's values to their queues, and returns their bytes, or {@link #UNTYPED}. */
    int encode(Rows rows) throws IOException {
        try {
            return walk(rows, (key, parser) -> {
                if (key.values == null) {
                    throw new BadInputException("`" + key.name + "` has no type yet");
                }
                return key.values.add(rows, parser);
            });
        } catch (BadInputException _) {
            return UNTYPED;
        }
    }

    /** The fields of the row that was encoded last. The next row reuses the set. */
    BitSet fieldsOfRow() {
        return inRow;
    }

    /** What the row that was read last has beside its fields. */
    RowNotes notes() {
        return notes;
    }

    /** The place in {@link #fieldsOfRow} of a field that the store's spec names. */
    int indexOf(String name) {
        return key(name).index;
    }

    List<Values> queuesOf(BitSet fields) {
        return fields.stream()
                .mapToObj(index -> Objects.requireNonNull(keys.get(index).values))
                .toList();
    }

    void clearQueues() {
        for (Key key : keys) {
            if (key.values != null) {
                key.values.clear();
            }
        }
    }

    private int check(Rows rows) throws IOException {
        misfit = null;
        return walk(rows, (key, parser) -> check(key, rows, parser));
    }

    private int check(Key key, Rows rows, JsonParser parser) throws IOException {
        key.isSurveyed = true;
        Field stated = notes.typeOf(key.name, rows);
        if (stated != null && prefers(key, stated) && storeAccepts.test(key.name, stated)) {
            key.values = new Values(key.name, stated, true);
        }
        if (key.isOpen() && parser.currentToken() == JsonToken.START_OBJECT && isLeaf(key, parser)) {
            return checkInnerObject(key, parser);
        }
        Values values = key.values;
        if (values == null || key.isOpen()) {
            hasOpenValues = true;
            key.evidence.observe(parser);
            return 0;
        }
        try {
            misfit = key;
            int bytes = values.add(rows, parser);
            misfit = null;
            return bytes;
        } finally {
            values.clear();
        }
    }

    private static boolean prefers(Key key, Field stated) {
        if (key.values == null || key.isOpen()) {
            return stated.type() != DataType.NULL && key.evidence.allows(stated);
        }
        return key.values.isStated() && Widening.hasWiderNumbers(stated, key.values.field());
    }

    private static boolean isLeaf(Key key, JsonParser parser) {
        return key.evidence.allows(Field.NESTED)
                && !parser.getParsingContext().getParent().getParent().inRoot();
    }

    /** An object within a nested field is nested too, as a dict within a dict of columns is, unless it is a notation. */
    private int checkInnerObject(Key key, JsonParser parser) throws IOException {
        String first = parser.nextFieldName();
        if (first != null && first.startsWith(Notation.PREFIX)) {
            for (; first != null; first = parser.nextFieldName()) {
                parser.nextToken();
                parser.skipChildren();
            }
            hasOpenValues = true;
            key.evidence.observeNotation();
        } else if (storeAccepts.test(key.name, Field.NESTED)) {
            key.values = new Values(key.name, Field.NESTED, false);
        } else {
            throw new BadInputException("field `" + key.name + "` cannot be nested");
        }
        return 0;
    }

    /** Finds a wider type that holds the key's value in this row. */
    private boolean widen(Key key, Rows rows) throws IOException {
        Values narrow = Objects.requireNonNull(key.values);
        Evidence value = new Evidence();
        walk(rows, (visited, parser) -> {
            if (visited == key) {
                value.observe(parser);
            } else if (!visited.isNested()) {
                parser.skipChildren();
            }
            return 0;
        });
        for (Field wider : Widening.candidates(narrow.field(), value.verdict())) {
            if (storeAccepts.test(key.name, wider)) {
                key.values = new Values(key.name, wider, false);
                if (holdsItsValue(key, rows)) {
                    hasUnchecked = true;
                    return true;
                }
            }
        }
        key.values = narrow;
        return false;
    }

    private boolean holdsItsValue(Key key, Rows rows) throws IOException {
        try {
            check(rows);
            return true;
        } catch (BadInputException _) {
            return misfit != key;
        }
    }

    /** Visits each field of the row, and a nested one's leaves after it. */
    private int walk(Rows rows, Visitor visitor) throws IOException {
        inRow.clear();
        notes.clear();
        return rows.parse(parser -> walk(parser, null, visitor));
    }

    private int walk(JsonParser parser, @Nullable Key parent, Visitor visitor) throws IOException {
        int bytes = 0;
        // A visitor may have looked at an object's first key.
        JsonToken token = parser.currentToken() == JsonToken.START_OBJECT ? parser.nextToken() : parser.currentToken();
        for (; token == JsonToken.FIELD_NAME; token = parser.nextToken()) {
            String name = parser.currentName();
            parser.nextToken();
            if (parent == null && notes.read(name, parser)) {
                continue;
            }
            Key key = key(parent == null ? name : leafName(parent, name));
            if (inRow.get(key.index)) {
                throw new BadInputException("the key `" + key.name + "` comes twice");
            }
            inRow.set(key.index);
            bytes += visitor.visit(key, parser);
            bytes += key.isNested() ? walk(parser, key, visitor) : 0;
        }
        return bytes;
    }

    private static String leafName(Key parent, String name) {
        if (name.isEmpty() || name.contains(".")) {
            throw new BadInputException("field `" + parent.name + "` is nested, so its keys cannot be empty or have a"
                    + " dot, as `" + name + "` does");
        }
        if (parent.name.chars().filter(character -> character == '.').count() >= Limits.NESTING) {
            throw new BadInputException(Notation.TOO_DEEP);
        }
        return parent.name + "." + name;
    }

    private Key key(String name) {
        Key key = keysByName.get(name);
        if (key == null) {
            key = new Key(Names.check("a field's name", name), keys.size());
            if (keys.size() == Limits.FIELDS) {
                throw new BadInputException(
                        "a store can have at most " + Limits.FIELDS + " fields, and `" + name + "` would be one more");
            }
            keys.add(key);
            keysByName.put(name, key);
        }
        return key;
    }
}
