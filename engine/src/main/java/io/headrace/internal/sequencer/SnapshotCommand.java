package io.headrace.internal.sequencer;

import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.TableImage;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Copies the tables and holds the pages in use, then lets another thread write the file while the store moves on. */
final class SnapshotCommand implements Command {
    private final Ledger ledger;
    private final Holds holds;
    private final Chores chores;
    private final Environment environment;
    private final PageRanges used = new PageRanges();

    SnapshotCommand(Ledger ledger, Chores chores, Environment environment) {
        this.ledger = ledger;
        this.chores = chores;
        this.environment = environment;
        holds = ledger.tables.holds();
    }

    @Override
    public Outcome run(Session session, Decoder in, Encoder reply) {
        if (session.snapshotWritten == session.number) {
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
        ledger.pages.listUsed(used);
        if (!holds.fits(0, used.size())) {
            return chores.grow(session, holds.mapping(), holds.bytesFor(0, used.size()));
        }
        int hold = holds.add(CatalogLayout.HOST_PLACE, HoldLayout.VIEW, 0, new IdRuns(), used);
        TableImage image = ledger.tables.freeze(ledger.slotsEverUsed());
        Callable<Long> writing = writing(image, path, meta, session.number);
        return chores.start(Chores.Kind.SNAPSHOT, session, writing, number -> finish(session, number, hold));
    }

    private Callable<Long> writing(TableImage image, String path, byte[] meta, long number) {
        return () -> {
            try (image) {
                environment.writeSnapshot(image, Path.of(path), meta);
            }
            return number;
        };
    }

    private void finish(Session session, @Nullable Long number, int hold) {
        if (number != null) {
            session.snapshotWritten = number;
        }
        holds.remove(hold);
        ledger.tables.journal().commit();
    }
}
