package io.headrace.internal.table;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values that have been published, by name. Each is a hold, and so are its readers' views, which may outlast it. */
public final class Publications {
    /** Bytes that lie end to end. */
    public record Stretch(long offset, long bytes) {}

    /** One value, and how many rewinds came before it. */
    public record Value(int hold, String name, long version, long rewinds, List<Stretch> stretches) {}

    private static final int STRETCH_BYTES = 2 * Long.BYTES;

    private final Holds holds;
    private final Pages pages;
    private final Catalog catalog;
    private final Map<String, Value> byName = new TreeMap<>();
    private int pageCount;

    Publications(Holds holds, Pages pages, Catalog catalog) {
        this.holds = holds;
        this.pages = pages;
        this.catalog = catalog;
        for (int hold = holds.first(HoldLayout.PUBLICATION_OWNER); hold != NO_HOLD; hold = holds.next(hold)) {
            enter(hold);
        }
    }

    /** The id runs that take as much room among the holds as a value of so many stretches, or as a view of it. */
    public static long runsFor(int stretches) {
        return HoldLayout.runsFor(
                2L * CatalogLayout.NAME_SPACE + (long) stretches * (STRETCH_BYTES + HoldLayout.RANGE_BYTES));
    }

    /** Null if nothing has that name. */
    public @Nullable Value find(String name) {
        return byName.get(name);
    }

    public List<Value> all() {
        return List.copyOf(byName.values());
    }

    /** The pages of them all. */
    public int pages() {
        return pageCount;
    }

    /** The holds must have room. Returns the value that it replaces, if any, which the caller must then remove. */
    public @Nullable Value add(String name, long version, List<Stretch> stretches) {
        PageRanges ranges = new PageRanges();
        ranges.setTag(1);
        stretches.forEach(stretch ->
                ranges.add((int) (stretch.offset >>> pages.shift()), pages.lengthOf(stretch.offset + stretch.bytes)));
        int noteBytes = Integer.BYTES + name.getBytes(UTF_8).length + stretches.size() * STRETCH_BYTES;
        int hold = holds.add(HoldLayout.PUBLICATION_OWNER, HoldLayout.PUBLISHED, 0, new IdRuns(), ranges, noteBytes);
        holds.initWord(hold, HoldLayout.PUBLISHED_VERSION, version);
        holds.initWord(hold, HoldLayout.PUBLISHED_AFTER_REWINDS, catalog.rewinds());
        Encoder note = new Encoder(holds.note(hold)).putText(name);
        stretches.forEach(stretch -> note.putLong(stretch.offset).putLong(stretch.bytes));
        catalog.noteReached(version);
        return enter(hold);
    }

    public void remove(Value value) {
        byName.remove(value.name, value);
        pageCount -= pagesOf(value.hold);
        holds.remove(value.hold);
    }

    private @Nullable Value enter(int hold) {
        Region note = holds.note(hold);
        Decoder in = new Decoder(note).wrap(note, note.size());
        String name = in.getText(Limits.NAME_BYTES);
        List<Stretch> stretches = new ArrayList<>();
        while (!in.isAtEnd()) {
            stretches.add(new Stretch(in.getLong(), in.getLong()));
        }
        pageCount += pagesOf(hold);
        return byName.put(
                name,
                new Value(
                        hold,
                        name,
                        holds.word(hold, HoldLayout.PUBLISHED_VERSION),
                        holds.word(hold, HoldLayout.PUBLISHED_AFTER_REWINDS),
                        stretches));
    }

    private int pagesOf(int hold) {
        return IntStream.range(0, holds.rangeCount(hold))
                .map(range -> holds.endPage(hold, range) - holds.firstPage(hold, range))
                .sum();
    }
}
