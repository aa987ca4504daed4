package io.headrace.internal.command;

import static io.headrace.internal.table.OpenEpisodes.NO_ROW;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.EpisodeLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.ProcessIds;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.StepReview;
import io.headrace.internal.select.Partition;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.OpenEpisodes;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.StepLinks;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The episodes whose steps a put's rows are: checked against those that are open, and then linked. */
public final class PutEpisodes {
    private final Tables tables;
    private final Slots slots;
    private final OpenEpisodes open;
    private final StepLinks links;
    private final StepReview review;
    private final TableRoom room;
    private long[] episodes = {};
    private byte[] isLast = {};
    private int count;

    public PutEpisodes(Tables tables, StepReview review, TableRoom room) {
        this.tables = tables;
        this.review = review;
        this.room = room;
        slots = tables.slots();
        open = tables.openEpisodes();
        links = tables.stepLinks();
    }

    void decode(Session session, Decoder in, int rows) {
        count = session.has(CommandLayout.HAS_EPISODES) ? rows : 0;
        if (count == 0) {
            return;
        }
        MalformedException.require(!session.has(CommandLayout.UPSERT), "an upsert with episodes");
        if (episodes.length < count) {
            episodes = new long[count];
            isLast = new byte[count];
        }
        in.getLongs(episodes, count);
        in.getBytes(isLast, count);
    }

    boolean areGiven() {
        return count > 0;
    }

    /** @param rows those that make samples */
    void check(Session session, Partition partition, int rows) {
        for (ConsumerState reader : review.readers()) {
            if (count < rows && partition.isReadBy(reader.index)) {
                throw RefusalException.badInput("a put to " + partition + " needs `episodes`, which say whose steps its"
                        + " samples are: " + reader.spec.name() + " reads it with a `window`");
            }
        }
        for (int row = 0; row < count; row++) {
            int found = open.find(partition.row, episodes[row]);
            if (found != NO_ROW && open.producer(found) != session.place) {
                requireSameProcess(session, tables.client(open.producer(found)).pid(), episodes[row]);
            }
        }
        if (open.count() + count > Limits.OPEN_EPISODES) {
            requireRoomToOpen(partition);
        }
    }

    /** Two actors that number their environments alike would otherwise have their steps interleaved. */
    private static void requireSameProcess(Session session, long owner, long episode) {
        if (owner != session.row.pid()) {
            throw RefusalException.badInput("episode " + episode + " is being put by " + ProcessIds.describe(owner)
                    + ". Give each producer its own ids, such as rank * envs + env");
        }
    }

    private void requireRoomToOpen(Partition partition) {
        Map<Long, Boolean> areOpen = new HashMap<>();
        for (int row = 0, total = open.count(); row < count; row++) {
            Boolean wasOpen = areOpen.put(episodes[row], isLast[row] == 0);
            total += isLast[row] == 0 ? 1 : 0;
            total -= (wasOpen == null ? open.find(partition.row, episodes[row]) != NO_ROW : wasOpen) ? 1 : 0;
            if (total > Limits.OPEN_EPISODES) {
                throw RefusalException.badInput("at most " + Limits.OPEN_EPISODES
                        + " episodes can be open at once: mark the last step of each with `last`");
            }
        }
    }

    @Nullable
    Outcome makeRoom(Session session) {
        Outcome obstacle = count == 0 ? null : room.inColumn(session, links.column());
        return count == 0 || obstacle != null ? obstacle : room.inEpisodes(session);
    }

    long journalWords() {
        return (EpisodeLayout.ROW_WORDS + 1L) * count;
    }

    /** Call when the rows' slots have been staged, and before they come to life. */
    void link(Session session, Partition partition, long[] idOfRow) {
        long firstNewId = tables.catalog().nextId();
        for (int row = 0; row < count; row++) {
            int slot = slots.slotOf(idOfRow[row]);
            int found = open.find(partition.row, episodes[row]);
            int previous = StepLinks.EDGE;
            if (found != NO_ROW) {
                long latest = open.latestStep(found);
                previous = latest >= firstNewId || slots.isLive(latest) ? slots.slotOf(latest) : StepLinks.GONE;
            }
            if (previous >= 0) {
                links.setNext(previous, slot);
            }
            links.stage(slot, previous, isLast[row] == 0 ? StepLinks.OPEN : StepLinks.EDGE);
            if (isLast[row] == 0) {
                open.set(found, partition.row, episodes[row], session.place, idOfRow[row]);
            } else if (found != NO_ROW) {
                open.remove(found);
            }
        }
    }
}
