package io.headrace.internal.sequencer;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;

import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.table.FieldTable;
import io.headrace.spec.Limits;
import io.headrace.spec.SpecText;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The commands that read without consuming. */
final class LookupCommands {
    private final Ledger ledger;
    private final Keys keys;
    private final ManifestWriter manifest;
    private final IdRuns ids = new IdRuns();

    LookupCommands(Ledger ledger, Keys keys, ManifestWriter manifest) {
        this.ledger = ledger;
        this.keys = keys;
        this.manifest = manifest;
    }

    Outcome describe(Session session, Decoder in, Encoder reply) {
        in.expectEnd();
        List<Description.NamedField> fields = new ArrayList<>();
        for (int id = 0; id < ledger.fields.count(); id++) {
            FieldTable table = ledger.fields.table(id);
            fields.add(new Description.NamedField(ledger.fields.name(id), table == null ? null : table.field()));
        }
        new Description(fields, SpecText.write(ledger.tables.spec())).encode(reply);
        return session.replyFits(reply.length()) ? Outcome.DONE : Session.replyTooLong(reply.length(), reply);
    }

    Outcome find(Session session, Decoder in, Encoder reply) {
        int count = in.getCount(Limits.BATCH);
        if (keys.areInUse() && !keys.isReady()) {
            return keys.load(session);
        }
        for (int i = 0; i < count; i++) {
            reply.putLong(keys.find(Arguments.key(in)));
        }
        in.expectEnd();
        return session.replyFits(reply.length()) ? Outcome.DONE : Session.replyTooLong(reply.length(), reply);
    }

    Outcome get(Session session, Decoder in, Encoder reply) {
        in.getIds(ids);
        List<String> names = Stream.generate(() -> Arguments.name("a field's name", in))
                .limit(in.getCount(Limits.FIELDS))
                .toList();
        in.expectEnd();
        ledger.requireLive(ids);
        int[] fields = names.stream().mapToInt(this::requirePresent).toArray();
        Outcome obstacle = manifest.makeRoom(session, ids.rows(), fields, reply);
        if (obstacle != null) {
            return obstacle;
        }
        manifest.writeView(session, ids, fields, reply);
        return Outcome.DONE;
    }

    private int requirePresent(String name) {
        FieldTable table = ledger.fields.table(ledger.fields.idOf(name));
        if (table == null || table.id() == KEY_FIELD) {
            throw new RefusalException(CommandLayout.BAD_INPUT, "no sample has a field `" + name + "`");
        }
        for (int run = 0; run < ids.runs(); run++) {
            int from = ledger.slots.slotOf(ids.firstId(run));
            int lacking = table.has().nextClear(from, from + ids.count(run));
            if (lacking < from + ids.count(run)) {
                throw new RefusalException(
                        CommandLayout.BAD_INPUT, "sample " + ledger.slots.id(lacking) + " lacks `" + name + "`");
            }
        }
        return table.id();
    }
}
