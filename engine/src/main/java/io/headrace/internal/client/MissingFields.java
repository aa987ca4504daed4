package io.headrace.internal.client;

import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Resources;
import io.headrace.internal.select.Dependencies;
import io.headrace.internal.slab.Bitset;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntFunction;

/** Counts, from a store's files, the samples that lack each of a consumer's inputs. It reads while the store runs. */
public final class MissingFields {
    private MissingFields() {}

    public static Map<String, Long> count(StoreView view, Lineup lineup, int consumer) throws IOException {
        StoreSpec spec = lineup.spec();
        IntFunction<Integer> tableOf = place -> JournalLayout.FIRST_CONSUMER_TABLE
                + Lineup.rowOf(lineup.numbers().get(place));
        Map<String, Long> counts = new LinkedHashMap<>();
        try (Resources files = new Resources()) {
            Bitset live = firstBitset(view, JournalLayout.SLOTS_TABLE, files);
            Bitset done = firstBitset(view, tableOf.apply(consumer), files);
            for (String input : spec.consumers().get(consumer).inputs()) {
                int id = view.fieldId(input);
                Bitset has = id >= 0 && view.hasFile(id)
                        ? firstBitset(view, JournalLayout.FIRST_FIELD_TABLE + id, files)
                        : null;
                int lacking = Bitset.countWithout(live, done, has, spec.capacity());
                for (int stage : Dependencies.stagesAwaited(spec, consumer, input)) {
                    // The done bits tell of a stage's first ack only if that is its last.
                    if (!Fact.DRAWS.isNeededBy(spec.consumers().get(stage))) {
                        Bitset passed = firstBitset(view, tableOf.apply(stage), files);
                        lacking = Math.max(lacking, Bitset.countWithout(live, done, passed, spec.capacity()));
                    }
                }
                counts.put(input, (long) lacking);
            }
        }
        return Collections.unmodifiableMap(counts);
    }

    private static Bitset firstBitset(StoreView view, int table, Resources files) throws IOException {
        Mapping file = files.add(Mapping.openReadOnly(view.ownDirectory().resolve(JournalLayout.fileName(table))));
        return new Bitset(file.region(), SlotLayout.FIRST_ARRAY, view.spec().capacity());
    }
}
