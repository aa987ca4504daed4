package io.headrace.internal.command;

import io.headrace.internal.delivery.ManifestWriter;
import io.headrace.internal.diagnose.Misspellings;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.ExtentSink;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A scan lists the samples in slot order, and its client then reads them oldest first. The host keeps nothing between
 * two calls, so a scan outlives it, and each call does a bounded amount of work.
 */
public final class ScanCommands {
    private static final int MOST_SLOTS_LISTED = 1 << 16;
    private static final int MOST_RUNS_LISTED = 2048;
    private static final int LISTED_RUN_BYTES = Long.BYTES + HoldLayout.RUN_BYTES;

    private final Slots slots;
    private final Fields fields;
    private final Partitions partitions;
    private final Occupancy occupancy;
    private final ManifestWriter manifest;
    private final IdRuns asked = new IdRuns();
    private final IdRuns page = new IdRuns();
    private final LiveRuns live;
    private long pageBytes;
    private final ExtentSink count = (_, bytes) -> pageBytes += bytes;

    /** The tables of the fields of which a sample must lack one; or null if every sample counts. */
    private @Nullable List<FieldTable> lacking;

    public ScanCommands(Tables tables, Partitions partitions, Occupancy occupancy, ManifestWriter manifest) {
        this.partitions = partitions;
        this.occupancy = occupancy;
        this.manifest = manifest;
        slots = tables.slots();
        fields = tables.fields();
        live = new LiveRuns(slots);
    }

    public Step list(Session session, Decoder in, Encoder reply) {
        int first = in.getCount(slots.capacity());
        String name = session.has(CommandLayout.HAS_PARTITION) ? session.readPartition(in) : null;
        decodeLacking(in);
        in.expectEnd();
        int end = Math.max(first, Math.min(occupancy.slotsEverUsed(), first + MOST_SLOTS_LISTED));
        long nextAt = reply.skip(Integer.BYTES);
        int from = slots.live().nextSet(first, end);
        for (int runEnd = from; from < end && reply.length() < MOST_RUNS_LISTED * LISTED_RUN_BYTES; ) {
            runEnd = from < runEnd ? runEnd : slots.runEnd(from, end);
            int to = runEnd;
            if (name == null || partitions.of(from).name.equals(name)) {
                to = alikeEnd(from, slots.birthEnd(from, runEnd));
                if (counts(from)) {
                    reply.putLong(slots.birth(from)).putLong(slots.id(from)).putInt(to - from);
                }
            }
            from = slots.live().nextSet(to, end);
        }
        reply.memory().putInt(nextAt, from < occupancy.slotsEverUsed() ? from : -1);
        return Step.unless(session.unlessReplyFits(reply.length(), reply), Outcome.DONE);
    }

    public Step page(Session session, Decoder in, Encoder reply) {
        in.getIds(asked);
        int[] named =
                Arguments.fieldNames(in).stream().mapToInt(this::requireKnown).toArray();
        decodeLacking(in);
        in.expectEnd();
        int[] wanted = fields.withLeaves(named);
        int passed = fillPage(wanted);
        return Step.unless(manifest.makeRoomForPage(session, page, wanted, reply), (_, _) -> {
            manifest.writePage(session, page, wanted, named.length, passed, reply);
            return Outcome.DONE;
        });
    }

    /** Returns how many of the ids it has got through. A page has at least one sample, however large. */
    private int fillPage(int[] wanted) {
        page.clear();
        pageBytes = 0;
        for (live.of(asked); live.next(); ) {
            for (int from = live.from(), to; from < live.to(); from = to) {
                to = alikeEnd(from, live.to());
                if (counts(from)) {
                    int fitting = addWithinBudget(wanted, from, to);
                    if (fitting < to) {
                        return live.row() + fitting - live.from();
                    }
                }
            }
        }
        return asked.rows();
    }

    private int addWithinBudget(int[] wanted, int from, int to) {
        long before = pageBytes;
        int end = to;
        for (measure(wanted, from, end);
                pageBytes > CommandLayout.PAGE_BYTES && end - from > 1;
                measure(wanted, from, end)) {
            end = from + (end - from) / 2;
            pageBytes = before;
        }
        if (pageBytes > CommandLayout.PAGE_BYTES && page.rows() > 0) {
            return from;
        }
        page.add(slots.id(from), end - from);
        return end;
    }

    private void measure(int[] wanted, int from, int to) {
        for (int field : wanted) {
            FieldTable table = fields.table(field);
            if (table != null) {
                table.forEachExtent(from, to, count);
            }
        }
    }

    private int requireKnown(String name) {
        if (fields.idOf(name) == Fields.UNKNOWN) {
            throw RefusalException.badInput(
                    "the store has no field `" + name + "`" + Misspellings.hint(name, fields.names()));
        }
        return fields.idOf(name);
    }

    /** Every sample lacks a field that has never been written. */
    private void decodeLacking(Decoder in) {
        List<String> names = Arguments.fieldNames(in);
        List<FieldTable> written = names.stream()
                .flatMap(name -> Stream.ofNullable(fields.table(fields.idOf(name))))
                .toList();
        lacking = names.isEmpty() || written.size() < names.size() ? null : written;
    }

    private boolean counts(int slot) {
        return lacking == null
                || lacking.stream().anyMatch(field -> !field.has().get(slot));
    }

    /** The end of a stretch in which every sample {@link #counts}, or none does. */
    private int alikeEnd(int from, int to) {
        int end = to;
        for (int i = 0; lacking != null && i < lacking.size(); i++) {
            Bitset has = lacking.get(i).has();
            end = has.get(from) ? has.nextClear(from, end) : has.nextSet(from, end);
        }
        return end;
    }
}
