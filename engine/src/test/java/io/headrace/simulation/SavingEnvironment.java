package io.headrace.simulation;

import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.snapshot.SnapshotWriter;
import io.headrace.internal.table.TableImage;
import io.headrace.model.Model;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Writes real snapshots, and remembers what the model was when the last one was begun. */
final class SavingEnvironment extends SimulatedEnvironment {
    private final Path file;
    private final Supplier<Model> ifSnapshotIsAsked;
    private final Consumer<Model> onOpened;
    private Model atStartOfChore;
    private Model saved;

    /** The supplier gives a copy of the model while any client is asking for a snapshot, and otherwise null. */
    SavingEnvironment(Path file, Supplier<Model> ifSnapshotIsAsked, Consumer<Model> onOpened) {
        this.file = file;
        this.onOpened = onOpened;
        this.ifSnapshotIsAsked = ifSnapshotIsAsked;
    }

    Path file() {
        return file;
    }

    /** What the file should hold; null if there is none. */
    Model saved() {
        return saved;
    }

    @Override
    public <T> void inBackground(Callable<T> work, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        Model atStart = ifSnapshotIsAsked.get();
        Callable<T> remembering = () -> {
            atStartOfChore = atStart;
            return work.call();
        };
        super.inBackground(remembering, onSuccess, onFailure);
    }

    @Override
    public void writeSnapshot(TableImage image, Path path, byte[] meta, BooleanSupplier isWanted) throws IOException {
        SnapshotWriter.write(image, meta, file, file.resolveSibling("partial"), isWanted);
        saved = isWanted.getAsBoolean() ? atStartOfChore : saved;
    }

    @Override
    public OpenSnapshot openSnapshot(Path path) {
        onOpened.accept(saved);
        return super.openSnapshot(file);
    }
}
