package io.headrace.internal.host;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.migrate.CatalogView;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.rings.ControlFile;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Decides what becomes of the store that a creator finds under its name. */
final class Predecessor {
    enum Fate {
        RESUMED,
        /** It was not kept, and is from now on. */
        ADOPTED,
        /** It goes before the new store is made, and so leaves it room. */
        CLEARED,
        /** It goes once the new store is whole. */
        SWAPPED
    }

    private Predecessor() {}

    /** Throws {@link BadInputException} rather than lose samples that were kept. */
    static Fate fateOf(Path directory, StoreSpec spec, boolean restores, boolean replaces) throws IOException {
        if (!ControlFile.isStamped(directory)) {
            return Fate.CLEARED;
        }
        if (replaces) {
            return restores ? Fate.SWAPPED : Fate.CLEARED;
        }
        try (CatalogView catalog = new CatalogView(directory)) {
            StoreSpec found = CatalogCodec.readSpec(catalog.region());
            List<String> differences = found.differences(spec);
            if (!found.keep()) {
                boolean differsOnlyInKeep = spec.keep() && differences.size() == 1;
                return differsOnlyInKeep && !restores ? Fate.ADOPTED : Fate.CLEARED;
            }
            long size = catalog.region().getLong(CatalogLayout.SIZE);
            if (restores && size > 0) {
                throw new BadInputException("the store " + directory + " was kept with " + size
                        + " samples, which a restore would discard. Resume it, or restore with `replace`");
            }
            if (!restores && !differences.isEmpty()) {
                throw new BadInputException("the store " + directory + " was kept under another spec, in which "
                        + String.join("; ", differences) + ". Resume it under that spec, or `replace` it");
            }
            return restores ? Fate.SWAPPED : Fate.RESUMED;
        }
    }

    /** For a store that has outlived its creator. Throws {@link BadInputException}, and says who is attached. */
    static void requireUnattended(Path directory, LockFile lock, String advice) throws IOException {
        Set<Long> pids = new TreeSet<>();
        try (CatalogView catalog = new CatalogView(directory)) {
            for (int place = 0; place < ControlFile.PLACES; place++) {
                int row = CatalogLayout.client(place);
                if (catalog.region().getLong(row + CatalogLayout.CLIENT_CONNECTED) != 0
                        && lock.isHeldElsewhere(place)) {
                    pids.add(catalog.region().getLong(row + CatalogLayout.CLIENT_PID));
                }
            }
        } catch (NoSuchFileException _) {
            // Its host is removing it.
        }
        if (!pids.isEmpty()) {
            throw new BadInputException("the store " + directory + " has outlived its creator, and the processes "
                    + pids + " are still attached. " + advice);
        }
    }
}
