package io.headrace.internal.flow;

import io.headrace.internal.delivery.RankWorkers;
import io.headrace.internal.samples.Episodes;
import io.headrace.internal.samples.OrphanGroups;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Journal;

/** Tells every part that follows who does what when a client stops doing it. It commits as it goes. */
public final class Departures {
    private final Journal journal;
    private final UpstreamWatch upstream;
    private final RankWorkers ranks;
    private final OrphanGroups orphans;
    private final Episodes episodes;

    public Departures(
            Journal journal, UpstreamWatch upstream, RankWorkers ranks, OrphanGroups orphans, Episodes episodes) {
        this.episodes = episodes;
        this.journal = journal;
        this.upstream = upstream;
        this.ranks = ranks;
        this.orphans = orphans;
    }

    /** Call before its batches are taken back, so that they can be named. */
    public void onLost(int place, ClientRow client, String fault) {
        upstream.onLost(place, client, fault);
        journal.commit();
        ranks.onGone(place, true);
        orphans.onGone(place, true);
        episodes.onGone(place);
    }

    public void onClosed(int place) {
        ranks.onGone(place, false);
        orphans.onGone(place, false);
        episodes.onGone(place);
    }
}
