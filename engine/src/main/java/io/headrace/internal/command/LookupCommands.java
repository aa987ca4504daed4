package io.headrace.internal.command;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;

import io.headrace.internal.delivery.ManifestWriter;
import io.headrace.internal.diagnose.Misspellings;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Mark;
import io.headrace.internal.samples.Keys;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;

/** The commands that read without consuming. */
public final class LookupCommands {
    private final Tables tables;
    private final Slots slots;
    private final Fields fields;
    private final Keys keys;
    private final ManifestWriter manifest;
    private final IdRuns ids = new IdRuns();

    public LookupCommands(Tables tables, Keys keys, ManifestWriter manifest) {
        this.keys = keys;
        this.manifest = manifest;
        this.tables = tables;
        slots = tables.slots();
        fields = tables.fields();
    }

    public Step describe(Session session, Decoder in, Encoder reply) {
        in.expectEnd();
        List<Description.NamedField> named = new ArrayList<>();
        for (int id = 0; id < fields.count(); id++) {
            Field type = fields.typeOf(id).firm();
            named.add(new Description.NamedField(fields.name(id), type.equals(Field.NULL) ? null : type));
        }
        new Description(named, tables.lineup()).encode(reply);
        return Step.unless(session.unlessReplyFits(reply.length(), reply), Outcome.DONE);
    }

    public Step find(Session session, Decoder in, Encoder reply) {
        int count = in.getCount(Limits.BATCH);
        if (keys.areInUse() && !keys.isReady()) {
            return keys.load(session);
        }
        for (int i = 0; i < count; i++) {
            reply.putLong(keys.find(Arguments.key(in)));
        }
        in.expectEnd();
        return Step.unless(session.unlessReplyFits(reply.length(), reply), Outcome.DONE);
    }

    public Step get(Session session, Decoder in, Encoder reply) {
        in.getIds(ids);
        List<String> names = Arguments.fieldNames(in);
        in.expectEnd();
        requireLive(slots, ids);
        int[] wanted =
                fields.withLeaves(names.stream().mapToInt(this::requirePresent).toArray());
        return Step.unless(manifest.makeRoom(session, ids.rows(), wanted, reply), (_, _) -> {
            manifest.writeView(session, ids, wanted, names.size(), reply);
            return Outcome.DONE;
        });
    }

    public Step present(Session session, Decoder in, Encoder reply) {
        in.getIds(ids);
        in.expectEnd();
        requireLive(slots, ids);
        for (FieldTable table : fields.tables()) {
            if (table.id() != KEY_FIELD && anyHasValue(table)) {
                reply.putBytes(fields.utf8Name(table.id())).putInt(ids.rows());
                for (int run = 0; run < ids.runs(); run++) {
                    int from = slots.slotOf(ids.firstId(run));
                    for (int slot = from; slot < from + ids.count(run); slot++) {
                        reply.putByte((byte) (hasValue(table, slot) ? 1 : 0));
                    }
                }
            }
        }
        return Step.unless(session.unlessReplyFits(reply.length(), reply), Outcome.DONE);
    }

    private boolean anyHasValue(FieldTable table) {
        for (int run = 0; run < ids.runs(); run++) {
            int from = slots.slotOf(ids.firstId(run));
            for (int slot = from; slot < from + ids.count(run); slot++) {
                if (hasValue(table, slot)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean hasValue(FieldTable table, int slot) {
        return table.mark(slot) != Mark.ABSENT && table.mark(slot) != Mark.NULL;
    }

    static void requireLive(Slots slots, IdRuns ids) {
        for (int run = 0; run < ids.runs(); run++) {
            int live = slots.liveLength(ids.firstId(run), ids.count(run));
            if (live < ids.count(run)) {
                throw new RefusalException(
                        CommandLayout.SAMPLE_GONE,
                        "sample " + (ids.firstId(run) + live) + " is gone: it was freed or dropped, or never existed");
            }
        }
    }

    private int requirePresent(String name) {
        FieldTable table = fields.table(fields.idOf(name));
        if (table == null || table.id() == KEY_FIELD) {
            throw RefusalException.badInput(
                    "no sample has a field `" + name + "`" + Misspellings.hint(name, fields.names()));
        }
        for (int run = 0; run < ids.runs(); run++) {
            int from = slots.slotOf(ids.firstId(run));
            int lacking = table.has().nextClear(from, from + ids.count(run));
            if (lacking < from + ids.count(run)) {
                throw RefusalException.badInput("sample " + slots.id(lacking) + " lacks `" + name + "`");
            }
        }
        return table.id();
    }
}
