package io.headrace.internal.env;

import io.headrace.internal.table.TableImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** All that the state machine needs from the world, apart from its tables. */
public interface Environment {
    /** Runs slow work on another thread, then one of the two callbacks on the sequencer's. */
    <T> void inBackground(Callable<T> work, Consumer<T> onSuccess, Consumer<Throwable> onFailure);

    /** The time at this instant, if it is known better than the state machine was last told. */
    default long nowNs() {
        return 0;
    }

    /** Must not block. */
    void warn(String message);

    /** Slow: called in the background. */
    KeyIndex newKeyIndex(int capacity);

    /** Slow: called in the background. It replaces the file only if it is still wanted by then. */
    void writeSnapshot(TableImage image, Path path, byte[] meta, BooleanSupplier isWanted) throws IOException;

    /** Slow: called in the background. */
    OpenSnapshot openSnapshot(Path path);
}
