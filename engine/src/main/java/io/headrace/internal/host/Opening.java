package io.headrace.internal.host;

import io.headrace.internal.host.Predecessor.Fate;
import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.migrate.OldStore;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.table.Tables;
import io.headrace.spec.BatchRoom;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The store that a creator asks for.
 *
 * @param replaces whether it gives up any store of that name which has no living creator
 */
public record Opening(StoreSpec spec, @Nullable Restorer restorer, boolean replaces) {
    LockFile lock(Path directory) throws IOException {
        if (restorer != null || replaces) {
            BatchRoom.require(spec); // Before a store is given up for it.
        }
        return HostLock.acquire(directory, lock -> {
            if (!resumes(fateOf(directory)) && !replaces) {
                Predecessor.requireUnattended(
                        directory, lock, "Resume it with `keep` and the same spec, or start afresh with `replace`");
            }
        });
    }

    /** Leaves the directory with a whole store to serve, or with none. Returns whether it is the one that was there. */
    boolean prepare(Path directory, LockFile lock) throws IOException {
        Fate fate = fateOf(directory);
        if (resumes(fate)) {
            OldStore.migrate(lock.ownDirectory());
        }
        if (fate == Fate.ADOPTED) {
            CatalogCodec.replaceSpec(lock.ownDirectory().resolve(CatalogLayout.NAME), spec);
        } else if (fate == Fate.SWAPPED) {
            Replacement.swap(lock, this::newTables);
        } else if (fate == Fate.CLEARED && !StoreDirectory.ownFiles(directory).isEmpty()) {
            Replacement.clear(lock);
        }
        return resumes(fate);
    }

    Tables newTables(FileStorage storage) throws IOException {
        BatchRoom.require(spec);
        Tables tables = Tables.create(storage, spec, restorer == null ? spec : restorer.spec());
        if (restorer != null) {
            restorer.fill(tables);
            restorer.writeMeta(storage);
        }
        return tables;
    }

    private Fate fateOf(Path directory) throws IOException {
        return Predecessor.fateOf(directory, spec, restorer != null, replaces);
    }

    private static boolean resumes(Fate fate) {
        return fate == Fate.RESUMED || fate == Fate.ADOPTED;
    }
}
