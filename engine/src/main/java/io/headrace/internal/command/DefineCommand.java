package io.headrace.internal.command;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;

import io.headrace.internal.diagnose.Misspellings;
import io.headrace.internal.env.Environment;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.Names;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Gives a client the ids of the fields that it is about to write, first making the tables of any that are new. */
public final class DefineCommand implements Command {
    private record NewField(int id, String name, Field field) {}

    private final Tables tables;
    private final FieldRules rules;
    private final Journal journal;
    private final Fields fields;
    private final Chores chores;
    private final Environment environment;

    public DefineCommand(Tables tables, Chores chores, Environment environment) {
        this.chores = chores;
        this.environment = environment;
        this.tables = tables;
        rules = new FieldRules(tables);
        fields = tables.fields();
        journal = tables.journal();
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        return Step.unless(makeRoom(session, decode(in), reply::putInt), Outcome.DONE);
    }

    /** Null once all these fields have tables, and otherwise the wait for them. */
    @Nullable
    Outcome makeRoom(Session session, Map<String, Field> types, IntConsumer ids) {
        List<NewField> missing = new ArrayList<>();
        int nextId = fields.count();
        for (Map.Entry<String, Field> wanted : types.entrySet()) {
            String name = wanted.getKey();
            int id = fields.idOf(name);
            if (id == Fields.UNKNOWN) {
                id = nextId++;
                if (id == Limits.FIELDS) {
                    throw RefusalException.badInput("a store can have at most " + Limits.FIELDS + " fields, and `"
                            + name + "` would be one more");
                }
            }
            rules.typeAfter(name, fields.typeOf(id), wanted.getValue());
            if (fields.table(id) == null) {
                missing.add(new NewField(id, name, wanted.getValue()));
            }
            ids.accept(id);
        }
        // Only one such chore runs at a time, so the ids chosen above are still free when it ends.
        return missing.isEmpty()
                ? null
                : chores.start(Chores.Kind.FILE, session, () -> createFiles(missing), files -> define(missing, files));
    }

    private static Map<String, Field> decode(Decoder in) {
        Map<String, Field> wanted = new LinkedHashMap<>();
        for (int count = in.getCount(Limits.FIELDS + 1); count > 0; count--) {
            String name = Arguments.nameOrEmpty("a field's name", in);
            Field field = in.getType();
            if (wanted.put(name, field) != null || (name.equals(CommandLayout.KEYS) && !field.equals(Field.TEXT))) {
                throw new MalformedException("a field defined twice, or keys that are not text");
            }
        }
        in.expectEnd();
        return wanted;
    }

    private List<Mapping> createFiles(List<NewField> missing) throws IOException {
        List<Mapping> files = new ArrayList<>();
        for (NewField field : missing) {
            files.add(fields.createFile(field.id, field.field));
        }
        return files;
    }

    private void define(List<NewField> missing, @Nullable List<Mapping> files) {
        if (files == null) {
            return;
        }
        for (int i = 0; i < missing.size(); i++) {
            NewField field = missing.get(i);
            fields.define(field.id, field.name, files.get(i));
            StoreSpec spec = tables.spec();
            boolean isRead = spec.consumers().stream()
                    .anyMatch(consumer -> consumer.reads().stream().anyMatch(read -> Names.overlap(read, field.name)));
            String hint = Misspellings.hint(field.name, spec.fieldNames());
            if (field.id != KEY_FIELD && !isRead && (spec.retain().isEmpty() || !hint.isEmpty())) {
                environment.warn("no consumer reads the field `" + field.name + "`; it is stored all the same" + hint);
            }
        }
        journal.commit();
    }
}
