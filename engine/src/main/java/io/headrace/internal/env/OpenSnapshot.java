package io.headrace.internal.env;

import io.headrace.internal.os.Mapping;
import io.headrace.internal.snapshot.Snapshot;

/** A snapshot that has been checked from end to end, and the mapping that its arrays lie in. */
public record OpenSnapshot(Snapshot snapshot, Mapping file) implements AutoCloseable {

    @Override
    public void close() {
        file.close();
    }
}
