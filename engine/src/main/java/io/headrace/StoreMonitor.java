package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Errors;
import io.headrace.internal.client.RemoteView;
import io.headrace.internal.client.StoreState;
import io.headrace.internal.client.StoreView;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.net.Credentials;
import io.headrace.internal.os.JvmFlags;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads a store's counters from its files. It cannot slow the store, and works when the host is dead. Any thread. */
public final class StoreMonitor implements AutoCloseable {
    private final StoreState view;

    private StoreMonitor(StoreState view) {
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

    /** The same through the store's gateway, which does not count it as a client. */
    public static StoreMonitor open(String address, String token) {
        JvmFlags.requireAgrona();
        return new StoreMonitor(RemoteView.open(Credentials.parse(address, token)));
    }

    /** With the consumers that the store has now. */
    public StoreSpec spec() {
        return view.read().lineup().spec();
    }

    /** Every field whose type is fixed, by declaration or by a write. */
    public Map<String, Field> fields() {
        return view.read().fields();
    }

    /** Every field that a sample may have: the {@link #fields}, and those that have had only nulls or empty lists. */
    public Map<String, Field> writtenFields() {
        try {
            return view.writtenFields();
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    public Stats stats() {
        return new Stats(view.read());
    }

    /** For each of a consumer's inputs, how many of its unfinished samples lack it. Reads three bits for every slot. */
    public Map<String, Long> lacking(String consumer) {
        try {
            return view.lacking(consumer);
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /** The same for each consumer that these counters show to lack anything, unless it has been removed since. */
    public Map<String, Map<String, Long>> lacking(Stats stats) {
        Map<String, Map<String, Long>> byConsumer = new LinkedHashMap<>();
        stats.consumers().forEach((name, consumer) -> {
            try {
                if (consumer.lacking() > 0) {
                    byConsumer.put(name, lacking(name));
                }
            } catch (BadInputException _) {
                // It has been removed.
            }
        });
        return byConsumer;
    }

    @Override
    public void close() {
        view.close();
    }
}
