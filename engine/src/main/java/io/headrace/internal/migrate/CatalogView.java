package io.headrace.internal.migrate;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import java.io.IOException;
import java.nio.file.Path;

/** A store's catalog, to read. That of an earlier release is translated afresh each time, until a host replaces it. */
public final class CatalogView implements AutoCloseable {
    private final Path path;
    private Resources resources = new Resources();
    private Region catalog;
    private boolean isTranslated;

    public CatalogView(Path directory) throws IOException {
        path = directory.resolve(CatalogLayout.NAME);
        catalog = read();
    }

    /** Valid until the next call. */
    public Region region() {
        if (isTranslated) {
            try {
                catalog = read();
            } catch (IOException _) {
                // The store has been removed, and stays as it was last seen.
            }
        }
        return catalog;
    }

    /** Whether an earlier release wrote it, and no host of this one has yet replaced it. */
    public boolean isOlder() {
        region();
        return isTranslated;
    }

    private Region read() throws IOException {
        Resources next = new Resources();
        try {
            Region file = next.add(Mapping.openReadOnly(path)).region();
            Region translated = OldStore.catalogOf(file, path, next);
            if (translated == null) {
                CatalogLayout.STAMP.check(file, CatalogLayout.BYTES, path);
            }
            resources.close();
            resources = next;
            isTranslated = translated != null;
            return translated == null ? file : translated;
        } catch (IOException | RuntimeException e) {
            next.close();
            throw e;
        }
    }

    @Override
    public void close() {
        resources.close();
    }
}
