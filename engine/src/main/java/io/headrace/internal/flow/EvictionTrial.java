package io.headrace.internal.flow;

import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;

/** Shows which pages would be free without some samples, by taking their weight off the slab for a moment. */
final class EvictionTrial {
    private final Slots slots;
    private final Fields fields;
    private final IdRuns lifted = new IdRuns();
    private final LiveRuns live;
    private final ExtentSink lift;
    private final ExtentSink putBack;
    private long counted;
    private final ExtentSink count = (_, bytes) -> counted += bytes;

    EvictionTrial(Tables tables) {
        slots = tables.slots();
        fields = tables.fields();
        live = new LiveRuns(slots);
        lift = tables.pages()::removeValues;
        putBack = tables.pages()::addValues;
    }

    void begin() {
        lifted.clear();
    }

    /** For a run of live samples. */
    void lift(int from, int to) {
        forEachExtent(from, to, lift);
        lifted.add(slots.id(from), to - from);
    }

    /** Puts the weights back, and returns the samples that were lifted, in order. */
    IdRuns end() {
        for (live.of(lifted); live.next(); ) {
            forEachExtent(live.from(), live.to(), putBack);
        }
        return lifted;
    }

    /** What losing these samples costs: their bytes, and one more for each, since it may have none. */
    long bytesOf(int from, int to) {
        counted = (long) to - from;
        forEachExtent(from, to, count);
        return counted;
    }

    /** Where to cut a run, so that its start costs no more than this, or is one sample. */
    int endWithin(int from, int to, long bytes) {
        int end = to;
        for (long cost; end - from > 1 && (cost = bytesOf(from, end)) > bytes; ) {
            end = from + Math.max(1, (int) ((double) (end - from) * (double) bytes / (double) (cost + 1)));
        }
        return end;
    }

    private void forEachExtent(int from, int to, ExtentSink sink) {
        for (FieldTable field : fields.tables()) {
            field.forEachExtent(from, to, sink);
        }
    }
}
