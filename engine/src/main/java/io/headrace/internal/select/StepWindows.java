package io.headrace.internal.select;

import static io.headrace.internal.table.StepLinks.GONE;
import static io.headrace.internal.table.StepLinks.OPEN;

import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.StepLinks;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Names;
import io.headrace.spec.Window;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The admit step of a take with {@code window}: a step is ready once the steps around it have the fields that are read
 * from them. All the fields' windows count as one, which runs from {@link #before} steps back to {@link #after} ahead.
 */
public final class StepWindows {
    public final int before;
    public final int after;

    private final StepLinks links;
    private final Fields fields;
    private final Map<String, Window> byName;
    private final int[] fieldIds;
    private final ConsumerTable[] awaited;
    private final Int2ObjectHashMap<Optional<Window>> byField = new Int2ObjectHashMap<>();
    private final IntArrayList foundBroken = new IntArrayList();

    StepWindows(Tables tables, ConsumerTable consumer) {
        links = tables.stepLinks();
        fields = tables.fields();
        byName = consumer.spec().windows();
        before = byName.values().stream().mapToInt(window -> -window.first()).reduce(0, Math::max);
        after = byName.values().stream().mapToInt(Window::last).reduce(0, Math::max);
        fieldIds = byName.keySet().stream().mapToInt(fields::idOf).toArray();
        awaited = byName.keySet().stream()
                .flatMap(input -> Dependencies.stagesAwaited(tables, consumer, input).stream())
                .distinct()
                .toArray(ConsumerTable[]::new);
    }

    /** The field's own window, or that of the field that it is a leaf of; or null. */
    public @Nullable Window of(int field) {
        Optional<Window> window = byField.get(field);
        if (window == null) {
            String name = fields.name(field);
            window = Optional.ofNullable(byName.get(name))
                    .or(() -> byName.keySet().stream()
                            .filter(parent -> Names.isUnder(name, parent))
                            .findFirst()
                            .map(byName::get));
            byField.put(field, window);
        }
        return window.orElse(null);
    }

    /** The slots that were not admitted because a part of their window has gone. The caller empties it. */
    public IntArrayList foundBroken() {
        return foundBroken;
    }

    /** Those of some bits of one word whose steps have whole windows. */
    long whole(int word, long bits) {
        long whole = bits;
        for (long rest = bits; rest != 0; rest &= rest - 1) {
            if (!isWhole((word << 6) + Long.numberOfTrailingZeros(rest))) {
                whole ^= Long.lowestOneBit(rest);
            }
        }
        return whole;
    }

    /** Gives the steps whose windows this one may have completed. */
    void forEachAround(int slot, IntConsumer action) {
        int ahead = 0;
        int next = links.next(slot);
        for (; next >= 0 && ahead < Math.max(before, after); next = links.next(next)) {
            if (++ahead <= before) {
                action.accept(next);
            }
        }
        int nearest = next == OPEN ? after - ahead : 0;
        for (int back = 1, step = links.previous(slot); step >= 0 && back <= after; back++) {
            if (back >= nearest) {
                action.accept(step);
            }
            step = links.previous(step);
        }
    }

    private boolean isWhole(int slot) {
        boolean haveFields = true;
        int last = slot;
        for (int hop = 0; hop < after && last >= 0; hop++) {
            last = links.next(last);
            haveFields &= last < 0 || hasFields(last);
        }
        int first = slot;
        for (int hop = 0; hop < before && first >= 0; hop++) {
            first = links.previous(first);
            haveFields &= first < 0 || hasFields(first);
        }
        if (first == GONE || last == GONE) {
            foundBroken.addInt(slot);
            return false;
        }
        return haveFields && last != OPEN;
    }

    private boolean hasFields(int slot) {
        for (int id : fieldIds) {
            FieldTable field = fields.table(id);
            if (field == null || !field.has().get(slot)) {
                return false;
            }
        }
        for (ConsumerTable stage : awaited) {
            if (stage.passed(slot >>> 6, 1L << slot) == 0) {
                return false;
            }
        }
        return true;
    }
}
