package io.headrace.internal.command;

import io.headrace.internal.env.Environment;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.table.SlabImage;
import io.headrace.internal.table.TableImage;
import io.headrace.internal.table.Tables;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Copies the tables, then lets another thread write the file while the store moves on. It keeps no page from being freed:
 * a value that it has yet to write is rescued when its page is about to be granted again.
 */
public final class SnapshotCommand implements Command {
    private record Call(Session session, long number) {}

    private final Tables tables;
    private final Ledger ledger;
    private final Occupancy occupancy;
    private final Chores chores;
    private final Environment environment;
    private final PageRanges used = new PageRanges();
    /** The blocks of the slab that the snapshot under way would read in place. */
    private final BitSet exposed = new BitSet();

    private @Nullable SlabImage slab;
    /** Waiters are tried again before another snapshot can end, so the last is the only one to remember. */
    private @Nullable Call lastWritten;

    public SnapshotCommand(Tables tables, Ledger ledger, Occupancy occupancy, Chores chores, Environment environment) {
        this.tables = tables;
        this.ledger = ledger;
        this.occupancy = occupancy;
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
        Path path = Arguments.path(in);
        byte[] meta = Arguments.meta(in);
        in.expectEnd();

        return (_, _) -> start(call, path, meta);
    }

    /** Null if these pages may be written to now, and otherwise the wait until they may. */
    @Nullable
    Outcome rescue(Session session, PageRanges pages) {
        SlabImage image = slab;
        if (image == null || image.isClosed()) {
            return null;
        }
        BitSet blocks = blocksOf(pages);
        blocks.and(exposed);
        if (blocks.isEmpty()) {
            return null;
        }
        Callable<SlabImage> copying = () -> {
            blocks.stream().forEach(image::rescue);
            return image;
        };
        return chores.start(Chores.Kind.RESCUE, session, copying, copied -> {
            if (copied != null && copied.equals(slab)) {
                exposed.andNot(blocks);
            }
        });
    }

    private BitSet blocksOf(PageRanges ranges) {
        BitSet blocks = new BitSet();
        for (int range = 0; range < ranges.size(); range++) {
            long first = tables.pages().bytes(ranges.from(range)) >>> SlabImage.BLOCK_SHIFT;
            long last = (tables.pages().bytes(ranges.to(range)) - 1) >>> SlabImage.BLOCK_SHIFT;
            blocks.set((int) first, (int) last + 1);
        }
        return blocks;
    }

    private Outcome start(Call call, Path path, byte[] meta) {
        ledger.saveOrders();
        TableImage image = tables.freeze(occupancy.slotsEverUsed());
        slab = image.slab();
        tables.pages().listUsed(used);
        exposed.clear();
        exposed.or(blocksOf(used));
        Callable<Call> writing = () -> {
            try (image) {
                environment.writeSnapshot(image, path, meta, () -> !call.session.hasGivenUp(call.number));
            }
            return call;
        };
        return chores.start(Chores.Kind.SNAPSHOT, call.session, writing, written -> {
            lastWritten = written;
            slab = null;
        });
    }
}
