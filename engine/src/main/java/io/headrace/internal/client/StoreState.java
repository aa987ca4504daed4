package io.headrace.internal.client;

import io.headrace.internal.net.Credentials;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What can be known of a store without its host: from its files, or through its gateway. */
public interface StoreState extends AutoCloseable {
    /** With the consumers that the store was made with. */
    StoreSpec spec();

    /** A word of the catalog, by its offset in {@link io.headrace.internal.layout.CatalogLayout}. */
    long word(int offset);

    boolean isHostAlive();

    /** Null unless the store listens. */
    @Nullable
    Credentials credentials();

    Reading read();

    /** For each of a consumer's inputs, how many of its unfinished samples lack it. */
    Map<String, Long> lacking(String consumer) throws IOException;

    /** Every field that a sample may have, with those that have had only nulls or empty lists. */
    Map<String, Field> writtenFields() throws IOException;

    byte[] meta() throws IOException;

    @Override
    void close();
}
