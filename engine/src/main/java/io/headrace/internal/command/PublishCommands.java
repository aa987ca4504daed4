package io.headrace.internal.command;

import io.headrace.internal.delivery.ManifestWriter;
import io.headrace.internal.diagnose.Misspellings;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;

/** The commands that replace a named value, such as a model's weights, and that read the latest. */
public final class PublishCommands {
    private static final int MOST_REPLY_HEAD_BYTES = 128;

    private final Publications published;
    private final Holds holds;
    private final Pages pages;
    private final Catalog catalog;
    private final ManifestWriter manifest;
    private final TableRoom room;
    private final Changes changes;
    private final SpentGrants spent;
    private final VoidVersions voidVersions;

    public PublishCommands(
            Tables tables, VoidVersions voidVersions, ManifestWriter manifest, TableRoom room, Changes changes) {
        this.manifest = manifest;
        this.voidVersions = voidVersions;
        this.room = room;
        this.changes = changes;
        published = tables.publications();
        holds = tables.holds();
        pages = tables.pages();
        catalog = tables.catalog();
        spent = new SpentGrants(holds);
    }

    public Step publish(Session session, Decoder in, Encoder reply) {
        String name = Arguments.name("a published value's name", in);
        long version = Arguments.version(in);
        int values = in.getCount(Limits.BATCH);
        MalformedException.require(
                in.getInt() == 1 && in.getInt() == PublicationLayout.FIELD, "a value that is not one column");
        List<Publications.Stretch> stretches = decodeColumn(session, in, values);
        spent.decode(session, in);
        in.expectEnd();
        if (published.find(name) == null && published.all().size() == Limits.PUBLICATIONS) {
            throw RefusalException.badInput(
                    "a store can have at most " + Limits.PUBLICATIONS + " published names, and `" + name
                            + "` would be one more: publish each version under the same name");
        }
        return Step.unless(room.inHolds(session, Publications.runsFor(stretches.size()), 0), (_, _) -> {
            Publications.Value replaced = published.add(name, version, stretches);
            if (replaced != null) {
                published.remove(replaced);
            }
            spent.release();
            voidVersions.onPublished(session);
            changes.noteNews();
            return Outcome.DONE;
        });
    }

    /** Each piece of the grant has as many of the next values as fit in it. */
    private List<Publications.Stretch> decodeColumn(Session session, Decoder in, int values) {
        int grant = holds.requireGrantOf(in.getInt(), session.place);
        long start = in.getLong();
        long end = start;
        int piece = 0;
        MalformedException.require(
                start >= pages.bytes(holds.firstPage(grant, 0))
                        && start <= pages.bytes(holds.endPage(grant, 0))
                        && start % Long.BYTES == 0,
                "a value outside its grant");
        List<Publications.Stretch> stretches = new ArrayList<>();
        for (int value = 0; value < values; value++) {
            long bytes = (long) in.getCount(Limits.VALUE_BYTES) * PublicationLayout.BLOCK_BYTES;
            while (bytes > pages.bytes(holds.endPage(grant, piece)) - end) {
                MalformedException.require(++piece < holds.rangeCount(grant), "a value that is longer than its grant");
                addStretch(stretches, start, end);
                start = pages.bytes(holds.firstPage(grant, piece));
                end = start;
            }
            if (end + bytes - start > (long) Integer.MAX_VALUE * PublicationLayout.BLOCK_BYTES) {
                addStretch(stretches, start, end);
                start = end;
            }
            end += bytes;
        }
        addStretch(stretches, start, end);
        MalformedException.require(!stretches.isEmpty(), "a value with no index");
        return stretches;
    }

    private static void addStretch(List<Publications.Stretch> stretches, long start, long end) {
        if (end > start) {
            stretches.add(new Publications.Stretch(start, end - start));
        }
    }

    public Step latest(Session session, Decoder in, Encoder reply) {
        String name = Arguments.name("a published value's name", in);
        long newerThan = in.getLong();
        long rewindsKnown = in.getLong();
        in.expectEnd();
        Publications.Value value = published.find(name);
        if (value != null && (value.version() > newerThan || value.rewinds() > rewindsKnown)) {
            int stretches = value.stretches().size();
            Outcome obstacle =
                    session.unlessReplyFits(MOST_REPLY_HEAD_BYTES + (long) stretches * HoldLayout.RUN_BYTES, reply);
            return Step.unless(
                    obstacle == null ? room.inHolds(session, Publications.runsFor(stretches), 0) : obstacle, (_, _) -> {
                        manifest.writePublished(session, value, catalog.rewinds(), reply);
                        voidVersions.onRead(session, value.version(), value.rewinds());
                        return Outcome.DONE;
                    });
        }
        if (session.mayWait()) {
            return Outcome.AWAIT_NEWS;
        }
        reply.putText(
                value == null
                        ? "nothing has been published as `" + name + "`"
                                + Misspellings.hint(
                                        name,
                                        published.all().stream()
                                                .map(Publications.Value::name)
                                                .toList())
                        : "the latest `" + name + "` has version " + value.version() + ", which is not newer than "
                                + newerThan);
        return Outcome.TIMED_OUT;
    }
}
