package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Errors;
import io.headrace.internal.client.MissingFields;
import io.headrace.internal.client.StoreView;
import io.headrace.internal.client.WrittenFields;
import io.headrace.internal.layout.Lineup;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.os.JvmFlags;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a store's counters from its files. It cannot slow the store, and works when the host is dead. Any thread. */
public final class StoreMonitor implements AutoCloseable {
    private final StoreView view;

    private StoreMonitor(StoreView view) {
        this.view = view;
    }

    /** Does not wait: throws {@link BadInputException} if there is no such store. */
    public static StoreMonitor open(String name) {
        JvmFlags.requireAgrona();
        Path directory = StoreDirectory.of(name);
        try {
            StoreView view = StoreView.open(directory);
            if (view == null) {
                throw new BadInputException("there is no store at " + directory);
            }
            return new StoreMonitor(view);
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** With the consumers that the store has now. */
    public StoreSpec spec() {
        return view.lineup().spec();
    }

    /** Every field whose type is fixed, by declaration or by a write. */
    public Map<String, Field> fields() {
        return view.fields();
    }

    /** Every field that a sample may have: the {@link #fields}, and those that have had only nulls or empty lists. */
    public Map<String, Field> writtenFields() {
        try {
            return WrittenFields.read(view);
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    public Stats stats() {
        return new Stats(view);
    }

    /** For each of a consumer's inputs, how many of its unfinished samples lack it. Reads three bits for every slot. */
    public Map<String, Long> lacking(String consumer) {
        Lineup lineup = view.lineup();
        if (!namesIn(lineup).contains(consumer)) {
            throw Errors.noConsumer(consumer, namesIn(lineup));
        }
        return lacking(consumer, lineup);
    }

    /** The same for each consumer that these counters show to lack anything, unless it has been removed since. */
    public Map<String, Map<String, Long>> lacking(Stats stats) {
        Lineup lineup = view.lineup();
        Map<String, Map<String, Long>> byConsumer = new LinkedHashMap<>();
        stats.consumers().forEach((name, consumer) -> {
            if (consumer.lacking() > 0 && namesIn(lineup).contains(name)) {
                byConsumer.put(name, lacking(name, lineup));
            }
        });
        return byConsumer;
    }

    private static List<String> namesIn(Lineup lineup) {
        return lineup.spec().consumers().stream().map(ConsumerSpec::name).toList();
    }

    private Map<String, Long> lacking(String consumer, Lineup lineup) {
        try {
            return MissingFields.count(view, lineup, namesIn(lineup).indexOf(consumer));
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    @Override
    public void close() {
        view.close();
    }
}
