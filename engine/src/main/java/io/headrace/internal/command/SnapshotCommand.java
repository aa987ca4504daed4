package io.headrace.internal.command;

import io.headrace.internal.env.Environment;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.TableImage;
import io.headrace.internal.table.Tables;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Copies the tables and holds the pages in use, then lets another thread write the file while the store moves on. */
public final class SnapshotCommand implements Command {
    private record Call(Session session, long number) {}

    private final Tables tables;
    private final Ledger ledger;
    private final Occupancy occupancy;
    private final TableRoom room;
    private final Chores chores;
    private final Environment environment;
    private final PageRanges used = new PageRanges();
    /** Waiters are tried again before another snapshot can end, so the last is the only one to remember. */
    private @Nullable Call lastWritten;

    public SnapshotCommand(
            Tables tables, Ledger ledger, Occupancy occupancy, TableRoom room, Chores chores, Environment environment) {
        this.tables = tables;
        this.ledger = ledger;
        this.occupancy = occupancy;
        this.room = room;
        this.chores = chores;
        this.environment = environment;
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        Call call = new Call(session, session.number());
        if (call.equals(lastWritten)) {
            return Outcome.DONE;
        }
        if (chores.isRunning(Chores.Kind.SNAPSHOT)) {
            return Outcome.AWAIT_CHORE;
        }
        String path = Arguments.path(in);
        byte[] meta = Arguments.meta(in);
        in.expectEnd();
        if (!path.startsWith("/") || path.indexOf(0) >= 0) {
            throw new MalformedException("a snapshot to something that is not an absolute path");
        }
        tables.pages().listUsed(used);
        return Step.unless(room.inHolds(session, 0, used.size()), (_, _) -> start(call, path, meta));
    }

    private Outcome start(Call call, String path, byte[] meta) {
        int hold = tables.holds().add(CatalogLayout.HOST_PLACE, HoldLayout.VIEW, 0, new IdRuns(), used);
        ledger.saveOrders();
        TableImage image = tables.freeze(occupancy.slotsEverUsed());
        Callable<Call> writing = () -> {
            try (image) {
                environment.writeSnapshot(image, Path.of(path), meta, () -> !call.session.hasGivenUp(call.number));
            }
            return call;
        };
        return chores.start(Chores.Kind.SNAPSHOT, call.session, writing, written -> {
            lastWritten = written;
            tables.holds().remove(hold);
            tables.journal().commit();
        });
    }
}
