package io.headrace.internal.table;

import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.io.IOException;

/** Where a store's files and the host's private memory come from. It owns all that it hands out. Any thread. */
public interface Storage {
    /** A file of zeroes, in place of any other of that name. */
    Mapping create(String name, long sizeBytes, long maxBytes) throws IOException;

    /** The same mapping each time that it is asked for one name. */
    Mapping open(String name, long maxBytes) throws IOException;

    /** Private memory that costs nothing until it is touched. */
    Region zeroes(long sizeBytes);

    /** Like {@link #zeroes}, for memory that is always written before it is read. */
    default Region scratch(long sizeBytes) {
        return zeroes(sizeBytes);
    }

    /** Gives back private memory that nothing will touch again. */
    default void free(Region memory) {}

    /** Called at each point where a killed host would leave the tables in a new state. A simulator throws from here. */
    default void crashPoint() {}
}
