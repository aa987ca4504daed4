package io.headrace;

import io.headrace.internal.client.Manifest;
import io.headrace.internal.client.Publisher;
import io.headrace.internal.layout.BatchFact;
import io.headrace.value.ArrayValue;
import java.util.Map;

/** A value from {@link Client#latest}, read in place. It does not change, and is kept until this is closed. */
public final class Published implements AutoCloseable {
    private final Manifest manifest;

    Published(Manifest manifest) {
        this.manifest = manifest;
    }

    public long version() {
        return manifest.facts().getLong(BatchFact.PUBLISHED_VERSION, 0);
    }

    /** In the order in which they were given. Their data throw once this is closed. */
    public Map<String, ArrayValue> arrays() {
        return Publisher.arraysIn(manifest);
    }

    @Override
    public void close() {
        manifest.release();
    }
}
