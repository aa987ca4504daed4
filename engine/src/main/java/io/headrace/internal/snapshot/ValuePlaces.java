package io.headrace.internal.snapshot;

import io.headrace.internal.layout.Mark;
import io.headrace.internal.layout.PublicationLayout;
import io.headrace.internal.os.Region;
import io.headrace.internal.slab.PageRanges;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Publications;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where in the slab a snapshot's values go: end to end, in the gaps that there are, with no value across two. */
public final class ValuePlaces {
    /** Bytes that lie end to end in both. */
    record Stretch(long fileAt, long slabAt, long bytes) {}

    private final Snapshot snapshot;
    private final Pages pages;
    private final PageRanges used = new PageRanges();
    private final Map<String, List<Stretch>> ofFields = new HashMap<>();
    private final Map<String, List<Stretch>> ofPublished = new HashMap<>();
    private int gap;
    private long next;

    private ValuePlaces(Snapshot snapshot, Pages pages) {
        this.snapshot = snapshot;
        this.pages = pages;
        pages.listUsed(used);
    }

    /** Null if they do not fit. */
    public static @Nullable ValuePlaces find(Snapshot snapshot, Pages pages) {
        ValuePlaces places = new ValuePlaces(snapshot, pages);
        boolean fits = snapshot.additions().published().stream().allMatch(places::place)
                && snapshot.fields().entrySet().stream()
                        .allMatch(field -> places.place(field.getKey(), field.getValue()));
        return fits ? places : null;
    }

    private boolean place(Snapshot.Published value) {
        List<Stretch> stretches = new ArrayList<>();
        ofPublished.put(value.name(), stretches);
        return value.stretches().stream()
                .allMatch(saved -> add(stretches, saved.offset(), saved.bytes(), PublicationLayout.BLOCK_BYTES));
    }

    private boolean place(String name, Snapshot.Values values) {
        List<Stretch> stretches = new ArrayList<>();
        ofFields.put(name, stretches);
        int alignment = values.field().type().elementBytes();
        if (aligned(alignment) + values.valueBytes() <= gapEnd()) {
            return add(stretches, values.valuesAt(), values.valueBytes(), alignment);
        }
        long fileAt = values.valuesAt();
        long sizesAt = values.sizesAt();
        for (int sample = 0; sample < snapshot.samples(); sample++) {
            if (Mark.hasBytes(snapshot.file().getByte(values.marksAt() + sample))) {
                long bytes = FieldTable.valueBytes(values.field(), snapshot.file(), sizesAt);
                if (!add(stretches, fileAt, bytes, alignment)) {
                    return false;
                }
                fileAt += bytes;
                sizesAt += (long) values.field().sizesPerValue() * Integer.BYTES;
            }
        }
        return true;
    }

    private boolean add(List<Stretch> stretches, long fileAt, long bytes, int alignment) {
        if (bytes == 0) {
            return true;
        }
        for (next = aligned(alignment); next + bytes > gapEnd(); next = pages.bytes(used.to(gap++))) {
            if (gap == used.size()) {
                return false;
            }
        }
        Stretch last = stretches.isEmpty() ? null : stretches.getLast();
        if (last != null && last.slabAt + last.bytes == next && last.fileAt + last.bytes == fileAt) {
            stretches.set(stretches.size() - 1, new Stretch(last.fileAt, last.slabAt, last.bytes + bytes));
        } else {
            stretches.add(new Stretch(fileAt, next, bytes));
        }
        next += bytes;
        return true;
    }

    private long aligned(int alignment) {
        return Math.ceilDiv(next, alignment) * alignment;
    }

    private long gapEnd() {
        return pages.bytes(gap < used.size() ? used.from(gap) : pages.count());
    }

    /** The pages that they touch. */
    public PageRanges ranges() {
        PageRanges ranges = new PageRanges();
        all().forEach(stretch ->
                ranges.add((int) (stretch.slabAt >>> pages.shift()), pages.lengthOf(stretch.slabAt + stretch.bytes)));
        return ranges;
    }

    /** Any thread. */
    public void copyTo(Region slab) {
        all().forEach(stretch -> slab.copyFrom(stretch.slabAt, snapshot.file(), stretch.fileAt, stretch.bytes));
    }

    List<Stretch> ofField(String name) {
        return Objects.requireNonNull(ofFields.get(name));
    }

    List<Publications.Stretch> ofPublished(String name) {
        return Objects.requireNonNull(ofPublished.get(name)).stream()
                .map(stretch -> new Publications.Stretch(stretch.slabAt, stretch.bytes))
                .toList();
    }

    private Stream<Stretch> all() {
        return Stream.concat(ofPublished.values().stream(), ofFields.values().stream())
                .flatMap(List::stream);
    }
}
