package io.headrace.internal.samples;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.RunQueue;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.internal.table.Words;
import java.time.Duration;

/** Times samples for {@code max_age}, on a clock that runs only while the store has a host. */
public final class Ages {
    private static final int SLACK = 64;

    private final Slots slots;
    private final SlotColumn putAt;
    private final Words words;
    private final Clock clock;
    private final Occupancy occupancy;
    private final long maxAgeNs;
    private final RunQueue byPutTime = new RunQueue();
    private final RunQueue.RunFilter hasLiveSample = this::hasLiveSample;
    private long startNs;

    public Ages(Tables tables, Occupancy occupancy, Clock clock) {
        this.occupancy = occupancy;
        this.clock = clock;
        slots = tables.slots();
        putAt = tables.columns().of(Fact.PUT_AT);
        words = tables.catalog().words();
        maxAgeNs = tables.spec().maxAge().orElse(Duration.ZERO).toNanos();
        restart();
    }

    /** Goes on from the uptime that the catalog has. */
    void restart() {
        startNs = clock.nowNs() - words.get(CatalogLayout.UPTIME_NS);
    }

    /** For free slots. */
    public void stage(int from, int to) {
        if (putAt.isInUse()) {
            putAt.stage(from, to, uptimeNs());
        }
    }

    void onEnter(int from, int to) {
        if (maxAgeNs == 0) {
            return;
        }
        if (byPutTime.size() > 2L * occupancy.size() + SLACK) {
            byPutTime.retain(hasLiveSample);
        }
        for (int start = from, end; start < to; start = end) {
            end = putAt.stretchEnd(start, to);
            byPutTime.push(putAt.get(start), slots.id(start), end - start);
        }
    }

    /** Lists a run that is too old, of which some may be gone. Returns false if there is none. */
    boolean next(IdRuns aged) {
        long nowNs = putAt.isInUse() ? uptimeNs() : 0;
        if (byPutTime.size() == 0 || nowNs - byPutTime.headBirth() < maxAgeNs) {
            return false;
        }
        aged.clear();
        aged.add(byPutTime.headId(), byPutTime.headCount());
        byPutTime.removeHead();
        return true;
    }

    private long uptimeNs() {
        long uptimeNs = clock.nowNs() - startNs;
        words.show(CatalogLayout.UPTIME_NS, uptimeNs);
        return uptimeNs;
    }

    private boolean hasLiveSample(long firstId, int count) {
        for (long id = firstId + count - 1; id >= firstId; id--) {
            if (slots.isLive(id)) {
                return true;
            }
        }
        return false;
    }
}
